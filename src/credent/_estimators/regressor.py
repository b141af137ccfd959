"""Regression with a Bayesian neural network."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd

from credent._analysis.predictive import PredictiveDistribution
from credent._data.measurements import Measurements
from credent._data.observations import (
    Observations,
    in_order,
    read_values,
)
from credent._data.regression import Regression
from credent._data.statement import Statement
from credent._estimators.base import BaseBNN
from credent._fitting.functions import predictive_distribution, predictive_mean
from credent._inference.settings import Method, Settings
from credent._models.density import Density
from credent._types import Array, PathLike

if TYPE_CHECKING:
    from credent._design.space import Space


class Regressor(BaseBNN):
    """Predict numbers, with error bars, by a Bayesian neural network.

    It is a scikit-learn estimator, and works in pipelines, searches, `cross_val_score` and pickle.
    The defaults need no tuning. The parameters are checked by `fit`.

    Parameters
    ----------
    hidden : "auto" or list of int, default "auto"
        The widths of the hidden layers. `[]` is linear regression.
    activation : {"auto", "relu", "tanh", "sigmoid", "rbf", "silu", "gelu", "mixed", "monotone"}
        That of the hidden units. "rbf" is exp(−z²), and "mixed" has both tanh and silu units.
        "monotone" is the choice under `monotonic`.
    prior : "hierarchical" or float, default "hierarchical"
        "hierarchical" learns the weights' scales. A number is the standard deviation of a normal
        prior on every weight and bias.
    likelihood : {"auto", "gaussian", "student", "lognormal", "count"}, default "auto"
        How measurements scatter: "student" is for outliers, and "lognormal" for positive, skewed
        values. "auto" looks for point masses, rounding and skew. It is "gaussian" under a number
        for `prior`, or a `method` other than MCLMC.
    noise : "varying", "constant", float or list of float, default "varying"
        "varying" lets the noise depend on the inputs, where the data show that it does. A number
        is a known standard deviation in the target's units, or 0 for a deterministic simulation.
        A list gives one per target.
    bounds : tuple or dict, optional
        `(low, high)`, either of which may be None, or a dict of such by target. Many values may
        equal a bound, and predictions stay inside.
    columns : dict, optional
        By a column's name or position, how to read it: "molecule" for SMILES, with the `chem`
        extra; "formula"; "category" for plain labels; or a data frame of your own descriptors,
        indexed by level. An automatic fit finds plain SMILES and formulas by itself.
    monotonic : dict, optional
        By a column's name or position, +1 if the targets rise with it, or −1 if they fall.
        Every draw's median then obeys this, beyond the data too. The scatter is left free.
    method : str or settings object, default "auto"
        "auto" is an ensemble of a network, sampled by MCLMC, a Gaussian process and a linear
        model. The samplers "mclmc", "mams", "nuts", "hmc" and "random-walk" fit the network alone,
        as does a given `hidden` or `activation`. "laplace", "map" and "exact" run no chains, and
        ignore `warmup`, `effort` and `warm_start`. To change a sampler's settings, pass an object
        such as `NUTS(max_depth=8)`.
    chains, warmup, draws : int, optional
        How many chains to run, and how many iterations each discards and then keeps. By default
        they are chosen from the data. Methods without chains draw independently, 4 × 250 times.
    effort : float, default 1
        A multiplier on the number of sampling steps, and so on the time that a fit takes.
    standardize : bool, default True
        Whether to centre and scale inputs and targets. Results keep the original units.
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
    diagnostics_ : Diagnostics
        The verdict on the fit. Print it.
    trace_ : Trace
        The draws of the weights.
    laplace_ : LaplaceFit
        The Gaussian over the weights, under "laplace" and "exact".
    log_evidence_ : float
        The log marginal likelihood, under the same two.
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
    BNNClassifier : The same for classes, such as pass and fail.

    Examples
    --------
    >>> import numpy as np
    >>> from credent import BNNRegressor
    >>> X = np.linspace(0, 3, 40)[:, None]
    >>> y = np.sin(X[:, 0]) + np.random.default_rng(0).normal(0, 0.05, 40)
    >>> model = BNNRegressor(effort=0.1, random_state=0).fit(X, y)
    >>> model.predict([[1.5]]).round(1)
    array([1.])
    >>> lower, upper = model.predict_dist([[1.5]]).interval(0.9)
    >>> lower.round(1), upper.round(1)
    (array([0.9]), array([1.1]))
    >>> model.diagnostics_.ok
    True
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
        self.likelihood = likelihood
        self.noise = noise
        self.bounds = bounds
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
        y_err: Any = None,
        censored: Any = None,
        y_width: Any = None,
        exposure: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Learn from measured rows. After Ctrl-C the estimator holds the draws so far.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The inputs: numbers, or in a frame also categories and dates. NaN marks a missing one.
        y : array or data frame of shape (row,) or (row, target)
            The results. With several targets, NaN marks a missing one. Unless this is a vector,
            predictions have a target axis.
        y_err : float or array shaped like y, optional
            Known standard deviations of y, which add to the noise.
        censored : array shaped like y, optional
            −1 where the truth is below y, 0 where it is y, and +1 or True where it is above.
        y_width : float or array shaped like y, optional
            For results known only to an interval, its width: the truth is within y ± y_width / 2.
        exposure : float or array of shape (row,), optional
            For counts, the time, area or size over which each was taken.
        sample_weight : array of shape (row,), optional
            A factor on each row's log-likelihood. A row of weight 0 plays no part.
        groups : array of shape (row,), optional
            Labels of rows that share an error, such as those of a lot. An automatic fit holds them
            out together, and predicts for a new group.
        checkpoint : path, optional
            A file to save progress to, and to resume from if it exists.

        Returns
        -------
        BNNRegressor
            This estimator.

        Examples
        --------
        Tests that were stopped at 250 hours still tell how long a part would have lasted.

        >>> import numpy as np
        >>> from credent import BNNRegressor
        >>> stress = np.linspace(100, 300, 40)[:, None]
        >>> life = np.random.default_rng(0).normal(500 - 1.5 * stress[:, 0], 5)
        >>> model = BNNRegressor(effort=0.1, random_state=0)
        >>> model = model.fit(stress, np.minimum(life, 250), censored=life > 250)
        >>> model.predict([[130]]) > 270
        array([ True])
        """
        fields = {"y_err": y_err, "censored": censored, "y_width": y_width, "exposure": exposure}
        return self._run(X, y, checkpoint, sample_weight=sample_weight, groups=groups, **fields)

    def predict(self, X: Any, *, return_std: bool = False) -> Array | tuple[Array, Array]:
        """Predict the mean of a new measurement at each row.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The inputs.
        return_std : bool, default False
            Whether to give the standard deviation too.

        Returns
        -------
        mean : array of shape (row[, target])
            In the target's own units.
        std : array of shape (row[, target])
            With `return_std`, that of a new measurement, noise included.

        See Also
        --------
        predict_dist : Intervals, probabilities and the rest of the distribution.
        """
        if not return_std:
            return predictive_mean(self._fitted, X, self.n_jobs)
        distribution = self.predict_dist(X)
        return distribution.mean, distribution.std

    def predict_dist(
        self, X: Any, *, known: Any = None, y_err: Any = None, exposure: Any = None
    ) -> PredictiveDistribution:
        """Predict the distribution of a new measurement at each row.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The inputs.
        known : data frame, dict or array of shape (row, target), optional
            Results that are already measured for these rows, with NaN where they are not. They
            sharpen the predictions of the row's other targets. A frame or a dict has some of the
            targets, by name.
        y_err : float or array of shape (row[, target]), optional
            The known error that those measurements will have.
        exposure : float or array of shape (row,), default 1
            For counts, the time, area or size over which they will be taken.

        Returns
        -------
        PredictiveDistribution
            With `mean`, `std`, `interval`, `quantile`, `cdf`, `logpdf`, `crps`, `sample`,
            `probability` and `tolerance_bound`. A known result is predicted to be what it is.
        """
        return predictive_distribution(self._fitted, X, y_err, exposure, self.n_jobs, known)

    def calibrate(
        self, observed: Any, space: "Space", error: Any = 0.0, at: Any = None, seed: int = 0
    ) -> pd.DataFrame:
        """Find which of a simulator's inputs could have given what was observed.

        The model stands in for the simulator, and its own uncertainty adds to the `error`. The
        prior is flat over the space. If no inputs fit, there is a warning.

        Parameters
        ----------
        observed : float, array, dict or data frame of shape ([row, ]target)
            The real system's results. NaN marks one that was not measured, and a dict or a frame
            may leave out targets.
        space : Space
            The unknown inputs, by name. A list of one value fixes an input.
        error : float, array, dict or data frame, default 0
            The standard deviation of the observations: one number, a dict by target, a Series by
            row, or one for each value. Names and indexes are matched. A plain list that could be
            read in two ways is refused; beside a plain square array it goes by target, and warns.
        at : data frame, optional
            The known inputs, with a row for each row of `observed`.
        seed : int, default 0
            The same seed gives the same draws.

        Returns
        -------
        data frame with a column for each input of the space
            1,000 draws from their posterior.

        Examples
        --------
        >>> from credent import BNNRegressor, Space
        >>> space = Space({"friction": (0, 2)})
        >>> runs = space.sample(20)
        >>> model = BNNRegressor(noise=0, effort=0.1, random_state=0).fit(runs, runs.friction**2)
        >>> print(model.calibrate(1.44, space, error=0.05).friction.median().round(1))
        1.2
        """
        from credent._estimators.calibration import calibrate

        return calibrate(self._fitted, observed, space, error, at, seed)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R² of the predicted mean, averaged over the targets.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The inputs.
        y : array or data frame of shape (row[, target])
            The measured values. Each target is scored on the rows where it is not NaN.
        sample_weight : array of shape (row,), optional
            How much each row counts.

        Returns
        -------
        float
            1 for perfect predictions, and 0 for ones no better than the mean of `y`.
        """
        from sklearn.metrics import r2_score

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
        y_width: Any = None,
        exposure: Any = None,
        sample_weight: Any = None,
    ) -> Density:
        """Return the posterior that `fit` would sample, without fitting.

        Parameters
        ----------
        X, y, y_err, censored, y_width, exposure, sample_weight : array
            As for `fit`.

        Returns
        -------
        Density
            For `credent.sample` or `credent.laplace`. Its positions are those of `trace_.draws`,
            on the model's scale.

        Examples
        --------
        >>> from credent import BNNRegressor
        >>> line = BNNRegressor(hidden=[], prior=1.0, noise=0.1)
        >>> line.density([[0], [1], [2]], [0.1, 0.9, 2.1]).dim  # a slope and an intercept
        2
        """
        fields = {"y_err": y_err, "censored": censored, "y_width": y_width, "exposure": exposure}
        return self._density(X, y, sample_weight=sample_weight, **fields)

    @property
    def _targets(self) -> Measurements:
        return cast(Measurements, self._fitted.problem.targets)

    def _task(self, settings: Settings) -> Regression:
        return Regression(settings, Statement.of(self))

    def _observe(self, y: Any, weights: Array | None, **fields: Any) -> Observations:
        observed = Observations.read(y, weights, **fields)
        Statement.of(self).check(observed)
        return observed
