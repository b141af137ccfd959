"""`fit`: checks the user's arguments, then runs the method."""

import secrets
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from credent._checks import check_choice, check_count, check_positive
from credent._inference.result import Result
from credent._inference.sampling.driver import Options
from credent._inference.sampling.methods import MCLMC, SAMPLERS, Laplace, Sampler
from credent._inference.sampling.plan import DEFAULT_CHAINS
from credent._inference.sampling.trace import Interrupted
from credent._models import Bernoulli, Categorical, Continuous, Family, Noise, Prior
from credent._models.limits import check_draws
from credent._types import Array
from credent.torch._data import (
    CALLER_STACK_LEVEL,
    PROBE_ROWS,
    as_inputs,
    as_targets,
    check_logits,
    probe_outputs,
    read_rows,
)
from credent.torch._function import ModuleFunction, on_cpu, private_copy
from credent.torch._laplace import approximate, check_settings
from credent.torch._layers import choose_parameters
from credent.torch._posterior import ModulePosterior
from credent.torch._problem import ModuleProblem
from credent.torch._sampling import Budget, sample_module
from credent.torch._smoothness import check_differentiable

FAMILIES = ("gaussian", "bernoulli", "categorical")
# Laplace keeps as many draws as make this many values, within these bounds for each chain.
LAPLACE_VALUES = 20_000_000
LAPLACE_DRAWS = (10, 250)


@torch.inference_mode(False)
@on_cpu()
def fit(
    module: nn.Module,
    X: Any,
    y: Any = None,
    *,
    likelihood: str = "gaussian",
    method: str | Sampler | Laplace = "laplace",
    parameters: str | Sequence[str] = "all",
    prior: float | str = "hierarchical",
    noise: float | Sequence[float] | str = "constant",
    optimise: bool = False,
    chains: int | None = None,
    warmup: int | None = None,
    draws: int | None = None,
    seed: int | None = 0,
    n_jobs: int | None = -1,
    progress: bool | str = "auto",
) -> ModulePosterior:
    """Fit a posterior over a PyTorch module's parameters, to put error bars on its predictions.

    It works on a copy, in evaluation mode and on the CPU. Nothing is rescaled, and the priors suit
    inputs and targets of about unit size.

    Parameters
    ----------
    module : torch.nn.Module
        It takes one tensor, and returns values or logits of shape (row,) or (row, output).
    X : tensor, array-like or DataLoader
        The inputs, rows first. A loader gives (inputs, targets) pairs, and is read once into
        memory, with its last batch even under ``drop_last``.
    y : tensor or array-like of shape (row,) or (row, target), optional
        Values to match the outputs, with NaN where missing; or class numbers from 0. Leave it out
        with a loader.
    likelihood : {"gaussian", "bernoulli", "categorical"}, default "gaussian"
        For values, for one logit, or for a logit per class.
    method : str or settings object, default "laplace"
        Or "mclmc" (also "auto"), "mams", "nuts", "hmc", "random-walk", or an object such as
        ``Laplace(covariance="kronecker")``.
    parameters : str or list of str, default "all"
        The uncertain ones: "all", "last-layer", or names of parameters or submodules. The rest
        keep their values, as do frozen ones.
    prior : float or "hierarchical", default "hierarchical"
        The sd of every uncertain parameter, or "hierarchical" to learn it.
    noise : float, list of float or "constant", default "constant"
        For "gaussian": a known sd, one for each target, or "constant" to learn them.
    optimise : bool, default False
        Whether Laplace first searches for the mode, or takes the module's weights to be it.
    chains, warmup, draws : int, optional
        By default chosen to suit the method. `draws` are those kept per chain.
    seed : int or None, default 0
        None picks a random seed.
    n_jobs : int, default -1
        The cores for the compiled kernel; -1 is all. PyTorch's own threads serve the rest.
    progress : bool or "auto", default "auto"
        Whether to show a bar while sampling; "auto" does in terminals and notebooks.

    Returns
    -------
    ModulePosterior
        Later changes to `module` do not affect it.

    Raises
    ------
    ValueError
        If the module is not one differentiable function of each row, among other bad input.
    KeyboardInterrupt
        On Ctrl-C during sampling. Its `posterior` attribute holds the draws so far.

    Warns
    -----
    RuntimeWarning
        If a loader loses or repeats rows, Laplace is given an untrained module, or the Gaussian
        needed a repair.

    Examples
    --------
    >>> import torch
    >>> import credent
    >>> X = torch.linspace(-1, 1, 50)[:, None]
    >>> module, y = torch.nn.Linear(1, 1), 2 * X[:, 0]
    >>> posterior = credent.torch.fit(module, X, y, noise=0.1, optimise=True)
    >>> mean, sd = posterior.predict([[0.5]], return_std=True)
    >>> mean.round(1), sd.round(1)
    (array([1.]), array([0.1]))
    """
    family, method = check_choice("likelihood", likelihood, FAMILIES), _as_method(method)
    prior_sd = (
        None if prior == "hierarchical" else check_positive("prior, unless 'hierarchical',", prior)
    )
    options = Options(secrets.randbits(63) if seed is None else seed, n_jobs, progress)
    if isinstance(method, Laplace) and method.covariance == "last-layer":
        if parameters not in ("all", "last-layer"):
            raise ValueError("Give either covariance='last-layer' or named parameters, not both.")
        parameters = "last-layer"
    if optimise and not isinstance(method, Laplace):
        raise ValueError("optimise is for Laplace only; a sampler's warm-up needs no optimum.")
    X, y = read_rows(X, y)
    problem, n_outputs = _build_problem(module, X, y, family, parameters)
    if isinstance(method, Laplace) or method._uses_gradient:
        check_differentiable(problem.function, problem.inputs)
    model = _family(family, n_outputs, noise, problem.targets)
    budget = Budget(chains, warmup, draws)
    if isinstance(method, Laplace):
        result = _laplace(problem, model, prior_sd, method, budget, options.seed, optimise)
        engine = "pytorch"
    else:
        result, engine = sample_module(problem, model, prior_sd, method, budget, options)
    posterior = ModulePosterior(problem, result, engine)
    if result.trace.partial:
        interrupt = Interrupted(result.trace)
        vars(interrupt)["posterior"] = posterior
        raise interrupt
    for note in result.notes:
        warnings.warn(note, RuntimeWarning, stacklevel=CALLER_STACK_LEVEL)
    return posterior


def _as_method(method: Any) -> Sampler | Laplace:
    if isinstance(method, Sampler | Laplace):
        return method
    classes: dict[str, Any] = {Laplace.name: Laplace, "auto": MCLMC, **SAMPLERS}
    return classes[check_choice("method", method, classes)]()


@torch.no_grad()
def _build_problem(
    module: nn.Module, X: Any, y: Any, family: str, parameters: str | Sequence[str]
) -> tuple[ModuleProblem, int]:
    """Return the problem, and the module's number of outputs."""
    module = private_copy(module)
    inputs = as_inputs(X, module)
    outputs = probe_outputs(module, inputs)
    if family != "gaussian":
        check_logits(module, inputs, outputs)
    targets = as_targets(y, family, len(inputs), outputs.shape[1])
    function = ModuleFunction(module, choose_parameters(module, parameters, inputs[:PROBE_ROWS]))
    return ModuleProblem(function, inputs, targets, flat=np.ndim(y) == 1), outputs.shape[1]


def _family(name: str, n_outputs: int, noise: Any, targets: Array) -> Family:
    learned = isinstance(noise, str) and check_choice(
        "noise, unless a number,", noise, ["constant"]
    )
    if name != "gaussian":
        if not learned:
            raise ValueError(f"likelihood={name!r} has no noise. Leave it out.")
        return Bernoulli() if name == "bernoulli" else Categorical(n_outputs)
    if learned:
        spread = np.nanstd(targets, axis=0)
        return Continuous(Noise(noise, tuple(np.where(spread, spread, 1).tolist())))
    sds = [check_positive("noise", sd) for sd in np.ravel(noise).tolist()]
    if len(sds) not in (1, n_outputs):
        raise ValueError(f"noise must be one sd, or {n_outputs}: one per target. Got {len(sds)}.")
    return Continuous(Noise("known", tuple(sds * (n_outputs // len(sds)))))


def _laplace(
    problem: ModuleProblem,
    family: Family,
    prior_sd: float | None,
    settings: Laplace,
    budget: Budget,
    seed: int,
    optimise: bool,
) -> Result:
    dim = len(problem.function.weights)
    check_settings(settings, dim)
    chains = DEFAULT_CHAINS if budget.chains is None else check_count("chains", budget.chains)
    affordable = int(np.clip(LAPLACE_VALUES // (chains * dim), *LAPLACE_DRAWS))
    draws = affordable if budget.draws is None else check_count("draws", budget.draws)
    check_draws(chains * draws, dim)
    found = approximate(problem, family, prior_sd, settings, optimise=optimise)
    positions = found.fit.sample(chains * draws, seed=seed).reshape(chains, draws, dim)
    return Result.of_independent_draws(
        Laplace.name,
        found.family,
        Prior.fixed(np.full(dim, found.prior_sd)),
        positions,
        [found.prior_sd],
        laplace=found.fit,
        linearised_at=found.fit.mean if settings.predictive == "linearised" else None,
        notes=tuple(found.fit.notes),
    )
