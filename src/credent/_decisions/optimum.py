"""The settings with the best mean result, among those that are likely enough to meet the limits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from credent._analysis.display import percent
from credent._checks import check_count
from credent._decisions.calibration import calibrated, check_probability, samples_for
from credent._decisions.extrapolation import notes_on_curvature, notes_on_gaps, notes_on_settings
from credent._decisions.objective import Objective
from credent._decisions.process import Process
from credent._decisions.reliability import Moments, Reliability
from credent._decisions.search import Search, controlled_inputs
from credent._decisions.simulation import SAMPLES, Simulation
from credent._fitting.functions import predictive_distribution
from credent._messages import Fix, Note, Option

FIRST_GENERATIONS = 12
LATER_GENERATIONS = 3  # in every round of calibration, which moves the optimum only a little
TOLERANCE = 0.04  # in sds, by which the optimum may keep further from its limits than it must


@dataclass(frozen=True, eq=False)
class _Candidate:
    setting: pd.DataFrame
    index: float
    spare_margin: float
    probability: float


class Optimisation:
    """setting: one row of the controlled inputs."""

    def __init__(self, process: Process, goal: Any, probability: float, seed: int) -> None:
        self.process, self.objective = process, Objective(process, goal)
        self.probability = check_probability("probability", probability)
        self._seed, self._space = check_count("seed", seed, minimum=0), controlled_inputs(process)
        rng = np.random.default_rng(seed)
        self._reliability = Reliability(process, rng, self.objective.results)
        self._search = Search(self._space, self._reliability, rng)
        self._reference = self._search.moments
        self._evolve(ndtri(probability), FIRST_GENERATIONS)
        self._best = calibrated(self._solve, ndtri(probability), TOLERANCE)
        self.setting = self._best.setting

    @cached_property
    def simulation(self) -> Simulation:
        return Simulation(self.process, self.setting, self._seed)

    @cached_property
    def table(self) -> pd.DataFrame:
        """The setting, each result's mean and 90% range, and the chance of meeting the limits."""
        process = self.process
        figures = self.simulation.distributions[["mean", "lower", "upper"]].copy()
        has_errors = process.fit.problem.data.errors is not None
        is_plain = not (self._reliability.varies or has_errors or process.exposures)
        if is_plain and process.fit.problem.targets.scales:  # then it is what `predict` gives
            exact = predictive_distribution(
                process.fit, process.in_model(self.setting), None, None, 1
            )
            targets = process.fit.problem.targets.names
            figures.loc[targets] = np.reshape([exact.mean, *exact.interval()], (3, -1)).T
        columns = {f"{name}_{part}": [x] for (name, part), x in figures.stack().items()}
        if process.specification.limits:
            columns["p_in_limits"] = [self._best.probability]
        return pd.concat([self.setting, pd.DataFrame(columns)], axis="columns")

    @cached_property
    def notes(self) -> list[Note]:
        process, rows = self.process, self.simulation.samples
        beyond = notes_on_settings(process, rows, "At the optimum")
        notes = process.model_notes + (beyond or notes_on_gaps(process, rows, "The optimum lies"))
        notes += notes_on_curvature(process, rows)
        notes += self.objective.notes_on_reach(self._search.moments)
        if self._best.spare_margin < 0:
            text = (
                f"No setting meets the limits with a probability of {percent(self.probability)}. "
                f"This one comes nearest, at {percent(self._best.probability)}, whatever the goal."
            )
            fix = Fix("Widen {}, or lower {}.", Option("limits"), Option("probability"))
            notes.append(Note(text, fix))
        return notes

    def _evolve(self, required: float, generations: int) -> int:
        def order(moments: Moments) -> Any:
            scores = self.objective.scores(moments, self._reference)
            return np.lexsort((-scores, moments.shortfalls(required)))

        return self._search.evolve(order, generations)

    def _solve(self, required: float) -> _Candidate:
        best, moments = [self._evolve(required, LATER_GENERATIONS)], self._search.moments
        setting, index = self._space._frame(self._search.points[best]), moments.indices[best][0]
        if not self.process.specification.bounds:
            return _Candidate(setting, index, 0, 1)
        n_samples = samples_for(self.probability, SAMPLES)
        margins = self._reliability.margins(setting, n_samples, moments.sds[best])
        spare_margin = np.quantile(margins, 1 - self.probability, method="lower")
        return _Candidate(setting, index, spare_margin, float(np.mean(margins >= 0)))
