"""The settings that decide how a table becomes a model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from credent._data import repeats
from credent._data.observations import Observations
from credent._types import Array


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    hidden: list[int] | str
    activation: str
    prior: float | str
    columns: dict[Any, Any]
    monotonic: dict[Any, int]
    method_name: str
    standardize: bool
    is_automatic: bool
    """Whether the fit inspects the targets and cross-validates, or only samples one model."""
    # The rules of encoding that a resumed checkpoint may replace by those that it began with.
    recognises_columns: bool = True
    keeps_positive: bool = True
    interpolates_curves: bool = True
    find_duplicates: Callable[[Array, Observations], Array] = field(default=repeats.originals)

    @property
    def transforms_inputs(self) -> bool:
        """Whether skewed and outlying inputs are transformed.

        They are not for a linear model, or for a network and prior that the user states in full.
        """
        is_chosen = self.is_automatic or isinstance(self.hidden, str)
        return is_chosen and self.hidden != [] and self.method_name != "exact" and self.standardize

    @property
    def is_flexible(self) -> bool:
        """Whether the model has hidden layers and a hierarchical prior."""
        return isinstance(self.prior, str) and self.hidden != [] and self.method_name != "exact"
