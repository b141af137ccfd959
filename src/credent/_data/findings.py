"""What encoding noticed in the data, as plain facts. `verdict/data_notes.py` puts them in words."""

from typing import Any, Self

from credent._messages import Option

# A finding keeps only its first few rows or values, so that it stays small on a large table.
MAX_EXAMPLES = 10

# The options that messages about the data name most often.
CENSORED = Option("observed", parameter="censored")
MISSING = Option("missing", parameter="NaN")


class Finding:
    """A `kind` of finding, and its `facts`: plain values, whose names are saved with models."""

    def __init__(self, kind: str, **facts: Any) -> None:
        self.kind, self.facts = kind, facts

    def to_record(self) -> dict[str, Any]:
        return {"kind": self.kind, **self.facts}

    @classmethod
    def from_record(cls, record: dict[str, Any] | str) -> Self:
        """Models of earlier releases hold finished sentences."""
        return cls("sentence", text=record) if isinstance(record, str) else cls(**record)
