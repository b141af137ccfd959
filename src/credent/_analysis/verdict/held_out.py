"""The scores of an automatic fit on rows that it had not yet seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from credent._analysis.display import render
from credent._analysis.verdict.thresholds import MAX_LISTED
from credent._types import Array

Score = float | Array | None


@dataclass(frozen=True, eq=False, repr=False)
class Scores:
    """How well one model predicted held-out rows. `HeldOut` describes the scores."""

    rmse: Score = None
    crps: Score = None
    coverage: Score = None
    log_likelihood: Score = None
    log_loss: Score = None
    accuracy: Score = None
    error_factor: Score = None

    def __repr__(self) -> str:
        scores = {field.name: getattr(self, field.name) for field in fields(Scores)}
        shown = (
            f"{name}={np.array2string(np.asarray(score), formatter={'all': '{:.4g}'.format})}"
            for name, score in scores.items()
            if score is not None
        )
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HeldOut(Scores):
    """How well a fit predicted rows that it had not yet seen, as `diagnostics_.held_out` holds it.

    Each score is a number, an array with one for each of several targets, or None if it does not
    apply. Each row was predicted by an ensemble that was fitted and weighted without that row's
    fold. The finished model has learned from those rows too, and tends to do a little better.

    Attributes
    ----------
    rmse, crps : float or array
        The root mean squared error and the continuous ranked probability score, in the target's
        units. Lower is better.
    error_factor : float or array
        For a positive target on a log scale, the factor by which the median typically misses. The
        verdict gives it instead of `rmse`, which the few largest values decide. It is NaN for any
        other target.
    coverage : float or array
        The share of values inside their central 90% intervals.
    log_likelihood : float or array
        The mean log density or log probability of a value. Higher is better.
    log_loss, accuracy : float
        For classes: minus the mean log probability of the true one, and the share that were right.
    linear, mean : object
        The same scores, as attributes, of a linear model and of one that ignores the inputs.
    n_rows : int
        How many rows were scored.
    targets : tuple of str
        The names of the targets, in the order of the arrays.

    Examples
    --------
    >>> import numpy as np
    >>> from credent import BNNRegressor
    >>> X = np.linspace(0, 3, 40)[:, None]
    >>> y = np.sin(X[:, 0]) + np.random.default_rng(0).normal(0, 0.05, 40)
    >>> model = BNNRegressor(effort=0.1, random_state=0).fit(X, y)
    >>> scores = model.diagnostics_.held_out
    >>> scores.n_rows, bool(scores.rmse < scores.linear.rmse / 2)
    (40, True)
    """

    linear: Scores
    mean: Scores
    n_rows: int
    targets: tuple[str, ...] = ()

    @property
    def baseline(self) -> Score:
        """The linear model's `rmse`, or for classes its `log_loss`."""
        return self.linear.log_loss if self.rmse is None else self.linear.rmse

    def _repr_html_(self) -> str:
        return render("held_out.html", held_out=self)

    def _by_target(self) -> tuple[list[tuple[str, dict[str, list[float]]]], int]:
        """Tabulate the first few targets for display, and count the rest.

        Each has its name, and by score the values of this model and of the two baselines.
        """
        models, tables = (self, self.linear, self.mean), []
        for target, name in enumerate(self.targets[:MAX_LISTED]):
            is_factor = self.error_factor is not None and np.ravel(self.error_factor)[target] > 0
            keys = ["error_factor" if is_factor else "rmse", "crps", "coverage", "log_likelihood"]
            if self.rmse is None:
                keys = ["accuracy", "log_loss"]
            table = {key: [np.ravel(getattr(x, key))[target] for x in models] for key in keys}
            tables.append((name, table))
        return tables, len(self.targets) - len(tables)

    @classmethod
    def _of(
        cls, by_target: Sequence[Mapping[str, Mapping[str, float]]], n_rows: int, names: list[str]
    ) -> Self:
        """Gather each target's scores by model."""
        own, linear, mean = (
            _stacked([each[model] for each in by_target]) for model in ("credent", "linear", "mean")
        )
        return cls(
            **own, linear=Scores(**linear), mean=Scores(**mean), n_rows=n_rows, targets=tuple(names)
        )


def _stacked(by_target: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    if "log_loss" in (first := by_target[0]):
        return {**first, "log_likelihood": -first["log_loss"]}
    if len(by_target) == 1:
        return dict(first)
    names = {name for scores in by_target for name in scores}
    return {name: np.array([scores.get(name, np.nan) for scores in by_target]) for name in names}
