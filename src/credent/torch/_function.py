"""A module as a function of one flat vector: those of its parameters that are uncertain."""

import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from functools import partial
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from credent._types import Array

# Batch sizes, which bound the memory of a forward pass.
ROWS_AT_ONCE = 256
ROW_DRAWS_AT_ONCE = 4096  # rows × draws, when many draws are evaluated together

# functional_call swaps a module's parameters while it runs, so two threads must not overlap.
_SWAPPING = threading.RLock()


@contextmanager
def on_cpu() -> Iterator[None]:
    """Undo the caller's default device and autocasting, for the module's own new tensors too."""
    # A device context slows every operation, so it is entered only where it changes something.
    device = nullcontext() if torch.get_default_device().type == "cpu" else torch.device("cpu")
    with device, torch.autocast("cpu", enabled=False):
        yield


def private_copy(module: nn.Module) -> nn.Module:
    """A copy on the CPU in evaluation mode: no dropout, and BatchNorm's running statistics."""
    if not isinstance(module, nn.Module):
        raise ValueError(f"module must be a torch.nn.Module; got {type(module).__name__}.")
    if any(map(nn.parameter.is_lazy, module.parameters())):
        raise ValueError("The module has lazy parameters. Call it once on some rows first.")
    if any(isinstance(layer, torch.jit.ScriptModule) for layer in module.modules()):
        raise ValueError("TorchScript hides a module's layers. Pass the module it was made from.")
    # Pruning and the older weight_norm leave computed tensors on a layer, which deepcopy refuses.
    attributes = [value for layer in module.modules() for value in vars(layer).values()]
    computed = {
        id(x): x.detach().clone() for x in attributes if isinstance(x, Tensor) and x.grad_fn
    }
    copy = deepcopy(module, computed).cpu().eval()
    for parameter in copy.parameters():
        parameter.data = parameter.data.clone(memory_format=torch.contiguous_format)
    for layer in copy.modules():
        _make_consistent(layer)
    half = any(each.is_floating_point() and each.element_size() < 4 for each in copy.parameters())
    return copy.float() if half else copy


def _make_consistent(layer: nn.Module) -> None:
    """Make the layer's gradient match its output, and its output independent of autograd."""
    if isinstance(layer, nn.TransformerEncoder):
        layer.use_nested_tensor = False  # without gradients, it would zero the padded positions
    if not isinstance(layer, nn.Embedding | nn.EmbeddingBag):
        return
    if layer.max_norm is not None:
        raise ValueError("An embedding with max_norm rewrites its own weights. Set it to None.")
    layer.sparse = layer.scale_grad_by_freq = False
    if isinstance(layer, nn.Embedding) and layer.padding_idx is not None:
        layer.register_forward_hook(
            partial(_fix_padding, layer.weight[layer.padding_idx].detach().clone())
        )


def _fix_padding(row: Tensor, layer: nn.Embedding, tokens: tuple[Tensor], found: Tensor) -> Tensor:
    """Hold the padding row fixed. It gets no gradient, so it must not vary with the draw."""
    return torch.where(
        tokens[0][..., None].eq(cast(int, layer.padding_idx)), row.to(found.dtype), found
    )


def batches(n_rows: int) -> Iterator[slice]:
    return (slice(start, start + ROWS_AT_ONCE) for start in range(0, n_rows, ROWS_AT_ONCE))


def to_array(tensor: Tensor) -> Array:
    return tensor.detach().double().numpy()


class ModuleFunction:
    """The vector holds the parameters in `names` one after another, each flattened.

    weights: (weight,), their values in the module.
    positions: for each name, where in the vector its values lie, in the parameter's own shape.
    """

    rows_at_once = ROWS_AT_ONCE

    def __init__(
        self, module: nn.Module, names: Sequence[str], fixed: Mapping[str, Tensor] | None = None
    ) -> None:
        """`fixed` overrides the module's values of other parameters."""
        self._fixed = dict(fixed or {})
        self.module, self.names = module.requires_grad_(False), list(names)
        parameters = [module.get_parameter(name) for name in names]
        self.dtype = parameters[0].dtype
        self.weights = to_array(nn.utils.parameters_to_vector(parameters))
        self._sizes = [parameter.numel() for parameter in parameters]
        spans = np.split(np.arange(len(self.weights)), np.cumsum(self._sizes)[:-1])
        self.positions = {
            name: span.reshape(parameter.shape)
            for name, span, parameter in zip(names, spans, parameters, strict=True)
        }

    def __call__(self, weights: Tensor, inputs: Tensor) -> Tensor:
        """Outputs (row, function)."""
        values = self._fixed | self._by_name(weights)
        with _SWAPPING:
            # A clone, because a first layer that works in place would overwrite the data.
            outputs = torch.func.functional_call(self.module, values, inputs.clone())
        return outputs.reshape(len(inputs), -1)

    def restricted(self, names: Sequence[str], weights: Array) -> "ModuleFunction":
        """A function of fewer parameters, with the others held at `weights`."""
        return ModuleFunction(self.module, names, self._by_name(self.tensor(weights)))

    def layer_positions(self, name: str) -> Array | None:
        """(output, input) if the layer's weight is uncertain, with one more column for its bias."""
        weight, bias = (self.positions.get(f"{name}.{x}".lstrip(".")) for x in ("weight", "bias"))
        if weight is None:
            return None
        flat = weight.reshape(len(weight), -1)
        return flat if bias is None else np.column_stack([flat, bias])

    def tensor(self, values: Array) -> Tensor:
        return torch.tensor(values, dtype=self.dtype)

    @on_cpu()
    def outputs(self, weights: Array, inputs: Tensor) -> Array:
        """(row, function) for weights (weight,)."""
        vector = self.tensor(weights)
        return to_array(torch.cat([self(vector, inputs[rows]) for rows in batches(len(inputs))]))

    @on_cpu()
    def outputs_of_draws(self, draws: Array, inputs: Tensor) -> Array:
        """(draw, row, function) for draws (draw, n) that start with the weights."""
        vectors = self.tensor(draws[:, : len(self.weights)])

        def at(rows: Tensor) -> Tensor:
            groups = vectors.split(max(1, ROW_DRAWS_AT_ONCE // len(rows)))
            return torch.cat([map_rows(lambda weights: self(weights, rows), x) for x in groups])

        return to_array(torch.cat([at(inputs[rows]) for rows in batches(len(inputs))], dim=1))

    @on_cpu()
    def jacobian(self, weights: Array, inputs: Tensor, mixing: Array | None = None) -> Array:
        """(row, function, weight)."""
        vector = self.tensor(weights)

        def by_transform(row: Tensor) -> Tensor:
            return torch.func.jacrev(self)(vector, row[None])[0]

        def by_autograd(row: Tensor) -> Tensor:
            return torch.autograd.functional.jacobian(lambda w: self(w, row[None])[0], vector)

        jacobian = map_rows(by_transform, inputs, by_autograd)
        return to_array(jacobian if mixing is None else self.tensor(mixing) @ jacobian)

    def _by_name(self, weights: Tensor) -> dict[str, Tensor]:
        parts = zip(self.positions.items(), weights.split(self._sizes), strict=True)
        return {name: part.view(span.shape) for (name, span), part in parts}


def map_rows(
    function: Callable[[Tensor], Tensor],
    batch: Tensor,
    plain: Callable[[Tensor], Tensor] | None = None,
) -> Tensor:
    """Vectorised where PyTorch can. Recurrent layers, or branches on values, need a plain loop."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "There is a performance drop")
            return torch.vmap(function)(batch)
    except RuntimeError:
        return torch.stack([(plain or function)(row) for row in batch])
