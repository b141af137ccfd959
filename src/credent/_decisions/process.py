"""A fitted model, the space that it is run in, and the limits that its results should meet."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from credent._analysis.sample_sizes import MIN_DRAWS, ROWS_PER_POINT
from credent._data.curves import matching
from credent._data.measurements import Measurements
from credent._data.problem import output_names
from credent._decisions.outcomes import Outcomes
from credent._decisions.specification import Specification
from credent._design.space import Space
from credent._fitting.fit import Fit
from credent._io.tables.names import list_names
from credent._messages import Fix, InputError, Note, Option, as_note
from credent._models import Count
from credent._models.distributions import Grid
from credent._models.families import ValueFamily
from credent._models.posterior.chunks import some_rows
from credent._models.posterior.thinned import ThinnedPosterior
from credent._types import Array

DRAWS = 128  # of the posterior; a 90% interval then has six beyond each end
MAX_FUNCTION_VALUES = 2**23  # draws × rows × targets: 64 MB. A curve's many points get fewer draws.


class Process:
    """columns: the space's name for each of the model's inputs.

    results: the names of the targets or the classes, and then of the derived quantities.
    exposures: by name, for the counts that have one. Such a result is a rate.
    """

    def __init__(self, fit: Fit, space: Space, columns: list[str], limits: Any) -> None:
        self.fit, self.space, self.columns = fit, space, columns
        self._outputs = output_names(fit.problem.targets)
        space._derived.check(self._outputs)
        self.results = [*self._outputs, *space._derived.names]
        for pattern in limits if isinstance(limits, Mapping) else ():
            self.positions_of(pattern, "limits")
        self.exposures = _typical_exposures(fit)
        self._recordings = [
            Grid(low=0, step=1 / self.exposures.get(name, 1))
            if isinstance(fit.posterior.family, Count)
            else scale.recording
            for name, scale in zip(self._outputs, fit.problem.targets.scales or (), strict=False)
        ]
        self.specification = Specification.read(limits, self.results, fit, self._recordings)

    def outcomes(
        self,
        rows: pd.DataFrame,
        names: Collection[str],
        n_draws: int = DRAWS,
        shape: tuple[int, ...] | None = None,
    ) -> Outcomes:
        """`names` are the results that will be compared with each other, or combined."""
        posterior = ThinnedPosterior(self.fit.posterior, n_draws)
        joint = self.fit.as_joint(posterior) if len(self.noisy(names)) > 1 else posterior
        inputs = self.fit.encode(self.in_model(rows))
        derived, shape = self.space._derived, shape or (len(rows),)
        return Outcomes(self.fit, joint, inputs, self._recordings, derived, rows, shape)

    def in_model(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Give rows of the space's inputs the model's order and names."""
        names = self.fit.problem.inputs.names
        if list(rows) == self.columns == names:  # selecting columns would slow a search
            return rows
        return rows[self.columns].set_axis(names, axis="columns")

    def affordable_draws(self, n_rows: int) -> int:
        n_values = n_rows * self.fit.posterior.family.n_functions
        return int(np.clip(MAX_FUNCTION_VALUES // n_values, MIN_DRAWS, DRAWS))

    def noisy(self, names: Iterable[str]) -> list[str]:
        """Return the targets whose noise enters these results. A class's probability has none."""
        derived = self.space._derived
        used = {x for y in names for x in (derived.results_in(y) if y in derived.names else [y])}
        return [x for x in self._outputs if x in used] if self.fit.problem.targets.scales else []

    def noise(self, targets: list[str], scores: Array) -> dict[str, Array]:
        """Correlate independent scores (..., target) as the errors of these targets are."""
        if len(targets) > 1 and self.fit.relations is not None:
            places = list(map(self._outputs.index, targets))
            correlation = self.fit.relations.copula.correlation[np.ix_(places, places)]
            scores = scores @ np.linalg.cholesky(correlation).T
        return dict(zip(targets, np.moveaxis(scores, -1, 0), strict=True))

    def unexplained(self, n_draws: int, rng: np.random.Generator) -> dict[str, Array]:
        """Draw the share (draw,) of each target's variance that is neither explained nor noise."""
        fit, family = self.fit, self.fit.posterior.family
        if not isinstance(family, ValueFamily):
            return {}
        data = replace(
            fit.problem.data[some_rows(len(fit.problem.data), ROWS_PER_POINT)], errors=None
        )
        raw = ThinnedPosterior(fit.posterior, n_draws).raw(data.inputs)
        functions = raw[..., : family.n_functions]
        noise = np.broadcast_to(family.scatter(raw, data), functions.shape).mean(axis=1)
        shares = fit.unexplained.variance(noise, rng) / (functions.var(axis=1) + noise)
        return dict(zip(self._outputs, shares.clip(max=1).T, strict=True))

    @property
    def model_notes(self) -> list[Note]:
        """Warnings that the model failed its checks, is a point estimate, or gives rates."""
        notes = [
            Note(f"The model's verdict is not OK. {problem.text}", *problem.fixes)
            for problem in map(as_note, self.fit.checks.problems[:1])
        ]
        if self.fit.trace.method == "map":
            text = "The model is a point estimate, so no figure here allows for its uncertainty."
            notes.append(Note(text, Fix("Fit again with the default {}.", Option("method"))))
        for name, exposure in self.exposures.items():
            text = f"{name} and any limit on it are per unit of exposure. It scatters as in a run"
            notes.append(Note(f"{text} with the table's median exposure, {exposure:g}."))
        return notes

    def positions_of(self, pattern: Any, option: str) -> list[int]:
        """Find the results that a name or a pattern stands for, which an `option` gave."""
        if found := matching(str(pattern), self.results):
            return list(map(self.results.index, found))
        if pattern in self.space._names:
            text = f"{pattern!r} is an input, not a result."
            raise InputError(
                text, Fix("Narrow its range in {}, or derive a result.", Option("space"))
            )
        raise InputError(
            f"There is no result {str(pattern)!r}. The results are {list_names(self.results)}.",
            Fix("Correct {}.", Option(option)),
        )


def _typical_exposures(fit: Fit) -> dict[str, float]:
    """Return the median exposure of each count for which that is not 1."""
    targets = fit.problem.targets
    if not isinstance(targets, Measurements) or not targets.are_counts:
        return {}
    medians = targets.decode(fit.problem.data).typical_exposures.tolist()
    return {name: x for name, x in zip(targets.names, medians, strict=True) if x != 1}
