"""A fit's effects: as a table, ranked by size, and as the means that an interaction plot joins."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from credent._analysis.effects.aliasing import Alias
from credent._analysis.effects.factors import Factor
from credent._analysis.effects.terms import Term
from credent._analysis.scores import central_interval
from credent._types import Array


class Effect(NamedTuple):
    """One row of the table. `position` is its place among the term's effects."""

    term: Term
    position: int
    alias: Alias | None
    effect: float
    lower: float
    upper: float

    @property
    def excludes_zero(self) -> bool:
        return bool(self.lower > 0 or self.upper < 0)


class Interaction(NamedTuple):
    """bands: the median, lower and upper end of the mean, each (level of `lines`, of `across`)."""

    across: Factor
    lines: Factor
    bands: Array


@dataclass(frozen=True, eq=False)
class Effects:
    """targets, titles: the outputs' names, and the same in words. Classes have probabilities.

    means: by the factors that are moved, the average prediction (draw, setting, target).
    directions: the monotonic constraints, by column.
    n_left_out: how many factors are too weak to be listed.
    """

    targets: list[str]
    titles: list[str]
    terms: list[Term]
    aliases: Mapping[Term, Alias]
    means: Mapping[tuple[Factor, ...], Array]
    directions: Mapping[str, int]
    n_left_out: int = 0

    def table(self) -> pd.DataFrame:
        """The rows are by target, and then in the order of `terms`."""
        names = [name for term in self.terms for name in term.effect_names()]
        index = pd.MultiIndex.from_product([self.targets, names], names=["target", "term"])
        rows = [row for target in range(len(self.targets)) for row in self.of(target)]
        changes = [text for term in self.terms for text in term.changes] * len(self.targets)
        numbers = self._intervals.T.reshape(-1, 3)
        return pd.DataFrame(numbers, index, ["effect", "lower", "upper"]).assign(
            aliased=np.array([row.alias is not None for row in rows], dtype=bool),
            aliased_with=[row.alias.text() if row.alias else "" for row in rows],
            change=changes,
        )

    def of(self, target: int) -> list[Effect]:
        places = ((term, i) for term in self.terms for i in range(len(term.contrasts)))
        return [
            Effect(term, i, self.aliases.get(term), *numbers)
            for (term, i), numbers in zip(places, self._intervals[..., target].T, strict=True)
        ]

    def ranked(self, target: int) -> list[Effect]:
        """Sort by size, without the terms that never vary in the table, which are only guesses."""
        measured = (x for x in self.of(target) if x.alias is None or x.alias.partners)
        return sorted(measured, key=lambda x: -abs(x.effect))

    def interactions(self, target: int) -> list[Term]:
        """List the pairs, strongest first."""
        return list(dict.fromkeys(x.term for x in self.ranked(target) if x.term.is_interaction))

    def interaction(self, term: Term, target: int) -> Interaction:
        """The factor with fewer levels gets the lines."""
        first, second = term.factors
        bands = central_interval(self.means[term.moved][..., target])
        bands = bands.reshape(3, len(first.ends), len(second.ends))
        if len(first.ends) < len(second.ends):
            return Interaction(second, first, bands)
        return Interaction(first, second, bands.mT)

    @cached_property
    def _intervals(self) -> Array:
        """The median, lower end and upper end, each (effect, target)."""
        parts = [np.empty((3, 0, len(self.targets)))]
        for term in self.terms:
            draws = term.contrasts @ self.means[term.moved]
            if term.order == 1 and (sign := self.directions.get(term.name())):
                draws = sign * np.maximum(sign * draws, 0)
            parts.append(central_interval(draws))
        return np.concatenate(parts, axis=1)
