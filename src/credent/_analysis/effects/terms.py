"""The terms of a quadratic in the factors, and which of them a table has room for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from credent._analysis.effects.factors import Factor
from credent._types import Array

# The strongest factors are listed up to this many main effects, and their pairs up to this many
# interactions, which is enough for every pair of 13 numbers.
MAX_MAIN_EFFECTS, MAX_INTERACTIONS = 40, 80
# The average of the two ends, less the middle.
CURVATURE = np.array([[0.5, -1, 0.5]])


@dataclass(frozen=True)
class Term:
    """One factor, a factor twice, or two. With three labels or more, it has several effects."""

    factors: tuple[Factor, ...]

    @property
    def order(self) -> int:
        return len(self.factors)

    @property
    def is_curvature(self) -> bool:
        return self.order == 2 and self.factors[0] is self.factors[1]

    @property
    def is_interaction(self) -> bool:
        return self.order == 2 and not self.is_curvature

    def name(self, title: Callable[[str], str] = str) -> str:
        """`title` gives the name to show for a column."""
        names = [title(factor.name) for factor in self.factors]
        return f"{names[0]}^2" if self.is_curvature else ":".join(names)

    def effect_names(self, title: Callable[[str], str] = str) -> list[str]:
        if self.is_curvature:
            return [self.name(title)]
        parts = ([title(x.name) + suffix for suffix in x.suffixes] for x in self.factors)
        return list(map(":".join, product(*parts)))

    @property
    def changes(self) -> list[str]:
        """For each main effect, the two levels that it compares."""
        if self.order == 2:
            return [""] * len(self.contrasts)
        labels = self.factors[0].end_labels
        return [" to ".join(labels)] if len(labels) == 2 else [f"others to {x}" for x in labels]

    @property
    def moved(self) -> tuple[Factor, ...]:
        """The factors whose levels are set to measure it."""
        return self.factors if self.is_interaction else self.factors[:1]

    @property
    def contrasts(self) -> Array:
        """(effect, setting), in the order of `settings`."""
        if self.is_interaction:
            return np.kron(*(factor.contrasts[:, factor.ends] for factor in self.factors)) / 2
        return CURVATURE if self.is_curvature else self.factors[0].contrasts

    @property
    def settings(self) -> list[tuple[int, ...]]:
        """The levels of the `moved` factors at which the prediction is needed."""
        if self.is_interaction:
            return list(product(*(factor.ends for factor in self.factors)))
        return [(level,) for level in range(len(self.factors[0].levels))]

    def columns(self, coded: Mapping[Factor, Array] | None = None) -> Array:
        """Return its part (row, effect) of the design matrix, by default at the training rows."""
        first, *rest = (x.coded if coded is None else coded[x] for x in self.factors)
        return (first[:, :, None] * rest[0][:, None]).reshape(len(first), -1) if rest else first


def all_terms(factors: Sequence[Factor]) -> Iterator[Term]:
    yield from (Term((factor,)) for factor in factors)
    yield from (Term((factor, factor)) for factor in factors if factor.is_numeric)
    yield from map(Term, combinations(factors, 2))


def listed_terms(factors: Sequence[Factor], strengths: Array) -> list[Term]:
    """Keep the terms of the strongest factors. `strengths` is by encoded input."""
    strength = {factor: strengths[factor.block].sum() for factor in factors}

    def strongest(terms: list[Term], room: int) -> list[Term]:
        kept = set()
        for term in sorted(terms, key=lambda x: -np.prod([strength[f] for f in x.factors])):
            if (size := len(term.contrasts)) <= room:
                room -= size
                kept.add(term)
        return [term for term in terms if term in kept]

    mains = strongest([Term((factor,)) for factor in factors], MAX_MAIN_EFFECTS)
    terms = list(all_terms([term.factors[0] for term in mains]))
    pairs = strongest([term for term in terms if term.is_interaction], MAX_INTERACTIONS)
    return [term for term in terms if not term.is_interaction] + pairs
