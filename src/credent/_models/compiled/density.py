"""A network's posterior density and its forward pass, on the compiled kernel."""

from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any, cast

import numpy as np

from credent._models import Data, Family, Model, Network
from credent._models.compiled.core import load_core
from credent._models.compiled.lookups import Lookups
from credent._models.data import UNWEIGHTED
from credent._models.density import Density
from credent._models.families import ValueFamily
from credent._models.table_sizes import fits_lanes
from credent._types import Array

MAX_ERROR = 1e18  # its square fits float32, and a row with such an error has no effect anyway
MAX_COPIED_ROWS = 100_000  # the kernel reads a larger table in place, to save memory


class NetworkDensity(Density):
    """A network's posterior on the float32 kernel, with all its normalising constants."""

    def __init__(self, model: Model, data: Data) -> None:
        super().__init__(
            partial(self.weighted_logp_and_grad, weighting=UNWEIGHTED), model.prior.dim
        )
        self.model, self.data, self._core = model, data, load_core()
        self._lookups = Lookups.find(model, data.inputs, wanted=not fits_lanes(*data.inputs.shape))
        dense = replace(data, inputs=self._lookups.dense(data.inputs), weightings=None)
        self._fields = _kernel_fields(model.family, dense)
        self._datasets: dict[int, Any] = {}
        self._shared: dict[int, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return NetworkDensity, (self.model, self.data)

    def evaluator(self, threads: int, weighting: int = UNWEIGHTED) -> Any:
        """Return a compiled density that shares the data, but has its own working memory."""
        core, network, prior = self._core, self.model.network, self.model.prior
        widths = self._fields["inputs"].shape[1], *network.widths[1:]
        return core.NetworkDensity(
            core.Network(widths, network.activation, network.trend),
            _kernel_family(core, self.model.family),
            core.Prior(
                prior.sd,
                prior.group,
                prior.parent,
                np.empty(0) if prior.bends is None else prior.bends,
            ),
            self._lookups.arrangement,
            self._dataset(weighting),
            threads,
        )

    def weighted_logp_and_grad(self, position: Array, weighting: int) -> tuple[float, Array]:
        if weighting not in self._shared:  # it holds the GIL, so threads may share it
            self._shared[weighting] = self.evaluator(1, weighting)
        return self._shared[weighting].logp_and_grad(np.array(position, dtype=np.float64))

    def _dataset(self, weighting: int) -> Any:
        if weighting not in self._datasets:
            # Once the rows are shuffled, any consecutive rows are a random mini-batch.
            order = np.random.default_rng(0).permutation(np.arange(len(self.data), dtype=np.int32))
            if weighting != UNWEIGHTED:
                order = order[cast(Array, self.data.weightings)[order, weighting]]
            levels, copies = self._lookups[:2], len(order) <= MAX_COPIED_ROWS
            self._datasets[weighting] = self._core.Dataset(self._fields, *levels, order, copies)
        return self._datasets[weighting]


def forward(network: Network, parameters: Array, inputs: Array) -> Array:
    """Return float32 outputs (draw, row, output), from (draw, parameter) and (row, input)."""
    outputs = np.empty((len(parameters), len(inputs), network.widths[-1]), dtype=np.float32)
    compiled = load_core().Network(network.widths, network.activation, network.trend)
    compiled.predict(_float32(parameters), _float32(inputs), outputs)
    return outputs


def _kernel_family(core: ModuleType, family: Any) -> Any:
    if not isinstance(family, ValueFamily):
        return core.class_family(family.name, family.n_classes)
    noise = family.noise
    return core.value_family(family.name, core.Noise(noise.kind, noise.unit, noise.swing))


def _kernel_fields(family: Family, data: Data) -> dict[str, Array]:
    fields, variances = data.fields, np.zeros(1)
    if isinstance(family, ValueFamily):
        errors = np.minimum(fields.pop("errors", 0), MAX_ERROR)
        variances = np.square(family.noise.floor) + errors**2
    if "exposure" in fields:
        fields["log_exposure"] = np.log(fields.pop("exposure"))
    variances = _float32(variances + np.zeros(data.targets.shape[1]))
    fields = {name: _float32(field) for name, field in fields.items()}
    return fields | {"known_variances": np.broadcast_to(variances, data.targets.shape)}


def _float32(array: Array) -> Array:
    return np.ascontiguousarray(array, dtype=np.float32)
