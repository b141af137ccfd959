"""What each posterior draw says of every result, at some rows of inputs."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from credent._data.problem import output_names
from credent._decisions.counts import unrounded_counts
from credent._design.derived import Derived
from credent._design.scores import normal_scores
from credent._fitting.fit import Fit
from credent._models import Continuous
from credent._models.distributions import Grid, Recording
from credent._models.distributions.shapes import SHAPES, LongTailed, Shape
from credent._models.families import ClassFamily, ValueFamily
from credent._models.posterior.base import Posterior
from credent._models.reference import row_chunks
from credent._models.scale import Scales
from credent._types import Array

ROWS_AT_ONCE = 1024  # whose draws then stay in the processor's cache

Results = dict[str, Array]
"""Arrays by a result's name, which broadcast to (draw, *the rows' shape)."""


class Outcomes:
    """The results are the targets, or the classes' probabilities, and the derived quantities.

    inputs: the `rows`, as the posterior takes them.
    recordings: how each target is recorded.
    shape: into which the rows are arranged, such as (setting, sample).
    """

    def __init__(
        self,
        fit: Fit,
        posterior: Posterior,
        inputs: Any,
        recordings: Sequence[Recording],
        derived: Derived,
        rows: pd.DataFrame,
        shape: tuple[int, ...],
    ) -> None:
        self._recordings, self._derived, self._rows, self._shape = recordings, derived, rows, shape
        self._family, self._scales = posterior.family, cast(Scales, fit.problem.targets.scales)
        self._places = {name: place for place, name in enumerate(output_names(fit.problem.targets))}
        chunks = row_chunks(len(rows), 1, at_most=ROWS_AT_ONCE)
        raw = np.concatenate([posterior.raw(inputs[chunk]) for chunk in chunks], axis=1)
        raw = raw.reshape(len(raw), *shape, -1)
        self.n_draws = len(raw)
        if isinstance(self._family, ClassFamily):
            self._functions = np.exp(self._family.log_probabilities(raw))
        else:
            self._functions, variances = _functions_and_noise(cast(ValueFamily, self._family), raw)
            self._variances = variances + _known_variances(fit)

    def noise_free(self, names: Collection[str]) -> Results:
        return self._results(names, lambda i, _: self._scales[i].decode(self._functions[..., i]))

    def means(self, names: Collection[str]) -> Results:
        """Like `noise_free`, but with the mean of a lognormal measurement, and not its median."""

        def mean(target: int, _: str) -> Array:
            scale, values = self._scales[target], self._functions[..., target]
            if scale.log and isinstance(self._family, Continuous):
                values = values + scale.unit * self._variances[..., target] / 2
            return scale.decode(values)

        return self._results(names, mean)

    def measurements(self, names: Collection[str], noise: Mapping[str, Array]) -> Results:
        """Return measurements, given each target's `noise` as standard normal scores."""
        return self._results(
            names, lambda i, name: self._as_recorded(i, self._true(i, noise[name]))
        )

    def unrounded(
        self, names: Collection[str], noise: Mapping[str, Array], *, smoothly: bool = False
    ) -> Results:
        """Like `measurements`, but leave the targets unbounded and unrounded, so that no two tie.

        smoothly: whether formulas read them unrounded too, which gives those a gradient.
        """
        in_formula = self._within_bounds if smoothly else self._as_recorded
        return self._results(names, lambda i, name: self._true(i, noise[name]), in_formula)

    def _results(
        self,
        names: Collection[str],
        of_target: Callable[[int, str], Array],
        in_formula: Callable[[int, Array], Array] = lambda _, values: values,
    ) -> Results:
        derived = [name for name in names if name not in self._places]
        used = {x for name in derived for x in self._derived.results_in(name)}
        outputs = {x: self._places[x] for x in {*names, *used} if x in self._places}
        if isinstance(self._family, ClassFamily):
            found = known = {name: self._functions[..., i] for name, i in outputs.items()}
        else:
            found = {name: of_target(i, name) for name, i in outputs.items()}
            known = {name: in_formula(outputs[name], found[name]) for name in used}
        inputs = {x for name in derived for x in self._derived.inputs_in(name)}
        known = known | {x: self._rows[x].to_numpy().reshape(1, *self._shape) for x in inputs}
        found = found | self._derived.evaluate(known, derived)
        return {name: found[name] for name in names}

    def _true(self, target: int, scores: Array) -> Array:
        functions, variances = self._functions[..., target], self._variances[..., target]
        scale = self._scales[target]
        if not isinstance(family := self._family, Continuous):
            rate_of_one = cast(Grid, self._recordings[target]).step
            log_means = scale.unscale(functions) - math.log(rate_of_one)
            return rate_of_one * unrounded_counts(log_means, 1 / variances, scores)
        shape = SHAPES[family.predictive_shape_name or family.shape_name]
        return scale.true_values(functions + np.sqrt(variances) * _noise(shape, scores, functions))

    def _within_bounds(self, target: int, values: Array) -> Array:
        return np.clip(values, self._recordings[target].low, self._recordings[target].high)

    def _as_recorded(self, target: int, values: Array) -> Array:
        recording, values = self._recordings[target], self._within_bounds(target, values)
        return recording.nearest(values) if isinstance(recording, Grid) else values


def _noise(shape: Shape, scores: Array, functions: Array) -> Array:
    """Return standardised noise that broadcasts to the `functions` (draw, ...).

    The default shape's long tail is a precaution, which no table confirms. So half of the draws
    have none, and the others twice its share: a small probability's interval then spans both.
    """
    if not isinstance(shape, LongTailed):
        return shape.at_scores(scores)
    has_tail = np.arange(len(functions)).reshape(-1, *[1] * (functions.ndim - 1)) // 2 % 2
    return np.where(has_tail, shape.at_scores(scores, 2 * shape.SHARE), scores)


def _functions_and_noise(family: ValueFamily, raw: Array) -> tuple[Array, Array]:
    """Return the functions and the noise's variances, both (draw, ..., target).

    If the user has stated the noise, any further scatter is the model's own error. It may be the
    same wherever the process runs, so it shifts each draw as a whole, and does not average out.
    """
    functions, noise = np.split(raw, [family.n_functions], axis=-1)
    variances = np.broadcast_to(family.noise.variance(noise), functions.shape)
    if not family.noise.is_misfit:
        return functions, variances
    stated = np.broadcast_to(np.square(family.noise.floor), functions.shape)
    misfit = np.sqrt(np.maximum(variances - stated, 0))
    n_draws, *rows, n_targets = functions.shape
    scores = normal_scores(n_draws, n_targets, np.random.default_rng(0))
    return functions + misfit * scores.reshape(n_draws, *[1] * len(rows), n_targets), stated


def _known_variances(fit: Fit) -> Array | float:
    """Return each target's mean known error variance, since new runs are measured as these were."""
    data = fit.problem.data
    if data.errors is None:
        return 0.0
    return np.mean(data.errors**2, axis=0, where=~np.isnan(data.targets))
