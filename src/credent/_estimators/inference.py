"""Run the chosen method on a problem, within the limits."""

import warnings
from typing import Any

import numpy as np

from credent._estimators import format1
from credent._estimators.fit import Fit
from credent._estimators.problem import Problem
from credent._estimators.settings import Settings
from credent._inference.closed_form import fit_closed_form
from credent._inference.result import Result
from credent._models import Recipe
from credent._models.limits import MAX_DRAWN_VALUES, check_draws
from credent._sampling.driver import Options
from credent._sampling.methods import Laplace, Sampler
from credent._sampling.network import sample_network
from credent._sampling.plan import Workload
from credent._storage import PathLike

AUTOMATIC_DRAWS = 50  # at most; a fit that stops early has too few steps for more to differ
INDEPENDENT_CHAINS = 4
INDEPENDENT_DRAWS = 250


def choose_recipe(earlier: Fit | None, saved: dict[str, Any] | None) -> Recipe:
    """A run goes on under the recipe that it began with. `saved` is a checkpoint's record."""
    if earlier is not None:
        return earlier.problem.recipe
    if saved is None:
        return Recipe()
    return Recipe.from_record(saved["recipe"]) if saved.get("recipe") else format1.RECIPE


def choose_seed(settings: Settings, earlier: Fit | None, saved: dict[str, Any] | None) -> int:
    if saved is not None and not isinstance(settings.random_state, int):
        return saved["seed"]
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
) -> Result:
    """A sampler continues the chains of `earlier`, if there is one."""
    model, data, recipe, method = problem.model, problem.data, problem.recipe, settings.method
    if not isinstance(method, Sampler):
        _refuse_sampling_options(settings, checkpoint)
        return _solve(problem, method, settings, seed)

    previous = None if earlier is None else earlier.trace
    # An interrupted run may never have finished its warm-up.
    warm = previous is not None and not previous.partial
    workload = Workload(len(data), model.prior.dim, recipe, settings.effort, warm)
    plan = method._plan(workload)
    if data.folds is not None:
        extra = round(recipe.extra_work * (plan.warmup + plan.draws))
        plan = plan.overridden(warmup=plan.warmup + extra, draws=min(plan.draws, AUTOMATIC_DRAWS))
    chains = settings.chains if previous is None else len(previous.draws)
    plan = plan.overridden(chains=chains, warmup=settings.warmup, draws=settings.draws)
    check_draws(plan.chains * plan.draws, model.prior.dim)
    trace = sample_network(
        model,
        data,
        plan,
        Options(seed, settings.n_jobs, settings.progress, checkpoint),
        device=settings.device,
        previous=previous,
        recipe=recipe,
        identity=format1.identity(problem) if recipe.is_format_1 else None,
        budget=workload if previous is None and settings.warmup is None else None,
    )
    return Result(model.family, model.prior, trace)


def _solve(problem: Problem, method: Laplace | str, settings: Settings, seed: int) -> Result:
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
