"""What each result costs, and the cheapest way to realise a row's expected gain.

A row can be measured for the goals directly. Or it can be screened by another result, and measured
for the goals only if that is promising. Plans are compared by their expected gain per expected
cost, as in the Gittins index of a job with two stages (Gittins, 1979).
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from credent._types import Array

# The quantiles that divide a screening result's outcomes. A gain is rare, so the tails are finest.
OUTCOME_EDGES = np.array([0, 0.02, 0.07, 0.2, 0.5, 0.8, 0.93, 0.98, 1])
# A correlation within this many Monte Carlo errors of 0 is taken as 0. Otherwise chance alone would
# make a useless result worth measuring at some of the thousands of rows that are scored.
CORRELATION_ERRORS = 4
# The probabilities of a relation to a goal below which a cheaper result is dropped, above which it
# guides the picks, and from which it screens rows. Three rows can neither refute nor confirm one.
REFUTED, LIKELY, CONFIRMED = 0.1, 0.5, 0.9
MAX_UNCONFIRMED_PRICE = 0.5  # of the goal's price; a dearer result is not worth confirming
ROUND_OFF = 1e-9  # relative, by which a sum of costs may exceed the budget


@dataclass(frozen=True)
class Costs:
    """
    by_target: the cost of one measurement, by the target's position, the cheapest first.
    budget: the most that a round may cost.
    chances: the probability that each cheaper target is related to some goal.
    unconfirmed: the cheaper targets that may be related to a goal. They are measured with it,
        since only a row that has both can show a relation.
    """

    by_target: dict[int, float]
    budget: float = math.inf
    chances: dict[int, float] = field(default_factory=dict)
    unconfirmed: tuple[int, ...] = ()

    @property
    def targets(self) -> Array:
        return np.array(list(self.by_target))

    @property
    def prices(self) -> Array:
        return np.array(list(self.by_target.values()))

    def cheaper_than(self, target: int) -> list[int]:
        return [other for other, cost in self.by_target.items() if cost < self.by_target[target]]

    def with_chances(self, target: int, chances: Mapping[int, float]) -> Self:
        """`chances` are those that the results `cheaper_than` this one are related to it."""
        most = MAX_UNCONFIRMED_PRICE * self.by_target[target]
        undecided = (i for i, chance in chances.items() if REFUTED < chance < CONFIRMED)
        new = [i for i in undecided if self.by_target[i] <= most]
        highest = self.chances | {i: max(x, self.chances.get(i, 0)) for i, x in chances.items()}
        return replace(self, chances=highest, unconfirmed=(*self.unconfirmed, *new))


def is_affordable(cost: Array | float, budget: float) -> Array:
    return np.asarray(cost <= budget * (1 + ROUND_OFF))


def regression(values: Array, screen: Array) -> tuple[Array, Array]:
    """Regress values (draw, row, output) on a screening result (draw, row), across the draws.

    Return the slopes and the squared correlations, both (row, output).
    """
    x, y = screen - screen.mean(axis=0), values - values.mean(axis=0)
    covariances = np.einsum("dr,dro->ro", x, y)
    of_x, of_y = np.einsum("dr,dr->r", x, x)[:, None], np.einsum("dro,dro->ro", y, y)
    is_related = len(x) * covariances**2 > CORRELATION_ERRORS**2 * of_x * of_y
    is_related &= (np.ptp(screen, axis=0) > 0)[:, None]
    with np.errstate(all="ignore"):
        slopes, explained = covariances / of_x, covariances**2 / (of_x * of_y)
    return np.where(is_related, slopes, 0), np.where(is_related, explained, 0)


def cost_with_screening(
    values: Array, screen: Array, gain_of: Callable[[Array], Array], price: float, rest: Array
) -> Array:
    """Return (row,): the best screening plan's expected cost, over the share of gain that it keeps.

    The draws are moved along their regression to each outcome of the screening result (Matheron's
    rule). A plan follows up the outcomes that leave the most to gain, and drops the others.

    values: (draw, row, output).
    screen: (draw, row), what measuring the screening result would give.
    gain_of: returns the expected gain (row,) of such values.
    price, rest: the cost of the screening result, and (row,) of following it up.
    """
    slopes, _ = regression(values, screen)
    residuals = values - slopes * screen[..., None]
    outcomes = np.quantile(screen, (OUTCOME_EDGES[1:] + OUTCOME_EDGES[:-1]) / 2, axis=0)
    gains = np.array([gain_of(residuals + slopes * each[:, None]) for each in outcomes])
    order = np.argsort(-gains, axis=0)
    chances = np.diff(OUTCOME_EDGES)[order]
    kept = np.cumsum(chances * np.take_along_axis(gains, order, axis=0), axis=0)
    return np.min((price + rest * np.cumsum(chances, axis=0)) * (kept[-1] / kept), axis=0)
