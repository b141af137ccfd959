"""A linear model with the fit's own likelihood. It is also the baseline of every score."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from credent._data.architecture import build_model
from credent._data.problem import Problem
from credent._ensemble.member import CrossFit, fold_weightings
from credent._inference.job import Job
from credent._inference.sampling.driver import Options
from credent._inference.sampling.methods import MCLMC
from credent._inference.sampling.network import sample_network
from credent._inference.sampling.plan import Plan
from credent._models import Family
from credent._models.families import ValueFamily
from credent._models.monotonic import constrained
from credent._models.posterior.chunks import some_rows

MOST_ROWS = 5000
STEPS, WARMUP, DRAWS, FEWEST_CHAINS = 64, 10, 12, 4


def cross_fit(problem: Problem, job: Job, before: Mapping[str, CrossFit]) -> CrossFit:
    return fit_line(problem)


def fit_line(problem: Problem) -> CrossFit:
    """By sampling, since with many inputs an optimum would be too easy to beat.

    Its posterior has one mode, so a single chain predicts a fold as a pool of them would.
    """
    family = with_constant_noise(problem.model.family)
    model = build_model(problem.inputs.pools, (), "silu", family, "hierarchical")
    model = constrained(model, problem.inputs.signs)
    data = fold_weightings(problem)[some_rows(len(problem.data), MOST_ROWS)]
    chains = max(FEWEST_CHAINS, 0 if data.weightings is None else np.shape(data.weightings)[1])
    plan = Plan(MCLMC(n_steps=STEPS), chains, WARMUP, DRAWS)
    return CrossFit.of_chains(
        model, sample_network(model, data, plan, Options(0, 1, False)), problem
    )


def with_constant_noise(family: Family) -> Family:
    if isinstance(family, ValueFamily) and family.noise.n_outputs:
        return replace(family, noise=replace(family.noise, kind="constant"))
    return family
