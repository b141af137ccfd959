"""Several targets' distributions as one, so that a curve does not pay a call for each point."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from credent._models.distributions.base import Distribution

MAX_STACKED = 2**16  # rows × components, so that the temporaries stay in the processor's cache

Stack = tuple[list[int], Distribution]
"""Some targets, and a distribution that has all the rows of the first, then of the second…"""


def stacked(each: Sequence[Distribution], size: int) -> list[Stack]:
    """Join distributions that differ only in their arrays, which have up to `size` values."""
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for target, distribution in enumerate(each):
        alike[_form(distribution)].append(target)
    most = max(MAX_STACKED // size, 1)
    groups = (x[start : start + most] for x in alike.values() for start in range(0, len(x), most))
    return [(targets, _joined([each[i] for i in targets])) for targets in groups]


def _names(distribution: Any) -> list[str]:
    return [field.name for field in fields(distribution)]


def _form(part: Any) -> Hashable:
    if isinstance(part, Distribution):
        return type(part), *(_form(getattr(part, name)) for name in _names(part))
    return part.shape if isinstance(part, np.ndarray) else part


def _joined(parts: list[Any]) -> Any:
    if len(parts) > 1 and isinstance(first := parts[0], Distribution):
        joined = {name: _joined([getattr(x, name) for x in parts]) for name in _names(first)}
        return replace(parts[0], **joined)
    is_by_row = len(parts) > 1 and isinstance(parts[0], np.ndarray)
    return np.concatenate(parts) if is_by_row else parts[0]
