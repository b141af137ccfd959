"""Classification with a Bayesian neural network."""

from collections.abc import Sequence
from typing import Any, Self, cast

import numpy as np
from sklearn.base import ClassifierMixin

from credent._analysis.predictive import class_probabilities
from credent._encoding.classes import Classes
from credent._engines.density import Density
from credent._estimators.base import BaseBNN
from credent._estimators.settings import Method, Settings
from credent._model import Likelihood
from credent._storage import PathLike
from credent._types import Array


class BNNClassifier(ClassifierMixin, BaseBNN):
    """A neural network whose class probabilities are averaged over its posterior.

    It takes the parameters of `BNNRegressor`, without `likelihood` and `noise`.
    `hidden=[]` is logistic regression.
    """

    def __init__(
        self,
        *,
        hidden: Sequence[int] | str = "auto",
        activation: str = "auto",
        prior: float | str = "hierarchical",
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

    def fit(self, X: Any, y: Any, *, checkpoint: PathLike | None = None) -> Self:
        """Find the posterior. After Ctrl-C the estimator holds the draws so far.

        X: (row, column), an array of numbers or a data frame. NaN marks a missing input.
        y: (row,) labels of at least two classes.
        checkpoint: a file to save progress to, and to resume from if it exists.
        """
        return self._run(X, y, None, checkpoint)

    def predict(self, X: Any) -> Array:
        """The most probable class of each row."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Array:
        """Probabilities (row, class), in the order of `classes_`, averaged over the draws."""
        inputs = self._fitted.problem.inputs.encode(X)
        return class_probabilities(self._fitted.posterior, inputs, n_jobs=self.n_jobs)

    def density(self, X: Any, y: Any) -> Density:
        """The posterior that `fit` would sample, over positions on the model's scale."""
        return self._density(X, y, None)

    @property
    def classes_(self) -> Array:
        return cast(Classes, self._fitted.problem.targets).labels

    def _learn_targets(self, y: Any, y_err: None, settings: Settings) -> tuple[Classes, Likelihood]:
        return _with_likelihood(Classes.learn(y))

    def _unseen_targets(self) -> tuple[Classes, Likelihood]:
        return _with_likelihood(Classes(["y"], np.arange(2)))


def _with_likelihood(classes: Classes) -> tuple[Classes, Likelihood]:
    if classes.flat:
        return classes, Likelihood("bernoulli", 1)
    return classes, Likelihood("categorical", len(classes.labels))
