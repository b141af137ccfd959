"""The distribution of an input that is not controlled: its declaration, and its axis.

A score is the standard normal value that has the same cumulative probability as an input's value.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import stats
from scipy.special import ndtr, ndtri

from credent._design.axes import DIGITS, Range
from credent._types import Array

MAX_SCORE = 8  # beyond it, a cumulative probability cannot be told from 1
AXIS_SCORE = 5  # no design goes further into a tail: the probability beyond is 3e-7
EXAMPLE = '{distribution = "normal", mean = 45, sd = 8}'


class Family(NamedTuple):
    """A distribution in an engineer's terms.

    requirement: what its parameters must meet, in words.
    frozen: returns SciPy's distribution, given the parameters.
    """

    parameters: tuple[str, ...]
    requirement: str
    frozen: Callable[..., Any]


def _lognormal(mean: float, sd: float) -> Any:
    ratio = math.hypot(1, sd / mean)
    return stats.lognorm(math.copysign(math.log1p((sd / mean) ** 2) ** 0.5, sd), scale=mean / ratio)


FAMILIES = {
    "normal": Family(("mean", "sd"), "an `sd` above 0", stats.norm),
    "uniform": Family(
        ("low", "high"), "`low` below `high`", lambda low, high: stats.uniform(low, high - low)
    ),
    "lognormal": Family(("mean", "sd"), "a `mean` and an `sd` above 0", _lognormal),
    "triangular": Family(
        ("low", "mode", "high"),
        "`low` below `high`, and a `mode` between them",
        lambda low, mode, high: stats.triang((mode - low) / (high - low), low, high - low),
    ),
    "weibull": Family(
        ("shape", "scale"),
        "a `shape` and a `scale` above 0",
        lambda shape, scale: stats.weibull_min(shape, scale=scale),
    ),
}


@dataclass(frozen=True, eq=False)
class Unnamed:
    """A distribution that SciPy has no name for, such as a histogram. It is known by quantiles."""

    frozen: Any

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unnamed) and self._quantiles == other._quantiles

    def __hash__(self) -> int:
        return hash(self._quantiles)

    def __str__(self) -> str:
        return type(self.frozen.dist).__name__

    @property
    def _quantiles(self) -> tuple[float, ...]:
        return tuple(self.frozen.ppf(np.linspace(0.01, 0.99, 25)))


@dataclass(frozen=True)
class Distributed(Range):
    """The values of a distribution. A share is a cumulative probability.

    A search moves by shares of the scores' range instead, so that it can follow a tail.
    """

    frozen: Any = None

    @classmethod
    def of(cls, frozen: Any) -> Self:
        low, high = quantiles(frozen, np.array([-AXIS_SCORE, AXIS_SCORE]))
        return cls(float(low), float(high), frozen=frozen)

    def from_shares(self, shares: Array, low: Any, high: Any) -> Array:
        return self.nearest(quantiles(self.frozen, ndtri(shares)))

    def shares(self, values: Array) -> Array:
        return self.frozen.cdf(values)

    def near(self, values: Array, step_size: Array, rng: np.random.Generator) -> Array:
        scores = Range(-AXIS_SCORE, AXIS_SCORE).near(self._scores(values), step_size, rng)
        return self.nearest(quantiles(self.frozen, scores))

    def scale_at(self, values: Array) -> Array:
        below, above = quantiles(self.frozen, self._scores(values) + np.array([[-0.5], [0.5]]))
        return 2 * AXIS_SCORE * (above - below)

    def decimals(self, values: Array) -> Array:
        width = np.ptp(quantiles(self.frozen, np.array([-2.0, 2.0])))
        sizes = np.minimum(values, width) if self.low > 0 else np.full(len(values), width)
        return DIGITS - np.ceil(np.log10(sizes))

    def _scores(self, values: Array) -> Array:
        return ndtri(self.shares(values)).clip(-AXIS_SCORE, AXIS_SCORE)


def quantiles(frozen: Any, scores: Array) -> Array:
    """Return the values that have these scores. Each tail is taken from its own end."""
    scores = np.clip(scores, -MAX_SCORE, MAX_SCORE)
    values, is_upper, tails = np.empty(scores.shape), scores > 0, ndtr(-np.abs(scores))
    values[is_upper], values[~is_upper] = frozen.isf(tails[is_upper]), frozen.ppf(tails[~is_upper])
    return values


def is_frozen(given: Any) -> bool:
    return isinstance(getattr(given, "dist", None), stats.rv_continuous | stats.rv_discrete)


def fields_of(name: str, frozen: Any) -> dict[str, Any]:
    """Rewrite one of SciPy's distributions in the form of the TOML file."""
    kind = frozen.dist.name
    if not isinstance(frozen.dist, stats.rv_continuous):
        raise ValueError(f"Input {name!r} has a discrete distribution. Give a continuous one.")
    if type(getattr(stats, str(kind), None)) is not type(frozen.dist):
        return {"distribution": Unnamed(frozen)}
    keys = (*_shapes(frozen.dist), "loc", "scale")
    fields = {"loc": 0, "scale": 1} | dict(zip(keys, frozen.args, strict=False)) | frozen.kwds
    if not all(map(np.isscalar, fields.values())):
        raise ValueError(f"Input {name!r} has several distributions in one. Give a single one.")
    loc, scale = fields["loc"], fields["scale"]
    match kind:
        case "norm":
            return _named("normal", loc, scale)
        case "uniform":
            return _named("uniform", loc, loc + scale)
        case "triang":
            return _named("triangular", loc, loc + fields["c"] * scale, loc + scale)
        case "lognorm" if not loc:
            return _named("lognormal", frozen.mean(), frozen.std())
        case "weibull_min" if not loc:
            return _named("weibull", fields["c"], scale)
    return {"distribution": kind} | {key: fields[key] for key in keys}


def frozen_of(name: str, declaration: Mapping[str, Any]) -> Any:
    """Check a declaration whose parameters are finite numbers, and return SciPy's distribution."""
    parameters = dict(declaration)
    kind = parameters.pop("distribution")
    family = _family(name, kind)
    optional = set() if kind in FAMILIES else {"loc", "scale"}
    if parameters.keys() - optional != set(family.parameters) - optional:
        raise ValueError(
            f"The {kind} distribution of input {name!r} takes "
            f"{' and '.join(f'`{x}`' for x in family.parameters)}, and nothing else."
        )
    try:
        with np.errstate(all="ignore"):
            defaults = {"loc": 0, "scale": 1}
            frozen = family.frozen(*((defaults | parameters)[x] for x in family.parameters))
            low, middle, high = quantiles(frozen, np.array([-AXIS_SCORE, 0, AXIS_SCORE]))
            is_valid = low < middle < high and math.isfinite(high - low)
    except ArithmeticError:
        is_valid = False
    if not is_valid:
        raise ValueError(
            f"The {kind} distribution of input {name!r} needs {family.requirement}, and values "
            "that vary and are finite."
        )
    return frozen


def _family(name: str, kind: Any) -> Family:
    if isinstance(kind, Unnamed):
        return Family((), "valid parameters", lambda: kind.frozen)
    if isinstance(kind, str) and kind in FAMILIES:
        return FAMILIES[kind]
    if isinstance(kind, str) and isinstance(found := vars(stats).get(kind), stats.rv_continuous):
        return Family((*_shapes(found), "loc", "scale"), "valid parameters", found)
    raise ValueError(
        f"The distribution of input {name!r} must be one of {', '.join(FAMILIES)}, or a continuous "
        f"one in scipy.stats, as in {EXAMPLE}; got {kind!r}."
    )


def _named(kind: str, *values: float) -> dict[str, Any]:
    return {"distribution": kind} | dict(zip(FAMILIES[kind].parameters, values, strict=True))


def _shapes(distribution: Any) -> list[str]:
    return (distribution.shapes or "").replace(",", " ").split()
