"""What a campaign is for: the targets to pursue, and limits on them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.special import expit

from credent._types import Array

NAMED_AIMS = ("max", "min", "explore")
SOFTNESS = 0.1  # of a limit, in posterior sds, so that the chance of meeting it has a slope
# Where no draw meets a limit, this much weight remains to lead towards it.
REMNANT = 1e-16


@dataclass(frozen=True)
class Goals:
    """Values are (draw, row, output), for the `outputs` of the model that are named here.

    aims: for the first outputs, "max", "min", "explore" or a value to come close to.
    limits: (low, high) by position among the outputs.
    """

    outputs: list[int]
    aims: list[str | float]
    limits: dict[int, tuple[float, float]]

    @classmethod
    def of(cls, aims: Mapping[int, Any], limits: Mapping[int, Any]) -> Self:
        """Both are by the model's outputs, and as the user gave them."""
        checked = [_check_aim(aim) for aim in aims.values()]
        if not checked or ("explore" in checked and len(checked) > 1):
            raise ValueError(
                "goal must name at least one target, and 'explore' must be its only one."
            )
        outputs = list({**aims, **limits})
        return cls(outputs, checked, {outputs.index(i): _check_limit(x) for i, x in limits.items()})

    @property
    def explores(self) -> bool:
        return self.aims == ["explore"]

    def utilities(self, values: Array) -> Array:
        """What to make large: (..., aim)."""
        return self.signs(values) * (values[..., : len(self.aims)] - self._centres)

    def signs(self, values: Array) -> Array:
        """The slopes of the utilities in their own outputs."""
        if all(isinstance(aim, str) for aim in self.aims):
            return np.array([-1.0 if aim == "min" else 1.0 for aim in self.aims])
        sides = np.where(values[..., : len(self.aims)] > self._centres, -1.0, 1.0)
        for index, aim in enumerate(self.aims):
            if isinstance(aim, str):
                sides[..., index] = -1 if aim == "min" else 1
        return sides

    def are_met(self, values: Array) -> Array:
        """(...,): whether the values lie within all the limits."""
        met = np.ones(values.shape[:-1], dtype=bool)
        for output, (low, high) in self.limits.items():
            met &= (low <= values[..., output]) & (values[..., output] <= high)
        return met

    def softly_met(self, values: Array) -> tuple[Array, dict[int, Array]]:
        """The same from 0 to 1, with the slopes of its logarithm in each limited output."""
        met, slopes = np.ones((1, values.shape[1])), {}
        for output, ends in self.limits.items():
            own, slopes[output] = values[..., output], np.zeros(values.shape[:2])
            for sign, end in zip((1, -1), ends, strict=True):
                if math.isfinite(end):
                    least = 1e-9 * abs(end) + 1e-100  # a value on its limit is within it
                    width = SOFTNESS * own.std(axis=0) + least
                    z = np.clip((sign * (own - end) + 10 * least) / width, -1e50, 1e50)
                    inside, remnant = expit(z), REMNANT / (1 + z**2)
                    met = met * (inside + remnant)
                    on_z = inside * (1 - inside) - 2 * z * remnant / (1 + z**2)
                    slopes[output] += sign * on_z / (inside + remnant) / width
        return met, slopes

    @property
    def _centres(self) -> Array:
        return np.array([0.0 if isinstance(aim, str) else aim for aim in self.aims])


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and not math.isnan(value)


def _check_aim(aim: Any) -> str | float:
    if isinstance(aim, str) and aim in NAMED_AIMS:
        return aim
    if not _is_number(aim) or math.isinf(aim):
        raise ValueError(
            "goal must be 'max', 'min', 'explore' or a finite number, or a dict of those by "
            f"target; got {aim!r}."
        )
    return float(aim)


def _check_limit(ends: Any) -> tuple[float, float]:
    if isinstance(ends, tuple | list) and len(ends) == 2:
        low, high = (
            x if end is None else end for end, x in zip(ends, (-math.inf, math.inf), strict=True)
        )
        if _is_number(low) and _is_number(high) and low < high:
            return float(low), float(high)
    raise ValueError(
        f"A limit must be (low, high) with low below high, and None for an open end; got {ends!r}. "
        "To hit one value, make it a goal."
    )
