import tracemalloc
from unittest.mock import Mock

import numpy as np
import pytest
from scipy import integrate, special, stats
from support.networks import known_noise
from support.posteriors import LinearDraws

from credent._analysis.predictive import (
    PredictiveDistribution,
    class_probabilities,
    function_draws,
)
from credent._models.distributions.link import LogLink
from credent._models.posterior.base import Components
from credent._models.scale import Scale, Scales

FAMILIES = ("gaussian", "student", "lognormal")
X = np.random.default_rng(0).standard_normal((3000, 2))


def distribution(family="gaussian", inputs=X[:3], *, targets=1, draws=15, **options):
    rng = np.random.default_rng(1)
    weights = rng.normal(0.5, 0.4, (2, draws, 2, targets))
    noise = rng.uniform(0.2, 0.8, (2, draws, targets))
    posterior = LinearDraws(weights, noise, "student" if family == "student" else "gaussian")
    scales = Scales(
        tuple(
            Scale(1.0 + i, 0.6 + i, LogLink() if family == "lognormal" else None)
            for i in range(targets)
        )
    )
    return PredictiveDistribution(posterior, inputs, scales=scales, flat=targets == 1, **options)


@pytest.mark.parametrize("errors", [None, np.array([[0.7]])])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_summary_is_an_integral_of_the_density(family, errors):
    dist = distribution(family, X[:1], errors=errors)
    t = np.linspace(-8, 8, 8001)
    y = np.exp(t) if family == "lognormal" else np.sinh(t)
    repeated = None if errors is None else np.repeat(errors, len(y), axis=0)
    along = distribution(family, np.repeat(X[:1], len(y), axis=0), errors=repeated)
    density, cdf = np.exp(along.logpdf(y)), along.cdf(y)

    np.testing.assert_allclose(integrate.cumulative_simpson(density, x=y), cdf[1:], atol=1e-7)
    assert dist.mean == pytest.approx(integrate.simpson(y * density, x=y), rel=1e-6)
    variance = integrate.simpson((y - dist.mean) ** 2 * density, x=y)
    assert dist.std**2 == pytest.approx(variance, rel=1e-5)
    assert dist.std**2 == pytest.approx(dist.model_std**2 + dist.noise_std**2)
    assert [dist.cdf(end)[0] for end in dist.interval(0.8)] == pytest.approx([0.1, 0.9])
    at = 4500
    below = integrate.simpson(cdf[: at + 1] ** 2, x=y[: at + 1])
    above = integrate.simpson((1 - cdf[at:]) ** 2, x=y[at:])
    assert dist.crps(y[at]) == pytest.approx(below + above, rel=1e-4)
    assert stats.kstest(np.interp(dist.sample(4000, seed=0)[:, 0], y, cdf), "uniform")[1] > 1e-3


@pytest.mark.parametrize("family", FAMILIES)
def test_known_errors_add_to_the_noise_alone(family):
    errors = np.array([[0.0], [0.5], [3.0]])
    plain, with_errors = distribution(family), distribution(family, errors=errors)
    np.testing.assert_allclose(with_errors.mean, plain.mean)
    np.testing.assert_allclose(with_errors.model_std, plain.model_std)
    np.testing.assert_allclose(with_errors.noise_std, np.hypot(plain.noise_std, errors[:, 0]))


@pytest.mark.parametrize("log", [False, True])
def test_a_gaussian_posterior_gives_the_analytic_distribution(log):
    posterior = Mock(family=known_noise(0.4), shape=(1, 9))
    posterior.components.return_value = Components(*np.reshape([0.5, 0.09], (2, 1, 1, 1)))
    scales = Scales((Scale(link=LogLink() if log else None),))
    dist = PredictiveDistribution(posterior, X[:1], scales=scales, flat=True)
    if log:
        exact, mean = stats.lognorm(0.5, scale=np.exp(0.5)), stats.lognorm(0.3, scale=np.exp(0.58))
    else:
        exact, mean = stats.norm(0.5, 0.5), stats.norm(0.5, 0.3)
    assert dist.mean == pytest.approx(exact.mean())
    assert dist.std == pytest.approx(exact.std())
    assert dist.model_std == pytest.approx(mean.std())
    assert np.ravel(dist.interval(0.95)) == pytest.approx(exact.interval(0.95))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_row_gets_the_same_bits_alone_in_a_batch_or_in_threads(family):
    def summaries(dist):
        return np.stack([dist.mean, dist.std, *dist.interval(), dist.logpdf(2), dist.crps(2)])

    batch = summaries(distribution(family, X[:2100], draws=6, n_jobs=2))
    for rows in ([7], [2099, 2048, 3]):
        np.testing.assert_array_equal(
            summaries(distribution(family, X[rows], draws=6)), batch[:, rows]
        )


def test_shapes_follow_the_targets():
    one, two = distribution(), distribution(targets=2)
    for dist, shape in ((one, (3,)), (two, (3, 2))):
        results = [dist.mean, dist.noise_std, dist.quantile(0.3), dist.cdf(0), dist.crps(dist.mean)]
        assert {(result.shape, result.dtype.name) for result in results} == {(shape, "float64")}
        assert dist.quantile([0.1, 0.5, 0.6, 0.9]).shape == dist.sample(4).shape == (4, *shape)
    np.testing.assert_array_equal(one.logpdf(np.ones((3, 1))), one.logpdf(np.ones(3)))
    np.testing.assert_allclose(two.cdf(two.quantile(0.3)), 0.3)
    np.testing.assert_array_equal(two.cdf([1, 5])[:, 1], two.cdf(5)[:, 1])


@pytest.mark.parametrize("family", FAMILIES)
def test_gaps_and_infinities(family):
    dist, y = distribution(family), [np.nan, -np.inf, np.inf]
    np.testing.assert_array_equal(dist.cdf(y), [np.nan, 0, 1])
    np.testing.assert_array_equal(dist.logpdf(y), [np.nan, -np.inf, -np.inf])
    np.testing.assert_array_equal(dist.crps(y), [np.nan, np.inf, np.inf])


def test_a_lognormal_has_no_mass_below_zero():
    dist = distribution("lognormal")
    assert not dist.cdf(0).any()
    assert np.isneginf(dist.logpdf(-1)).all()
    np.testing.assert_allclose(dist.crps(-2), dist.crps(0) + 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda dist: dist.interval(90), "level must be strictly between"),
        (lambda dist: dist.quantile([0.5, 1.5]), "q must be strictly between"),
        (lambda dist: dist.cdf([1, 2, 3]), r"shape \(3, 2\)"),
        (lambda dist: dist.logpdf(np.ones((3, 1))), r"shape \(3, 2\)"),
        (lambda dist: dist.sample(0), "n must be"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(distribution(targets=2))


def test_samples_repeat_with_a_seed_and_share_a_draw_across_rows():
    dist = distribution(inputs=np.full((2, 2), 30.0))
    samples = dist.sample(200, seed=3)
    np.testing.assert_array_equal(samples, dist.sample(200, seed=3))
    assert np.corrcoef(samples.T)[0, 1] > 0.99


def test_small_tables_are_evaluated_once_and_only_on_demand():
    dist = distribution()
    dist._posterior.components = spy = Mock(wraps=dist._posterior.components)
    dist.mean[:] = 0
    dist.interval(), dist.cdf(0)
    assert spy.call_count == 1
    assert dist.mean.all()


def test_memory_does_not_grow_with_draws_times_rows():
    def peak(n_rows):
        dist = distribution(inputs=X[:n_rows], draws=2000)
        tracemalloc.start()
        try:
            dist.std, dist.cdf(0)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(3000) < 1.1 * peak(1100) < 3000 * 4000 * 8 / 2


def test_classes_average_probabilities_not_logits():
    two = LinearDraws(np.array([10.0, -1.0]).reshape(1, 2, 1, 1))
    second = special.expit([10, -1]).mean()
    np.testing.assert_allclose(class_probabilities(two, np.ones((1, 1))), [[1 - second, second]])
    three = LinearDraws(np.random.default_rng(0).normal(0, 500, (2, 5, 2, 3)))
    expected = special.softmax(three.functions(X), axis=-1).mean(axis=(0, 1))
    np.testing.assert_allclose(class_probabilities(three, X), expected, atol=1e-15)


def test_function_draws_are_in_original_units():
    posterior = LinearDraws(np.random.default_rng(0).standard_normal((2, 5, 2, 2)), 1.0)
    scales = Scales((Scale(1.0, 0.1, link=LogLink()), Scale(2.0, 0.2, link=LogLink())))
    expected = np.exp([1, 2] + posterior.functions(X) * [0.1, 0.2])
    np.testing.assert_allclose(function_draws(posterior, X, scales), expected)
