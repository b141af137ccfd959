"""Simulation-based calibration (Talts et al., arXiv 1804.06788) on a small network's predictions.

If the truth is drawn from the prior and the data from the truth, then the truth's rank among the
posterior's draws is uniform, for any quantity.
"""

from dataclasses import replace

import numpy as np
import pytest
from support.harness import check_uniform
from support.networks import drawn, known_noise, model_of

from credent import HMC, MAMS, MCLMC, NUTS, RandomWalk
from credent._inference.sampling.driver import Options
from credent._inference.sampling.network import sample_network
from credent._inference.sampling.plan import Plan
from credent._models import Data

NOISE = 0.7
INPUTS = np.linspace(-2, 2, 5)[:, None]
NEW_INPUTS = np.array([[0.5], [3.0]])
REPEATS = 100


def small_model(prior):
    return model_of(1, known_noise(NOISE), [3], prior=prior)


def quantities(model, positions, targets):
    """(draw, quantity). The misfit exposes a sampler that merely returns the prior."""
    posterior = drawn(model, positions[None])
    misfit = np.sum((posterior.functions(INPUTS)[0] - targets) ** 2, axis=(1, 2))
    return np.column_stack([posterior.functions(NEW_INPUTS)[0, ..., 0], misfit, positions[:, -1]])


def check_calibration(model, plan, assumed_noise=NOISE):
    rng, ranks = np.random.default_rng(0), []
    assumed = replace(model, family=known_noise(assumed_noise))
    for seed in range(REPEATS):
        truth = model.prior.sample(rng, 1)
        targets = rng.normal(drawn(model, truth[None]).functions(INPUTS)[0, 0], NOISE)
        options = Options(seed, n_jobs=1, progress=False)
        draws = sample_network(assumed, Data(INPUTS, targets), plan, options).draws[0]
        below = quantities(model, draws, targets) < quantities(model, truth, targets)
        ranks.append((below.sum(axis=0) + rng.random()) / (plan.draws + 1))
    check_uniform(ranks)


@pytest.mark.parametrize(
    "sampler", [NUTS(), HMC(), MAMS(), MCLMC(n_steps=32)], ids=lambda sampler: sampler.name
)
def test_each_gradient_sampler_is_calibrated_under_the_hierarchical_prior(sampler):
    warmup = 25 if sampler.name == "mclmc" else 100
    check_calibration(small_model("hierarchical"), Plan(sampler, 1, warmup, 300))


def test_the_random_walk_is_calibrated_under_a_fixed_prior():
    check_calibration(small_model(1.0), Plan(RandomWalk(), 1, 200, 10_000))


@pytest.mark.parametrize("assumed_noise", [NOISE / 2, 100 * NOISE])
def test_overconfidence_and_ignoring_the_data_are_caught(assumed_noise):
    with pytest.raises(AssertionError, match="Miscalibrated"):
        check_calibration(small_model("hierarchical"), Plan(NUTS(), 1, 50, 100), assumed_noise)
