"""From a probability to the reliability index that gives it.

Results are not normal, and several limits add up, so no formula gives that index. A search is run
for a guess, its solution is simulated, and the guess is corrected.
"""

import math
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np

from credent._checks import check_fraction, invalid_value
from credent._messages import Option

FAILURES_SEEN = 12  # at least, in the samples that check a probability
MAX_PROBABILITY = 0.999  # a higher one would take too many samples
MAX_ROUNDS = 8  # most searches need one to three
MAX_CORRECTION = 2.0  # of the index in one round


def check_probability(option: str, value: Any) -> float:
    if check_fraction(Option(option), value) > MAX_PROBABILITY:
        raise invalid_value(Option(option), value, f"at most {MAX_PROBABILITY}")
    return float(value)


def samples_for(probability: float, at_least: int) -> int:
    """Return how many samples check this probability, as a power of two."""
    return 2 ** math.ceil(math.log2(max(at_least, FAILURES_SEEN / (1 - probability))))


class Solution(Protocol):
    @property
    def index(self) -> float:
        """Its reliability index."""

    @property
    def spare_margin(self) -> float:
        """How many sds nearer the limits could be, before it lost the probability."""


S = TypeVar("S", bound=Solution)


def calibrated(solve: Callable[[float], S], required: float, tolerance: float) -> S:
    """Find the least index that is enough, starting from `required`, and return its solution.

    solve: gives the best solution with at least that index, or else the one with the highest.
        That one is returned if no solution has a margin to spare.
    tolerance: the spare margin that is small enough.
    """
    best, too_low, high_enough, aim = None, -math.inf, math.inf, tolerance / 2
    for _ in range(MAX_ROUNDS):
        found = solve(required)
        corrected = found.index - np.clip(found.spare_margin, -MAX_CORRECTION, MAX_CORRECTION) + aim
        if found.spare_margin >= 0:
            best, high_enough = found, min(required, found.index)
            if corrected > required - aim:
                break
        elif found.index < required - tolerance:
            break
        else:
            too_low, aim = max(required, found.index), 2 * aim
        is_between = too_low < corrected < high_enough or math.isinf(high_enough)
        required = corrected if is_between else (too_low + high_enough) / 2
        if high_enough - too_low < tolerance:
            break
    return best or found
