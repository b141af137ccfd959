"""Starts from U(-2, 2) on densities whose bulk is far away, badly scaled or strongly correlated."""

import numpy as np
import pytest
from support.harness import check_draws

import credent
from credent import MAMS, MCLMC, NUTS, Density
from credent._inference.sampling.approach import approach
from credent._inference.sampling.tuning.metric import estimate_scale

pytestmark = pytest.mark.filterwarnings("error")
N_EXACT = 100_000
METHODS = [NUTS(), NUTS(metric="dense"), MAMS(), MCLMC(energy_variance=1e-5)]


def starts(chains, dim):
    return np.random.default_rng(0).uniform(-2, 2, (chains, dim))


def raw_regression():
    """Prices against years, with flat priors on the line and on log sigma: a conjugate answer."""
    rng = np.random.default_rng(0)
    X = np.column_stack([np.ones(60), rng.normal(2000, 10, 60)])
    y = X @ [-3e6, 2e3] + rng.normal(0, 1e4, 60)

    @np.errstate(all="ignore")
    def density(q):
        residuals, precision = y - X @ q[:2], np.exp(-2 * q[2])
        misfit = precision * (residuals @ residuals)
        return -misfit / 2 - 60 * q[2], np.append(precision * (residuals @ X), misfit - 60)

    line, (squares,), *_ = np.linalg.lstsq(X, y)
    sigma = np.sqrt(squares / rng.chisquare(58, (N_EXACT, 1)))
    offsets = rng.normal(size=(N_EXACT, 2)) @ np.linalg.cholesky(np.linalg.inv(X.T @ X)).T
    return density, np.hstack([line + sigma * offsets, np.log(sigma)])


def exponential_walls():
    """Logs of gamma variables, in units from 1e-2 to 1e6. Some starts are 1e70 nats down."""
    units, centres = np.array([0.01, 1.0, 1e6]), np.array([0.0, 50.0, 1e8])

    @np.errstate(all="ignore")
    def density(q):
        logs = (q - centres) / units
        return np.sum(9 * logs - np.exp(logs)), (9 - np.exp(logs)) / units

    return density, centres + units * np.log(np.random.default_rng(0).gamma(9, size=(N_EXACT, 3)))


@pytest.mark.parametrize("method", METHODS, ids=lambda x: f"{x.name}-{x.metric}")
@pytest.mark.parametrize("target", [raw_regression, exponential_walls])
def test_chains_find_the_exact_answer_cheaply_and_without_a_warning(target, method):
    density, exact = target()
    trace = credent.sample(density, starts(10, 3), method, warmup=200, draws=200)
    check_draws(trace.draws, exact)
    assert trace.stats["gradients"].mean() < 20
    assert trace.warmup_stats["gradients"].mean() < 100
    assert trace.settings["inverse_mass"].ndim == (3 if method.metric == "dense" else 2)


def test_a_diagonal_metric_is_kept_if_asked_for():
    precision = np.linalg.inv([[1, 0.999], [0.999, 1]])

    def density(q):
        return -q @ precision @ q / 2, -precision @ q

    def cost(metric):
        trace = credent.sample(density, [0, 0], NUTS(metric=metric), chains=2, draws=3)
        return trace.warmup_stats["gradients"][:, -100:].mean()

    assert cost("diagonal") > 3 * cost("auto")


def test_scales_over_twelve_decades_are_found_and_a_near_start_is_left_alone():
    sd, rng = np.logspace(-6, 6, 200), np.random.default_rng(0)
    start = sd * rng.normal(size=200)
    point = approach(Density(lambda q: (-np.sum((q / sd) ** 2) / 2, -q / sd**2)), start, rng)
    assert np.array_equal(point.position, start)
    assert np.abs(np.log(point.scale / sd)).max() < np.log(4)


def test_the_approach_stays_out_of_a_funnel_s_neck():
    def funnel(q):  # its mode is at q[0] = -220, where q[0] is N(0, 3²)
        squares = np.exp(-q[0]) * (q[1:] @ q[1:])
        slope = -q[0] / 9 + squares / 2 - 24.5
        return -(q[0] ** 2) / 18 - squares / 2 - 24.5 * q[0], np.append(
            slope, -np.exp(-q[0]) * q[1:]
        )

    rng = np.random.default_rng(0)
    assert min(approach(Density(funnel), q, rng).position[0] for q in starts(10, 50)) > -9


def test_a_density_that_rises_for_ever_is_refused():
    with pytest.raises(ValueError, match=r"without limit along q\[1\].*prior"):
        credent.sample(lambda q: (q[1] - q[0] ** 2, np.array([-2 * q[0], 1])), [0, 0])


def test_ctrl_c_before_warm_up_gives_the_starts():
    calls = []

    def density(q):
        calls.append(q)
        if len(calls) == 12:
            raise KeyboardInterrupt
        return -(q @ q) / 2, -q

    with pytest.raises(KeyboardInterrupt) as interrupt:
        credent.sample(density, starts(3, 2))
    assert interrupt.value.trace.partial
    assert np.array_equal(interrupt.value.trace.draws[:, 0], starts(3, 2))


@pytest.mark.parametrize("size", [1e10, 1e60, 1e140, 1e200])
def test_a_window_with_huge_gradients_leaves_a_usable_dense_metric(size):
    rng = np.random.default_rng(0)
    draws, gradients = rng.normal(size=(2, 40, 4))
    gradients[0] = size
    scale = estimate_scale(draws, gradients, np.eye(4))
    assert np.isfinite(scale).all()
    assert (scale.diagonal() > 0).all()
