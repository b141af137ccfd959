"""The rows that a model is conditioned on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from credent._types import Array

UNWEIGHTED = -1  # in place of an index into `weightings`, it means that every row counts


@dataclass(frozen=True, eq=False)
class Data:
    """The training rows, on the model's scale. A field that is not used is None.

    inputs: (row, input), all finite.
    targets: (row, target), with NaN where missing; for classes, (row, 1) indices from 0.
    errors: (row, target) known sds, whose squares add to the noise variance.
    weights: (row, 1), each a factor on its row's log likelihood.
    lower, upper: (row, target). Where they differ, the value is only known to lie between them.
        A censored value has one infinite end.
    exposure: (row, target), a factor on the mean of a count.
    weightings: (row, weighting), whether a row counts. To cross-validate, each chain uses one of
        these for most of its warm-up.
    """

    inputs: Array
    targets: Array
    errors: Array | None = None
    weights: Array | None = None
    lower: Array | None = None
    upper: Array | None = None
    exposure: Array | None = None
    weightings: Array | None = None

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: Array | slice | int) -> Self:
        return self.map(lambda field: field[rows])

    @property
    def fields(self) -> dict[str, Array]:
        return {name: field for name, field in vars(self).items() if field is not None}

    @property
    def inexact(self) -> Array:
        """Whether each value (row, target) is only known to lie in an interval."""
        if self.lower is None or self.upper is None:
            return np.zeros(self.targets.shape, dtype=bool)
        return self.lower < self.upper

    def of_target(self, target: int) -> Self:
        per_target = self.fields.keys() - {"inputs", "weights", "weightings"}
        return replace(self, **{name: self.fields[name][:, [target]] for name in per_target})

    def map(self, function: Callable[[Any], Any]) -> Self:
        return type(self)(**{name: function(field) for name, field in self.fields.items()})
