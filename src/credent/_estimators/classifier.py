"""Classification with a Bayesian neural network."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, cast

import numpy as np

from credent._analysis.predictive import class_probabilities
from credent._data.classes import Classes, Labels
from credent._data.classification import Classification
from credent._estimators.base import BaseBNN
from credent._inference.settings import Method, Settings, check_flag
from credent._models.density import Density
from credent._types import Array, PathLike


class Classifier(BaseBNN):
    """Predict classes, with their probabilities, by a Bayesian neural network.

    It is a scikit-learn estimator, and works in pipelines, searches, `cross_val_score` and pickle.
    The defaults need no tuning. The parameters are checked by `fit`, and `score` is the accuracy.

    Parameters
    ----------
    hidden : "auto" or list of int, default "auto"
        The widths of the hidden layers. `[]` is logistic regression.
    activation : {"auto", "relu", "tanh", "sigmoid", "rbf", "silu", "gelu", "mixed", "monotone"}
        That of the hidden units. "rbf" is exp(−z²), and "mixed" has both tanh and silu units.
        "monotone" is the choice under `monotonic`.
    prior : "hierarchical" or float, default "hierarchical"
        "hierarchical" learns the weights' scales. A number is the standard deviation of a normal
        prior on every weight and bias.
    ordered : bool, default False
        Whether the classes have an order, as ratings do: that of an ordered `pandas.Categorical`
        or a `polars.Enum`, or else their sorted one.
    columns : dict, optional
        By a column's name or position, how to read it: "molecule" for SMILES, with the `chem`
        extra; "formula"; "category" for plain labels; or a data frame of your own descriptors,
        indexed by level. An automatic fit finds plain SMILES and formulas by itself.
    monotonic : dict, optional
        By a column's name or position, +1 if the higher classes grow likelier with it, or −1.
        Every draw then obeys this constraint, beyond the data too. Two classes that are named by
        text need an order: give `y` as an ordered `pandas.Categorical`.
    method : str or settings object, default "auto"
        "auto" is an ensemble of a network, sampled by MCLMC, and a linear model. The samplers
        "mclmc", "mams", "nuts", "hmc" and "random-walk" fit the network alone, as does a given
        `hidden` or `activation`. "laplace" and "map" run no chains, and ignore `warmup`, `effort`
        and `warm_start`. To change a sampler's settings, pass an object such as
        `NUTS(max_depth=8)`.
    chains, warmup, draws : int, optional
        How many chains to run, and how many iterations each discards and then keeps. By default
        they are chosen from the data. Methods without chains draw independently, 4 × 250 times.
    effort : float, default 1
        A multiplier on the number of sampling steps, and so on the time that a fit takes.
    standardize : bool, default True
        Whether to centre and scale the inputs.
    warm_start : bool, default False
        Whether the next `fit` continues the chains, after rows were added.
    device : str, default "cpu"
        "cuda" or "cuda:N" samples on a GPU, with PyTorch. "torch:cpu" runs that engine without one.
    n_jobs : int, default -1
        How many cores to use; -1 for all. The draws do not depend on it.
    progress : bool or "auto", default "auto"
        Whether to show a progress bar. "auto" shows one in terminals and notebooks only.
    random_state : int or numpy.random.Generator, optional
        The same seed gives the same draws.

    Attributes
    ----------
    classes_ : array of shape (class,)
        The labels, sorted, as are `predict_proba`'s columns.
    class_order_ : array of shape (class,)
        The same from lowest to highest if `ordered`, and otherwise sorted.
    diagnostics_ : Diagnostics
        The verdict on the fit. Print it.
    trace_ : Trace
        The draws of the weights.
    laplace_ : LaplaceFit
        The Gaussian over the weights, under "laplace".
    log_evidence_ : float
        The log marginal likelihood, under "laplace".
    n_features_in_ : int
        How many columns `X` had.
    feature_names_in_ : array of str
        Their names, if they had any.
    target_names_ : list of str
        The names of the targets.
    columns_read_ : Series of str
        How each column was read.

    See Also
    --------
    BNNRegressor : The same for numbers.

    Examples
    --------
    >>> import numpy as np
    >>> from credent import BNNClassifier
    >>> heat = np.linspace(20, 100, 40)[:, None]
    >>> state = np.where(heat[:, 0] > 60, "melted", "solid")
    >>> model = BNNClassifier(effort=0.1, random_state=0).fit(heat, state)
    >>> model.predict([[30], [90]]).tolist()
    ['solid', 'melted']
    >>> model.predict_proba([[30]]).round(1)
    array([[0., 1.]])
    """

    def __init__(
        self,
        *,
        hidden: Sequence[int] | str = "auto",
        activation: str = "auto",
        prior: float | str = "hierarchical",
        ordered: bool = False,
        columns: Mapping[str | int, Any] | None = None,
        monotonic: Mapping[str | int, int] | None = None,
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
        self.columns = columns
        self.monotonic = monotonic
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
        """Learn from labelled rows. After Ctrl-C the estimator holds the draws so far.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The inputs: numbers, or in a frame also categories and dates. NaN marks a missing one.
        y : array of shape (row,)
            Labels of at least two classes.
        sample_weight : array of shape (row,), optional
            A factor on each row's log-likelihood. A row of weight 0 plays no part.
        groups : array of shape (row,), optional
            Labels of rows that share an error, such as those of a lot. An automatic fit holds them
            out together, and predicts for a new group.
        checkpoint : path, optional
            A file to save progress to, and to resume from if it exists.

        Returns
        -------
        BNNClassifier
            This estimator.
        """
        return self._run(X, y, checkpoint, sample_weight=sample_weight, groups=groups)

    def predict(self, X: Any) -> Array:
        """Predict the most probable class of each row.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The inputs.

        Returns
        -------
        array of shape (row,)
            Labels from `classes_`.
        """
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Array:
        """Predict the probability of each class, averaged over the posterior's draws.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The inputs.

        Returns
        -------
        array of shape (row, class)
            In the order of `classes_`. Each row adds up to 1.
        """
        inputs = self._fitted.encode(X)
        probabilities = class_probabilities(self._fitted.posterior, inputs, n_jobs=self.n_jobs)
        return probabilities.take(np.argsort(self.class_order_), axis=1)

    def density(self, X: Any, y: Any, *, sample_weight: Any = None) -> Density:
        """Return the posterior that `fit` would sample, without fitting.

        Parameters
        ----------
        X, y, sample_weight : array
            As for `fit`.

        Returns
        -------
        Density
            For `credent.sample` or `credent.laplace`. Its positions are those of `trace_.draws`,
            on the model's scale.
        """
        return self._density(X, y, sample_weight=sample_weight)

    @property
    def classes_(self) -> Array:
        """The labels, sorted, as are `predict_proba`'s columns and as scikit-learn expects."""
        return np.sort(self.class_order_)

    @property
    def class_order_(self) -> Array:
        """The labels from lowest to highest if `ordered`: a larger logit favours a later one."""
        return cast(Classes, self._fitted.problem.targets).labels

    def _task(self, settings: Settings) -> Classification:
        return Classification(check_flag("ordered", self.ordered), bool(settings.monotonic))

    def _observe(self, y: Any, weights: Array | None, **fields: Any) -> Labels:
        return Labels.read(y, weights)
