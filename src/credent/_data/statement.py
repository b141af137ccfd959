"""What a user states about a regression's targets, checked in itself and against the values."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from credent._checks import check_choice, check_positive, is_list, word_or
from credent._data.frames import refuse_rows
from credent._data.observations import Observations

LIKELIHOODS = ("auto", "gaussian", "student", "lognormal", "count")
LARGEST_COUNT = 1e12
UNBOUNDED = (-math.inf, math.inf)

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Statement:
    """noise: how it is learned, or known sds: one for all targets, or one for each.

    bounds: for all targets, or by target.
    """

    likelihood: str
    noise: str | list[float]
    bounds: Bounds | dict[str, Bounds]

    @classmethod
    def of(cls, estimator: Any) -> Self:
        likelihood = check_choice("likelihood", estimator.likelihood, LIKELIHOODS)
        noise, bounds = _check_noise(estimator.noise), estimator.bounds
        if not isinstance(noise, str) and likelihood == "count":
            raise ValueError(
                'Counts have a noise of their own, so no sd describes it. Use noise="constant".'
            )
        if not isinstance(noise, str) and any(noise) and likelihood == "lognormal":
            raise ValueError(
                'Under likelihood="lognormal" the noise grows with the target, so no one sd '
                'describes it. Use noise="constant", and give known errors as y_err.'
            )
        if isinstance(bounds, Mapping):
            return cls(likelihood, noise, {str(k): _check_bounds(v) for k, v in bounds.items()})
        return cls(likelihood, noise, _check_bounds(bounds))

    def bounds_of(self, name: str) -> Bounds:
        return self.bounds.get(name, UNBOUNDED) if isinstance(self.bounds, dict) else self.bounds

    def check(self, observed: Observations) -> None:
        names, values = observed.names, observed.values
        if not isinstance(self.noise, str) and len(self.noise) not in (1, len(names)):
            raise ValueError(
                f"noise has {len(self.noise)} values for {len(names)} target(s). "
                "Give one number, or one for each target."
            )
        for name in self.bounds if isinstance(self.bounds, dict) else ():
            check_choice("Each key of bounds", name, names)
        for name, column, sides in zip(names, values.T, observed.censored.T, strict=True):
            low, high = self.bounds_of(name)
            fault = f"Target {name!r} is outside its bounds, {low:g} to {high:g},"
            refuse_rows((column < low) | (column > high), fault, "Correct it, or widen `bounds`.")
            if not ((sides == 0) & ~np.isnan(column)).any():
                raise ValueError(
                    f"Every value of target {name!r} is censored, so nothing shows how large they "
                    "are. Add an exact value, or predict the side of the limit as a class."
                )
        if self.likelihood == "lognormal":
            cure = 'likelihood="lognormal" needs positive targets: correct it, or use "auto".'
            refuse_rows((values <= 0).any(axis=1), "y is zero or negative", cure)
        if self.likelihood == "count":
            self._check_counts(observed)
        elif observed.exposure is not None:
            raise ValueError('exposure is for counts. Give likelihood="count", or leave it out.')

    def _check_counts(self, observed: Observations) -> None:
        values = np.nan_to_num(observed.values)
        refuse_rows(
            ((values < 0) | (values % 1 != 0) | (values > LARGEST_COUNT)).any(axis=1),
            f"y is negative, fractional or above {LARGEST_COUNT:g}, so not a count,",
            "Correct it. For a rate, give the count as y and its denominator as `exposure`.",
        )
        given = {
            "y_err": observed.errors is not None,
            "censored": observed.censored.any(),
            "y_width": observed.widths is not None,
            "bounds": any(
                self.bounds_of(name) not in (UNBOUNDED, (0, math.inf)) for name in observed.names
            ),
        }
        for argument in filter(given.get, given):
            raise ValueError(
                f'likelihood="count" takes no {argument}. Leave it out, or use likelihood="auto".'
            )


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
    raise ValueError(
        f"bounds must be (low, high) with low below high, such as (0, 100) or (0, None), or a dict "
        f"of such by target; got {bounds!r}."
    )
