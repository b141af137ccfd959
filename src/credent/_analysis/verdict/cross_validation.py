"""The results of the cross-validation that an automatic fit does as it goes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credent._analysis.scores import Predictions, scores_by_model, shown
from credent._analysis.verdict.held_out import HeldOut
from credent._data.problem import Targets
from credent._types import Array


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Predictions of held-out rows, by the fit (`own`) and by the "linear" and "mean" baselines.

    clusters: (row,). Rows that share one were held out together, and are not independent.
    has_groups: whether the clusters are the user's groups, rather than design points.
    order: (row,), the indices that put these rows in the table's order.
    inputs: (row, input), encoded.
    """

    own: Predictions
    baselines: Mapping[str, Predictions]
    targets: Targets
    clusters: Array
    has_groups: bool
    order: Array
    inputs: Array

    @cached_property
    def scores(self) -> HeldOut:
        return HeldOut._of(self._scores_by_target, len(self.clusters), self.targets.names)

    def shown_scores(self, target: int) -> dict[str, dict[str, float]]:
        """Return the scores to show, of "credent", "linear" and "mean".

        Values have either an "error_factor" or an "rmse", whichever the verdict's summary gives.
        """
        return {model: shown(scores) for model, scores in self._scores_by_target[target].items()}

    @cached_property
    def _scores_by_target(self) -> list[dict[str, dict[str, float]]]:
        by_model = {"credent": self.own, **self.baselines}
        return [scores_by_model(by_model, self.targets, i) for i in range(len(self.targets.names))]

    @property
    def n_clusters(self) -> int:
        return len(np.unique(self.clusters))

    def rows_with(self, target: int) -> Array:
        """Return the rows where this target was measured, in the table's order."""
        observed = np.reshape(self.own.observed, (len(self.clusters), -1))
        return self.order[~np.isnan(observed[self.order, target])]
