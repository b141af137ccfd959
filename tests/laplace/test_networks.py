"""Laplace and MAP on networks."""

import tracemalloc
import warnings

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_circles

import credent
from credent import BNNClassifier, BNNRegressor, Laplace
from credent._inference.laplace import mode

CIRCLES = make_circles(100, noise=0.02, random_state=42)


def fit_circles(method, seed=0):
    settings = {"activation": "relu", "prior": 1.0, "standardize": False, "random_state": seed}
    return BNNClassifier(hidden=[8], method=method, **settings).fit(*CIRCLES)


def wave(n=80, noise=0.1):
    rng = np.random.default_rng(0)
    x = rng.uniform(0.5, 2, n) * rng.choice([-1, 1], n)
    return x[:, None], np.sin(2 * x) + noise * rng.normal(size=n)


def fit_wave(method, **settings):
    model = BNNRegressor(hidden=[8], activation="tanh", method=method, random_state=0, **settings)
    return model.fit(*wave())


@pytest.fixture(scope="module")
def tuned():
    return fit_wave("laplace")


def test_circles_linearised_keeps_the_accuracy_that_sampled_weights_lose():
    linearised = fit_circles("laplace")
    assert linearised.laplace_.covariance.shape == (33, 33)
    assert not linearised.laplace_.notes
    assert fit_circles("map").score(*CIRCLES) >= 0.97
    assert linearised.score(*CIRCLES) >= 0.97
    assert fit_circles(Laplace(predictive="sampled")).score(*CIRCLES) < 0.8


def test_circles_logit_sd_grows_away_from_the_data():
    model = fit_circles(Laplace(covariance="diagonal", predictive="sampled"))
    sd = model.function_draws([[0.5, 0.5], [2, 2], [4, 4]]).std(axis=(0, 1))
    assert sd[0] < sd[1] < sd[2]


def test_an_indefinite_hessian_is_repaired_and_reported():
    indefinite = 0
    for seed in range(5):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            fit = fit_circles(Laplace(curvature="hessian"), seed).laplace_
        assert np.linalg.eigvalsh(fit.covariance).min() > 0
        if np.linalg.eigvalsh(fit.curvature).min() < 0:
            indefinite += 1
            assert "not positive definite" in fit.notes[0]
            assert fit.notes[0] in [str(warning.message) for warning in caught]
    assert indefinite


def test_iris_with_a_wide_prior_stays_as_accurate_as_the_mode():
    X, y = load_iris(return_X_y=True)
    settings = {"hidden": [16], "activation": "relu", "prior": 10.0, "random_state": 0}
    point, laplace = (
        BNNClassifier(method=method, **settings).fit(X, y).score(X, y)
        for method in ("map", "laplace")
    )
    assert point > 0.97
    assert laplace >= point - 0.02


def test_tuned_noise_and_bands(tuned):
    dist = tuned.predict_dist([[1.2], [0.0], [4.0]])
    assert dist.noise_std[0] == pytest.approx(0.1, rel=3 / 160**0.5)
    assert abs(dist.mean[0] - np.sin(2.4)) < 3 * dist.model_std[0]
    assert dist.model_std[0] < dist.model_std[1] < dist.model_std[2]
    assert tuned.diagnostics_.ok


def test_tuning_beats_scales_that_are_far_off(tuned):
    for settings in ({"noise": 0.5}, {"prior": 0.1}):
        assert tuned.log_evidence_ > fit_wave("laplace", **settings).log_evidence_


def test_function_draws_have_the_analytic_moments(tuned):
    X = np.linspace(-3, 3, 7)[:, None]
    dist, draws = tuned.predict_dist(X), tuned.function_draws(X).reshape(-1, 7)
    white = (draws - dist.mean) / dist.model_std
    np.testing.assert_allclose(white.mean(axis=0), 0, atol=4 / len(draws) ** 0.5)
    np.testing.assert_allclose(white.std(axis=0), 1, atol=4 / (2 * len(draws)) ** 0.5)


def test_map_is_laplaces_mode_without_model_uncertainty(tuned):
    X, _ = wave()
    dist = fit_wave("map").predict_dist(X)
    np.testing.assert_allclose(dist.mean, tuned.predict(X))
    assert not dist.model_std.any()


@pytest.mark.parametrize("curvature", ["gauss-newton", "hessian"])
def test_structures_are_parts_of_the_full_curvature(curvature):
    full, diagonal, last = (
        fit_wave(Laplace(curvature=curvature, covariance=covariance), prior=1.0, noise=0.1).laplace_
        for covariance in ("full", "diagonal", "last-layer")
    )
    np.testing.assert_allclose(np.diag(diagonal.curvature), np.diag(full.curvature), rtol=1e-6)
    np.testing.assert_allclose(last.curvature, full.curvature[-9:, -9:], atol=1e-6)
    np.testing.assert_array_equal(last.mean, full.mean[-9:])


def test_last_layer_is_exact_regression_on_the_hidden_units():
    X, y = wave()
    settings = {"prior": 2.0, "noise": 0.1, "standardize": False}
    model = fit_wave(Laplace(covariance="last-layer"), **settings)
    weights, biases = model.trace_.draws[0, 0, :16].reshape(2, 8)
    units = np.tanh(X * weights + biases)
    exact = BNNRegressor(hidden=[], method="exact", **settings).fit(units, y)
    assert model.log_evidence_ == pytest.approx(exact.log_evidence_, abs=1e-3)
    np.testing.assert_allclose(model.predict_dist(X).model_std, exact.predict_dist(units).model_std)


def test_an_unconverged_optimum_is_reported(monkeypatch):
    monkeypatch.setattr(mode, "_iterations", lambda model, data: 20)
    with pytest.warns(RuntimeWarning, match="still rising"):
        model = fit_wave("laplace", prior=1.0, noise=1e-3)
    assert (model.predict_dist([[0.0], [1.0]]).model_std > 0).all()


def test_a_million_weights_are_refused_before_allocating():
    model = BNNRegressor(hidden=[1000, 1000], method="laplace", prior=1.0)
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"GiB of memory.*'diagonal'.*'last-layer'"):
        model.fit(*wave())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 200e6


@pytest.mark.parametrize(
    "method",
    ["map", Laplace(covariance="diagonal"), Laplace(covariance="last-layer", predictive="sampled")],
    ids=str,
)
def test_a_saved_fit_predicts_the_same(method, tmp_path):
    model = fit_wave(method, prior=1.0, noise=0.1, draws=20)
    model.save(tmp_path / "model")
    loaded, X = credent.load(tmp_path / "model"), wave()[0]
    np.testing.assert_array_equal(loaded.function_draws(X), model.function_draws(X))
    np.testing.assert_array_equal(loaded.predict_dist(X).std, model.predict_dist(X).std)
