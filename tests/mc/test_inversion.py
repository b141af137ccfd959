import math

import numpy as np
import pytest
from scipy import stats

from credent import mc

pytestmark = pytest.mark.filterwarnings("error")

INF = math.inf
U = np.concatenate([[1e-6], np.linspace(0.001, 0.999, 500), [1 - 1e-6]])


def test_cauchy_draws_keep_their_tails():
    n, tail = 200_000, 0.06345
    draws = mc.inverse_cdf_sample(lambda u: np.tan(np.pi * (u - 0.5)), n, seed=0)
    assert np.mean(np.abs(draws) > 10) == pytest.approx(tail, abs=4 * math.sqrt(tail / n))
    assert stats.kstest(draws, stats.cauchy.cdf, method="asymp").pvalue > 1e-3
    assert draws == pytest.approx(mc.inverse_cdf_sample(stats.cauchy.ppf, n, seed=0))


DISTRIBUTIONS = {
    "normal": (stats.norm(3, 2), -INF, INF),
    "heavy tails": (stats.cauchy(), -INF, INF),
    "half line": (stats.gamma(3), 0, INF),
    "narrow range": (stats.beta(2, 5, 100, 0.01), 100, 100.01),
    "narrow in a wide range": (stats.norm(100, 0.01), -1000, 1000),
    "jumps": (stats.uniform(0.3, 0.123), -5, 5),
    "pole": (stats.gamma(0.3), 0, INF),
    "tiny scale": (stats.expon(0, 1e-15), 0, INF),
}


@pytest.mark.parametrize(("exact", "low", "high"), DISTRIBUTIONS.values(), ids=DISTRIBUTIONS)
def test_inverts_a_density_known_up_to_a_constant(exact, low, high):
    inverse = mc.invert(lambda x: 7 * exact.pdf(x), low, high)
    assert exact.cdf(inverse.ppf(U)) == pytest.approx(U, abs=1e-8)


def test_poles_at_both_limits_are_resolved_as_far_as_rounding_allows():
    inverse = mc.invert(lambda x: (x * (1 - x)) ** -0.5, 0, 1)
    assert stats.arcsine.cdf(inverse.ppf(U)) == pytest.approx(U, abs=1e-7)


def test_a_log_density_may_be_far_from_zero_and_far_away():
    inverse = mc.invert(lambda x: -1e5 - (x - 1e6) ** 2 / 2, -INF, INF, log=True)
    assert stats.norm(1e6).cdf(inverse.ppf(U)) == pytest.approx(U, abs=1e-8)


def test_modes_beyond_a_gap_keep_their_mass():
    near, far = stats.norm(0, 1), stats.norm(500, 2)
    x = mc.invert(lambda x: near.pdf(x) + 3 * far.pdf(x), -INF, INF).ppf(U)
    assert (near.cdf(x) + 3 * far.cdf(x)) / 4 == pytest.approx(U, abs=1e-8)


def test_overflow_where_there_is_no_mass_is_harmless():
    inverse = mc.invert(lambda x: np.exp(x) / (1 + np.exp(x)) ** 2, -INF, INF)
    assert stats.logistic.cdf(inverse.ppf(U)) == pytest.approx(U, abs=1e-8)


@pytest.mark.parametrize(
    ("pdf", "low", "high", "message"),
    [
        (np.sin, 0, 6, "pdf is -1 at x = 4.71.*log=True"),
        (lambda x: np.sqrt(1 - x), 0, 2, "pdf is nan at x = 1"),
        (np.exp, 0, 1000, "pdf is inf at x = 709.*log=True"),
        (np.zeros_like, 0, 1, "0 at every point"),
        (np.ones_like, 0, INF, "does not settle"),
        (np.ones_like, -INF, 0, "does not settle"),
        (lambda x: 1 / (1 - x), 0, 1, "does not settle near x = 1"),
        (np.ones_like, [0, 0], [1, 1], "one dimension"),
        (stats.norm(), 0, 1, "must be a function"),
    ],
)
def test_a_function_that_is_not_a_density_is_refused(pdf, low, high, message):
    with pytest.raises(ValueError, match=message):
        mc.invert(pdf, low, high)


def test_bad_probabilities_and_quantiles_are_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        mc.invert(np.ones_like, 0, 1).ppf([0.5, 1.5])
    with pytest.raises(ValueError, match="ppf is nan"):
        mc.inverse_cdf_sample(lambda u: np.log(u - 0.5), 100, seed=0)
