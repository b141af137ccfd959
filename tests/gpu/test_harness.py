"""The PyTorch engine passes the compiled one's statistical harness.

In a batch, chains are cheap and steps are costly, so there are more chains with fewer draws.
"""

from functools import partial

import pytest
from support.harness import SAMPLERS, check_convergence, check_invariance, run_network
from support.targets import correlated_regression, hierarchical_classifier

from credent import HMC, MAMS
from credent._inference.engines.pytorch import transitions

BATCHED = [sampler for sampler in SAMPLERS if sampler.name in transitions.TRANSITIONS]
# The samplers share the code for the density and the metric, so each takes one combination.
CASES = {
    "hmc": (correlated_regression, "dense"),
    "mams": (hierarchical_classifier, "diagonal"),
    "mclmc": (hierarchical_classifier, "diagonal"),
}


@pytest.mark.parametrize("sampler", BATCHED, ids=lambda sampler: sampler.name)
def test_the_posterior_is_invariant(device, sampler):
    run, (target, metric) = partial(run_network, device=device), CASES[sampler.name]
    check_invariance(run, target(), sampler, metric, chains=500, draws=50)


def test_a_tuned_sampler_finds_the_conjugate_posterior(device):
    run, target = partial(run_network, device=device), correlated_regression()
    check_convergence(run, target, MAMS(), "dense", warmup=100, draws=100)


def test_a_missing_accept_test_is_caught(monkeypatch):
    monkeypatch.setattr(transitions, "uniform", lambda streams, count: 0 * streams)
    run = partial(run_network, device="torch:cpu")
    with pytest.raises(AssertionError, match="biased"):
        check_invariance(run, correlated_regression(), HMC(), "dense", chains=500, draws=50)
