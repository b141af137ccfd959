"""What `fit` returns: the estimators' predictions and diagnostics, for a user's module."""

from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from credent._analysis.loo import loo
from credent._analysis.predictive import PredictiveDistribution, class_probabilities, function_draws
from credent._analysis.verdict import Diagnostics, diagnose
from credent._estimators import format1
from credent._estimators.limits import check_function_values
from credent._inference.laplace import LaplaceFit
from credent._inference.laplace.gaussian import log_normal
from credent._inference.result import Result
from credent._inference.trace import Trace
from credent._model.families import ValueFamily
from credent._model.scale import Scales
from credent._storage import PathLike, read_archive, reading, write_archive
from credent._types import Array
from credent.torch._data import as_inputs, probe_outputs
from credent.torch._function import on_cpu
from credent.torch._problem import Problem
from credent.torch._saving import SavedProblem

KIND = "module posterior"
FORMAT = 2


class ModulePosterior:
    """A posterior over a module's parameters. Its methods take tensors or arrays, and give arrays.

    engine_: "compiled" if the sampler ran on Credent's kernel, or else "pytorch".
    parameter_names_: the uncertain parameters, in the order in which a draw holds them.
    """

    def __init__(self, problem: Problem, result: Result, engine: str) -> None:
        self._problem, self._result = problem, result
        self._posterior = result.posterior(problem.function)
        self._has_values = isinstance(result.family, ValueFamily)
        self.engine_ = engine
        self.parameter_names_ = list(problem.function.names)

    def __repr__(self) -> str:
        engine = "the compiled kernel" if self.engine_ == "compiled" else "PyTorch"
        size = len(self._problem.function.weights)
        return f"<ModulePosterior: {self._result.trace.method} over {size:,} weights, on {engine}>"

    def predict(self, X: Any, *, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The predictive mean, on request with its sd; or for classes, the likeliest one."""
        if not (self._has_values or return_std):
            return self.predict_proba(X).argmax(axis=1)
        distribution = self.predict_dist(X)
        return (distribution.mean, distribution.std) if return_std else distribution.mean

    def predict_dist(self, X: Any) -> PredictiveDistribution:
        """The distribution of a new measurement at each row."""
        if not self._has_values:
            raise ValueError("This posterior predicts classes. Use predict_proba.")
        scales, flat = Scales.identity(self._result.family.n_functions), self._problem.flat
        return PredictiveDistribution(self._posterior, self._inputs(X), scales=scales, flat=flat)

    def predict_proba(self, X: Any) -> Array:
        """(row, class), averaged over the draws."""
        if self._has_values:
            raise ValueError("This posterior predicts values. Use predict_dist.")
        return class_probabilities(self._posterior, self._inputs(X))

    def function_draws(self, X: Any) -> Array:
        """Noise-free values or logits (chain, draw, row[, output]), joint over rows."""
        inputs, n_functions = self._inputs(X), self._result.family.n_functions
        chains, draws = self._posterior.shape
        check_function_values(chains * draws, len(inputs), n_functions)
        values = function_draws(self._posterior, inputs)
        flat = self._problem.flat if self._has_values else n_functions == 1
        return values[..., 0] if flat else values

    def loo(self) -> Any:
        """Leave-one-out scores of the training rows by importance sampling, with Pareto k."""
        return loo(self._posterior, self._problem.data)

    @on_cpu()
    def save(self, path: PathLike) -> None:
        """Write one file for `credent.torch.load`. It holds the weights and training rows too."""
        record = {
            "problem": vars(SavedProblem.of(self._problem)),
            "result": self._result.to_record(),
            "engine": self.engine_,
        }
        write_archive(path, KIND, FORMAT, {"credent": version("credent"), **record})

    @cached_property
    def diagnostics_(self) -> Diagnostics:
        """`.ok`, and a verdict in plain words when printed."""
        return diagnose(
            self._posterior, self._problem.data, self._result.trace, notes=self._result.notes
        )

    @cached_property
    def trace_(self) -> Trace:
        """The draws. Laplace's energies cost a pass over the data each, so they wait until now."""
        trace = self._result.trace
        if trace.stats:
            return trace
        energy = [[-self._log_joint(weights) for weights in chain] for chain in trace.draws]
        return replace(trace, stats={"potential_energy": np.array(energy)})

    @property
    def laplace_(self) -> LaplaceFit:
        """The Gaussian over the uncertain parameters."""
        if self._result.laplace is None:
            raise AttributeError("Only method='laplace' gives laplace_ and log_evidence_.")
        return self._result.laplace

    @property
    def log_evidence_(self) -> float:
        return self.laplace_.log_evidence

    @on_cpu()
    def _inputs(self, X: Any) -> Tensor:
        module, trained_on = self._problem.function.module, self._problem.inputs
        inputs = as_inputs(X, module)
        if inputs.ndim != trained_on.ndim:
            raise ValueError(
                f"X must have {trained_on.ndim} axes, rows first, as in training, where its shape "
                f"was {tuple(trained_on.shape)}; got {tuple(inputs.shape)}."
            )
        if trained_on.is_floating_point():
            inputs = inputs.to(trained_on.dtype)
        if probe_outputs(module, inputs).shape[1] != self._result.family.n_functions:
            raise ValueError(
                f"For X of shape {tuple(inputs.shape)} the module has another number of outputs "
                f"than in training, where the shape was {tuple(trained_on.shape)}."
            )
        return inputs

    def _log_joint(self, weights: Array) -> float:
        problem, result = self._problem, self._result
        outputs = problem.function.outputs(weights, problem.inputs)
        log_likelihood = result.family.log_likelihood(outputs, problem.data).sum()
        return log_likelihood + log_normal(weights, result.prior.sd)


@torch.inference_mode(False)
@on_cpu()
def load(path: PathLike, module: nn.Module) -> ModulePosterior:
    """The posterior that `save` wrote to `path`.

    module: of the same architecture. Its own weights are neither used nor changed.
    Nothing in the file is run as code. A damaged file, or another module, raises ValueError.
    """
    record = read_archive(path, KIND, FORMAT, {1: format1.upgrade_module_posterior})
    with reading(path, KIND):
        result, saved = Result.from_record(record["result"]), SavedProblem(**record["problem"])
    problem = saved.restore(module)
    with reading(path, KIND):
        return ModulePosterior(problem, result, record["engine"])
