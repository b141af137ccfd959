"""Regression with a Bayesian neural network."""

from collections.abc import Sequence
from typing import Any, Self, cast

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from credent._analysis.predictive import PredictiveDistribution
from credent._encoding.measurements import Measurements
from credent._encoding.observations import (
    Observations,
    in_order,
    read_values,
)
from credent._engines.density import Density
from credent._estimators.base import BaseBNN
from credent._estimators.functions import predictive_distribution
from credent._estimators.regression import Regression
from credent._estimators.settings import Method, Settings
from credent._estimators.statement import Statement
from credent._storage import PathLike
from credent._types import Array


class BNNRegressor(RegressorMixin, BaseBNN):
    """A neural network whose predictions carry error bars from its posterior.

    Parameters
    ----------
    hidden : "auto" or a list of widths. [] is linear regression.
    activation : "auto", "relu", "tanh", "sigmoid", "rbf", "silu", "gelu", or "mixed" tanh and silu.
    prior : "hierarchical" learns the weights' scales. A number is the sd of every weight and bias.
    likelihood : "auto", "gaussian", "student" for outliers, "lognormal" for skew, or "count".
        "auto" looks for piles, rounding and skew, but is "gaussian" if `hidden`, `prior` or
        `method` is given.
    noise : "varying" where the data show that it does, "constant", a known sd in the target's
        units, or 0 for a deterministic simulation.
    bounds : (low, high), either of which may be None, or a dict of such by target. Values may pile
        up at a bound, and predictions stay inside.
    method : "auto", "mclmc", "mams", "nuts", "hmc", "random-walk", "laplace", "map", "exact",
        or a settings object such as `HMC(step_size=0.01)`.
    chains, warmup, draws : chosen from the data if None. `draws` are those kept per chain.
    effort : multiplies the automatic budget.
    standardize : whether to centre and scale inputs and targets. Results keep the original units.
    warm_start : whether the next `fit` continues the chains, after rows were added.
    device : "cpu", or "cuda" to sample with PyTorch.
    n_jobs : the cores to use; -1 for all. The draws do not depend on it.
    progress : True, False, or "auto" for a bar in terminals and notebooks only.
    random_state : None, a seed or a NumPy generator.
    """

    def __init__(
        self,
        *,
        hidden: Sequence[int] | str = "auto",
        activation: str = "auto",
        prior: float | str = "hierarchical",
        likelihood: str = "auto",
        noise: float | Sequence[float] | str = "varying",
        bounds: Any = None,
        method: Method = "auto",
        chains: int | None = None,
        warmup: int | None = None,
        draws: int | None = None,
        effort: float = 1.0,
        standardize: bool = True,
        warm_start: bool = False,
        device: str = "cpu",
        n_jobs: int | None = -1,
        progress: bool | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.activation = activation
        self.prior = prior
        self.likelihood = likelihood
        self.noise = noise
        self.bounds = bounds
        self.method = method
        self.chains = chains
        self.warmup = warmup
        self.draws = draws
        self.effort = effort
        self.standardize = standardize
        self.warm_start = warm_start
        self.device = device
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        y_err: Any = None,
        censored: Any = None,
        exposure: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Find the posterior. After Ctrl-C the estimator holds the draws so far.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The inputs. NaN marks a missing one.
        y : array or data frame of shape (row,) or (row, target)
            With several targets, NaN marks a gap.
        y_err : float or array shaped like y, optional
            Known standard deviations of y, which add to the noise.
        censored : array shaped like y, optional
            −1 where the truth is below y, 0 where it is y, and +1 where it is above.
        exposure : float or array of shape (row,), optional
            For counts, the time, area or size over which each was taken.
        sample_weight : array of shape (row,), optional
            A factor on each row's log-likelihood. A row of weight 0 plays no part.
        groups : array of shape (row,), optional
            Labels of rows that belong together, such as replicates, and so are held out together.
        checkpoint : path, optional
            A file to save progress to, and to resume from if it exists.

        Returns
        -------
        BNNRegressor
            This estimator.
        """
        fields = {"y_err": y_err, "censored": censored, "exposure": exposure}
        return self._run(X, y, checkpoint, sample_weight=sample_weight, groups=groups, **fields)

    def predict(self, X: Any, *, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The predictive mean (row[, target]), and on request the sd of a new measurement."""
        distribution = self.predict_dist(X)
        return (distribution.mean, distribution.std) if return_std else distribution.mean

    def predict_dist(
        self, X: Any, *, y_err: Any = None, exposure: Any = None
    ) -> PredictiveDistribution:
        """The distribution of a new measurement at each row.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The inputs.
        y_err : float or array of shape (row[, target]), optional
            The known error that those measurements will have.
        exposure : float or array of shape (row,), default 1
            For counts, the time, area or size over which they will be taken.

        Returns
        -------
        PredictiveDistribution
            With `mean`, `std`, `interval`, `quantile`, `cdf`, `logpdf`, `crps` and `sample`.
        """
        return predictive_distribution(self._fitted, X, y_err, exposure, self.n_jobs)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the predictive mean, averaged over the targets, each on the rows that it has."""
        predicted = self.predict_dist(X).mean
        predicted = predicted.reshape(len(predicted), -1)
        _, observed = read_values(in_order(y, self._targets.names, "y"))
        if observed.shape != predicted.shape:
            raise ValueError(f"y must have shape {predicted.shape}; got {observed.shape}.")
        weights = np.ones(len(observed)) if sample_weight is None else np.asarray(sample_weight)
        scores = [
            r2_score(observed[seen, i], predicted[seen, i], sample_weight=weights[seen])
            for i, seen in enumerate(~np.isnan(observed.T))
        ]
        return float(np.mean(scores))

    def density(
        self,
        X: Any,
        y: Any,
        *,
        y_err: Any = None,
        censored: Any = None,
        exposure: Any = None,
        sample_weight: Any = None,
    ) -> Density:
        """The posterior that `fit` would sample, over positions on the model's scale."""
        fields = {"y_err": y_err, "censored": censored, "exposure": exposure}
        return self._density(X, y, sample_weight=sample_weight, **fields)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    @property
    def _targets(self) -> Measurements:
        return cast(Measurements, self._fitted.problem.targets)

    def _task(self, settings: Settings) -> Regression:
        return Regression(settings, Statement.of(self))

    def _observe(self, y: Any, weights: Array | None, **fields: Any) -> Observations:
        observed = Observations.read(y, weights, **fields)
        Statement.of(self).check(observed)
        return observed
