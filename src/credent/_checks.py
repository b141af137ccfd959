"""Checks of users' arguments.

An argument's name is a string if only Python can reach it. If it is an `Option`, the error is a
record, so that the command line and the app can name the option in their own terms.
"""

import math
from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from credent._messages import Fix, InputError, Option

Name = str | Option


def invalid_value(name: Name, value: Any, requirement: str) -> ValueError:
    """Return the error for an argument that is not `requirement`, such as "a whole number"."""
    if isinstance(name, Option):
        fix = Fix("{} must be {}.", name, requirement)
        return InputError(f"The value {value!r:.80} is not valid.", fix)
    return ValueError(f"{name} must be {requirement}; got {value!r:.80}.")


def check_choice(name: Name, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise invalid_value(name, value, f"one of {', '.join(map(repr, choices))}")
    return value


def check_count(name: Name, value: Any, minimum: int = 1, maximum: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise invalid_value(name, value, f"a whole number of at least {minimum}")
    if int(value) > maximum:
        raise invalid_value(name, value, f"at most {maximum:,}")
    return int(value)


def check_positive(name: Name, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise invalid_value(name, value, "a finite number above 0")
    return float(value)


def check_fraction(name: Name, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise invalid_value(name, value, "strictly between 0 and 1, such as 0.9")
    return float(value)


def is_list(value: Any) -> bool:
    """Whether the value is a one-dimensional array, or any sequence but a string."""
    if isinstance(value, np.ndarray):
        return value.ndim == 1
    return isinstance(value, Sequence) and not isinstance(value, str)


def word_or(name: Name, value: Any, words: tuple[str, ...], otherwise: str) -> str:
    """Check that the value is one of `words`. `otherwise` describes what else the caller takes."""
    if not isinstance(value, str) or value not in words:
        raise invalid_value(name, value, f"{', '.join(map(repr, words))} or {otherwise}")
    return value
