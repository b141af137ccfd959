"""The Gaussian process, dense and from neighbours, against plain algebra."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from support.posteriors import LinearDraws

from credent._models import Continuous, Data, Noise
from credent._models.gaussian_process import (
    Kernel,
    Observations,
    ProcessPosterior,
    ResidualSearch,
    StandaloneSearch,
    ZeroMean,
    kriging,
    likelihood,
)
from credent._models.gaussian_process.conditioned import ConditionedProcess
from credent._models.gaussian_process.kernel import MainEffect

KERNEL = Kernel(
    np.array([4.0, 2.0, 0.0]),
    smoothness=1.5,
    variance=0.8,
    noise_factor=0.0,
    extra_noise=0.04,
    cluster_variance=0.0,
)
RNG = np.random.default_rng(0)
X, NEW = RNG.random((150, 3)), RNG.random((20, 3))
Y = np.sin(9 * X[:, 0]) * X[:, 1] + RNG.normal(0, 0.2, 150)


class NoiseModel(LinearDraws):
    family = Continuous(Noise("constant", (1.0,)))


def posterior(n_draws=4, kernel=KERNEL):
    """A standalone process. Its noise model has slopes, which must play no part."""
    noise, clusters = NoiseModel(np.ones((2, n_draws // 2, 3, 1)), noise=0.0), np.arange(150)
    targets = Observations.of_targets(noise, Data(X, Y[:, None]), clusters, 0, 0.5)
    return ProcessPosterior(ZeroMean(noise, [0]), {0: kernel}, {0: targets}, clusters)


def textbook(X, y, new, linear=0, quadratic=0, main=0):
    def kernel(*pair):
        a, b = ((x - X.mean(axis=0)) * KERNEL.inverse_length_scales for x in pair)
        p, q = (
            z / (1 + (x - X.mean(axis=0)) ** 4) ** 0.25 for z, x in zip((a, b), pair, strict=True)
        )
        trend = linear * (p @ q.T) + quadratic * (p @ q.T) ** 2
        trend += main * np.exp(-cdist(*(7 * x[:, [1]] for x in pair), "sqeuclidean") / 2)
        return 0.8 * (1 + cdist(a, b, "sqeuclidean") / 3) ** -1.5 + trend

    weights = np.linalg.solve(kernel(X, X) + 0.04 * np.eye(len(X)), kernel(X, new))
    return y @ weights, kernel(new, new) - kernel(new, X) @ weights


def observed(X, y, clusters=None):
    rows, learned = np.arange(len(y)), np.full(len(y), y.var())
    clusters = rows if clusters is None else clusters
    return Observations(rows, clusters, X, y[:, None], learned, 0 * y, 1 + 0 * y)


@pytest.fixture(params=["dense", "local"])
def tolerance(request, monkeypatch):
    """Neighbours alone come within a fraction of the noise's sd, 0.2."""
    monkeypatch.setattr(kriging, "MEDIUM_TABLE", 1000 if request.param == "dense" else 0)
    return 1e-6 if request.param == "dense" else 0.07


def test_the_moments_are_the_textbooks(tolerance):
    (raw, variance), (mean, covariance) = posterior().components(NEW), textbook(X, Y, NEW)
    assert_allclose(raw[0, :, 0], mean, atol=tolerance)
    assert_allclose(np.sqrt(variance[0, :, 0]), np.sqrt(covariance.diagonal()), atol=tolerance)


def test_a_residual_process_corrects_its_network():
    network, clusters = NoiseModel(np.ones((1, 2, 3, 1)), noise=0.0), np.arange(150)
    residuals = Observations.of_residuals(network, Data(X, Y[:, None]), clusters, 0)
    raw, _ = ProcessPosterior(network, {0: KERNEL}, {0: residuals}, clusters).components(NEW)
    expected = NEW.sum(axis=1) + textbook(X, Y - X.sum(axis=1), NEW)[0]
    assert_allclose(raw[0, :, 0], expected, atol=1e-6)


def test_a_row_is_left_out_of_its_own_prediction(tolerance):
    raw, variance = posterior().left_out(Data(X, Y[:, None]), np.array([3, 77]))
    for place, row in enumerate([3, 77]):
        mean, covariance = textbook(np.delete(X, row, axis=0), np.delete(Y, row), X[[row]])
        found = raw[0, place, 0], variance[0, place, 0] ** 0.5
        assert found == pytest.approx((mean[0], covariance[0, 0] ** 0.5), abs=tolerance)


def test_draws_vary_together_as_the_textbook_says():
    rows = np.vstack([NEW[:4], NEW[:4] + 0.02, NEW[:4] + 1])
    draws, (mean, covariance) = posterior(4000).raw(rows)[..., 0], textbook(X, Y, rows)
    sd = np.sqrt(covariance.diagonal())
    assert_allclose(draws.mean(axis=0), mean, atol=1e-6)
    # The prior has 256 frequencies, which leave an error of about a tenth.
    assert_allclose(draws.std(axis=0), sd, rtol=0.2)
    assert_allclose(np.corrcoef(draws.T), covariance / np.outer(sd, sd), atol=0.2)


def test_a_draw_does_not_depend_on_the_other_rows_or_draws(tolerance):
    alone = posterior().raw(NEW[7:8], np.array([2]))
    assert_allclose(alone, posterior().raw(NEW)[2:3, 7:8], atol=1e-12)


def test_gradients_are_the_slopes_of_the_draws(tolerance):
    process, steps = posterior(), 1e-6 * np.eye(3)
    slopes = [(process.raw(NEW + step) - process.raw(NEW - step))[..., 0] / 2e-6 for step in steps]
    assert_allclose(
        process.gradients(NEW)[:, :, 0], np.stack(slopes, axis=-1), rtol=1e-4, atol=1e-4
    )


def test_the_mean_does_not_jump_where_neighbours_change(monkeypatch):
    monkeypatch.setattr(kriging, "MEDIUM_TABLE", 0)
    changes = [
        np.abs(np.diff(posterior().components(np.linspace(X[0], X[1], n)).raw[0, :, 0])).max()
        for n in (2_000, 20_000)
    ]
    assert changes[1] < changes[0] / 5


@pytest.mark.parametrize("main", [0, 2.0])
def test_a_trend_and_a_main_effect_have_the_moments_draws_and_gradients_of_their_kernel(main):
    kernel = replace(KERNEL, linear=0.1, quadratic=0.05, origin=X.mean(axis=0))
    kernel = replace(kernel, main_effects=(MainEffect(1, 7.0, main),) if main else ())
    rows, steps = np.vstack([NEW[:4], NEW[:4] + 1]), 1e-6 * np.eye(3)
    process, (mean, covariance) = posterior(4000, kernel), textbook(X, Y, rows, 0.1, 0.05, main)
    raw, variance = process.components(rows)
    assert_allclose(raw[0, :, 0], mean, atol=1e-6)
    assert_allclose(variance[0, :, 0], covariance.diagonal(), atol=1e-6)
    assert_allclose(process.raw(rows)[..., 0].std(axis=0), variance[0, :, 0] ** 0.5, rtol=0.2)
    slopes = [(process.raw(rows + x) - process.raw(rows - x))[..., 0] / 2e-6 for x in steps]
    assert_allclose(process.gradients(rows)[:, :, 0], np.stack(slopes, axis=-1), atol=1e-4)


def test_the_uncertainty_of_a_trend_levels_off_far_from_the_data():
    y = 2 * X[:, 0] * X[:, 1] - X[:, 2] + np.random.default_rng(0).normal(0, 0.1, 150)
    kernel = StandaloneSearch(observed(X, y), [1] * 3, has_trend=True).fit()
    process = ConditionedProcess(kernel, observed(X, y), 0, 1)
    far, further = (process.moments(NEW + x)[1] for x in (1e3, 1e6))
    assert kernel.has_trend
    assert_allclose(far, further, rtol=0.01)


@pytest.mark.parametrize(
    "kind",
    [ResidualSearch, StandaloneSearch, partial(StandaloneSearch, has_trend=True, main_effects=[0])],
)
def test_the_gradient_of_the_marginal_likelihood(kind, monkeypatch):
    monkeypatch.setattr(likelihood, "MIN_FLOAT32_NOISE", np.inf)  # for the finite differences
    search, scales = kind(observed(X, Y, np.arange(150) // 3), [1, 2]), np.array([4.0, 2, 2])
    kernel = replace(KERNEL, inverse_length_scales=scales, noise_factor=0.1, cluster_variance=0.02)
    logs = search._logs_of(kernel)
    blocks = search._blocks(logs, 9)
    expected = approx_fprime(logs, lambda x: search._loss(x, blocks).value, 1e-6)
    assert_allclose(search._loss(logs, blocks).gradient, expected, rtol=1e-3, atol=1e-3)


def test_an_error_that_replicates_share_is_separated_from_their_independent_noise():
    rng, clusters = np.random.default_rng(0), np.arange(300) // 3
    x = rng.random((100, 1))[clusters]
    y = np.sin(3 * x[:, 0]) + rng.normal(0, 0.3, 100)[clusters] + rng.normal(0, 0.05, 300)
    found = StandaloneSearch(observed(x, y, clusters), [1]).fit()
    # An sd from 100 values has an error of 7%.
    assert found.cluster_variance**0.5 == pytest.approx(0.3, rel=0.2)
    assert (found.noise_factor * y.var() + found.extra_noise) ** 0.5 == pytest.approx(0.05, rel=0.2)


@pytest.mark.parametrize("n_rows", [200, 2000])
def test_ripples_are_found_in_their_own_input_and_noise_is_not(n_rows):
    rng = np.random.default_rng(1)
    X, noise = rng.random((n_rows, 4)), rng.normal(0, 0.3, n_rows)
    found = ResidualSearch(observed(X, noise + np.sin(40 * X[:, 2])), [1] * 4).fit()
    assert found.inverse_length_scales[2] > 10 * np.delete(found.inverse_length_scales, 2).max()
    assert ResidualSearch(observed(X, noise), [1] * 4).fit() is None


def test_only_an_input_that_oscillates_on_its_own_gets_a_main_effect():
    rng = np.random.default_rng(2)
    X, new = rng.random((60, 4)), rng.random((200, 4))

    def fitted(function):
        y = function(X) + rng.normal(0, 0.02, 60)
        search = StandaloneSearch(rows := observed(X, y - y.mean()), [1] * 4, has_trend=True)
        kernel = search.add_main_effects(search.fit())
        errors = ConditionedProcess(kernel, rows, 0, 1).moments(new)[0][:, 0] - function(new)
        return [effect.position for effect in kernel.main_effects], errors.std()

    inputs, error = fitted(lambda X: 2 * X[:, 0] * X[:, 1] + np.sin(15 * X[:, 2]))
    assert inputs == [2]
    assert error < 0.04
    assert fitted(lambda X: np.sin(3 * X[:, 0] + 2 * X[:, 1]))[0] == []
