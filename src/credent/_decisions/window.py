"""The operating window: the widest ranges of the settings within which the limits are met."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtri

from credent._analysis.display import percent
from credent._checks import check_count, check_fraction
from credent._decisions.anchor import find_anchor
from credent._decisions.calibration import calibrated, check_probability, samples_for
from credent._decisions.coordinates import Coordinates, are_labels
from credent._decisions.cutting import Checked, CuttingPlanes
from credent._decisions.extrapolation import notes_on_curvature, notes_on_gaps, notes_on_settings
from credent._decisions.process import Process
from credent._decisions.reliability import Reliability
from credent._decisions.search import Search, controlled_inputs
from credent._design.axes import ROUND_OFF, Range
from credent._messages import Fix, InputError, Note, Option
from credent._types import Array

MAX_INPUTS = 50  # the search's time grows as their cube
TOLERANCE = 0.16  # in sds, by which the window may keep further from the limits than it must
POINTS_SIMULATED, SAMPLES_PER_POINT = 12, 256  # the least safe points of a box
MAP_POINTS, SAMPLES_PER_CELL = (101, 33), 32  # along one input, and along each of two


@dataclass(frozen=True, eq=False)
class _Candidate:
    checked: Checked
    index: float
    spare_margin: float


class Window:
    """The widest ranges in which every setting meets the limits with the given `probability`.

    confidence: the share of the posterior draws under which that must hold.
    ranges: `low` and `high` by controlled input. It is empty if no setting is safe enough.
    """

    def __init__(self, process: Process, probability: float, confidence: float, seed: int) -> None:
        self.process, self._space = process, controlled_inputs(process)
        self.probability = check_probability("probability", probability)
        self.confidence = check_fraction(Option("confidence"), confidence)
        self._check_problem()
        rng = np.random.default_rng(check_count("seed", seed, minimum=0))
        self._reliability = Reliability(process, rng)
        first_guess = ndtri(probability) + ndtri(confidence)
        search = Search(self._space, self._reliability, rng)
        anchor = find_anchor(search, self._space, are_labels(process, self._space), first_guess)
        self._coordinates = Coordinates(process, self._space, anchor)
        least_safe = search.points[np.argsort(search.moments.indices)]
        least_safe = self._coordinates.shares(least_safe[self._coordinates.agree_with(least_safe)])
        self._planes = CuttingPlanes(self._coordinates, self._reliability, least_safe, rng)
        self._best = calibrated(self._solve, first_guess, TOLERANCE)
        ranges = self._coordinates.ranges(self._best.checked.box)
        self.ranges = ranges if self._best.spare_margin >= 0 else ranges.iloc[:0]

    @property
    def centre(self) -> pd.DataFrame:
        """One row of settings: the window's middle, or the safest setting if there is no window."""
        return self._coordinates.settings(np.mean(self._best.checked.box, axis=0)[None])

    @property
    def narrowest_inputs(self) -> list[str]:
        """The inputs that can range, from the most restricted to the least."""
        low, high = self._best.checked.box
        names = list(self._coordinates.free)
        return [names[side] for side in np.argsort((high - low).round(3), kind="stable")]

    @property
    def balances(self) -> list[str]:
        """The inputs that follow from the others, as a mixture's last ingredient does."""
        return self._coordinates.balances

    def excluded(self, setting: pd.DataFrame) -> list[str]:
        """Return the inputs in which a row of settings lies outside the window."""
        ends = self.ranges.itertuples()
        return [x for x, low, high in ends if not low <= setting[x].iloc[0] <= high]

    def range_of(self, name: str) -> Range:
        return self._coordinates.free[name]

    def map(self, names: list[str]) -> tuple[list[Array], Array]:
        """Return a grid of each named input, and the probability of meeting the limits over those.

        The other inputs are at the `centre`. It is NaN where the space's constraints are broken.
        """
        grid = np.linspace(0, 1, MAP_POINTS[len(names) - 1])
        shares = np.tile(np.mean(self._best.checked.box, axis=0), (len(grid) ** len(names), 1))
        sides = list(map(list(self._coordinates.free).index, names))
        shares[:, sides] = list(product(grid, repeat=len(names)))
        settings = self._coordinates.settings(shares)
        probabilities = self._reliability.probabilities(settings, SAMPLES_PER_CELL)
        probabilities[self._coordinates.violation(shares) > ROUND_OFF] = np.nan
        values = [x.from_shares(grid, x.low, x.high) for x in map(self.range_of, names)]
        return values, probabilities.reshape([len(grid)] * len(names))

    @cached_property
    def notes(self) -> list[Note]:
        if len(self.ranges):
            return [*self.process.model_notes, *self._notes_on_extrapolation()]
        chance = self._reliability.probabilities(self.centre, SAMPLES_PER_POINT)[0]
        text = (
            f"There is no window: no setting meets the limits {percent(self.probability)} of the "
            f"time with {percent(self.confidence)} confidence. At the safest, the model expects "
            f"{percent(chance)} to meet them."
        )
        if 1 - chance < 3 * (1 - self.probability):
            text += " More runs near it may open one."
        fix = Fix("Widen {}, or ask for a lower probability.", Option("limits"))
        return [*self.process.model_notes, Note(text, fix)]

    def _notes_on_extrapolation(self) -> list[Note]:
        checked, settings = self._best.checked, self._coordinates.settings
        at_ends = self._reliability.rows(settings(np.array(checked.box)), SAMPLES_PER_POINT)
        at_edge = self._reliability.rows(settings(checked.points), 1)
        notes = notes_on_settings(self.process, at_ends, "At the edge of the window")
        notes = notes or notes_on_gaps(self.process, at_edge, "Most of the window's edge lies")
        return notes + notes_on_curvature(self.process, at_edge)

    def _check_problem(self) -> None:
        if not self.process.specification.limits:
            raise InputError(
                "A window needs limits on the results.",
                Fix("For example, set {}.", Option("limits", {self.process.results[0]: (0, 1)})),
            )
        if (n_inputs := sum(axis.size > 1 for axis in self._space._axes)) > MAX_INPUTS:
            raise InputError(
                f"A window can span {MAX_INPUTS} inputs, and {n_inputs:,} can be set.",
                Fix("Give the less important ones a single value in {}.", Option("space")),
            )

    def _solve(self, required: float) -> _Candidate:
        checked = self._planes.largest(required)
        settings = self._coordinates.settings(checked.points[:POINTS_SIMULATED])
        n_samples = samples_for(self.probability, SAMPLES_PER_POINT)
        margins = self._reliability.margins(settings, n_samples, checked.sds[: len(settings)])
        by_draw = np.quantile(margins, 1 - self.probability, axis=2, method="lower").min(axis=1)
        spare_margin = np.quantile(by_draw, 1 - self.confidence)
        return _Candidate(checked, checked.indices[0], spare_margin)
