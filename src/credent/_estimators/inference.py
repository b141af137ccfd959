"""Run the chosen method on a problem, within the limits."""

import warnings

import numpy as np

from credent._estimators.defaults import choose_plan
from credent._estimators.fit import Fit
from credent._estimators.limits import MAX_DRAWN_VALUES, check_draws
from credent._estimators.problem import Problem
from credent._estimators.settings import Settings
from credent._inference.checkpoint import checkpoint_seed
from credent._inference.driver import Options
from credent._inference.laplace import ClosedForm, fit_closed_form
from credent._inference.methods import Laplace, Sampler
from credent._inference.network import sample_network
from credent._inference.trace import Trace
from credent._storage import PathLike, check_destination

INDEPENDENT_CHAINS = 4
INDEPENDENT_DRAWS = 250


def choose_seed(settings: Settings, earlier: Fit | None, checkpoint: PathLike | None) -> int:
    if checkpoint is not None:
        check_destination(checkpoint)
        is_free = not isinstance(settings.random_state, int)
        if is_free and (seed := checkpoint_seed(checkpoint)) is not None:
            return seed
    if earlier is None:
        return settings.draw_seed()
    # Continued chains must not replay the random numbers that led them here.
    return int(np.random.SeedSequence([settings.draw_seed(), earlier.seed]).generate_state(1)[0])


def infer(
    problem: Problem,
    settings: Settings,
    seed: int,
    earlier: Fit | None,
    checkpoint: PathLike | None,
) -> Trace | ClosedForm:
    """A sampler continues the chains of `earlier`, if there is one."""
    model, data, method = problem.model, problem.data, settings.method
    if not isinstance(method, Sampler):
        _refuse_sampling_options(settings, checkpoint)
        return _solve(problem, method, settings, seed)

    previous = None if earlier is None else earlier.trace
    plan = choose_plan(
        model,
        len(data.inputs),
        method,
        chains=settings.chains if previous is None else len(previous.draws),
        warmup=settings.warmup,
        draws=settings.draws,
        effort=settings.effort,
        # An interrupted run may never have finished its warm-up.
        warm=previous is not None and not previous.partial,
    )
    check_draws(plan.chains * plan.draws, model.prior.dim)
    options = Options(seed, settings.n_jobs, settings.progress, checkpoint)
    return sample_network(model, data, plan, options, device=settings.device, previous=previous)


def _solve(problem: Problem, method: Laplace | str, settings: Settings, seed: int) -> ClosedForm:
    chains, dim = settings.chains or INDEPENDENT_CHAINS, problem.model.prior.dim
    affordable = max(1, MAX_DRAWN_VALUES // (chains * dim))
    draws = settings.draws or min(INDEPENDENT_DRAWS, affordable)
    check_draws(chains * draws, dim)
    fit = fit_closed_form(
        method, problem.model, problem.data, chains=chains, draws=draws, seed=seed
    )
    for note in fit.notes:
        warnings.warn(note, RuntimeWarning, stacklevel=5)
    return fit


def _refuse_sampling_options(settings: Settings, checkpoint: PathLike | None) -> None:
    method = f"method={settings.method_name!r}"
    if checkpoint is not None:
        raise ValueError(f"{method} runs no chains, so it cannot resume. Leave out `checkpoint`.")
    if settings.device != "cpu":
        raise ValueError(f"{method} runs only on the CPU. Use device='cpu', or a sampler.")
