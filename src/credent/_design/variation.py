"""How the inputs of a space vary in practice, once the controlled ones have been set."""

from collections.abc import Mapping, Sequence
from itertools import compress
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
    mixtures: the groups of inputs with a fixed sum, of which some scatter.
    """

    def __init__(
        self, inputs: Mapping[str, Declaration], axes: Sequence[Axis], equalities: Array
    ) -> None:
        self._axes = dict(zip(inputs, axes, strict=True))
        self._scatter = {name: x["scatter"] for name, x in inputs.items() if "scatter" in x}
        self.uncontrolled = [name for name, x in inputs.items() if "distribution" in x]
        self.names = [x for x in inputs if x in self._scatter or x in self.uncontrolled]
        sums = (list(compress(inputs, row)) for row in equalities if len(set(row[row != 0])) == 1)
        blends = (x for x in sums if len(x) > 1 and all(self._axes[part].low >= 0 for part in x))
        self.mixtures = [parts for parts in blends if self._scatter.keys() & parts]

    def apply(self, settings: pd.DataFrame, normals: Array) -> pd.DataFrame:
        """Return every input, given rows of the controlled ones and scores (row, name)."""
        scores = dict(zip(self.names, np.transpose(normals), strict=True))
        columns = {
            name: self.values(name, settings.get(name), scores[name])
            if name in scores
            else settings[name].array
            for name in self._axes
        }
        for parts in self.mixtures:  # a dosing error changes the proportions, and not their sum
            amounts = np.clip([columns[x] for x in parts], np.finfo(float).tiny, None)
            scale = settings[parts].to_numpy().sum(axis=1) / amounts.sum(axis=0)
            columns |= dict(zip(parts, amounts * scale, strict=True))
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
