"""Each family's density against SciPy's, its own cdf, and its predictions."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from scipy.special import expit, softmax
from support.networks import FAMILIES, name_of, random_data

from credent._models import Categorical, Continuous, Count, Data, Noise, Ordered
from credent._models.families import ClassFamily, family_from_record
from credent._models.scale import Scale

STUDENT = stats.t(4, scale=np.sqrt(0.5))
SHARES = {"gaussian": 0.0, "student": 1.0, "long-tailed": 0.05}  # of Student's t


def each(kind):
    chosen = [family for family in FAMILIES if isinstance(family, kind)]
    return pytest.mark.parametrize("family", chosen, ids=name_of)


def example(family, plain=False):
    rng = np.random.default_rng(0)
    raw = rng.normal(size=(40, family.n_outputs + family.n_parameters))
    return raw, random_data(rng, 40, 1, family, plain)


def noise_variance(family, raw):
    """As docs/model.md states it."""
    noise, level = family.noise, raw[:, -2:]
    if noise.kind == "varying":
        level = level + noise.swing * np.tanh(raw[:, 2:4] / noise.swing)
    learned = 1e-4 + 10 * expit(level - np.log(10)) if noise.is_learned else 1
    return np.square(np.multiply(noise.unit, learned)) + np.square(noise.floor)


def blend(family, method, z):
    share = SHARES[family.name]
    return (1 - share) * getattr(stats.norm, method)(z) + share * getattr(STUDENT, method)(z)


@each(Continuous)
def test_a_continuous_density_and_cdf_are_scipys(family):
    raw, data = example(family)
    sd = np.sqrt(noise_variance(family, raw) + data.errors**2)
    z, low, high = ((y - raw[:, :2]) / sd for y in (data.targets, data.lower, data.upper))
    below, up_to = blend(family, "cdf", low), blend(family, "cdf", high)
    between = np.where(low > 0, blend(family, "sf", low) - blend(family, "sf", high), up_to - below)
    expected = np.log(np.where(data.inexact, between, blend(family, "pdf", z) / sd))
    assert_allclose(family.log_density(raw, data), np.nan_to_num(expected), rtol=1e-8, atol=1e-12)
    assert_allclose(family.cdf_range(raw, data), [below, up_to], atol=1e-12)


@each(Continuous)
def test_an_intervals_probability_is_the_integral_of_the_density(family):
    raw, y = example(family)[0][:1], np.linspace(-0.5, 2, 2001)[:, None] * np.ones(2)
    densities = np.exp(family.log_density(raw, Data(None, y)))
    whole = Data(None, y[:1], lower=y[:1], upper=y[-1:])
    expected = integrate.simpson(densities, x=y, axis=0)
    assert_allclose(np.exp(family.log_density(raw, whole))[0], expected, rtol=1e-8)


@each(Count)
def test_counts_are_scipys_negative_binomial(family):
    raw, data = example(family)
    size = 1 / noise_variance(family, raw)
    exact = stats.nbinom(size, size / (size + data.exposure * np.exp(raw[:, :2])))
    assert_allclose(family.log_density(raw, data), np.nan_to_num(exact.logpmf(data.targets)))
    expected = [exact.cdf(data.targets - 1), exact.cdf(data.targets)]
    assert_allclose(family.cdf_range(raw, data), expected, atol=1e-12)


def test_counts_without_noise_are_poissons():
    counts, raw = np.arange(60.0)[:, None], np.array([[np.log(20), -50]])
    found = Count(Noise("constant", (0.5,))).log_density(raw, Data(None, counts))
    assert_allclose(found, stats.poisson(20).logpmf(counts), atol=1e-5)


@each(ClassFamily)
def test_classes_have_their_textbook_probabilities(family):
    raw, data = example(family)
    if isinstance(family, Categorical):
        expected = softmax(raw, axis=1)
    else:
        gaps = 4 / family.n_classes * np.exp(raw[:, 1:])
        cuts = np.cumsum(np.pad(gaps, ((0, 0), (1, 0))), axis=1) - gaps.sum(axis=1)[:, None] / 2
        expected = np.diff(stats.logistic.cdf(cuts - raw[:, :1]), prepend=0, append=1)
    assert_allclose(np.exp(family.log_probabilities(raw)), expected)
    of_observed = np.take_along_axis(expected, data.targets.astype(int), axis=1)
    assert_allclose(np.exp(family.log_density(raw, data)), of_observed)


@pytest.mark.parametrize(
    "family",
    [x for x in FAMILIES if not isinstance(x, ClassFamily)],
    ids=name_of,
)
def test_a_prediction_has_the_density_that_was_fitted(family):
    raw, data = example(family, plain=True)
    predicted = family.distribution(raw[None], np.zeros(()), 0, Scale(), data)
    assert_allclose(predicted.logpdf(data.targets[:, 0]), family.log_density(raw, data)[:, 0])
    assert_allclose(predicted.cdf(data.targets[:, 0]), family.cdf_range(raw, data)[1][:, 0])


@pytest.mark.parametrize("family", [FAMILIES[i] for i in (0, 3, 6, -2, -1)], ids=name_of)
def test_information_is_the_variance_of_the_gradient(family):
    rng, n = np.random.default_rng(0), 100_000
    raw = np.tile(rng.normal(size=family.n_outputs), (n, 1))
    if isinstance(family, ClassFamily):
        targets = rng.choice(family.n_classes, (n, 1), p=np.exp(family.log_probabilities(raw[0])))
    else:
        targets = raw + family.shape.sample(rng, (n, 2)) * np.sqrt(noise_variance(family, raw))
    data = Data(None, targets)
    root, gradient = family.information_root(raw, data)[0], family.gradient(raw, data)
    products = gradient[:, :, None] * gradient[:, None]
    assert (abs(products.mean(axis=0) - root.T @ root) < 5 * products.std(axis=0) / n**0.5).all()


@each(object)
def test_a_weight_multiplies_the_log_likelihood(family):
    raw, data = example(family)
    unweighted = family.log_likelihood(raw, replace(data, weights=None))
    assert_allclose(family.log_likelihood(raw, data), data.weights[:, 0] * unweighted)


@each(object)
def test_a_family_survives_its_record(family):
    assert family_from_record(family.to_record()) == family


def test_varying_noise_stays_within_its_ratio_of_the_level():
    noise = Noise("varying", (1.0,))
    sds = np.sqrt(noise.variance(np.array([[-1e9, -4], [0, -4], [1e9, -4]])))[:, 0]
    assert_allclose(sds / sds[1], [0.1, 1, 10], rtol=0.06)


def test_ordered_classes_move_up_with_the_function():
    raw = np.column_stack([np.linspace(-9, 9, 50), np.zeros((50, 3))])
    at_most = np.cumsum(np.exp(Ordered(5).log_probabilities(raw)), axis=1)[:, :-1]
    assert (np.diff(at_most, axis=0) < 0).all()
