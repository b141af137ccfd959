"""The public estimators: `Regressor` and `Classifier` with scikit-learn's conventions added.

They stand apart because scikit-learn takes longer to import than a small table takes to fit, and
`credent fit` has no use for it.
"""

from collections.abc import Callable
from typing import Any

from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from credent._estimators.base import BaseBNN
from credent._estimators.classifier import Classifier
from credent._estimators.regressor import Regressor
from credent._report.overview import notebook_html


class _Estimator(BaseBNN, BaseEstimator):
    @property
    def _repr_html_(self) -> Callable[[], str]:
        # scikit-learn's property raises AttributeError if its "display" option is "text".
        diagram = super()._repr_html_
        return diagram if self._fit is None else self._notebook_html

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        if self._fit is None or get_config()["display"] != "diagram":
            return super()._repr_mimebundle_(**kwargs)
        return {"text/plain": repr(self), "text/html": self._notebook_html()}

    def _notebook_html(self) -> str:
        return notebook_html(type(self).__name__, self._fitted, self._table_record, self._wording)

    def __dir__(self) -> list[str]:
        # scikit-learn reads each attribute to see if it exists, which would run the diagnostics.
        names = object.__dir__(self)
        return [n for n in names if (self._fit if n == "diagnostics_" else hasattr(self, n))]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class BNNRegressor(Regressor, RegressorMixin, _Estimator):
    __doc__ = Regressor.__doc__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class BNNClassifier(Classifier, ClassifierMixin, _Estimator):
    __doc__ = Classifier.__doc__
