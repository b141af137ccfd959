"""A fit as the campaign layer sees it: joint draws of some outputs, in the user's units."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar, cast

import numpy as np
import pandas as pd

from credent._analysis.predictive import predictions_of
from credent._data.unknowns import PartlyKnown
from credent._design.matching import CurveMatch
from credent._fitting.fit import Fit
from credent._models import Data
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import spread_out
from credent._models.reference import row_chunks
from credent._models.scale import Scale, Scales
from credent._types import Array

MAX_DRAWS = 400  # a search scores thousands of rows under each; more would hardly change a pick
DECIMALS = 9  # of an input's sd, to which two rows must agree to be the same

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class FitSurrogate:
    """
    outputs: positions among the targets, or among the classes for their probabilities.
    matches: the curves to match, by the output that is the distance from each. These follow the
        targets.
    sources: the posterior of each output that is not drawn from the fit's own.
    substitutes: for some outputs, the model of another fit that supplies their draws.
    """

    fit: Fit
    outputs: Sequence[int]
    n_draws: int = MAX_DRAWS
    sources: Mapping[int, Posterior] = field(default_factory=dict)
    matches: Mapping[int, CurveMatch] = field(default_factory=dict)
    substitutes: Mapping[int, "FitSurrogate"] = field(default_factory=dict)

    @property
    def posterior(self) -> Posterior:
        return self.fit.posterior

    @cached_property
    def measured(self) -> pd.DataFrame:
        return self.fit.problem.inputs.decode(self.fit.problem.data.inputs)

    @property
    def has_baseline(self) -> bool:
        return self.fit.problem.targets.scales is not None

    def values(self, rows: pd.DataFrame) -> Array:
        inputs, scales = self.fit.encode(rows), self.fit.problem.targets.scales
        values = np.empty((len(self._draws), len(rows), len(self.outputs)))
        for chunk in row_chunks(len(rows), len(self._draws) * self.posterior.family.n_functions):
            every = self._by_output(predictions_of, inputs[chunk])
            for place, output in enumerate(self.outputs):
                if match := self.matches.get(output):
                    values[:, chunk, place] = match.distances(
                        self._along(match, Scale.decode, every[place])
                    )
                    continue
                draws = every[place][..., output]
                values[:, chunk, place] = draws if scales is None else scales[output].decode(draws)
        return self._substituted(values, FitSurrogate.values, rows)

    def slopes(self, rows: pd.DataFrame) -> Array:
        encoding, inputs = self.fit.problem.inputs, self.fit.encode(rows)
        each = self._by_output(lambda x, *at: (x.raw(*at), x.gradients(*at)), inputs)
        slopes = [
            self._slopes_in_functions(raw, output)[:, :, None] @ gradients
            for output, (raw, gradients) in zip(self.outputs, each, strict=True)
        ]
        in_columns = np.nan_to_num(encoding.in_columns(np.concatenate(slopes, axis=2), rows))
        return self._substituted(in_columns, FitSurrogate.slopes, rows)

    def fingerprints(self, rows: pd.DataFrame) -> Array:
        inputs = self.fit.encode(rows)
        matrix, keys = (
            (inputs.matrix, inputs.keys) if isinstance(inputs, PartlyKnown) else (inputs, {})
        )
        # Adding zero turns −0 into 0, which would hash differently.
        cells = pd.util.hash_array(matrix.round(DECIMALS).ravel() + 0.0)
        hashes = cells.reshape(matrix.shape) @ (pd.util.hash_array(np.arange(matrix.shape[1])) | 1)
        hashes += self.fit.problem.inputs.level_hashes(rows)
        return hashes + sum(key.astype(np.uint64) * (2 * i + 1) for i, key in keys.items())

    def thinned(self, n_draws: int) -> Self:
        return replace(self, n_draws=n_draws)

    @property
    def _draws(self) -> Array:
        return spread_out(math.prod(self.posterior.shape), self.n_draws)

    def _substituted(
        self,
        own: Array,
        method: Callable[["FitSurrogate", pd.DataFrame], Array],
        rows: pd.DataFrame,
    ) -> Array:
        """Overwrite the draws (draw, row, output, ...) that the `substitutes` supply."""
        for place, output in enumerate(self.outputs):
            if other := self.substitutes.get(output):
                found = method(other.thinned(len(own)), rows)
                own[:, :, place] = found[np.arange(len(own)) % len(found), :, 0]
        return own

    def _by_output(self, function: Callable[[Posterior, Any, Array], T], inputs: Any) -> list[T]:
        """Apply a function to each output's posterior, once for the outputs that share one."""
        posteriors = [self.sources.get(output, self.posterior) for output in self.outputs]
        distinct = {id(each): each for each in posteriors}
        found = {key: function(each, inputs, self._draws) for key, each in distinct.items()}
        return [found[id(each)] for each in posteriors]

    def _points(self, match: CurveMatch) -> list[int]:
        return list(map(self.fit.problem.targets.names.index, match.points))

    def _along(
        self, match: CurveMatch, method: Callable[[Scale, Array], Array], raw: Array
    ) -> Array:
        """Apply a method of each point's scale, giving (draw, row, point)."""
        scales = cast(Scales, self.fit.problem.targets.scales)
        return np.dstack([method(scales[i], raw[..., i]) for i in self._points(match)])

    def _slopes_in_functions(self, raw: Array, output: int) -> Array:
        """Return the derivatives (draw, row, function) of one output in the model's functions."""
        family: Any = self.posterior.family
        if match := self.matches.get(output):
            slopes = np.zeros((*raw.shape[:2], family.n_functions))
            on_points = match.slopes(self._along(match, Scale.decode, raw))
            slopes[..., self._points(match)] = on_points * self._along(
                match, Scale.decoding_slope, raw
            )
            return slopes
        if (scales := self.fit.problem.targets.scales) is not None:
            slopes = scales[output].decoding_slope(raw[..., [output]])
            return slopes * (np.arange(family.n_functions) == output)
        flat = raw.reshape(-1, raw.shape[-1])
        of_log = family.gradient(flat, Data(flat, np.full((len(flat), 1), float(output))))
        chances = np.exp(family.log_probabilities(raw)[..., [output]])
        return chances * of_log.reshape(raw.shape)[..., : family.n_functions]
