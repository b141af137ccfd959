"""Push the inputs' distribution through the posterior draws."""

from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from credent._analysis.scores import central_interval
from credent._analysis.unexplained import share_intervals
from credent._checks import check_count
from credent._decisions.extrapolation import beyond_data, notes_on_gaps, notes_on_samples
from credent._decisions.failure import PLAIN_POINTS, Estimate, failure_probability
from credent._decisions.inputs import InputDistribution
from credent._decisions.process import Process
from credent._decisions.scores import normal_scores
from credent._decisions.sobol import SobolDesign
from credent._decisions.specification import ROUND_OFF
from credent._messages import Note
from credent._types import Array

SAMPLES = 2048
COMMON_ERROR = 0.5  # of the model's variance, which is taken to be shared by all the failures
VALUES_PER_FACTOR = 4096  # stand for its distribution in the Sobol indices
SOBOL_VALUES = 5120  # rows × targets of the Sobol design, if its blocks allow
SOBOL_BLOCKS = (128, 256, 512, 1024)  # the numbers of rows that a block may have
MISPLACED_SHARE = 0.2  # of what a fit failed to explain, by which an index may be further off
MAX_FACTORS = 200  # the design's memory grows as their square
SOBOL_COLUMNS = [f"{x}{end}" for x in ("first", "total") for end in ("", "_lower", "_upper")]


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
        return self._failures[0] if self.process.specification.limits else None

    @cached_property
    def summary(self) -> pd.DataFrame:
        if not self.process.specification.limits:
            return self.distributions
        return self.distributions.assign(out_of_limits=self._failures[1])

    @cached_property
    def notes(self) -> list[Note]:
        of_samples = beyond_data(self.process, self._rows).mean(axis=0)
        notes = notes_on_samples(self.process, of_samples, self._failures[2])
        notes = notes or notes_on_gaps(self.process, self._rows, "Most runs lie")
        for name, share in self.samples[self.process.results].isna().mean().items():
            if share:
                text = f"The formula of {name} is undefined in {share:.1%} of the samples."
                notes.append(Note(f"{text} They do not meet any limit on it."))
        return [*self.process.model_notes, *notes]

    @cached_property
    def sobol(self) -> pd.DataFrame:
        process, factors, rng = self.process, self.inputs.factors, self._rng(3)
        names, labels = process.results, [", ".join(factor) for factor in factors]
        if not 0 < len(factors) <= MAX_FACTORS:
            names = []
        index = pd.MultiIndex.from_product([names, labels], names=["target", "input"])
        if not names:
            return pd.DataFrame(index=index, columns=SOBOL_COLUMNS, dtype=float)

        pool = self.inputs.rows(normal_scores(VALUES_PER_FACTOR, self.inputs.n_dimensions, rng))
        room = SOBOL_VALUES / (len(factors) + 2) / max(len(process.noisy(names)), 1)
        n = max((x for x in SOBOL_BLOCKS if x <= room), default=SOBOL_BLOCKS[0])
        design = SobolDesign([pool[factor] for factor in factors], n, rng)
        rows = design.rows.assign(**{x: pool[x].iloc[0] for x in pool if x not in design.rows})
        outcomes = process.outcomes(rows, names, process.affordable_draws(len(rows)))
        shape = outcomes.n_draws, len(rows)
        results = [np.broadcast_to(values, shape) for values in outcomes.noise_free(names).values()]
        unexplained, tables = process.unexplained(outcomes.n_draws, rng), []
        for name, indices in zip(names, design.indices(results, rng), strict=True):
            shares = [np.zeros(outcomes.n_draws), *(unexplained[x] for x in process.noisy([name]))]
            missed = MISPLACED_SHARE * np.max(shares, axis=0)
            tables.append(np.hstack([_with_interval(kind, missed, rng) for kind in indices]))
        return pd.DataFrame(np.vstack(tables), index, SOBOL_COLUMNS)

    @cached_property
    def _failures(self) -> tuple[Estimate, pd.Series, Array]:
        """The whole probability, each result's, and its share beyond the data in each input."""
        process, specification = self.process, self.process.specification
        names, n_inputs = list(specification.limits), self.inputs.n_dimensions
        if not specification.bounds:
            return Estimate(0, 0, 0), pd.Series(0.0, names), np.zeros(len(process.columns))
        targets, n_draws = process.noisy(names), process.affordable_draws(PLAIN_POINTS)
        units = [self.distributions["std"][x.result] or 1 for x in specification.bounds]
        latest: dict[str, Any] = {}

        def margins_at(scores: Array) -> Array:
            rows = self.inputs.rows(scores[:, :n_inputs])
            outcomes = process.outcomes(rows, names, n_draws)
            outcomes.share_errors(COMMON_ERROR)
            results = outcomes.unrounded(names, process.noise(targets, scores[:, n_inputs:]))
            latest.update(rows=rows, margins=list(specification.margins(results, units)))
            return reduce(np.minimum, latest["margins"])

        estimate, weights = failure_probability(margins_at, n_inputs + len(targets), self._rng(2))
        shares = [np.mean(margins < 0, axis=0) @ weights for margins in latest["margins"]]
        own = pd.Series(shares, [x.result for x in specification.bounds]).groupby(level=0).sum()
        failing = np.mean(reduce(np.minimum, latest["margins"]) < 0, axis=0) * weights
        beyond = failing @ beyond_data(process, latest["rows"]) / (estimate.value or 1)
        return estimate, own.reindex(names, fill_value=0).clip(upper=1), beyond

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, stream])


def _with_interval(indices: Array, missed: Array, rng: np.random.Generator) -> Array:
    """Reduce (draw, factor) to (factor, 3): the mean, and the ends of an interval around it."""
    mean, (_, lower, upper) = indices.mean(axis=0), share_intervals(indices, missed, rng)
    return np.transpose([mean, np.minimum(lower, mean), np.maximum(upper, mean)])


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
