"""The harness fails samplers that are wrong."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from support.harness import check_convergence, check_invariance, run_function, run_network
from support.networks import known_noise
from support.targets import NETWORK_TARGETS, conjugate_posterior, correlated_regression

from credent import HMC, MCLMC, NUTS, Trace
from credent._models.compiled.density import NetworkDensity


def plain_hmc(density, plan, starts, fault=None):
    """HMC with a dense metric on a linear model, short enough to plant faults in."""
    (noise,) = density.model.family.noise.unit
    mean, covariance = conjugate_posterior(density.data.inputs, density.data.targets[:, 0], noise)
    precision, scale = np.linalg.inv(covariance), np.linalg.cholesky(plan.sampler.inverse_mass)
    step, rng = plan.sampler.step_size, np.random.default_rng(0)

    def energy(q, p):
        return np.sum((q - mean) @ precision * (q - mean) + p**2, axis=1) / 2

    current, draws = starts, []
    for _ in range(plan.draws):
        q, p = current, rng.normal(0, 1.03 if fault == "hot momentum" else 1, current.shape)
        before = energy(q, p)
        for left in reversed(range(plan.sampler.n_steps)):
            p = p - step / 2 * (q - mean) @ precision @ scale
            q = q + step * p @ scale.T
            if left or fault != "no last kick":
                p = p - step / 2 * (q - mean) @ precision @ scale
        gain = before - energy(q, p)
        log_chance = {"no accept test": 0, "wrong sign": -gain, "stuck": -np.inf}.get(fault, gain)
        current = np.where((np.log(rng.random(len(q))) < log_chance)[:, None], q, current)
        draws.append(current)
    return Trace(np.stack(draws, axis=1), {}, "hmc")


def test_plain_hmc_passes_without_a_fault():
    check_invariance(plain_hmc, correlated_regression(), HMC(), "dense")


@pytest.mark.parametrize(
    "fault", ["no accept test", "wrong sign", "no last kick", "hot momentum", "stuck"]
)
def test_a_fault_in_plain_hmc_is_caught(fault):
    with pytest.raises(AssertionError, match=r"biased|hardly move"):
        check_invariance(partial(plain_hmc, fault=fault), correlated_regression(), HMC(), "dense")


@pytest.mark.parametrize("target", NETWORK_TARGETS)
def test_compiled_dynamics_without_their_accept_test_are_caught(target):
    def run_unadjusted(density, plan, starts):
        coarse = replace(plan.sampler, step_size=9 * plan.sampler.step_size, n_steps=4)  # MAMS's
        return run_network(density, replace(plan, sampler=coarse), starts)

    with pytest.raises(AssertionError, match="biased"):
        check_invariance(run_unadjusted, target(), MCLMC(), "dense")


@pytest.mark.parametrize("check", [check_invariance, check_convergence])
def test_a_noise_sd_that_is_five_percent_off_is_caught(check):
    def run_misled(density, plan, starts):
        noisier = known_noise(1.05 * density.model.family.noise.unit[0])
        model = replace(density.model, family=noisier)
        return run_function(NetworkDensity(model, density.data), plan, starts)

    with pytest.raises(AssertionError, match="biased"):
        check(run_misled, correlated_regression(), NUTS(), "dense")
