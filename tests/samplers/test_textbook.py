"""The six-point problems, whose answers are known, through the estimator."""

from functools import cache

import numpy as np
import pytest
from support.networks import drawn
from support.six_points import X, Y, fit_six_points

from credent import HMC, sample
from credent._inference.sampling.statistics import mcse

GRID = np.array([0, 0.5, 1, 1.5, 2, 3, 4])[:, None]
WIDE_GRID = np.linspace(-4, 4, 17)[:, None]
# From 24,000 draws of NumPyro's NUTS in float64, with an effective sample size above 17,000.
TANH_MEAN = np.array([3.69, 3.80, 4.03, 3.56, -1.855, -5.35, -5.00])
TANH_SD = np.array([0.445, 0.321, 0.099, 0.190, 0.100, 0.834, 1.095])
# Four standard errors of that reference, and its rounding.
TANH_ERROR = 4 * TANH_SD / np.sqrt(17_000) + 0.005


@cache
def network(activation, method):
    return fit_six_points(hidden=[10], activation=activation, method=method, chains=4, draws=1000)


def check_moments(draws, mean, sd, slack=0.0):
    assert np.all(np.abs(draws.mean(axis=(0, 1)) - mean) < 4 * mcse(draws) + slack)
    assert np.all(np.abs(draws.std(axis=(0, 1)) - sd) < 4 * mcse(draws, "sd") + slack)


@pytest.mark.parametrize(
    "method", ["random-walk", "hmc", "nuts", "mams", HMC(step_size=0.01, n_steps=5)], ids=str
)
def test_linear_regression_has_its_exact_posterior(method):
    trace = fit_six_points(hidden=[], method=method, chains=3, warmup=500, draws=5000).trace_
    check_moments(trace.draws.astype(float), [0, 1.0723461], [0.0246258, 0.0407909])
    check_moments(trace.stats["potential_energy"], 1797.40937 + 1, 1)


@pytest.mark.parametrize("method", ["hmc", "nuts", "mams"])
def test_a_tanh_network_matches_the_reference(method):
    model = network("tanh", method)
    check_moments(model.function_draws(GRID), TANH_MEAN, TANH_SD, TANH_ERROR)


def check_agreement(default, nuts):
    standardised = (default - nuts.mean(axis=(0, 1))) / nuts.std(axis=(0, 1))
    assert np.abs(standardised.mean(axis=(0, 1))).max() < 0.25
    assert np.abs(standardised.std(axis=(0, 1)) - 1).max() < 0.2


@pytest.mark.parametrize("activation", ["tanh", "rbf", "silu", "gelu"])
def test_the_default_method_matches_nuts(activation):
    default = fit_six_points(hidden=[10], activation=activation)
    nuts = network(activation, "nuts")
    check_agreement(default.function_draws(WIDE_GRID), nuts.function_draws(WIDE_GRID))


def test_with_sigmoid_the_default_method_matches_nuts_in_the_same_modes():
    # This posterior has three modes, 0.7 sd apart in f(±4), and no sampler crosses between them.
    # NUTS is a reference only within a mode, so it continues the default's own chains.
    model = fit_six_points(hidden=[10], activation="sigmoid")
    density = model.density(X, Y)
    trace = sample(density, model.trace_.draws[:, -1], warmup=200, draws=300, seed=0, n_jobs=1)
    nuts = drawn(density.model, trace.draws).functions(WIDE_GRID)[..., 0]
    check_agreement(model.function_draws(WIDE_GRID), nuts)
