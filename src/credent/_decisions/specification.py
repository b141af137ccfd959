"""Limits on a process's results, and how far inside them its results lie."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from credent._data.limits import read_limits
from credent._decisions.outcomes import Results
from credent._fitting.fit import Fit
from credent._messages import Fix, InputError, Option, describe_limits
from credent._models.distributions import Recording
from credent._models.scale import Scale
from credent._types import Array

ROUND_OFF = 1e-9  # of a limit, by which a value may pass it and still count as equal


class Bound(NamedTuple):
    """One end of a result's limits: a lower end if `sign` is 1, and an upper one if it is −1."""

    result: str
    sign: int
    value: float

    def distances(self, results: Results) -> Array:
        """Return how far inside it the values lie. They are NaN where a formula is undefined."""
        return self.sign * (results[self.result] - self.value) + ROUND_OFF * abs(self.value)


@dataclass(frozen=True)
class Specification:
    """limits: (low, high) by result, as the user stated them.

    bounds: the ends that can be passed, on the true values behind any rounded or bounded ones.
    """

    limits: dict[str, tuple[float, float]]
    bounds: list[Bound]

    @classmethod
    def read(
        cls, limits: Any, names: Sequence[str], fit: Fit, recordings: Sequence[Recording]
    ) -> Self:
        """`names` are those of all the results, with the fit's own first."""
        if limits is None or (isinstance(limits, Mapping) and not limits):
            return cls({}, [])
        scales, bounds = list(fit.problem.targets.scales or ()), []
        by_position = read_limits(limits, names)
        for position, ends in by_position.items():
            if position < len(scales):
                ends = _true_range(scales[position], recordings[position], *ends)
            if ends[0] > ends[1] or math.inf in (ends[0], -ends[1]):
                raise InputError(
                    f"No value that {names[position]!r} can take lies within its limits.",
                    Fix("Correct {}.", Option("limits")),
                )
            pairs = zip((1, -1), ends, strict=True)
            bounds += [Bound(names[position], *pair) for pair in pairs if math.isfinite(pair[1])]
        return cls({names[position]: ends for position, ends in by_position.items()}, bounds)

    def margins(self, results: Results, units: Sequence[Any]) -> Iterator[Array]:
        """Yield each bound's distances over its unit. An undefined value is far outside."""
        for bound, unit in zip(self.bounds, units, strict=True):
            yield np.fmax(bound.distances(results) / unit, -1 / ROUND_OFF)

    def __str__(self) -> str:
        return describe_limits(self.limits)


def _true_range(scale: Scale, recording: Recording, low: float, high: float) -> tuple[float, float]:
    least = max(recording.low, scale.link.lowest if scale.link else -math.inf)
    if high < least or low > recording.high:
        return math.inf, -math.inf
    start, stop = recording.true_range(low, high)
    return -math.inf if low <= least else start, math.inf if high >= recording.high else stop
