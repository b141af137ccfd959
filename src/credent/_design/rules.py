"""Rules that are not linear: comparisons of terms, joined by `and` and `or`.

Points are (point, axis). A rule's violation is 0 where it holds, and elsewhere 1 or more, falling
as a point comes closer to holding.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from credent._types import Array

ROUNDING = 1e-12  # of a comparison's scale
STRICT_MARGIN = 1e-5


@dataclass(frozen=True)
class Number:
    value: float

    def __call__(self, points: Array) -> Array:
        return np.full(len(points), self.value)


@dataclass(frozen=True, eq=False)
class Input:
    """For a category, `codes` tells its labels apart, and is the same for equal labels."""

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
    """`scale` is the usual distance between the two sides. It fails where a side divides by 0."""

    left: Term
    relation: Relation
    right: Term
    scale: float = 1.0

    def gap(self, points: Array) -> Array:
        """How far the left side lies above where it may be, in scales."""
        with np.errstate(all="ignore"):
            gaps = (self.left(points) - self.right(points)) / self.scale
        return np.where(np.isfinite(gaps), gaps, np.nan) + STRICT_MARGIN * (self.relation == "<")

    def violation(self, points: Array, slack: float = ROUNDING) -> Array:
        gaps = self.gap(points)
        if self.relation == "!=":
            return np.where(np.abs(gaps) > ROUNDING, 0.0, 2.0)
        gaps = np.abs(gaps) if self.relation == "==" else gaps
        holds = gaps <= (STRICT_MARGIN / 2 if self.relation == "<" else slack)
        return np.where(holds, 0.0, np.nan_to_num(2 - 1 / (1 + np.abs(gaps)), nan=2))

    def needed(self, points: Array, where: Array) -> Iterator[Array]:
        yield where

    @property
    def comparisons(self) -> "list[Comparison]":
        return [self]


@dataclass(frozen=True)
class Junction:
    """It holds where all of its parts do, or else where any does."""

    parts: "tuple[Rule, ...]"
    needs_all: bool

    def violation(self, points: Array, slack: float = ROUNDING) -> Array:
        each = [part.violation(points, slack) for part in self.parts]
        return sum(each, np.zeros(len(points))) if self.needs_all else np.min(each, axis=0)

    def needed(self, points: Array, where: Array) -> Iterator[Array]:
        """For each of the `comparisons`, the points whose easiest way to hold is through it."""
        easiest = (
            None if self.needs_all else np.argmin([x.violation(points) for x in self.parts], 0)
        )
        for index, part in enumerate(self.parts):
            yield from part.needed(points, where if easiest is None else where & (easiest == index))

    @property
    def comparisons(self) -> list[Comparison]:
        return [each for part in self.parts for each in part.comparisons]


Rule = Comparison | Junction


def terms_of(*terms: Term) -> Iterator[Term]:
    """These, and all that they are made of."""
    for term in terms:
        yield term
        yield from terms_of(*getattr(term, "operands", ()))


def axes_of(*terms: Term) -> list[int]:
    return [term.axis for term in terms_of(*terms) if isinstance(term, Input)]


def landmarks(rule: Rule) -> Iterator[tuple[int, float]]:
    """Axes and the single values at which the rule changes, which no random number would hit."""
    for comparison in rule.comparisons:
        for term in terms_of(comparison.left, comparison.right):
            if isinstance(term, Nonzero):
                yield from ((each.axis, 0.0) for each in term.operands)
        match comparison.left, comparison.relation, comparison.right:
            case (Input(axis, None), "==", Number(x)) | (Number(x), "==", Input(axis, None)):
                yield axis, x
