"""Every sampler passes the harness."""

import pytest
from support.harness import (
    METRICS,
    SAMPLERS,
    check_convergence,
    check_invariance,
    run_function,
    run_network,
)
from support.targets import NETWORK_TARGETS, correlated_regression, skewed_function

pytestmark = pytest.mark.parametrize("sampler", SAMPLERS, ids=lambda sampler: sampler.name)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("target", NETWORK_TARGETS)
def test_a_network_s_posterior_is_invariant(target, sampler, metric):
    check_invariance(run_network, target(), sampler, metric)


def test_a_python_density_is_invariant(sampler):
    """One metric is enough, since its code is the same for every kind of density."""
    draws = 300 if sampler.name == "random-walk" else 50
    check_invariance(run_function, skewed_function(), sampler, "dense", draws=draws)


@pytest.mark.parametrize("metric", METRICS)
def test_a_tuned_sampler_finds_the_conjugate_posterior(sampler, metric):
    check_convergence(run_function, correlated_regression(), sampler, metric)
