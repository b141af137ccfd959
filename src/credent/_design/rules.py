"""Rules that are not linear: comparisons of terms, joined by `and` and `or`.

Points are (point, axis). A rule's violation is 0 where it holds, and elsewhere 1 or more, falling
as a point comes closer to holding.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from credent._design.axes import limit_scale
from credent._types import Array

# Arithmetic may break a comparison by this share of its scale, as 0.1 + 0.2 <= 0.3 does.
FLOAT_ERROR = 1e-12
# A strict inequality must hold by this share of its limit, so that it survives rounding.
STRICT_MARGIN = 1e-5


@dataclass(frozen=True)
class Number:
    value: float

    def __call__(self, points: Array) -> Array:
        return np.full(len(points), self.value)


@dataclass(frozen=True, eq=False)
class Input:
    """The value of an input. For a category, `codes` maps each label to a number to compare."""

    axis: int
    codes: Array | None = None

    def __call__(self, points: Array) -> Array:
        values = points[:, self.axis]
        return values if self.codes is None else self.codes[values.astype(int)]


@dataclass(frozen=True)
class Operation:
    operator: np.ufunc
    operands: "tuple[Term, Term]"

    def __call__(self, points: Array) -> Array:
        return self.operator(*(term(points) for term in self.operands))


@dataclass(frozen=True)
class Nonzero:
    """How many of the operands are not 0."""

    operands: tuple[Input, ...]

    def __call__(self, points: Array) -> Array:
        return np.count_nonzero(points[:, [x.axis for x in self.operands]], axis=1).astype(float)


Term = Number | Input | Operation | Nonzero
Relation = Literal["<", "<=", "==", "!="]


@dataclass(frozen=True)
class Comparison:
    """A relation between two terms. It does not hold where a side divides by 0.

    scale: the typical distance between the two sides, over the space.
    """

    left: Term
    relation: Relation
    right: Term
    scale: float = 1.0

    def gap(self, points: Array) -> Array:
        """Return how far the left side lies above its limit, in units of `scale`."""
        return self._gap(*self._sides(points))

    def violation(self, points: Array, tolerance: float = 0.0) -> Array:
        """With a `tolerance`, a limit that is not strict may be missed by that share of itself."""
        left, right = self._sides(points)
        gaps = self._gap(left, right)
        if self.relation == "!=":
            is_equal = np.isnan(gaps) | np.isclose(left, right, rtol=FLOAT_ERROR, atol=0)
            return np.where(is_equal, 2.0, 0.0)
        if self.relation == "==":
            gaps = np.abs(gaps)
        allowed: Array | float = FLOAT_ERROR
        if self.relation == "<":
            allowed = self._margin / 2
        elif tolerance:
            limits = np.maximum(np.abs(left), np.abs(right)) if self._limit is None else self._limit
            allowed += tolerance * np.minimum(np.abs(limits) / self.scale, 1)
        return np.where(gaps <= allowed, 0.0, np.nan_to_num(2 - 1 / (1 + np.abs(gaps)), nan=2))

    def needed(self, points: Array, where: Array) -> Iterator[Array]:
        yield where

    @property
    def comparisons(self) -> "list[Comparison]":
        return [self]

    @cached_property
    def _limit(self) -> float | None:
        """The side that is a plain number, if one is."""
        return next((x.value for x in (self.left, self.right) if isinstance(x, Number)), None)

    @cached_property
    def _margin(self) -> float:
        if self.relation != "<":
            return 0.0
        return STRICT_MARGIN * float(limit_scale(self._limit or 0, self.scale)) / self.scale

    def _sides(self, points: Array) -> tuple[Array, Array]:
        with np.errstate(all="ignore"):
            return self.left(points), self.right(points)

    def _gap(self, left: Array, right: Array) -> Array:
        with np.errstate(all="ignore"):
            gaps = (left - right) / self.scale
        return np.where(np.isfinite(gaps), gaps, np.nan) + self._margin


@dataclass(frozen=True)
class Junction:
    """Rules joined by `and` if `needs_all`, and otherwise by `or`."""

    parts: "tuple[Rule, ...]"
    needs_all: bool

    def violation(self, points: Array, tolerance: float = 0.0) -> Array:
        each = [part.violation(points, tolerance) for part in self.parts]
        return sum(each, np.zeros(len(points))) if self.needs_all else np.min(each, axis=0)

    def needed(self, points: Array, where: Array) -> Iterator[Array]:
        """For each of the `comparisons`, mark the points that must meet it.

        Of the alternatives in an `or`, a point must meet the one that it is closest to.
        """
        if self.needs_all:
            masks = [where] * len(self.parts)
        else:
            easiest = np.argmin([part.violation(points) for part in self.parts], axis=0)
            masks = [where & (easiest == index) for index in range(len(self.parts))]
        for part, mask in zip(self.parts, masks, strict=True):
            yield from part.needed(points, mask)

    @property
    def comparisons(self) -> list[Comparison]:
        return [each for part in self.parts for each in part.comparisons]


Rule = Comparison | Junction


def terms_of(*terms: Term) -> Iterator[Term]:
    """Yield the terms and, recursively, their operands."""
    for term in terms:
        yield term
        yield from terms_of(*getattr(term, "operands", ()))


def axes_of(*terms: Term) -> list[int]:
    return [term.axis for term in terms_of(*terms) if isinstance(term, Input)]


def special_values(rule: Rule) -> Iterator[tuple[int, float]]:
    """Yield (axis, value) for each exact value that a rule tests. No random draw would hit one."""
    for comparison in rule.comparisons:
        for term in terms_of(comparison.left, comparison.right):
            if isinstance(term, Nonzero):
                yield from ((each.axis, 0.0) for each in term.operands)
        match comparison.left, comparison.relation, comparison.right:
            case (Input(axis, None), "==", Number(x)) | (Number(x), "==", Input(axis, None)):
                yield axis, x
