"""The target of a classification."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from credent._checks import check_choice
from credent._encoding.frames import refuse_rows
from credent._types import Array

MAX_CLASSES = 1_000


@dataclass(frozen=True, eq=False)
class Classes:
    """`names` holds the target's one name, and `labels` its classes in sorted order."""

    kind: ClassVar[str] = "classes"
    scale: ClassVar[None] = None
    names: list[str]
    labels: Array

    @classmethod
    def learn(cls, y: Any) -> Self:
        values = column_or_1d(np.asarray(y), warn=True)
        # Among text, NumPy would turn NaN into a class called "nan".
        missing = pd.isna(np.asarray(y, dtype=object)).ravel()
        refuse_rows(missing, "y is missing (NaN)", "Leave out the rows that have no class.")
        if values.dtype == object:
            values = _of_one_type(values)
        labels = np.unique(values)
        if len(labels) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(labels):,} classes, and the limit is {MAX_CLASSES:,}. "
                "Merge classes, or use BNNRegressor for a continuous target."
            )
        if len(labels) < 2:
            found = f"only one class, {labels.tolist()[0]!r}" if len(labels) else "no rows"
            raise ValueError(f"y has {found}. A classifier needs rows of at least two classes.")
        check_classification_targets(values)
        name = y.columns[0] if isinstance(y, pd.DataFrame) else getattr(y, "name", None)
        return cls([name if isinstance(name, str) else "y"], labels)

    @property
    def flat(self) -> bool:
        """Two classes need only one logit, so results drop their function axis."""
        return len(self.labels) == 2

    def scaled_like(self, earlier: Self) -> Self | None:
        return self if self.labels.tolist() == earlier.labels.tolist() else None

    def encode(self, y: Any, y_err: None) -> tuple[Array, None]:
        """Class indices (row, 1). Classes have no errors."""
        return np.searchsorted(self.labels, np.asarray(y).reshape(-1, 1)).astype(float), None

    def position(self, target: Any) -> int:
        """Of a class given by its label. With two classes, the second is meant by default."""
        if target is None and self.flat:
            return 1
        if target in (labels := self.labels.tolist()):
            return labels.index(target)
        texts = [str(label) for label in labels]
        return texts.index(check_choice("target", target, texts))

    def to_record(self) -> dict[str, Any]:
        labels = self.labels.tolist() if self.labels.dtype == object else self.labels
        return {"names": self.names, "labels": labels}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        labels = record["labels"]
        return cls(record["names"], np.array(labels, object) if type(labels) is list else labels)


def _of_one_type(values: Array) -> Array:
    values = pd.Series(values, dtype=object).infer_objects().to_numpy()
    if values.dtype == object and not all(isinstance(value, str) for value in values):
        raise ValueError(
            "Unknown label type: y mixes kinds of value. Convert it with .astype(str)."
        )
    return values
