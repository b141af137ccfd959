"""Bayesian neural networks for tables: predictions with error bars that hold, in seconds.

`BNNRegressor` predicts numbers, and `BNNClassifier` classes. Either gives a verdict on its own fit
as `diagnostics_`, and proposes the next experiments from a `Space`. `sample` and `laplace` work on
any density. The subpackages are `mc`, `plots`, `torch` and `botorch`.
"""

from importlib import import_module
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from credent._analysis.explanation import Explanation
    from credent._analysis.held_out import HeldOut
    from credent._analysis.loo import LeaveOneOut
    from credent._analysis.verdict import Diagnostics
    from credent._design.space import Space
    from credent._engines.density import Density
    from credent._estimators.classifier import BNNClassifier
    from credent._estimators.loading import load
    from credent._estimators.regressor import BNNRegressor
    from credent._laplace import LaplaceFit, laplace
    from credent._posterior.predictive import PredictiveDistribution
    from credent._sampling.any_density import leapfrog, sample
    from credent._sampling.methods import HMC, MAMS, MCLMC, NUTS, Laplace, RandomWalk
    from credent._sampling.trace import Trace

__version__ = version("credent")
__all__ = [
    "HMC",
    "MAMS",
    "MCLMC",
    "NUTS",
    "BNNClassifier",
    "BNNRegressor",
    "Density",
    "Diagnostics",
    "Explanation",
    "HeldOut",
    "Laplace",
    "LaplaceFit",
    "LeaveOneOut",
    "PredictiveDistribution",
    "RandomWalk",
    "Space",
    "Trace",
    "laplace",
    "leapfrog",
    "load",
    "sample",
]

# Names load on first use, so that `credent --help` does not wait for scikit-learn.
_SUBPACKAGES = ("botorch", "mc", "plots", "torch")
_NAMES_BY_MODULE = {
    "_analysis.explanation": ("Explanation",),
    "_analysis.held_out": ("HeldOut",),
    "_analysis.loo": ("LeaveOneOut",),
    "_posterior.predictive": ("PredictiveDistribution",),
    "_analysis.verdict": ("Diagnostics",),
    "_design.space": ("Space",),
    "_engines.density": ("Density",),
    "_estimators.classifier": ("BNNClassifier",),
    "_estimators.regressor": ("BNNRegressor",),
    "_estimators.loading": ("load",),
    "_laplace": ("LaplaceFit", "laplace"),
    "_sampling.methods": ("HMC", "MAMS", "MCLMC", "NUTS", "Laplace", "RandomWalk"),
    "_sampling.any_density": ("leapfrog", "sample"),
    "_sampling.trace": ("Trace",),
}


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"credent.{name}")
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"credent.{module}"), name)
    raise AttributeError(f"module 'credent' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_SUBPACKAGES]
