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
    from credent._analysis.loo import LeaveOneOut
    from credent._analysis.predictive import PredictiveDistribution
    from credent._analysis.verdict.diagnostics import Diagnostics
    from credent._analysis.verdict.held_out import HeldOut
    from credent._design.space import Space
    from credent._estimators.classifier import BNNClassifier
    from credent._estimators.loading import load
    from credent._estimators.regressor import BNNRegressor
    from credent._inference.laplace import LaplaceFit, laplace
    from credent._inference.sampling.any_density import leapfrog, sample
    from credent._inference.sampling.methods import HMC, MAMS, MCLMC, NUTS, Laplace, RandomWalk
    from credent._inference.sampling.trace import Trace
    from credent._models.density import Density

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
    "_analysis.verdict.held_out": ("HeldOut",),
    "_analysis.loo": ("LeaveOneOut",),
    "_analysis.predictive": ("PredictiveDistribution",),
    "_analysis.verdict.diagnostics": ("Diagnostics",),
    "_design.space": ("Space",),
    "_models.density": ("Density",),
    "_estimators.classifier": ("BNNClassifier",),
    "_estimators.regressor": ("BNNRegressor",),
    "_estimators.loading": ("load",),
    "_inference.laplace": ("LaplaceFit", "laplace"),
    "_inference.sampling.methods": ("HMC", "MAMS", "MCLMC", "NUTS", "Laplace", "RandomWalk"),
    "_inference.sampling.any_density": ("leapfrog", "sample"),
    "_inference.sampling.trace": ("Trace",),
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
