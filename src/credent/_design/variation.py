"""How the inputs of a space vary in practice, once the controlled ones have been set."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from credent._design.axes import Axis
from credent._design.distributions import Distributed, quantiles
from credent._design.inputs import Declaration
from credent._types import Array


class Variation:
    """A map from independent standard normal scores to the values that the inputs take.

    names: the inputs that vary, by a distribution or by scatter, in the space's order.
    uncontrolled: those with a distribution.
    """

    def __init__(self, inputs: Mapping[str, Declaration], axes: Sequence[Axis]) -> None:
        self._axes = dict(zip(inputs, axes, strict=True))
        self._scatter = {name: x["scatter"] for name, x in inputs.items() if "scatter" in x}
        self.uncontrolled = [name for name, x in inputs.items() if "distribution" in x]
        self.names = [x for x in inputs if x in self._scatter or x in self.uncontrolled]

    def apply(self, settings: pd.DataFrame, normals: Array) -> pd.DataFrame:
        """Return every input, given rows of the controlled ones and scores (row, name)."""
        scores = dict(zip(self.names, np.transpose(normals), strict=True))
        columns = {
            name: self.values(name, settings.get(name), scores[name])
            if name in scores
            else settings[name].array
            for name in self._axes
        }
        return pd.DataFrame(columns, settings.index if len(settings) else None)

    def at_samples(self, settings: pd.DataFrame, normals: Array) -> pd.DataFrame:
        """Return every input at all the scores (sample, name), for one setting after another."""
        repeated = settings.iloc[np.arange(len(settings)).repeat(len(normals))]
        return self.apply(repeated.reset_index(drop=True), np.tile(normals, (len(settings), 1)))

    def values(self, name: str, settings: Any, scores: Array) -> Array:
        """Return the values of one varying input. Its settings and scores broadcast.

        On a log scale the scatter is lognormal, with the same mean and sd, so it stays positive.
        """
        if isinstance(axis := self._axes[name], Distributed):
            return quantiles(axis.frozen, scores)
        settings, sd = np.asarray(settings, dtype=float), self._scatter[name]
        if not axis.log:
            return settings + sd * scores
        variance = np.log1p((sd / settings) ** 2)
        return settings * np.exp(np.sqrt(variance) * scores - variance / 2)
