"""The likelihood, noise and bounds that a user states, checked alone and against the data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from credent._checks import check_choice, check_positive, is_list, word_or
from credent._data.frames import refuse_rows
from credent._data.observations import Observations
from credent._messages import Fix, InputError, Option

LIKELIHOODS = ("auto", "gaussian", "student", "lognormal", "count")
# Far above this, float64 cannot compute the likelihood of a count accurately.
MAX_COUNT = 1e12
UNBOUNDED = (-math.inf, math.inf)

ANY_LIKELIHOOD = Option("likelihood", "auto")
KNOWN_ERRORS = Option("error_column", parameter="y_err")

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Statement:
    """noise: "varying", "constant", or known sds: one for all targets, or one for each.

    bounds: for all targets, or by target.
    """

    likelihood: str
    noise: str | list[float]
    bounds: Bounds | dict[str, Bounds]

    @classmethod
    def of(cls, estimator: Any) -> Self:
        likelihood = check_choice("likelihood", estimator.likelihood, LIKELIHOODS)
        noise, bounds = _check_noise(estimator.noise), estimator.bounds
        learn_noise = Fix("Set {}.", Option("noise", "constant"))
        if not isinstance(noise, str) and likelihood == "count":
            raise InputError(
                "Counts have a noise of their own, so no sd describes it.", learn_noise
            )
        if not isinstance(noise, str) and any(noise) and likelihood == "lognormal":
            raise InputError(
                "Lognormal noise grows with the target, so no one sd describes it.",
                learn_noise,
                Fix("Give any known errors with {}.", KNOWN_ERRORS),
            )
        if isinstance(bounds, Mapping):
            return cls(likelihood, noise, {str(k): _check_bounds(v) for k, v in bounds.items()})
        return cls(likelihood, noise, _check_bounds(bounds))

    def bounds_of(self, name: str) -> Bounds:
        return self.bounds.get(name, UNBOUNDED) if isinstance(self.bounds, dict) else self.bounds

    def check(self, observed: Observations) -> None:
        """Raise an error if the observations contradict what was stated."""
        names, values = observed.names, observed.values
        if not isinstance(self.noise, str) and len(self.noise) not in (1, len(names)):
            raise InputError(
                f"The stated noise has {len(self.noise)} values for {len(names)} target(s).",
                Fix("Give {} one number, or one for each target.", Option("noise")),
            )
        for name in self.bounds if isinstance(self.bounds, dict) else ():
            check_choice("Each key of bounds", name, names)
        for name, column, sides in zip(names, values.T, observed.censored.T, strict=True):
            low, high = self.bounds_of(name)
            refuse_rows(
                (column < low) | (column > high),
                f"Target {name!r} is outside its bounds, {low:g} to {high:g},",
                (Fix("Correct it, or widen {}.", Option("bounds")),),
            )
            if not ((sides == 0) & ~np.isnan(column)).any():
                raise InputError(
                    f"Every value of target {name!r} is censored, so nothing shows how large they "
                    "are. Add an exact value, or predict the side of the limit as a class.",
                    column=name,
                )
        if self.likelihood == "lognormal":
            refuse_rows(
                (values <= 0).any(axis=1),
                "A lognormal target is zero or negative",
                (Fix("Correct it, or set {}.", ANY_LIKELIHOOD),),
            )
        if self.likelihood == "count":
            self._check_counts(observed)
        elif observed.exposure is not None:
            raise InputError(
                "An exposure is for counts.",
                Fix("Set {}, or leave out {}.", Option("likelihood", "count"), Option("exposure")),
            )

    def _check_counts(self, observed: Observations) -> None:
        values, exposure = np.nan_to_num(observed.values), Option("exposure")
        refuse_rows(
            ((values < 0) | (values % 1 != 0) | (values > MAX_COUNT)).any(axis=1),
            f"The target is negative, fractional or above {MAX_COUNT:g}, so not a count,",
            (
                Fix("Correct it."),
                Fix("For a rate, predict the count, and give its denominator with {}.", exposure),
            ),
        )
        bounds = {self.bounds_of(name) for name in observed.names}
        unsupported = [
            (observed.errors is not None, "known errors"),
            (observed.censored.any(), "censored values"),
            (observed.widths is not None, "intervals"),
            (not bounds <= {UNBOUNDED, (0, math.inf)}, "bounds"),
        ]
        for is_given, what in unsupported:
            if is_given:
                fix = Fix("Leave them out, or set {}.", ANY_LIKELIHOOD)
                raise InputError(f"The likelihood of counts takes no {what}.", fix)


def _check_noise(noise: Any) -> str | list[float]:
    if isinstance(noise, str):
        return word_or("noise", noise, ("varying", "constant"), "a known standard deviation")
    return [
        0.0 if sd == 0 and not isinstance(sd, bool) else check_positive("noise, unless 0,", sd)
        for sd in (noise if is_list(noise) else [noise])
    ]


def _check_bounds(bounds: Any) -> Bounds:
    if bounds is None:
        return UNBOUNDED
    if is_list(bounds) and len(bounds) == 2 and all(isinstance(x, Real | None) for x in bounds):
        low, high = (
            default if x is None else float(x) for x, default in zip(bounds, UNBOUNDED, strict=True)
        )
        if low < high:
            return low, high
    raise InputError(
        f"The bounds must be a low and a high end, in that order; got {bounds!r}.",
        Fix("For example, set {}.", Option("bounds", (0, 100))),
        Fix("For an open end, set {}.", Option("bounds", (0, None))),
    )
