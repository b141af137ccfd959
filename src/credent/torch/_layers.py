"""Finding a module's layers, and the parameters that the user chose among them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from torch import Tensor, nn
from torch.nn.utils.parametrize import is_parametrized
from torch.overrides import TorchFunctionMode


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
    with recording(module.modules()) as calls:
        module(inputs.clone())
    return [calls[index] for index in _innermost(calls)]


def _innermost(calls: list[Call]) -> list[int]:
    """Return the indices of calls to layers that call no other layer, even if they hold some."""
    called = {call.layer for call in calls}
    return [
        index
        for index, (layer, *_) in enumerate(calls)
        if is_parametrized(layer) or called.intersection(layer.modules()) == {layer}
    ]


class _ParameterUses(TorchFunctionMode):
    """Records each parameter that an operation reads, and how many `calls` had ended by then."""

    def __init__(self, calls: list[Call]) -> None:
        self._calls = calls
        self.uses: list[tuple[int, nn.Parameter]] = []

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if isinstance(result, Tensor):  # and not a mere shape or dtype
            given = (*args, *(kwargs or {}).values())
            self.uses += [(len(self._calls), x) for x in given if isinstance(x, nn.Parameter)]
        return result


def _last_layer(module: nn.Module, probe: Tensor) -> list[nn.Parameter]:
    """The last layer called that has parameters, and any that the forward pass reads after it.

    If those hold a matrix, as in F.linear(hidden, self.weight), they are a layer of their own.
    """
    with recording(module.modules()) as calls, _ParameterUses(calls) as watched:
        module(probe.clone())
    last = max((i for i in _innermost(calls) if list(calls[i].layer.parameters())), default=-1)
    later = [each for finished, each in watched.uses if finished > last and each.requires_grad]
    if last < 0 or any(each.ndim == 2 for each in later):
        return later
    return [*calls[last].layer.parameters(), *later]


def choose_parameters(module: nn.Module, choice: str | Sequence[str], probe: Tensor) -> list[str]:
    """The names of the uncertain parameters, in the module's order. A shared one counts once."""
    if choice == "all":
        chosen = list(module.parameters())
    elif choice == "last-layer":
        chosen = _last_layer(module, probe)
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
