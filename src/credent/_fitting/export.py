"""An estimator's trace, which also gives ArviZ the rows that it was fitted to."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from credent._data.classes import Classes
from credent._data.measurements import Measurements
from credent._data.problem import Problem
from credent._fitting.fit import Fit
from credent._inference.sampling.trace import Groups, Trace
from credent._models import Data
from credent._models.families import ClassFamily, ValueFamily
from credent._models.limits import MAX_DRAWN_VALUES, check_limit
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import map_chunks
from credent._types import Array

DIMENSIONS = ("chain", "draw", "row")


@dataclass(eq=False, repr=False)
class FittedTrace(Trace):
    _fit: Fit | None = None

    @classmethod
    def of(cls, fit: Fit) -> Self:
        return cls(**vars(fit.trace), _fit=fit)

    def to_record(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_fit"}

    def _by_row(self) -> tuple[Groups, Array]:
        # A trace that was thinned or cut no longer has the posterior's draws.
        if self._fit is None or self.draws is not self._fit.trace.draws:
            return super()._by_row()
        posterior, problem = self._fit.posterior, self._fit.problem
        n_values = math.prod(posterior.shape) * problem.data.targets.size
        advice = "For ArviZ, fit a sample of the rows. The model's own `loo` takes them all."
        check_limit("simulated values", n_values, MAX_DRAWN_VALUES, advice)
        names = _variable_names(problem.targets.names)
        observed, simulated = _observed_and_simulated(posterior, problem)
        simulated = simulated.reshape(*posterior.shape, *observed.shape)
        # One variable, so that a row's targets are left out together.
        joint = names[0] if len(names) == 1 else "targets"
        groups = {
            "log_likelihood": {joint: _log_likelihood(posterior, problem)},
            "posterior_predictive": {name: simulated[..., i] for i, name in enumerate(names)},
            "observed_data": {name: observed[..., i] for i, name in enumerate(names)},
        }
        return groups, problem.positions


def _log_likelihood(posterior: Posterior, problem: Problem) -> Array:
    """Return (chain, draw, row), per unit of the targets, and multiplied by each row's weight."""
    data, n_draws = problem.data, math.prod(posterior.shape)
    positions = np.arange(len(data))

    def of_chunk(rows: slice) -> Array:
        # A Gaussian process interpolates a row's own value, which importance weights cannot undo.
        chunk, (raw, variance) = data[rows], posterior.left_out(data, positions[rows])
        if len(raw) != n_draws:
            raw = posterior.raw(chunk.inputs)
        elif variance.any():
            chunk = replace(chunk, errors=np.sqrt(chunk.fields.get("errors", 0) ** 2 + variance))
        jacobian = problem.targets.log_jacobian(data[rows])
        weights = np.ravel(chunk.fields.get("weights", 1))
        return posterior.family.log_likelihood(raw, chunk) + weights * jacobian

    return map_chunks(of_chunk, posterior, len(data), axis=1).reshape(*posterior.shape, -1)


def _observed_and_simulated(posterior: Posterior, problem: Problem) -> tuple[Array, Array]:
    """Return arrays (row, target) and (draw, row, target). ArviZ needs discrete values as ints."""
    data, targets, rng = problem.data, problem.targets, np.random.default_rng(0)
    if isinstance(targets, Classes):
        labels = targets.labels
        codes = labels if labels.dtype.kind in "iuf" else np.arange(len(labels))
        simulated = _simulate_classes(posterior, data, rng)
        return codes.astype(int)[data.targets.astype(int)], codes.astype(int)[simulated]
    observed = targets.decode(data).values
    simulated = _simulate_values(posterior, data, targets, rng)
    if (is_missing := np.isnan(observed)).any():
        return observed, np.where(is_missing, np.nan, simulated)
    kind = int if targets.are_counts else float
    return observed.astype(kind), simulated.astype(kind, copy=False)


def _simulate_classes(posterior: Posterior, data: Data, rng: np.random.Generator) -> Array:
    def of_chunk(rows: slice) -> Array:
        raw = posterior.raw(data.inputs[rows])
        logits = cast(ClassFamily, posterior.family).log_probabilities(raw)
        return np.argmax(logits + rng.gumbel(size=logits.shape), axis=-1, keepdims=True)

    return map_chunks(of_chunk, posterior, len(data), axis=1)


def _simulate_values(
    posterior: Posterior, data: Data, targets: Measurements, rng: np.random.Generator
) -> Array:
    """Simulate a measurement for each draw and row, with the row's known error and exposure."""
    family = cast(ValueFamily, posterior.family)

    def of_chunk(rows: slice) -> Array:
        seen, raw = targets.decode(data[rows]), posterior.raw(data.inputs[rows])
        new = Data(data.inputs[rows], seen.values, seen.errors, exposure=seen.exposure)
        each = (
            family.distribution(raw, np.zeros(()), target, scale, new)
            for target, scale in enumerate(targets.scales)
        )
        return np.stack([x.sample(np.arange(len(raw)), rng) for x in each], axis=-1)

    return map_chunks(of_chunk, posterior, len(data), axis=1)


def _variable_names(targets: list[str]) -> list[str]:
    """xarray allows no slash in a variable's name, nor the name of a dimension."""
    names: list[str] = []
    for name in (target.replace("/", "_") for target in targets):
        while name in (*DIMENSIONS, "q", *names):
            name += "_"
        names.append(name)
    return names
