"""`credent.laplace` on users' own densities."""

import math

import numpy as np
import pytest
from scipy import stats

import credent
from credent import Density

CORRELATION = np.array([[1, 0.9, 0], [0.9, 1, -0.2], [0, -0.2, 1]])


def gaussian(mean, sd, constant=0.0, dtype=float):
    precision = (np.linalg.inv(CORRELATION) / np.outer(sd, sd)).astype(dtype)

    def density(q):
        offset = q.astype(dtype) - mean.astype(dtype)
        return constant - offset @ precision @ offset / 2, -precision @ offset

    return density


def gamma(q):
    """x⁴·exp(−2x), whose mode is 2."""
    return (4 * math.log(q[0]) - 2 * q[0], 4 / q - 2) if q[0] > 0 else (-math.inf, q * np.nan)


@pytest.mark.parametrize(
    ("sd", "constant", "dtype", "tolerance"),
    [
        ([1, 2, 3], 5.0, float, 1e-8),
        ([1e-5, 1, 1e5], 0.0, float, 1e-6),
        ([1, 2, 3], -1e9, float, 1e-3),
        ([1, 2, 3], 0.0, np.float32, 1e-3),
    ],
)
@pytest.mark.parametrize("has_gradient", [True, False])
def test_a_gaussian_is_recovered(sd, constant, dtype, tolerance, has_gradient):
    mean, density = (
        np.array([3.0, -1.0, 2.0]) * sd,
        gaussian([3, -1, 2] * np.array(sd), sd, constant, dtype),
    )
    if not has_gradient:
        density, tolerance = Density.from_logp(lambda q, f=density: f(q)[0]), 10 * tolerance
    fit = credent.laplace(density, np.zeros(3))
    np.testing.assert_allclose((fit.mean - mean) / sd, 0, atol=tolerance)
    np.testing.assert_allclose(fit.covariance / np.outer(sd, sd), CORRELATION, atol=tolerance)
    peak = stats.multivariate_normal(cov=CORRELATION).logpdf(np.zeros(3)) - np.log(sd).sum()
    assert fit.log_evidence == pytest.approx(constant - peak, abs=tolerance, rel=0)
    assert not fit.notes


@pytest.mark.parametrize("start", [1e-4, 50.0])
@pytest.mark.parametrize("density", [gamma, Density.from_logp(lambda q: gamma(q)[0])])
def test_a_bounded_density_gives_stirlings_formula(density, start):
    fit = credent.laplace(density, [start])
    assert fit.mean[0] == pytest.approx(2, rel=1e-6)
    assert fit.precision[0, 0] == pytest.approx(1, rel=1e-5)
    assert math.exp(fit.log_evidence) == pytest.approx(
        16 * math.exp(-4) * (2 * math.pi) ** 0.5, 1e-5
    )


def test_a_start_between_two_modes_leaves_the_trough():
    fit = credent.laplace(lambda q: (-((q[0] ** 2 - 1) ** 2), -4 * q * (q**2 - 1)), [0.0])
    assert abs(fit.mean[0]) == pytest.approx(1)
    assert fit.precision[0, 0] == pytest.approx(8)


def test_a_flat_direction_is_repaired_and_reported():
    with pytest.warns(RuntimeWarning, match="1 of 2 directions"):
        fit = credent.laplace(lambda q: (-(q.sum() ** 2) / 2, -q.sum() * np.ones(2)), [1.0, 2.0])
    draws = fit.sample(4000, seed=0)
    assert draws.sum(axis=1).std() == pytest.approx(1, abs=4 / 8000**0.5)
    assert np.diff(draws).std() > 1000
    np.testing.assert_allclose(fit.curvature, np.ones((2, 2)))


def test_a_mode_on_the_edge_is_refused():
    with pytest.raises(ValueError, match="edge of its support"):
        credent.laplace(lambda q: (-q[0] if q[0] >= 0 else -math.inf, -np.ones(1)), [1.0])


def test_a_density_without_a_mode_is_reported():
    with pytest.warns(RuntimeWarning) as caught:
        credent.laplace(lambda q: (q[0], np.ones(1)), [0.0])
    assert any("has a mode" in str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("density", "init", "message"),
    [
        (gamma, [-1.0], "finite"),
        (gamma, [np.nan], "finite"),
        (gamma, [[1.0], [2.0]], "shape"),
        (gamma, np.ones(10**6), "GiB"),
        (lambda q: (-q @ q, np.zeros(3)), [1.0, 2.0], "shape"),
    ],
)
def test_bad_input_is_refused(density, init, message):
    with pytest.raises(ValueError, match=message):
        credent.laplace(density, init)


def test_the_users_exception_reaches_them():
    def density(q):
        if q[0] > 1:
            raise KeyError("mine")
        return -((q[0] - 3) ** 2), -2 * (q - 3)

    with pytest.raises(KeyError, match="mine"):
        credent.laplace(density, [0.0])


def test_a_wrong_gradient_is_reported():
    with pytest.warns(RuntimeWarning, match="gradient looks wrong"):
        credent.laplace(lambda q: (-q @ q, -q), [1.0, 2.0])
