"""The target of a classification."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from credent._checks import check_choice
from credent._data.frames import in_pandas, refuse_rows, with_plain_type
from credent._messages import Fix, InputError, Option
from credent._models import Data
from credent._types import Array

# Each class is an output of the network. More than this is almost surely a continuous target.
MAX_CLASSES = 1_000


@dataclass(frozen=True, eq=False)
class Labels:
    """A classifier's validated y. `values` and `weights` are (row,).

    order: the order of the classes, if y is an ordered categorical.
    """

    name: str
    values: Array
    order: list[Any] | None = None
    weights: Array | None = None

    @classmethod
    def read(cls, y: Any, weights: Array | None = None) -> Self:
        y = in_pandas(y)
        if (values := np.asarray(y)).ndim != 1 or values.dtype.kind == "c":
            from sklearn.utils.validation import column_or_1d  # slow to import

            values = column_or_1d(values, warn=True)
        # Among text, NumPy would turn NaN into a class called "nan".
        missing = pd.isna(np.asarray(y, dtype=object)).ravel()
        if np.ma.isMaskedArray(y):
            missing |= np.ma.getmaskarray(y).ravel()
        missing &= weights is None or weights > 0
        refuse_rows(missing, "y is missing (NaN or masked)", "Leave out rows that have no class.")
        column = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else y
        column = with_plain_type(column) if isinstance(column, pd.Series) else column
        name, dtype = getattr(column, "name", None), getattr(column, "dtype", None)
        is_ordered = isinstance(dtype, pd.CategoricalDtype) and dtype.ordered
        order = list(column.dtype.categories) if is_ordered else None
        return cls(name if isinstance(name, str) else "y", values, order, weights)

    def __getitem__(self, rows: Array) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, values=self.values[rows], weights=weights)


@dataclass(frozen=True, eq=False)
class Classes:
    """The encoding of a classifier's target.

    names: a list of the target's one name.
    labels: the classes, which are sorted unless `ordered`.
    """

    kind: ClassVar[str] = "classes"
    scales: ClassVar[None] = None
    names: list[str]
    labels: Array
    ordered: bool = False

    @classmethod
    def learn(cls, observed: Labels, ordered: bool = False) -> Self:
        values = observed.values
        if values.dtype == object:
            values = _of_one_type(values)
        labels = np.unique(values)
        if len(labels) > MAX_CLASSES:
            regression = Option("task", "regression", parameter="BNNRegressor")
            raise InputError(
                f"y has {len(labels):,} classes, and the limit is {MAX_CLASSES:,}.",
                Fix("Merge some classes."),
                Fix("For a continuous target, use {}.", regression),
            )
        if len(labels) < 2:
            found = f"only one class, {labels.tolist()[0]!r}" if len(labels) else "no rows"
            raise ValueError(f"y has {found}. A classifier needs rows of at least two classes.")
        # Text or integers that repeat are plainly classes, and scikit-learn is slow to import.
        if values.dtype.kind not in "biuUO" or 2 * len(labels) > len(values):
            from sklearn.utils.multiclass import check_classification_targets

            check_classification_targets(values)
        if ordered and observed.order is not None:
            labels = labels[np.argsort(pd.Index(observed.order).get_indexer(labels))]
        return cls([observed.name], labels, ordered)

    @property
    def flat(self) -> bool:
        """Whether results drop the function axis: two classes, or ordered ones, need only one."""
        return len(self.labels) == 2 or self.ordered

    def scaled_like(self, earlier: Self) -> Self | None:
        return self if self.labels.tolist() == earlier.labels.tolist() else None

    def encode(self, inputs: Array, observed: Labels) -> Data:
        indices = pd.Index(self.labels, object).get_indexer(observed.values.astype(object))
        weights = None if observed.weights is None else observed.weights[:, None]
        return Data(inputs, indices[:, None].astype(float), weights=weights)

    def log_jacobian(self, data: Data) -> Array:
        return np.zeros(len(data))

    def position(self, target: Any) -> int:
        """Return the index of a class. With two classes, None means the second."""
        if target is None and len(self.labels) == 2:
            return 1
        if target in (labels := self.labels.tolist()):
            return labels.index(target)
        texts = [str(label) for label in labels]
        return texts.index(check_choice("target", target, texts))

    def to_record(self) -> dict[str, Any]:
        labels = self.labels.tolist() if self.labels.dtype == object else self.labels
        return {"names": self.names, "labels": labels, "ordered": self.ordered}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        labels = record["labels"]
        labels = np.array(labels, object) if type(labels) is list else labels
        return cls(record["names"], labels, record["ordered"])


def _of_one_type(values: Array) -> Array:
    values = pd.Series(values, dtype=object).infer_objects().to_numpy()
    if values.dtype == object and not all(isinstance(value, str) for value in values):
        raise ValueError(
            "Unknown label type: y mixes kinds of value. Convert it with .astype(str)."
        )
    return values
