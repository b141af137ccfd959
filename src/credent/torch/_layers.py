"""Finding a module's layers, and the parameters that the user chose among them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from torch import Tensor, nn
from torch.nn.utils.parametrize import is_parametrized


class Call(NamedTuple):
    layer: nn.Module
    inputs: Any
    output: Any


@contextmanager
def recording(layers: Iterable[nn.Module]) -> Iterator[list[Call]]:
    """Collect each call of `layers`, in the order in which they finish."""
    calls: list[Call] = []

    def record(layer: nn.Module, arguments: tuple[Any, ...], output: Any) -> Any:
        calls.append(Call(layer, arguments[0] if arguments else None, output))
        # What follows may work in place, as ReLU(inplace=True) does.
        return output.clone() if isinstance(output, Tensor) else output

    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_hook(record))
        yield calls


def leaf_calls(module: nn.Module, inputs: Tensor) -> list[Call]:
    """The calls that one forward pass makes of the innermost layers."""
    leaves = [
        layer for layer in module.modules() if is_parametrized(layer) or not list(layer.children())
    ]
    with recording(leaves) as calls:
        module(inputs.clone())
    return calls


def choose_parameters(module: nn.Module, choice: str | Sequence[str], probe: Tensor) -> list[str]:
    """The names of the uncertain parameters, in the module's order. A shared one counts once."""
    if choice == "all":
        chosen = list(module.parameters())
    elif choice == "last-layer":
        weighted = [list(call.layer.parameters()) for call in leaf_calls(module, probe)]
        chosen = next(filter(None, reversed(weighted)), [])
    else:
        names = list(choice) if isinstance(choice, list | tuple | set) else [choice]
        chosen = [parameter for name in names for parameter in _named(module, name)]
    free = {id(parameter) for parameter in chosen if parameter.requires_grad}
    if not free:
        raise ValueError(
            f"parameters={choice!r} leaves nothing uncertain: only parameters with "
            "requires_grad=True count. Unfreeze some, or name others."
        )
    return [name for name, parameter in module.named_parameters() if id(parameter) in free]


def _named(module: nn.Module, name: object) -> list[nn.Parameter]:
    """The parameter of that name, or all those of the submodule of that name."""
    known = dict(module.named_parameters(remove_duplicate=False))
    found = [each for key, each in known.items() if key == name or key.startswith(f"{name}.")]
    if not found:
        raise ValueError(
            "parameters must be 'all', 'last-layer' or names of parameters or submodules, and the "
            f"module has none called {name!r}. Its parameters are: {', '.join(known)}."
        )
    if not any(parameter.requires_grad for parameter in found):
        raise ValueError(f"{name!r} is frozen. Call requires_grad_() on it, or leave it out.")
    return found
