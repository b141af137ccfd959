"""What a campaign is for: the targets to pursue, and limits on them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.special import expit

from credent._messages import Fix, InputError, Option
from credent._types import Array

NAMED_AIMS = ("max", "min", "explore", "boundary")
LEARNING_AIMS = ("explore", "boundary")  # these seek no best result
# A limit is smoothed over this share of a posterior sd, so that meeting it has a gradient.
LIMIT_WIDTH = 0.1
# Where no draw meets a limit, a weight of this size remains, whose slope leads towards the limit.
WEIGHT_FLOOR = 1e-16
CORRECT_GOAL = Fix("Correct {}.", Option("goal"))


@dataclass(frozen=True)
class Goals:
    """The aims and limits of a campaign. Values are (draw, row, output).

    outputs: the positions, among the model's outputs, of those that have an aim or a limit.
    aims: for the first outputs, "max", "min", "explore" or a value to come close to. Or it is
        "boundary" for every output, and they all have limits.
    limits: (low, high), by position in `outputs`.
    """

    outputs: list[int]
    aims: list[str | float]
    limits: dict[int, tuple[float, float]]

    @classmethod
    def of(cls, aims: Mapping[Any, Any], limits: Mapping[Any, Any]) -> Self:
        """Check the aims. They and the limits are keyed by the position of the model's output."""
        checked = [_check_aim(aim) for aim in aims.values()]
        if not checked:
            raise InputError("The goals must name at least one target.", CORRECT_GOAL)
        if "explore" in checked and len(checked) > 1:
            raise InputError("A goal of 'explore' must be the only one.", CORRECT_GOAL)
        if "boundary" in checked:
            _check_boundary(aims, limits)
            checked = ["boundary"] * len(limits)
        outputs = list({**aims, **limits})
        return cls(outputs, checked, {outputs.index(i): _closed(*x) for i, x in limits.items()})

    @property
    def explores(self) -> bool:
        """Whether the campaign only learns, and has no best result."""
        return self.aims[0] in LEARNING_AIMS

    @property
    def seeks_boundary(self) -> bool:
        return self.aims[0] == "boundary"

    def utilities(self, values: Array) -> Array:
        """Convert values to quantities (..., aim) that are to be maximised."""
        return self.signs(values) * (values[..., : len(self.aims)] - self._centres)

    def signs(self, values: Array) -> Array:
        """Return the derivative of each utility in its own output."""
        if all(isinstance(aim, str) for aim in self.aims):
            return np.array([-1.0 if aim == "min" else 1.0 for aim in self.aims])
        sides = np.where(values[..., : len(self.aims)] > self._centres, -1.0, 1.0)
        for index, aim in enumerate(self.aims):
            if isinstance(aim, str):
                sides[..., index] = -1 if aim == "min" else 1
        return sides

    def are_met(self, values: Array) -> Array:
        """Tell whether the values (..., output) lie within all the limits."""
        met = np.ones(values.shape[:-1], dtype=bool)
        for output, (low, high) in self.limits.items():
            met &= (low <= values[..., output]) & (values[..., output] <= high)
        return met

    def smoothly_met(self, values: Array) -> tuple[Array, dict[int, Array]]:
        """Return a smooth `are_met`, and the derivative of its log in each limited output."""
        met, slopes = np.ones((1, values.shape[1])), {}
        # A boundary is learned from both of its sides.
        for output, ends in () if self.seeks_boundary else self.limits.items():
            limited, slopes[output] = values[..., output], np.zeros(values.shape[:2])
            for sign, end in zip((1, -1), ends, strict=True):
                if math.isfinite(end):
                    rounding = 1e-9 * abs(end) + 1e-100  # a value on its limit is within it
                    width = LIMIT_WIDTH * limited.std(axis=0) + rounding
                    z = np.clip((sign * (limited - end) + 10 * rounding) / width, -1e50, 1e50)
                    inside, floor = expit(z), WEIGHT_FLOOR / (1 + z**2)
                    met = met * (inside + floor)
                    on_z = inside * (1 - inside) - 2 * z * floor / (1 + z**2)
                    slopes[output] += sign * on_z / (inside + floor) / width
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
        raise InputError(
            f"A goal must be 'max', 'min', 'explore', 'boundary' or a finite number; got {aim!r}.",
            CORRECT_GOAL,
        )
    return float(aim)


def _check_boundary(aims: Mapping[int, Any], limits: Mapping[int, Any]) -> None:
    if any(aim != "boundary" for aim in aims.values()):
        raise InputError("A goal of 'boundary' must be the only one.", CORRECT_GOAL)
    if not aims.keys() <= limits.keys():
        raise InputError(
            "A goal of 'boundary' needs a limit, whose crossing it looks for.",
            Fix("For example, set {}.", Option("limits", {"stress": (None, 250)})),
        )


def _closed(low: float | None, high: float | None) -> tuple[float, float]:
    ends = -math.inf if low is None else float(low), math.inf if high is None else float(high)
    if ends[0] >= ends[1]:
        raise InputError(
            f"A limit must leave a range of values, with low below high; got {ends}.",
            Fix("To hit one value, use {}.", Option("goal")),
        )
    return ends
