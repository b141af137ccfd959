"""Which terms the training rows cannot separate, and from what."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from credent._analysis.effects.factors import Factor
from credent._analysis.effects.terms import Term, all_terms
from credent._types import Array

# A term is aliased if others leave less than this share of its column's variance: a variance
# inflation factor of 20.
UNEXPLAINED = 0.05
# So many terms are sought to name, and fewer in a small table, where any few would explain much.
MAX_PARTNERS, ROWS_PER_PARTNER = 5, 4
# Below this, a coded column's sd or a correlation matrix's eigenvalue is only rounding error.
TOLERANCE = 1e-6


class Alias(NamedTuple):
    """The terms that one is confounded with. There are none if its column is constant.

    is_complete: whether they suffice. Otherwise there are just too many terms for the rows.
    """

    partners: Sequence[Term]
    is_complete: bool = True

    def text(self, title: Callable[[str], str] = str) -> str:
        names = [term.name(title) for term in self.partners[:MAX_PARTNERS]] or ["the mean"]
        has_more = not self.is_complete or len(self.partners) > MAX_PARTNERS
        return ", ".join(names) + " and others" * has_more


def find_aliases(terms: Sequence[Term], factors: Sequence[Factor]) -> dict[Term, Alias]:
    """Check the listed `terms` against each other, every pair of their factors, and all `factors`.

    A term is aliased if its column is constant, nearly equals another, or is nearly a combination
    of the listed terms of its own order and below. Higher orders are assumed to be negligible.
    """
    listed = [term.factors[0] for term in terms if term.order == 1]
    known = dict.fromkeys([*terms, *all_terms(listed), *(Term((x,)) for x in factors)])
    design = _Design(list(known))
    aliases: dict[Term, Alias] = {}
    for order in (1, 2):
        lower = [term for term in terms if term.order <= order]
        for term in design.combinations_among(lower):
            if term.order == order:
                aliases[term] = design.explain(term, lower)
    # A factor that cannot be moved alone, as in a mixture, has no curvature or pairs of its own.
    tied = {term.factors[0]: alias for term, alias in aliases.items() if term.order == 1}
    for term in terms:
        if design.is_constant(term):
            aliases[term] = Alias([])
        elif twins := design.twins(term):
            aliases[term] = Alias(twins)
        elif term not in aliases and (inherited := [tied[x] for x in term.factors if x in tied]):
            aliases[term] = Alias(inherited[0].partners, is_complete=False)
    return aliases


class _Design:
    """The terms' columns, centred and of unit length, without those that are constant."""

    def __init__(self, terms: list[Term]) -> None:
        parts = [_independent_columns(term) for term in terms]
        owners = np.repeat(np.arange(len(terms)), [part.shape[1] for part in parts])
        matrix = np.hstack(parts) - np.hstack(parts).mean(axis=0)
        varies = matrix.std(axis=0) > TOLERANCE
        self._matrix = matrix[:, varies] / np.linalg.norm(matrix[:, varies], axis=0)
        self._owners = [terms[i] for i in owners[varies]]
        self._places = {term: np.flatnonzero(owners[varies] == i) for i, term in enumerate(terms)}

    def is_constant(self, term: Term) -> bool:
        return not len(self._places[term])

    def twins(self, term: Term) -> list[Term]:
        """Return the other terms that have nearly the same column as this one."""
        correlations = self._matrix[:, self._places[term]].T @ self._matrix
        same = np.flatnonzero((correlations**2 > 1 - UNEXPLAINED).any(axis=0))
        return [x for x in self._terms_at(same) if x != term]

    def combinations_among(self, terms: list[Term]) -> list[Term]:
        """Return those that the rest explain, by R² adjusted for the degrees of freedom."""
        places = np.concatenate([self._places[term] for term in terms])
        matrix = self._matrix[:, places]
        eigenvalues, axes = np.linalg.eigh(matrix.T @ matrix)
        inflation = axes**2 @ (1 / eigenvalues.clip(TOLERANCE**2))
        freedom = len(matrix) - np.sum(eigenvalues > TOLERANCE)
        return self._terms_at(places[inflation * freedom / (len(matrix) - 1) > 1 / UNEXPLAINED])

    def explain(self, term: Term, among: list[Term]) -> Alias:
        """Find the few others that best explain one of the term's columns, by forward selection."""
        places = np.array([i for x in among if x != term for i in self._places[x]], dtype=int)
        own, others = self._matrix[:, self._places[term]], self._matrix[:, places]
        chosen: list[int] = []
        for _ in range(min(MAX_PARTNERS, max(1, len(own) // ROWS_PER_PARTNER), len(places))):
            others = others / np.linalg.norm(others, axis=0).clip(TOLERANCE)
            best = np.abs(own.T @ others).max(axis=0).argmax()
            chosen.append(places[best])
            axis = others[:, [best]]
            own, others = (x - axis @ (axis.T @ x) for x in (own, others))
            others[:, np.linalg.norm(others, axis=0) < TOLERANCE] = 0
            if np.linalg.svd(own, compute_uv=False)[-1] ** 2 < UNEXPLAINED:
                return Alias(self._terms_at(np.sort(chosen)))
        return Alias(self._terms_at(np.array(chosen[:2])), is_complete=False)

    def _terms_at(self, places: Array) -> list[Term]:
        return list(dict.fromkeys(self._owners[i] for i in places))


def _independent_columns(term: Term) -> Array:
    """Leave out a last label's contrast, which the others determine."""
    return term.columns({x: x.coded[:, : max(1, len(x.contrasts) - 1)] for x in term.factors})
