"""Every summary of a predictive distribution against its own cdf, including point masses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from credent._models.distributions import Grid, PointMasses
from credent._models.distributions.counts import Counts
from credent._models.distributions.link import LogLink
from credent._models.distributions.mixture import LogMixture, Mixture
from credent._models.distributions.shapes import SHAPES

LOCATION, SD = np.array([0.2, 1.0, 2.1]), np.array([0.9, 0.5, 0.7])
RECORDINGS = {
    "bounds": PointMasses(0.0, 2.5),
    "floor": PointMasses(low=0.5),
    "inferred masses": PointMasses(0.0, 2.5, 0.05, 0.1),
    "a bound and an inferred mass": PointMasses(0.0, 2.5, 0.0, 0.1),
    "inferred masses within bounds": PointMasses(0.0, 2.5, 0.05, 0.1, -0.75, 4.0),
    "closed grid": Grid(0.0, 3.0, 1.0, 0.0),
    "open grid": Grid(step=0.5, anchor=0.25),
}


def truth(kind, n_rows):
    location, sd = np.tile(LOCATION, (n_rows, 1)), np.tile(SD, (n_rows, 1))
    if kind == "log":
        return LogMixture(location / 2, sd / 2, SHAPES["gaussian"], link=LogLink(-1.0, -0.5))
    return Mixture(location, sd, SHAPES[kind])


def continuous(kind, recording):
    return lambda n_rows: RECORDINGS[recording].applied_to(truth(kind, n_rows))


def counts(log_mean, size):
    return lambda n: Counts(np.tile(log_mean + LOCATION / 3, (n, 1)), np.tile(size * SD, (n, 1)))


FINE = np.arange(-120_000, 120_001) / 2000
CASES = {
    **{f"{k}, {r}": (continuous(k, r), FINE) for k in (*SHAPES, "log") for r in RECORDINGS},
    "rare counts": (counts(-2, 3), np.arange(-4, 2000) / 8),
    "clumped counts": (counts(1.5, 0.8), np.arange(-4, 8000) / 8),
    "large counts": (counts(8, 30), np.arange(0.0, 40_000)),
}
cases = pytest.mark.parametrize(("make", "grid"), CASES.values(), ids=list(CASES))


@cases
def test_moments_quantiles_crps_and_samples_follow_from_the_cdf(make, grid):
    one, cdf, step = make(1), make(len(grid)).cdf(grid), grid[1] - grid[0]
    is_count = isinstance(one, Counts)
    masses, places = np.diff(cdf), grid[1:] - step / 2 * (not is_count)
    assert masses.min() >= -1e-15 and masses.sum() == pytest.approx(1, abs=1e-6)

    mean, model_variance, noise_variance = one.moments()[:, 0]
    sd = np.sqrt(masses @ (places - masses @ places) ** 2)
    assert mean == pytest.approx(masses @ places, abs=2e-3 * sd)
    # A grid leaves out the last 0.02% of each tail, which under Student's t is 1% of the sd.
    assert np.sqrt(model_variance + noise_variance) == pytest.approx(sd, rel=0.01)
    for q in (1e-5, 0.05, 0.5, 0.95):
        assert one.quantile(q)[0] == pytest.approx(grid[np.argmax(cdf >= q)], abs=1.01 * step)
    for y in (grid[0] - 1, *one.quantile(0.3), np.round(mean + 2 * sd)):
        above = grid + step / 2 > y
        expected = step * np.array([np.sum(cdf[~above] ** 2), np.sum((1 - cdf[above]) ** 2)])
        expected[1] += max(grid[0] - y, 0)
        assert_allclose(one.squared_tails(np.array([y]))[:, 0], expected, atol=3e-3 * sd)

    rng = np.random.default_rng(0)
    samples = one.sample(rng.integers(3, size=3000), rng)[:, 0]
    at = make(len(samples))
    randomised = at.cdf(samples) - rng.random(len(samples)) * at.mass(samples)
    assert stats.kstest(randomised, "uniform").pvalue > 1e-4


@cases
def test_logpdf_is_the_jump_of_the_cdf_at_a_point_mass_and_its_slope_elsewhere(make, grid):
    y = np.array([-0.6, -0.02, 0.0, 0.3, 0.6, 1.0, 2.0, 2.5, 2.6, 3.2, 4.1, 3000])
    each = make(len(y))
    jump, mass = each.cdf(y) - each.cdf(y - 1e-7), each.mass(y)
    expected = np.where(mass > 0, jump, (each.cdf(y + 2e-7) - each.cdf(y + 1e-7)) / 1e-7)
    assert_allclose(np.exp(each.logpdf(y)), expected, rtol=1e-4, atol=1e-7)
    assert_allclose(mass, jump, atol=1e-5)


@cases
def test_missing_and_infinite_values(make, grid):
    three, y = make(3), np.array([np.nan, -np.inf, np.inf])
    assert_array_equal(three.cdf(y), [np.nan, 0, 1])
    assert_array_equal(three.logpdf(y), [np.nan, -np.inf, -np.inf])
    assert_array_equal(three.squared_tails(y).sum(axis=0), [np.nan, np.inf, np.inf])


@pytest.mark.parametrize("recording", ["bounds", "closed grid", "inferred masses"])
@pytest.mark.parametrize("location", [-1e6, 1e6])
def test_a_true_value_far_beyond_an_end_gives_that_end(recording, location):
    ends = RECORDINGS[recording]
    far = ends.applied_to(Mixture(np.full((1, 2), location), np.ones((1, 2)), SHAPES["gaussian"]))
    end = ends.low if location < 0 else ends.high
    assert far.moments()[0] == pytest.approx(end)
    assert far.quantile(0.05) <= end <= far.quantile(0.95) < end + 0.5


def test_only_declared_bounds_have_exact_point_masses():
    y = np.array([0.0, 2.5])
    assert continuous("gaussian", "bounds")(2).mass(y).all()
    assert not continuous("gaussian", "inferred masses")(2).mass(y).any()
    assert not continuous("gaussian", "closed grid")(2).mass(y).any()
