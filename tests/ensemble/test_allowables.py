"""A tolerance bound allows for the tail's shape, for few lots, and for uneven scatter."""

import numpy as np
import pytest
from scipy import stats
from support.estimators import automatic

from credent._analysis.tails import Tails
from credent._models import Continuous, Data, Noise
from credent._models.posterior.base import Components
from credent._models.posterior.mixture import Tabulated


def learned_quantiles(z, level, **fields):
    """Draws of a quantile of the noise, for a model that takes it to be standard normal."""
    draws = Components(np.zeros((200, len(z), 1)), np.zeros(()))
    posterior = Tabulated(Continuous(Noise("known", (1.0,))), draws)
    return Tails(posterior, Data(np.arange(len(z)), z[:, None], **fields)).quantiles(level)[:, 0]


@pytest.mark.parametrize("noise", [stats.norm(), stats.gumbel_l(0.37, 0.8), stats.t(4, 0, 0.7)])
@pytest.mark.parametrize("level", [0.01, 0.99])
def test_many_residuals_teach_each_tail(noise, level):
    z = noise.ppf((np.arange(2000) + 0.5) / 2000)
    assert np.median(learned_quantiles(z, level)) == pytest.approx(noise.ppf(level), rel=0.08)


def test_a_flawed_minority_sets_the_bound():
    z = stats.norm.ppf((np.arange(500) + 0.5) / 500)
    z[::50] = -8
    assert np.quantile(learned_quantiles(z, 0.01), 0.05) <= -8


def test_a_censored_tail_stays_uncertain_and_the_other_does_not():
    z = stats.norm.ppf((np.arange(1000) + 0.5) / 1000)
    ends = {"lower": z.clip(max=0.2)[:, None], "upper": np.where(z > 0.2, np.inf, z)[:, None]}
    assert np.median(learned_quantiles(z, 0.01, **ends)) == pytest.approx(-2.33, rel=0.08)
    seen, unseen = (np.quantile(learned_quantiles(z, 0.99, **x), 0.95) for x in ({}, ends))
    assert unseen - 2.33 > 2 * (seen - 2.33)


def test_a_basis_values_hold_for_weibull_strengths():
    at, passing = np.array([[0.2], [0.5], [0.8]]), []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        x = rng.random((120, 1))
        model = automatic().fit(x, (100 - 20 * x[:, 0]) * rng.weibull(12, 120))
        bound = model.predict_dist(at).tolerance_bound(0.99)
        passing.append(stats.weibull_min.sf(bound, 12, scale=100 - 20 * at[:, 0]))
    assert 0.99 < np.median(passing) < 0.9999


def test_three_lots_give_about_the_classical_bound_on_their_means():
    rng, lot = np.random.default_rng(0), np.arange(36) // 12
    x, y = rng.random((36, 1)), rng.normal(np.array([94, 101, 105])[lot], 0.5)
    bound = automatic().fit(x, y, groups=lot).predict_dist([[0.5]]).tolerance_bound()
    factor = stats.nct.ppf(0.95, 2, stats.norm.ppf(0.9) * 3**0.5) / 3**0.5
    sd = y.reshape(3, -1).mean(axis=1).std(ddof=1)
    assert (y.mean() - bound[0]) / sd == pytest.approx(factor, rel=0.3)


def test_the_scatter_follows_a_constrained_input():
    heat = np.repeat([20.0, 60, 100, 140, 180], 30)
    strength = np.random.default_rng(0).normal(500 - 0.8 * heat, np.where(heat > 150, 16, 2))
    dist = automatic(monotonic={0: -1}).fit(heat[:, None], strength).predict_dist([[20], [180]])
    assert dist.noise_std[1] > 3 * dist.noise_std[0]
    assert 0.9 < stats.norm.sf(dist.tolerance_bound()[1], 356, 16) < 0.999
