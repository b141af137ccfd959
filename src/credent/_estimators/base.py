"""What the regressor and the classifier share.

Methods import scikit-learn and `_design` when they need them, so that a fit waits for neither.
"""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from credent._analysis.explanation import Explanation
from credent._analysis.loo import LeaveOneOut
from credent._analysis.verdict.diagnostics import Diagnostics
from credent._data.architecture import choose_model
from credent._data.encoding import Rows, Task, encode, learn_inputs
from credent._data.folds import read_groups
from credent._data.frames import as_frame
from credent._data.observations import read_weights
from credent._data.problem import Problem
from credent._estimators.deciding import DecisionMethods
from credent._fitting.continuing import Start
from credent._fitting.explaining import explain
from credent._fitting.export import FittedTrace
from credent._fitting.fit import Fit
from credent._fitting.functions import posterior_functions, posterior_gradients, prior_functions
from credent._fitting.saving import write_model
from credent._fitting.steps import fit_rows
from credent._inference.laplace import LaplaceFit
from credent._inference.sampling.trace import Trace
from credent._inference.settings import Settings, parameters_of
from credent._messages import Option, Wording, as_keyword, as_parameter
from credent._models.compiled.density import NetworkDensity
from credent._models.density import Density
from credent._models.limits import check_rows
from credent._options import ColumnOptions, ComputeOptions, FileOptions, ModelOptions
from credent._report.overview import columns_read
from credent._report.page import write_fit_report
from credent._types import Array, PathLike

if TYPE_CHECKING:
    from credent._design.space import Space


class BaseBNN(DecisionMethods):
    """Every fitted attribute is a view of `_fit`, which a fit replaces in one assignment."""

    n_jobs: int | None
    _fit: Fit | None = None
    # How `credent.fit` read the table, as plain values. It is saved with the model.
    _table_record: Any = None

    @abstractmethod
    def _task(self, settings: Settings) -> Task:
        """Check the parameters that only this estimator has, and return its task."""

    @abstractmethod
    def _observe(self, y: Any, weights: Array | None, **fields: Any) -> Any:
        """Check y and the other per-row arguments of `fit`, and return them together."""

    def function_draws(self, X: Any) -> Array:
        """Return the noise-free values of every function that the fit drew from the posterior.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The inputs.

        Returns
        -------
        array of shape (chain, draw, row[, output])
            Each draw is one function, so it says how rows vary together. A target on a log scale
            gives medians, and counts give their rate per unit of exposure. A classifier gives
            logits: one a row for two classes or ordered ones.
        """
        return posterior_functions(self._fitted, X)

    def function_gradients(self, X: Any) -> Array:
        """Return the slope of each of `function_draws` in each column, computed analytically.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            Where to take the slopes.

        Returns
        -------
        array of shape (chain, draw, row, column[, output])
            In the target's units per unit of the column, or per second for dates and durations.
            It is NaN for a category, and where a value is missing.
        """
        return posterior_gradients(self._fitted, X)

    def prior_functions(self, X: Any, n: int) -> Array:
        """Draw functions from the prior, seeded by `random_state`. It needs no fit.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The inputs. Before a fit they stand in for the training rows, and set the scaling.
        n : int
            How many functions.

        Returns
        -------
        array of shape (n, row[, output])
            After a fit, from the fitted network and in the target's units. Before one, in standard
            units.
        """
        settings = self._settings
        if self._fit is not None:
            problem = self._fit.problem
            inputs, targets, model = problem.inputs, problem.targets, self._fit.model
        else:
            inputs = learn_inputs(as_frame(X), settings)
            targets, family = self._task(settings).unseen()
            model = choose_model(inputs, inputs.encode(X), family, settings)
        return prior_functions(model, inputs.encode(X), targets, n, settings.draw_seed())

    def outside_range(self, X: Any) -> Array:
        """Flag the rows that call for extrapolation, looking at one column at a time.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The rows to check.

        Returns
        -------
        array of bool, of shape (row,)
            True for a value beyond the training range, a new category, or a missing value in a
            column that had none.

        See Also
        --------
        novelty : The same question, over all columns jointly.
        """
        return self._fitted.problem.inputs.outside_range(X)

    def novelty(self, X: Any) -> Array:
        """Measure how unlike the training rows each row is, over all its columns jointly.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The rows to check.

        Returns
        -------
        array of shape (row,)
            The share of the training design points that are less isolated. Ordinary new rows fall
            evenly from 0 to 1. A new category, or a missing value in a column that had none,
            gives 1.
        """
        return self._fitted.novelty(self._fitted.encode(X))

    def relevance(self) -> pd.DataFrame:
        """Rank the columns of X by the share of the target's variance that involves each.

        Returns
        -------
        data frame with a row for each column
            `relevance`, from 0 to 1, and the `lower` and `upper` ends of its 90% interval. For
            independent inputs it is the total Sobol index, with the noise in the denominator. The
            interval allows for what the fit failed to explain, so it is wide if the fit is poor.

        Examples
        --------
        >>> from credent import BNNRegressor, Space
        >>> X = Space({"stirring": (0, 500), "heat": (20, 80)}).sample(30)
        >>> model = BNNRegressor(effort=0.1, random_state=0).fit(X, X["heat"] ** 0.5)
        >>> model.relevance().index.tolist()
        ['heat', 'stirring']
        """
        return self._fitted.relevance()

    def effects(self) -> pd.DataFrame:
        """Estimate the main effects, curvature and interactions, as for a designed experiment.

        Each is in the target's units, and averaged over the other inputs. "heat" is the change from
        the low end of its range to the high end. "heat:time" is half the difference between that
        change at high and at low time. "heat^2" is the average of the two ends, less the middle.

        Returns
        -------
        data frame with a row for each (target, term)
            `effect`, and the `lower` and `upper` ends of its 90% interval. `aliased` is true if the
            rows cannot separate the term from those in `aliased_with`. `change` gives the levels
            that a main effect compares. A classifier's targets are the classes' probabilities.

        See Also
        --------
        credent.plots.effects, credent.plots.interaction : The same as plots.

        Examples
        --------
        >>> from credent import BNNRegressor, Space
        >>> X = Space({"heat": (-1, 1), "time": (-1, 1)}).sample(40)
        >>> y = (5 * X["heat"] + 2 * X["heat"] * X["time"]).rename("yield")
        >>> effects = BNNRegressor(effort=0.1, random_state=0).fit(X, y).effects()
        >>> effects.loc["yield", "effect"][["heat", "heat:time"]].round().tolist()
        [10.0, 4.0]
        """
        return self._fitted.effects.table()

    def explain(self, X: Any) -> Explanation:
        """Say why each row got its prediction: each column's contribution, with an interval.

        Parameters
        ----------
        X : array or data frame of shape (row, column)
            The rows to explain.

        Returns
        -------
        Explanation
            Shapley values against the training rows, of `predict`, or for classes of
            `predict_proba`. A molecule, a formula or a category is one column.

        See Also
        --------
        credent.plots.explanation : A plot of one row's contributions.
        """
        return explain(self._fitted, X)

    def loo(self) -> LeaveOneOut:
        """Estimate, without refitting, how well each training row is predicted from the others.

        Returns
        -------
        LeaveOneOut
            The scores, and whether they are reliable.
        """
        return self._fitted.loo(self.n_jobs)

    def suggest(
        self,
        candidates: Any,
        *,
        n: int = 5,
        goal: Any = "max",
        target: Any = None,
        limits: Any = None,
        pending: Any = None,
        failed: Any = None,
        repeats: bool = False,
    ) -> Array:
        """Pick the batch of candidates that is best measured next, by Bayesian optimisation.

        Parameters
        ----------
        candidates : array or data frame of shape (row, column)
            What could be measured.
        n : int, default 5
            How many to pick.
        goal : "max", "min", "explore", "boundary", float or dict, default "max"
            "boundary" learns where the `limits` are crossed.
            A number is a value to hit. A dict by target, such as `{"yield": "max", "pH": 7.4}`,
            pursues several at once, by expected gain in hypervolume. A pattern's goal is a curve
            to match: `{"viscosity_*": values}`, by target or in the targets' order.
        target : str, optional
            For a single goal, which of several targets is meant. For a classifier, the class whose
            probability is meant: of two, the second of `class_order_` by default.
        limits : dict, optional
            `(low, high)` by target, with None for an open end. They concern the noise-free value.
        pending, failed : array or data frame, optional
            The inputs of experiments that are under way, and of those that gave no result.
        repeats : bool, default False
            Whether measured rows may be picked. They are anyway, with a warning, if too few others
            remain.

        Returns
        -------
        array of shape (n,)
            Positions in `candidates`, the most promising first.

        See Also
        --------
        propose : The same from a whole space.

        Examples
        --------
        >>> import numpy as np
        >>> from credent import BNNRegressor
        >>> heat = np.linspace(100, 200, 12)[:, None]
        >>> model = BNNRegressor(effort=0.1, random_state=0)
        >>> model = model.fit(heat, 80 - (heat[:, 0] - 160) ** 2 / 100)
        >>> model.suggest([[105], [160], [195]], n=1, goal="max")
        array([1])
        """
        from credent._design.choosing import suggest
        from credent._estimators.planning import campaign_state

        fit, progress = self._fitted, {"limits": limits, "pending": pending, "failed": failed}
        rows = fit.problem.inputs.in_order(candidates)
        return suggest(
            campaign_state(fit, goal, target=target, repeats=repeats, **progress), rows, n
        )[0]

    def propose(
        self,
        space: "Space",
        n: int = 5,
        goal: Any = "max",
        limits: Any = None,
        pending: Any = None,
        failed: Any = None,
        seed: int = 0,
    ) -> pd.DataFrame:
        """Search a whole space for the batch that is best measured next.

        Parameters
        ----------
        space : Space
            It has the model's inputs, by name; or in order, if X had no names.
        n : int, default 5
            How many rows to propose, up to 500.
        goal : "max", "min", "explore", "boundary", float or dict, default "max"
            As for `suggest`. A dict names targets or the space's derived quantities. If the inputs
            vary, a goal is the mean over that variation, and each limit must hold in 95% of it.
        limits : dict, optional
            `(low, high)` by target, with None for an open end.
        pending, failed : array or data frame, optional
            The inputs of experiments that are under way, and of those that gave no result.
        seed : int, default 0
            The same seed gives the same batch.

        Returns
        -------
        data frame with a column for each input
            Feasible rows, the most promising first. An input with a distribution is left blank,
            unless the goal is "explore" or "boundary".

        Examples
        --------
        >>> from credent import BNNRegressor, Space
        >>> space = Space({"heat": (100, 200)})
        >>> X = space.sample(12)
        >>> model = BNNRegressor(effort=0.1, random_state=0)
        >>> model = model.fit(X, 80 - (X["heat"] - 160) ** 2 / 100)
        >>> model.propose(space, n=1, goal="max").round(-1)
            heat
        0  160.0
        """
        from credent._design.choosing import propose
        from credent._estimators.planning import campaign_state, check_space

        columns = check_space(self._fitted, space)
        progress = {"limits": limits, "pending": pending, "failed": failed}
        state = campaign_state(self._fitted, goal, space=space, **progress)
        return propose(state, space, columns, n, seed)[0]

    def report(self, path: PathLike) -> None:
        """Write a web page about the fit: its verdict, its accuracy, and how the columns act.

        The page is one file, and fetches nothing. If the fit held no rows out, as with
        `method="nuts"`, it is first cross-validated on its training rows, which takes five refits.

        Parameters
        ----------
        path : str or path
            Where to write the HTML file.

        Examples
        --------
        >>> from credent import BNNRegressor
        >>> model = BNNRegressor(hidden=[], method="exact", noise=0.1)
        >>> model.fit([[0], [1], [2], [3]], [0.0, 2.1, 3.9, 6.0]).report("fit.html")
        """
        self._write_report(path, self._wording)

    def save(self, path: PathLike) -> None:
        """Write the fitted model to one file, for `credent.load` or the command line.

        The file holds the encoded training rows too, so share it as you would the data.

        Parameters
        ----------
        path : str or path
            Where to write. An earlier file is replaced only once the new one is complete.
        """
        self._task(self._settings)
        write_model(path, self, self._fitted)

    @property
    def trace_(self) -> Trace:
        """The draws of the network's weights, on the model's scale, and the sampler's statistics.

        Its `partial` is true after an interrupt.
        """
        return FittedTrace.of(self._fitted)

    @property
    def diagnostics_(self) -> Diagnostics:
        """The verdict on the fit: print it, or read its `ok` and `held_out`.

        It is computed on first use, which includes a notebook's display of the estimator.
        """
        verdict = self._fitted.diagnostics
        return verdict if self._wording is as_parameter else verdict._reworded(self._wording)

    @property
    def laplace_(self) -> LaplaceFit:
        """The Gaussian over the weights, on the model's scale, under "laplace" and "exact"."""
        return self._fitted.laplace

    @property
    def log_evidence_(self) -> float:
        """The evidence log p(y | X), per unit of the targets, under "laplace" and "exact"."""
        evidence, problem = self._fitted.laplace.log_evidence, self._fitted.problem
        weights = np.ravel(problem.data.fields.get("weights", 1))
        return float(evidence + np.sum(weights * problem.targets.log_jacobian(problem.data)))

    @property
    def n_features_in_(self) -> int:
        """How many columns `fit` was given."""
        return len(self._fitted.problem.inputs.columns)

    @property
    def feature_names_in_(self) -> Array:
        """The names of those columns. It exists only if they had names."""
        if not (inputs := self._fitted.problem.inputs).named:
            raise AttributeError("There are no feature_names_in_: X had no column names.")
        return np.array(inputs.names, dtype=object)

    @property
    def target_names_(self) -> list[str]:
        """The names of the targets, in the order of a prediction's last axis."""
        return list(self._fitted.problem.targets.names)

    @property
    def columns_read_(self) -> pd.Series:
        """How each column was read, by name. After `credent.fit`, it has the unused ones too."""
        return pd.Series(dict(columns_read(self._fitted, self._table_record)), name="read as")

    def __sklearn_is_fitted__(self) -> bool:
        return self._fit is not None

    @property
    def _fitted(self) -> Fit:
        if self._fit is None:
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fit

    @property
    def _wording(self) -> Wording:
        """Name options as in the call that made this model: `credent.fit`, or the constructor."""
        return as_parameter if self._table_record is None else _as_keyword_of_fit

    @property
    def _settings(self) -> Settings:
        return Settings.of(parameters_of(self))

    def _run(self, X: Any, y: Any, checkpoint: PathLike | None, **fields: Any) -> Self:
        self._task(self._settings)  # report bad parameters before bad data
        rows = self._read(X, y, **fields)
        start = Start.find(rows, parameters_of(self), self._task, self._fit, checkpoint)
        job = start.job()
        if self._fit is not None and self._table_record is not None:
            # The notation still applies to new tables, but the summary describes the earlier rows.
            self._table_record = self._table_record | {
                "source": None,
                "columns_read": [],
                "notes": [],
            }
        try:
            self._fit = fit_rows(rows, start, job)
        except KeyboardInterrupt:
            if job.drawn is not None:
                self._fit = Fit.of_draws(start.parameters, job).as_interrupted(start.earlier)
            raise
        return self

    def _density(self, X: Any, y: Any, **fields: Any) -> Density:
        self._task(self._settings)
        problem = self._encode(self._read(X, y, **fields))
        return NetworkDensity(problem.model, problem.model.embed(problem.data))

    def _encode(self, rows: Rows) -> Problem:
        settings = self._settings
        return encode(rows, self._task(settings), settings)

    def _write_report(self, path: PathLike, wording: Wording) -> None:
        """Write the report, with the options in its notes named as `wording` names them."""
        write_fit_report(path, self._fitted, self._table_record, wording)

    def _read(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, **fields: Any
    ) -> Rows:
        if y is None:
            raise ValueError("Fitting requires y to be passed, but the target y is None.")
        X = as_frame(X, labelled=set(map(str, self._settings.columns)))
        check_rows(len(X))
        shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
        if shape and shape[0] != len(X):
            raise ValueError(f"X has {len(X):,} rows but y has {shape[0]:,}. Give one y per row.")
        observed = self._observe(y, read_weights(sample_weight, len(X)), **fields)
        return Rows(X, observed, read_groups(groups, len(X)))


def _as_keyword_of_fit(option: Option) -> str | None:
    """Return None for an estimator's parameter that `credent.fit` does not take."""
    groups = ColumnOptions, ModelOptions, ComputeOptions, FileOptions
    is_keyword = any(option.name in group.__dataclass_fields__ for group in groups)
    return as_keyword(option) if is_keyword else None
