"""Regression with a Bayesian neural network."""

from collections.abc import Sequence
from typing import Any, Self, cast

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags

from credent._analysis.predictive import PredictiveDistribution
from credent._checks import check_choice
from credent._encoding.measurements import Measurements, read_errors, read_values
from credent._encoding.scaling import LARGEST_SCALED
from credent._encoding.targets import TargetScale
from credent._engines.density import Density
from credent._estimators.base import BaseBNN
from credent._estimators.settings import LIKELIHOODS, Method, Settings, check_noise
from credent._model import Likelihood
from credent._storage import PathLike
from credent._types import Array


class BNNRegressor(RegressorMixin, BaseBNN):
    """A neural network whose predictions carry error bars from its posterior.

    Parameters
    ----------
    hidden : "auto" or a list of widths. [] is linear regression.
    activation : "auto", "relu", "tanh", "sigmoid", "rbf", "silu" or "gelu".
    prior : "hierarchical" learns the weights' scales. A number is the sd of every weight and bias.
    likelihood : "gaussian", "student" for outliers, or "lognormal" for positive, skewed targets.
    noise : "varying" with the inputs, "constant", or a known sd in the target's units.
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
        likelihood: str = "gaussian",
        noise: float | Sequence[float] | str = "varying",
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

    def fit(self, X: Any, y: Any, *, y_err: Any = None, checkpoint: PathLike | None = None) -> Self:
        """Find the posterior. After Ctrl-C the estimator holds the draws so far.

        X: (row, column), an array of numbers or a data frame. NaN marks a missing input.
        y: (row,) or (row, target). With several targets, NaN marks a gap.
        y_err: known sds of y, added to the noise: one number, or one per value of y.
        checkpoint: a file to save progress to, and to resume from if it exists.
        """
        return self._run(X, y, y_err, checkpoint)

    def predict(self, X: Any, *, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The predictive mean (row[, target]), and on request the sd of a new measurement."""
        distribution = self.predict_dist(X)
        return (distribution.mean, distribution.std) if return_std else distribution.mean

    def predict_dist(self, X: Any, *, y_err: Any = None) -> PredictiveDistribution:
        """The distribution of a new measurement at each row, with known error `y_err`."""
        inputs, targets = self._fitted.problem.inputs.encode(X), self._targets
        errors = None if y_err is None else read_errors(y_err, (len(inputs), len(targets.names)))
        return PredictiveDistribution(
            self._fitted.posterior,
            inputs,
            scale=targets.scale,
            errors=errors,
            flat=targets.flat,
            n_jobs=self.n_jobs,
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² of the predictive mean, averaged over the targets, each on the rows that it has."""
        predicted = self.predict_dist(X).mean
        predicted, (_, observed) = predicted.reshape(len(predicted), -1), read_values(y)
        if observed.shape != predicted.shape:
            raise ValueError(f"y must have shape {predicted.shape}; got {observed.shape}.")
        weights = np.ones(len(observed)) if sample_weight is None else np.asarray(sample_weight)
        scores = [
            r2_score(observed[seen, i], predicted[seen, i], sample_weight=weights[seen])
            for i, seen in enumerate(~np.isnan(observed.T))
        ]
        return float(np.mean(scores))

    def density(self, X: Any, y: Any, *, y_err: Any = None) -> Density:
        """The posterior that `fit` would sample, over positions on the model's scale."""
        return self._density(X, y, y_err)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    @property
    def _targets(self) -> Measurements:
        return cast(Measurements, self._fitted.problem.targets)

    def _learn_targets(
        self, y: Any, y_err: Any, settings: Settings
    ) -> tuple[Measurements, Likelihood]:
        name = check_choice("likelihood", self.likelihood, LIKELIHOODS)
        noise, log, robust = check_noise(self.noise), name == "lognormal", name == "student"
        targets = Measurements.learn(
            y, y_err, standardize=settings.standardize, log=log, robust=robust
        )
        if isinstance(noise, str):
            kind, units = noise, targets.spread
        else:
            kind, units = "known", _scale_known_noise(noise, targets.scale)
        family = "gaussian" if log else name
        return targets, Likelihood(family, len(units), kind, tuple(units.tolist()))

    def _unseen_targets(self) -> tuple[Measurements, Likelihood]:
        log = check_choice("likelihood", self.likelihood, LIKELIHOODS) == "lognormal"
        targets = Measurements(["y"], True, TargetScale(np.zeros(1), np.ones(1), log), np.ones(1))
        return targets, Likelihood("gaussian", 1, "known", (1.0,))


def _scale_known_noise(sds: list[float], scale: TargetScale) -> Array:
    if scale.log:
        raise ValueError(
            'Under likelihood="lognormal" the noise grows with the target, so no one sd describes '
            'it. Use noise="constant", and give known errors as y_err.'
        )
    if len(sds) not in (1, len(scale.scale)):
        raise ValueError(
            f"noise has {len(sds)} values for {len(scale.scale)} target(s). "
            "Give one number, or one for each target."
        )
    scaled = np.array(sds) / scale.scale
    if scaled.min() < 1 / LARGEST_SCALED or scaled.max() > LARGEST_SCALED:
        raise ValueError(
            f"noise is out of all proportion to y, by a factor above {LARGEST_SCALED:g}. "
            "State it in the target's own units."
        )
    return scaled
