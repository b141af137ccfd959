"""What `fit` returns: the estimators' predictions and diagnostics, for a user's module."""

from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from credent._analysis.loo import loo
from credent._analysis.predictive import (
    PredictiveDistribution,
    class_probabilities,
    function_draws,
)
from credent._analysis.verdict.diagnostics import Diagnostics, diagnose
from credent._inference.laplace import LaplaceFit
from credent._inference.laplace.gaussian import log_normal
from credent._inference.result import Result
from credent._inference.sampling.trace import Trace
from credent._io.archive import read_archive, reading, write_archive
from credent._io.formats import FORMAT, MODULE_POSTERIOR, models
from credent._models.families import ValueFamily
from credent._models.limits import check_function_values
from credent._models.scale import Scales
from credent._types import Array, PathLike
from credent.torch._data import as_inputs, probe_outputs
from credent.torch._function import on_cpu
from credent.torch._problem import ModuleProblem
from credent.torch._saving import SavedProblem


class ModulePosterior:
    """A posterior over a module's parameters, as `fit` and `load` return it.

    Its methods take tensors or arrays, and return NumPy arrays.

    Attributes
    ----------
    engine_ : {"compiled", "pytorch"}
        Whether a sampler ran on Credent's kernel, or the work went through autograd.
    parameter_names_ : list of str
        The uncertain parameters, in the order in which a draw holds them.

    Examples
    --------
    >>> import torch
    >>> import credent
    >>> X = torch.linspace(-1, 1, 50)[:, None]
    >>> module, y = torch.nn.Linear(1, 1), 2 * X[:, 0]
    >>> posterior = credent.torch.fit(module, X, y, noise=0.1, optimise=True)
    >>> posterior
    <ModulePosterior: laplace over 2 weights, on PyTorch>
    >>> posterior.parameter_names_
    ['weight', 'bias']
    """

    def __init__(self, problem: ModuleProblem, result: Result, engine: str) -> None:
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
        """Predict each row's value, or its most probable class.

        Parameters
        ----------
        X : tensor or array-like
            Inputs, rows first, as in training.
        return_std : bool, default False
            For regression, whether to return the sd of a new measurement too.

        Returns
        -------
        mean : array of shape (row,) or (row, target)
            The predictive mean, or the class number.
        std : array of the same shape
            Only if `return_std`.
        """
        if not (self._has_values or return_std):
            return self.predict_proba(X).argmax(axis=1)
        distribution = self.predict_dist(X)
        return (distribution.mean, distribution.std) if return_std else distribution.mean

    def predict_dist(self, X: Any) -> PredictiveDistribution:
        """Return the distribution of a new measurement at each row, for regression.

        Parameters
        ----------
        X : tensor or array-like
            Inputs, rows first, as in training.

        Returns
        -------
        PredictiveDistribution
            With means, sds, intervals and scores.
        """
        if not self._has_values:
            raise ValueError("This posterior predicts classes. Use predict_proba.")
        scales, flat = Scales.identity(self._result.family.n_functions), self._problem.flat
        return PredictiveDistribution(self._posterior, self._inputs(X), scales=scales, flat=flat)

    def predict_proba(self, X: Any) -> Array:
        """Return the probability of each class.

        Parameters
        ----------
        X : tensor or array-like
            Inputs, rows first, as in training.

        Returns
        -------
        array of shape (row, class)
            The average over the draws, but see the note.

        Notes
        -----
        Under linearised Laplace, "categorical" uses the probit approximation instead: the
        softmax of each centred logit over √(1 + π·variance/8). That differs from the average over
        `function_draws`, which under a wide prior favours whichever class is most uncertain.
        """
        if self._has_values:
            raise ValueError("This posterior predicts values. Use predict_dist.")
        return class_probabilities(self._posterior, self._inputs(X))

    def function_draws(self, X: Any) -> Array:
        """Draw noise-free values or logits, jointly over the rows.

        Parameters
        ----------
        X : tensor or array-like
            Inputs, rows first, as in training.

        Returns
        -------
        array of shape (chain, draw, row) or (chain, draw, row, output)
            Each draw is one function, whatever rows are asked for.
        """
        inputs, n_functions = self._inputs(X), self._result.family.n_functions
        chains, draws = self._posterior.shape
        check_function_values(chains * draws, len(inputs), n_functions)
        values = function_draws(self._posterior, inputs)
        flat = self._problem.flat if self._has_values else n_functions == 1
        return values[..., 0] if flat else values

    def loo(self) -> Any:
        """Estimate leave-one-out scores of the training rows, by importance sampling.

        Returns
        -------
        LeaveOneOut
            The scores, and whether Pareto k finds them reliable.
        """
        return loo([(1.0, self._posterior)], self._problem.data)

    @on_cpu()
    def save(self, path: PathLike) -> None:
        """Write one file for `load`. It holds every weight and the training rows, and no pickle.

        Parameters
        ----------
        path : str or path-like
            The file to write.
        """
        record = {
            "problem": vars(SavedProblem.of(self._problem)),
            "result": self._result.to_record(),
            "engine": self.engine_,
        }
        write_archive(path, MODULE_POSTERIOR, FORMAT, {"credent": version("credent"), **record})

    @cached_property
    def diagnostics_(self) -> Diagnostics:
        """The `Diagnostics`: ``.ok``, and a verdict in plain words when printed."""
        return diagnose(
            self._posterior, self._problem.data, self._result.trace, notes=self._result.notes
        )

    @cached_property
    def trace_(self) -> Trace:
        """The `Trace` of the draws.

        Under a sampler, a draw holds the parameters, then any learned noise, then the logs of any
        learned prior scales. A parameter with a learned scale is stored divided by it.
        """
        trace = self._result.trace
        if trace.stats:
            return trace
        # Laplace's energies cost a pass over the data each, so they are computed on demand.
        energy = [[-self._log_joint(weights) for weights in chain] for chain in trace.draws]
        return replace(trace, stats={"potential_energy": np.array(energy)})

    @property
    def laplace_(self) -> LaplaceFit:
        """Under Laplace, the `LaplaceFit` over the uncertain parameters."""
        if self._result.laplace is None:
            raise AttributeError("Only method='laplace' gives laplace_ and log_evidence_.")
        return self._result.laplace

    @property
    def log_evidence_(self) -> float:
        """Under Laplace, the log marginal likelihood, log p(y | X)."""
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
    """Read a posterior that `ModulePosterior.save` wrote. Nothing in the file is run as code.

    Parameters
    ----------
    path : str or path-like
        The file.
    module : torch.nn.Module
        One of the same architecture. Its own weights are neither used nor changed.

    Returns
    -------
    ModulePosterior
        It predicts as the saved one did.

    Raises
    ------
    ValueError
        If the file is damaged, or was made with another module.

    Examples
    --------
    >>> import torch
    >>> import credent
    >>> X = torch.linspace(-1, 1, 50)[:, None]
    >>> module, y = torch.nn.Linear(1, 1), 2 * X[:, 0]
    >>> posterior = credent.torch.fit(module, X, y, noise=0.1, optimise=True)
    >>> posterior.save("line.credent")
    >>> credent.torch.load("line.credent", torch.nn.Linear(1, 1)).predict([[0.5]]).round(1)
    array([1.])
    """
    record = read_archive(path, MODULE_POSTERIOR, FORMAT, models.MODULE_UPGRADES)
    with reading(path, MODULE_POSTERIOR):
        result, saved = Result.from_record(record["result"]), SavedProblem(**record["problem"])
    problem = saved.restore(module)
    with reading(path, MODULE_POSTERIOR):
        return ModulePosterior(problem, result, record["engine"])
