"""The settings that decide how a table becomes a model."""

from dataclasses import dataclass
from typing import Any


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
    recognises_columns: bool = True

    @property
    def tames_inputs(self) -> bool:
        """Whether skewed and outlying inputs are transformed.

        They are not for a linear model, or for a network and prior that the user states in full.
        """
        is_chosen = self.is_automatic or isinstance(self.hidden, str)
        return is_chosen and self.hidden != [] and self.method_name != "exact" and self.standardize

    @property
    def is_flexible(self) -> bool:
        """Whether the model has hidden layers and a hierarchical prior."""
        return isinstance(self.prior, str) and self.hidden != [] and self.method_name != "exact"
