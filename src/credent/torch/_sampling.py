"""Running a sampler over a module's parameters, on the compiled kernel where it can."""

import logging
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from credent._inference.engines.compiled import CompiledEngine
from credent._inference.result import Result
from credent._inference.sampling.driver import Options, chain_generator, run_chains
from credent._inference.sampling.methods import Sampler
from credent._inference.sampling.network import sample_network
from credent._inference.sampling.plan import Workload, autograd_plan, network_plan
from credent._inference.sampling.trace import Interrupted, Trace
from credent._inference.sampling.tuning.metric import scale_of
from credent._inference.sampling.tuning.windowed import windowed_tuner
from credent._models import Data, Family, Model, Prior
from credent._models.blocks import ParameterBlock
from credent._models.hierarchy import prior_sds
from credent._models.limits import check_draws
from credent._models.prior import NO_SCALE
from credent._models.reference import JointDensity
from credent._types import Array
from credent.torch._function import ModuleFunction
from credent.torch._kernel import Translation, translate
from credent.torch._problem import ModuleProblem

# Chains start this far from the module's weights, relative to each parameter's size.
SCATTER = 0.1


@dataclass(frozen=True)
class Budget:
    """The numbers of chains and iterations that the user gave, or None for the default."""

    chains: int | None
    warmup: int | None
    draws: int | None


def sample_module(
    problem: ModuleProblem,
    family: Family,
    prior_sd: float | None,
    sampler: Sampler,
    budget: Budget,
    options: Options,
) -> tuple[Result, str]:
    """Return the result, and the name of the engine that ran.

    A `prior_sd` of None means a hierarchical prior. After Ctrl-C the result's trace is partial.
    """
    prior = _prior(problem.function, family, prior_sd)
    if (translation := translate(problem.function, problem.inputs)) is None:
        trace = _on_autograd(problem, family, prior, sampler, budget, options)
        return Result(family, prior, trace), "pytorch"
    logging.getLogger("credent").info("Sampling %s on the compiled kernel.", translation.network)
    trace = _on_kernel(problem, translation, family, prior, sampler, budget, options)
    return Result(family, prior, trace), "compiled"


def _prior(function: ModuleFunction, family: Family, sd: float | None) -> Prior:
    """Build the prior. If hierarchical, each matrix or kernel has a scale, and vectors N(0, 1)."""
    weights = ParameterBlock("module", function.weights.shape, start_sd=SCATTER)
    sds = prior_sds([weights, *family.blocks], sd or 1.0)
    scaled = [] if sd else [at for at in function.positions.values() if at.ndim > 1]
    group = np.full(len(sds), NO_SCALE)
    for scale, positions in enumerate(scaled):
        group[positions] = scale
    return Prior(sds, group, np.full(len(scaled), NO_SCALE))


def _on_kernel(
    problem: ModuleProblem,
    translation: Translation,
    family: Family,
    prior: Prior,
    sampler: Sampler,
    budget: Budget,
    options: Options,
) -> Trace:
    order = np.concatenate([translation.order, np.arange(len(translation.order), prior.dim)])
    of_parameters = order[: len(prior.sd)]
    prior = replace(prior, sd=prior.sd[of_parameters], group=prior.group[of_parameters])
    model = Model(translation.network, family, prior)
    if np.ndim(sampler.inverse_mass):  # type: ignore[arg-type]
        scale_of(sampler.inverse_mass, prior.dim)  # It refuses a wrong shape.
        sampler = replace(sampler, inverse_mass=_reorder(np.asarray(sampler.inverse_mass), order))
    plan = network_plan(sampler, Workload(len(problem.inputs), prior.dim)).overridden(
        **vars(budget)
    )
    check_draws(plan.chains * plan.draws, prior.dim)
    try:
        trace = sample_network(model, Data(translation.inputs, problem.targets), plan, options)
    except Interrupted as interrupt:
        trace = interrupt.trace
    back = np.argsort(order)
    masses = np.array([_reorder(mass, back) for mass in trace.settings["inverse_mass"]])
    settings = {**trace.settings, "inverse_mass": masses}
    return replace(trace, draws=trace.draws[..., back], settings=settings, warmup_draws=None)


def _on_autograd(
    problem: ModuleProblem,
    family: Family,
    prior: Prior,
    sampler: Sampler,
    budget: Budget,
    options: Options,
) -> Trace:
    plan = autograd_plan(sampler).overridden(**vars(budget))
    check_draws(plan.chains * plan.draws, prior.dim)
    density = JointDensity(prior, partial(problem.log_likelihood, family))
    generators = (chain_generator(options.seed, index, purpose=1) for index in range(plan.chains))
    starts = np.array([_start(problem.function, prior, rng) for rng in generators])
    tuner = windowed_tuner(plan.sampler, prior.dim, plan.warmup)
    # PyTorch has threads of its own, and the module can only run one chain at a time.
    options = replace(options, n_jobs=1)
    try:
        return run_chains(
            CompiledEngine(density, prior.dim), tuner, starts, plan, options, identity={}
        )
    except Interrupted as interrupt:
        return interrupt.trace


def _start(function: ModuleFunction, prior: Prior, rng: np.random.Generator) -> Array:
    """A position near the module's own weights."""
    start = np.zeros(prior.dim)
    for positions in function.positions.values():
        weights = function.weights[positions]
        size = max(np.sqrt(np.mean(weights**2)), 0.01)
        start[positions] = weights + SCATTER * size * rng.standard_normal(positions.shape)
        if (scale := prior.group[positions.flat[0]]) != NO_SCALE:
            start[positions] /= size
            start[len(prior.sd) + scale] = np.log(size)
    return start


def _reorder(mass: Array, order: Array) -> Array:
    return mass[np.ix_(*[order] * mass.ndim)]
