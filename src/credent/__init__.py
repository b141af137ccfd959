"""Bayesian neural networks for tables: predictions with error bars that hold, in seconds.

`fit`, `predict`, `evaluate`, `suggest`, `next_batch`, `simulate` and `optimize` do what the
commands do, on files or data frames. `BNNRegressor` and `BNNClassifier` are the scikit-learn
estimators behind them. `sample` and `laplace` work on any density. The subpackages are `mc`,
`plots`, `torch` and `botorch`.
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
    from credent._decisions.failure import Estimate
    from credent._design.space import Space
    from credent._estimators.loading import load
    from credent._estimators.scikit_learn import BNNClassifier, BNNRegressor
    from credent._estimators.study import Study
    from credent._inference.laplace import LaplaceFit, laplace
    from credent._inference.sampling.any_density import leapfrog, sample
    from credent._inference.sampling.methods import HMC, MAMS, MCLMC, NUTS, Laplace, RandomWalk
    from credent._inference.sampling.trace import Trace
    from credent._models.density import Density
    from credent._workflow.evaluate import evaluate
    from credent._workflow.fit import fit
    from credent._workflow.next_batch import next_batch
    from credent._workflow.optimize import Optimum, optimize
    from credent._workflow.predict import predict
    from credent._workflow.read_table import read_table
    from credent._workflow.round import Round
    from credent._workflow.simulate import simulate
    from credent._workflow.suggest import suggest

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
    "Estimate",
    "Explanation",
    "HeldOut",
    "Laplace",
    "LaplaceFit",
    "LeaveOneOut",
    "Optimum",
    "PredictiveDistribution",
    "RandomWalk",
    "Round",
    "Space",
    "Study",
    "Trace",
    "evaluate",
    "fit",
    "laplace",
    "leapfrog",
    "load",
    "next_batch",
    "optimize",
    "predict",
    "read_table",
    "sample",
    "simulate",
    "suggest",
]

# Names load on first use, so that `credent --help` does not wait for scikit-learn.
_SUBPACKAGES = ("botorch", "mc", "plots", "torch")
_NAMES_BY_MODULE = {
    "_analysis.explanation": ("Explanation",),
    "_analysis.verdict.held_out": ("HeldOut",),
    "_analysis.loo": ("LeaveOneOut",),
    "_analysis.predictive": ("PredictiveDistribution",),
    "_analysis.verdict.diagnostics": ("Diagnostics",),
    "_decisions.failure": ("Estimate",),
    "_design.space": ("Space",),
    "_models.density": ("Density",),
    "_estimators.scikit_learn": ("BNNClassifier", "BNNRegressor"),
    "_estimators.loading": ("load",),
    "_estimators.study": ("Study",),
    "_inference.laplace": ("LaplaceFit", "laplace"),
    "_inference.sampling.methods": ("HMC", "MAMS", "MCLMC", "NUTS", "Laplace", "RandomWalk"),
    "_inference.sampling.any_density": ("leapfrog", "sample"),
    "_inference.sampling.trace": ("Trace",),
    "_workflow.evaluate": ("evaluate",),
    "_workflow.fit": ("fit",),
    "_workflow.next_batch": ("next_batch",),
    "_workflow.optimize": ("Optimum", "optimize"),
    "_workflow.simulate": ("simulate",),
    "_workflow.predict": ("predict",),
    "_workflow.read_table": ("read_table",),
    "_workflow.suggest": ("suggest",),
    "_workflow.round": ("Round",),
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
