"""Push the inputs' distribution through the posterior draws."""

from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from credent._analysis.scores import central_interval
from credent._checks import check_count
from credent._decisions.extrapolation import (
    beyond_data,
    notes_on_curvature,
    notes_on_gaps,
    notes_on_samples,
)
from credent._decisions.failure import MAX_POINTS, PLAIN_POINTS, Estimate, failure_probability
from credent._decisions.inputs import InputDistribution
from credent._decisions.process import DRAWS, Process
from credent._decisions.sensitivity import sobol_table
from credent._decisions.specification import ROUND_OFF
from credent._design.scores import normal_scores
from credent._messages import Note
from credent._types import Array

SAMPLES = 2048


class _Failures(NamedTuple):
    """by_result: each limited result's own probability.

    beyond_data: (model's input,), the share of the failures in which each lies beyond the data.
    """

    probability: Estimate
    by_result: pd.Series
    beyond_data: Array


class Simulation:
    """The figures behind a `Study`. Each has a random stream of its own, and is computed once."""

    def __init__(self, process: Process, at: Any, seed: int) -> None:
        self.process, self._seed = process, check_count("seed", seed, minimum=0)
        self.inputs = InputDistribution(process.space, at, self._rng(0))
        names, rng = process.results, self._rng(1)
        targets, n_inputs = process.noisy(names), self.inputs.n_dimensions
        scores = normal_scores(SAMPLES, n_inputs + len(targets), rng)
        self._rows = self.inputs.rows(scores[:, :n_inputs])
        outcomes = process.outcomes(self._rows, names, process.affordable_draws(SAMPLES))
        results = outcomes.measurements(names, process.noise(targets, scores[:, n_inputs:]))

        shape = outcomes.n_draws, SAMPLES
        own_draws = rng.permutation(SAMPLES) % shape[0], np.arange(SAMPLES)
        sampled = {name: np.broadcast_to(x, shape)[own_draws] for name, x in results.items()}
        self.samples = pd.concat([self._rows, pd.DataFrame(sampled)], axis="columns")
        described = map(_describe, results.values(), outcomes.noise_free(names).values())
        self.distributions = pd.DataFrame(described, pd.Index(names, name="target"))

    @property
    def failure_probability(self) -> Estimate | None:
        return self._failures.probability if self.process.specification.limits else None

    @cached_property
    def summary(self) -> pd.DataFrame:
        if not self.process.specification.limits:
            return self.distributions
        return self.distributions.assign(out_of_limits=self._failures.by_result)

    @cached_property
    def notes(self) -> list[Note]:
        of_samples = beyond_data(self.process, self._rows).mean(axis=0)
        notes = notes_on_samples(self.process, of_samples, self._failures.beyond_data)
        notes = notes or notes_on_gaps(self.process, self._rows, "Most runs lie")
        notes += notes_on_curvature(self.process, self._rows)
        for name, share in self.samples[self.process.results].isna().mean().items():
            if share:
                text = f"The formula of {name} is undefined in {share:.1%} of the samples."
                notes.append(Note(f"{text} They do not meet any limit on it."))
        return [*self.process.model_notes, *notes]

    @cached_property
    def sobol(self) -> pd.DataFrame:
        return sobol_table(self.process, self.inputs, self._rng(3))

    @cached_property
    def _failures(self) -> _Failures:
        process, specification = self.process, self.process.specification
        names, n_inputs = list(specification.limits), self.inputs.n_dimensions
        if not specification.bounds:
            nowhere = np.zeros(len(process.columns))
            return _Failures(Estimate(0.0, 0.0, 0.0), pd.Series(0.0, names), nowhere)
        targets, n_draws = process.noisy(names), process.affordable_draws(PLAIN_POINTS)
        units = [self.distributions["std"][x.result] or 1 for x in specification.bounds]
        latest: dict[str, Any] = {}

        def margins_at(scores: Array) -> Array:
            rows = self.inputs.rows(scores[:, :n_inputs])
            outcomes = process.outcomes(rows, names, n_draws)
            results = outcomes.unrounded(names, process.noise(targets, scores[:, n_inputs:]))
            latest.update(rows=rows, margins=list(specification.margins(results, units)))
            # A fit errs towards failure, or away from it, throughout a region more often than its
            # draws do, as when it smooths every peak. Such an error does not average out, so each
            # draw is given the same rank at every point. That leaves the mean as it is.
            return np.sort(reduce(np.minimum, latest["margins"]), axis=0)

        n_dimensions = n_inputs + len(targets)
        max_points = MAX_POINTS if process.affordable_draws(MAX_POINTS) == DRAWS else 0
        estimate, weights = failure_probability(margins_at, n_dimensions, self._rng(2), max_points)
        shares = [np.mean(margins < 0, axis=0) @ weights for margins in latest["margins"]]
        own = pd.Series(shares, [x.result for x in specification.bounds]).groupby(level=0).sum()
        failing = np.mean(reduce(np.minimum, latest["margins"]) < 0, axis=0) * weights
        beyond = failing @ beyond_data(process, latest["rows"]) / (estimate.value or 1)
        return _Failures(estimate, own.reindex(names, fill_value=0).clip(upper=1), beyond)

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, stream])


def _describe(values: Array, noise_free: Array) -> dict[str, float]:
    """Summarise measurements (draw, sample), without those where a formula is undefined."""
    is_defined = np.isfinite(values)
    means = np.sum(values, axis=1, where=is_defined) / is_defined.sum(axis=1).clip(1)
    pooled = values[is_defined] if is_defined.any() else np.array([np.nan])
    (_, least, most), (_, lower, upper) = central_interval(means), central_interval(pooled)
    ends = {"mean_lower": least, "mean_upper": most}
    spread = {"std": pooled.std(), "lower": lower, "upper": upper}
    of_inputs, whole = (np.ma.masked_invalid(x).var(axis=1).mean() for x in (noise_free, values))
    share = min(of_inputs / whole, 1) if whole > (ROUND_OFF * pooled.mean()) ** 2 else np.nan
    return {"mean": pooled.mean(), **ends, **spread, "input_share": share}
