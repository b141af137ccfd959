"""Classification with a Bayesian neural network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from sklearn.base import ClassifierMixin

from credent._analysis.predictive import class_probabilities
from credent._encoding.classes import Classes, Labels
from credent._engines.density import Density
from credent._estimators.base import BaseBNN
from credent._estimators.settings import Method, Settings, check_flag
from credent._model import Bernoulli, Categorical, Family, Ordered, Recipe
from credent._storage import PathLike
from credent._types import Array


class BNNClassifier(ClassifierMixin, BaseBNN):
    """A neural network whose class probabilities are averaged over its posterior.

    It takes the parameters of `BNNRegressor`, without `likelihood`, `noise` and `bounds`.
    `hidden=[]` is logistic regression.

    Parameters
    ----------
    ordered : bool, default False
        Whether the classes have an order, as ratings do: that of an ordered `pandas.Categorical`,
        or else their sorted one.
    """

    def __init__(
        self,
        *,
        hidden: Sequence[int] | str = "auto",
        activation: str = "auto",
        prior: float | str = "hierarchical",
        ordered: bool = False,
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
        self.ordered = ordered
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
        sample_weight: Any = None,
        groups: Any = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Find the posterior. After Ctrl-C the estimator holds the draws so far.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The inputs. NaN marks a missing one.
        y : array of shape (row,)
            Labels of at least two classes.
        sample_weight : array of shape (row,), optional
            A factor on each row's log-likelihood. A row of weight 0 plays no part.
        groups : array of shape (row,), optional
            Labels of rows that belong together, such as replicates, and so are held out together.
        checkpoint : path, optional
            A file to save progress to, and to resume from if it exists.

        Returns
        -------
        BNNClassifier
            This estimator.
        """
        return self._run(X, y, checkpoint, sample_weight=sample_weight, groups=groups)

    def predict(self, X: Any) -> Array:
        """The most probable class of each row."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Array:
        """Probabilities (row, class), in the order of `classes_`, averaged over the draws."""
        inputs = self._fitted.encode(X)
        return class_probabilities(self._fitted.posterior, inputs, n_jobs=self.n_jobs)

    def density(self, X: Any, y: Any, *, sample_weight: Any = None) -> Density:
        """The posterior that `fit` would sample, over positions on the model's scale."""
        return self._density(X, y, sample_weight=sample_weight)

    @property
    def classes_(self) -> Array:
        return cast(Classes, self._fitted.problem.targets).labels

    def _task(self, settings: Settings) -> "Classification":
        return Classification(check_flag("ordered", self.ordered))

    def _observe(self, y: Any, weights: Array | None, **fields: Any) -> Labels:
        return Labels.read(y, weights)


@dataclass(frozen=True)
class Classification:
    ordered: bool

    def originals(self, inputs: Array, observed: Labels, recipe: Recipe) -> Array:
        return np.arange(len(inputs))  # equal rows of a class are often real

    def learn_targets(
        self, inputs: Array, observed: Labels, recipe: Recipe
    ) -> tuple[Classes, Recipe]:
        return Classes.learn(observed, self.ordered), recipe

    def choose_family(self, targets: Classes, observed: Labels, recipe: Recipe) -> Family:
        if len(targets.labels) == 2:
            return Bernoulli()
        return (Ordered if self.ordered else Categorical)(len(targets.labels))

    def notes(self, targets: Classes, observed: Labels, recipe: Recipe) -> Iterator[str]:
        if self.ordered and observed.order is None and targets.labels.dtype.kind in "OU":
            yield (
                f"The classes were taken in sorted order: {', '.join(targets.labels[:10])}. "
                "For another, give y as an ordered pandas.Categorical."
            )

    def unseen(self) -> tuple[Classes, Family]:
        return Classes(["y"], np.arange(2)), Bernoulli()
