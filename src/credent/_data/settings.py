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
    """Whether the fit inspects the targets and holds rows out. Otherwise its posterior is plain."""
    recognises_columns: bool = True

    @property
    def tames_inputs(self) -> bool:
        """Linear regression, and a plain posterior of the user's network, get them as they are."""
        is_open = self.is_automatic or isinstance(self.hidden, str)
        return is_open and self.hidden != [] and self.method_name != "exact" and self.standardize

    @property
    def is_flexible(self) -> bool:
        """Whether it is a network whose weights the prior does not confine."""
        return isinstance(self.prior, str) and self.hidden != [] and self.method_name != "exact"
