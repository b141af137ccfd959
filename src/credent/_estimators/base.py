"""What the regressor and the classifier share."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from credent._analysis.loo import LeaveOneOut, loo
from credent._analysis.relevance import relevance
from credent._analysis.suggest import suggest
from credent._analysis.verdict import Diagnostics
from credent._encoding.frames import as_frame
from credent._engines.compiled import NetworkDensity
from credent._engines.density import Density
from credent._estimators.fit import Fit
from credent._estimators.functions import posterior_functions, prior_functions
from credent._estimators.inference import choose_seed, infer
from credent._estimators.limits import check_rows
from credent._estimators.problem import (
    Problem,
    Targets,
    build_model,
    encode_rows,
    learn_inputs,
    with_ratings_unrounded,
)
from credent._estimators.saving import write_model
from credent._estimators.settings import Settings, parameters_of
from credent._estimators.warm_start import continuable, continued_encodings
from credent._inference.laplace import LaplaceFit
from credent._inference.trace import Interrupted, Trace
from credent._model import Likelihood
from credent._storage import PathLike
from credent._types import Array


class BaseBNN(BaseEstimator, ABC):
    """Every fitted attribute is a view of `_fit`, which a fit replaces in one assignment."""

    _fit: Fit | None = None
    # The command line's own JSON record of how it read the table, which is saved with the model.
    _table_record: Any = None

    @abstractmethod
    def _learn_targets(self, y: Any, y_err: Any, settings: Settings) -> tuple[Targets, Likelihood]:
        """How y is encoded, and how it scatters around the network's outputs."""

    @abstractmethod
    def _unseen_targets(self) -> tuple[Targets, Likelihood]:
        """The same where there is no y: one function, in standard units."""

    def function_draws(self, X: Any) -> Array:
        """Noise-free values (chain, draw, row[, output]) of every kept draw, joint over rows.

        A classifier gives logits: one a row for two classes. "lognormal" gives medians.
        """
        return posterior_functions(self._fitted, X)

    def prior_functions(self, X: Any, n: int) -> Array:
        """Functions (n, row[, output]) drawn from the prior, seeded by `random_state`.

        After a fit, they come from the fitted network, in the target's units. Before one, X
        stands in for the training inputs, and the values are in standard units.
        """
        settings = Settings.of(self)
        if self._fit is not None:
            problem = self._fit.problem
            inputs, targets, model = problem.inputs, problem.targets, self._fit.model
        else:
            X = as_frame(X)
            inputs = learn_inputs(settings, X)
            targets, likelihood = self._unseen_targets()
            model = build_model(settings, len(X), inputs.width, likelihood)
        return prior_functions(model, inputs.encode(X), targets, n, settings.draw_seed())

    def outside_range(self, X: Any) -> Array:
        """Whether each row holds a value, a category or a gap unlike any in training."""
        return self._fitted.problem.inputs.outside_range(X)

    def relevance(self) -> pd.DataFrame:
        """The columns of X, ranked by how much the prediction depends on them."""
        problem = self._fitted.problem
        return relevance(self._fitted.posterior, problem.data.inputs, problem.inputs.blocks)

    def loo(self) -> LeaveOneOut:
        """Leave-one-out scores of the training rows by importance sampling, with Pareto k."""
        problem = self._fitted.problem
        return loo(self._fitted.posterior, problem.data, problem.targets.scale)

    def suggest(
        self, candidates: Any, *, n: int = 5, goal: str | float = "max", target: Any = None
    ) -> Array:
        """The positions (n,) of the rows of `candidates` that are best measured next.

        goal: "max", "min", "explore", or a value to come close to.
        target: which of several targets is meant, or the class whose probability is.
        """
        problem = self._fitted.problem
        return suggest(
            self._fitted.posterior,
            problem.inputs.encode(candidates),
            n=n,
            goal=goal,
            target=problem.targets.position(target),
            scale=problem.targets.scale,
            measured=problem.data.inputs,
        )

    def save(self, path: PathLike) -> None:
        """Write one file for `credent.load`. It holds the encoded training rows too."""
        Settings.of(self)
        write_model(path, self, self._fitted)

    @property
    def trace_(self) -> Trace:
        """The draws of the weights and the sampler's record. `.partial` after an interrupt."""
        return self._fitted.trace

    @property
    def diagnostics_(self) -> Diagnostics:
        """`.ok`, and a verdict in plain words when printed."""
        return self._fitted.diagnostics

    @property
    def laplace_(self) -> LaplaceFit:
        """The Gaussian over the parameters, on the model's scale, where the method gives one."""
        return self._fitted.closed_form("laplace")

    @property
    def log_evidence_(self) -> float:
        """log p(y | X), per unit of the targets, where the method gives it."""
        problem, evidence = self._fitted.problem, self._fitted.closed_form("log_evidence")
        if (scale := problem.targets.scale) is not None:
            evidence += scale.log_jacobian(problem.data.targets).sum()
        return float(evidence)

    @property
    def n_features_in_(self) -> int:
        return len(self._fitted.problem.inputs.columns)

    @property
    def feature_names_in_(self) -> Array:
        if not (inputs := self._fitted.problem.inputs).named:
            raise AttributeError("There are no feature_names_in_: X had no column names.")
        return np.array(inputs.names, dtype=object)

    @property
    def target_names_(self) -> list[str]:
        return list(self._fitted.problem.targets.names)

    def __dir__(self) -> list[str]:
        # scikit-learn reads each attribute to see if it exists, which would run the diagnostics.
        names = object.__dir__(self)
        return [n for n in names if (self._fit if n == "diagnostics_" else hasattr(self, n))]

    def __sklearn_is_fitted__(self) -> bool:
        return self._fit is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _fitted(self) -> Fit:
        if self._fit is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._fit

    def _run(self, X: Any, y: Any, y_err: Any, checkpoint: PathLike | None) -> Self:
        settings, parameters = Settings.of(self), parameters_of(self)
        earlier = continuable(self._fit, parameters, settings, checkpoint)
        problem = self._pose(X, y, y_err, settings, earlier)
        if earlier is not None and problem.model is not earlier.problem.model:
            earlier = None
        seed = choose_seed(settings, earlier, checkpoint)
        try:
            result = infer(problem, settings, seed, earlier, checkpoint)
        except Interrupted as interrupt:
            self._fit = Fit(parameters, seed, problem, interrupt.trace, origin=earlier)
            raise
        self._fit = Fit(parameters, seed, problem, result)
        return self

    def _density(self, X: Any, y: Any, y_err: Any) -> Density:
        problem = self._pose(X, y, y_err, Settings.of(self))
        return NetworkDensity(problem.model, problem.data)

    def _pose(
        self, X: Any, y: Any, y_err: Any, settings: Settings, earlier: Fit | None = None
    ) -> Problem:
        """The problem keeps the very model of `earlier`, if that suits the new rows."""
        if y is None:
            raise ValueError("Fitting requires y to be passed, but the target y is None.")
        X = as_frame(X)
        check_rows(len(X))
        inputs = learn_inputs(settings, X)
        targets, likelihood = self._learn_targets(y, y_err, settings)
        if earlier is not None and (kept := continued_encodings(earlier, inputs, targets)):
            (inputs, targets), model = kept, earlier.problem.model
        else:
            model = build_model(settings, len(X), inputs.width, likelihood)
        data = encode_rows(inputs, targets, X, y, y_err)
        return with_ratings_unrounded(settings, Problem(inputs, targets, model, data))
