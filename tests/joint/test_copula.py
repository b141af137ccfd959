"""The copula, on scores whose correlations are known."""

import numpy as np
import pytest
from scipy import stats

from credent._analysis.copula import UNKNOWN, Copula, box_probability, truncated_moments

CORRELATION = np.array([[1, 0.8, -0.5, 0], [0.8, 1, -0.4, 0], [-0.5, -0.4, 1, 0], [0, 0, 0, 1]])


def scores(correlation, n, seed=0):
    rng = np.random.default_rng(seed)
    return rng.multivariate_normal(np.zeros(len(correlation)), correlation, n)


def fitted(ends):
    return Copula.fit(ends, np.ones(ends.shape[1]))


def test_correlations_survive_holes_censoring_and_rounding():
    z = scores(CORRELATION, 1500)
    ends = np.array([z, z])
    ends[:, z[:, 0] < 0.3, 0] = [[-np.inf], [0.3]]
    ends[:, :, 1] = np.round(z[:, 1] / 2) * 2 + [[-1], [1]]
    ends = np.where(np.random.default_rng(1).random(z.shape) < 0.3, UNKNOWN, ends)
    found = fitted(ends).correlation
    assert found == pytest.approx(CORRELATION, abs=0.08)
    assert not found[3, :3].any()


def test_many_unrelated_targets_are_nearly_all_left_apart():
    z = scores(np.eye(100), 60)
    assert np.count_nonzero(np.triu(fitted(np.array([z, z])).moments, 1)) <= 5


def test_more_known_targets_than_rows_still_give_an_honest_variance():
    gaps = np.subtract.outer(np.arange(120), np.arange(120))
    correlation = 0.9 * np.exp(-((gaps / 50) ** 2)) + 0.1 * np.eye(120)
    z, new = scores(correlation, 50), scores(correlation, 500, seed=1)
    known = np.where(np.arange(120) < 80, np.array([new, new]), UNKNOWN)
    means, variances = (x[:, 80:] for x in fitted(np.array([z, z])).conditioned(known))
    errors = new[:, 80:] - means
    assert errors[:, :10].std() < 0.5
    assert np.mean(errors**2 / variances) == pytest.approx(1, abs=0.35)


def test_a_curve_with_many_holes_is_completed_nearly_as_well_as_is_possible():
    gaps = np.subtract.outer(np.arange(40), np.arange(40))
    correlation = 0.99 * np.exp(-((gaps / 20) ** 2)) + 0.01 * np.eye(40)
    z, new = scores(correlation, 50), scores(correlation, 500, seed=1)
    copula = fitted(np.where(np.random.default_rng(2).random(z.shape) < 0.2, UNKNOWN, [z, z]))
    means, _ = copula.conditioned(np.where(np.arange(40) < 39, np.array([new, new]), UNKNOWN))
    assert np.std(new[:, -1] - means[:, -1]) < 1.5 / np.linalg.inv(correlation)[-1, -1] ** 0.5


def test_a_box_has_the_probability_that_scipy_gives():
    low = np.array([[-1, -np.inf, 0, -2], [2, 2, -np.inf, -np.inf], [1, 0, 0, 0]])
    high = np.array([[1, 0.5, np.inf, 1], [np.inf, np.inf, -2, np.inf], [1, 1, 1, 1]])
    normal = stats.multivariate_normal(cov=CORRELATION, abseps=1e-6, seed=0)
    expected = [normal.cdf(b, lower_limit=a) for a, b in zip(low[:2], high[:2], strict=True)]
    found = box_probability(stats.norm.cdf(low), stats.norm.cdf(high), np.array([CORRELATION] * 3))
    assert found == pytest.approx([*expected, 0], rel=0.02)


def test_truncated_moments_hold_far_into_either_tail():
    ends = np.array([[-np.inf, 12, -0.5, -np.inf], [-12, np.inf, 2, np.inf]])
    assert np.array(truncated_moments(ends)) == pytest.approx(
        np.array(stats.truncnorm.stats(*ends))
    )
