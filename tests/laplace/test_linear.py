"""Linear models, where every answer is known in closed form."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

import credent
from credent import BNNClassifier, BNNRegressor, Laplace

GAUSSIAN_METHODS = [
    "exact",
    "laplace",
    Laplace(curvature="hessian"),
    Laplace(covariance="last-layer", predictive="sampled"),
]


def linear(method="exact", **settings):
    defaults = {"prior": 1.0, "noise": 0.1, "standardize": False, "random_state": 0}
    return BNNRegressor(hidden=[], method=method, **{**defaults, **settings})


def rows(n=40):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 3)) @ [[1, 0.8, 0], [0, 0.6, 0.5], [0, 0, 1]] + 0.5
    return X, X @ [1.0, -2.0, 0.5] + 1 + 0.3 * rng.normal(size=n)


def conjugate(X, y, prior, noise):
    """The mean, covariance and log evidence, worked out over the rows instead of the weights."""
    design = np.column_stack([X, np.ones(len(X))])
    marginal = prior**2 * design @ design.T + np.eye(len(X)) * noise**2
    gain = prior**2 * np.linalg.solve(marginal, design).T
    covariance = prior**2 * (np.eye(design.shape[1]) - gain @ design)
    return gain @ y, covariance, stats.multivariate_normal(cov=marginal).logpdf(y)


@pytest.mark.parametrize("method", GAUSSIAN_METHODS, ids=str)
def test_six_points(method):
    X, y = np.c_[[-2, -1.8, -1, 1, 1.8, 2]], [-2, 1.2224, 4, 4, 1.2224, -2]
    model = linear(method, chains=3, draws=1000).fit(X, y)
    np.testing.assert_allclose(model.laplace_.mean, [0, 1.0723461], atol=1e-7)
    np.testing.assert_allclose(
        model.laplace_.covariance, np.diag([0.0246258, 0.0407909]) ** 2, atol=1e-8
    )
    assert model.log_evidence_ == pytest.approx(-1802.47475, abs=1e-5)
    # The energy above the mode's is exponential, with a mean and sd of 1.
    excess = model.trace_.stats["potential_energy"] - 1797.40937
    assert excess.shape == (3, 1000)
    assert excess.min() > -1e-6 * 1797  # The energies come from the float32 kernel.
    assert excess.mean() == pytest.approx(1, abs=4 / 3000**0.5)


@pytest.mark.parametrize("method", GAUSSIAN_METHODS, ids=str)
def test_moments_evidence_bands_and_draws_are_the_exact_ones(method):
    X, y = rows()
    mean, covariance, evidence = conjugate(X, y, 2.0, 0.3)
    model = linear(method, prior=2.0, noise=0.3, draws=1000).fit(X, y)
    np.testing.assert_allclose(model.laplace_.mean, mean, rtol=1e-8)
    np.testing.assert_allclose(model.laplace_.covariance, covariance, rtol=1e-7)
    np.testing.assert_allclose(model.laplace_.precision @ covariance, np.eye(4), atol=1e-7)
    assert model.log_evidence_ == pytest.approx(evidence, rel=1e-9)

    design = np.column_stack([3 * X, np.ones(len(X))])
    dist = model.predict_dist(3 * X)
    np.testing.assert_allclose(dist.mean, design @ mean, rtol=1e-7)
    np.testing.assert_allclose(dist.model_std**2, np.diag(design @ covariance @ design.T), 1e-7)
    np.testing.assert_allclose(model.function_draws(3 * X), model.trace_.draws @ design.T, 1e-7)
    for draws in (model.trace_.draws.reshape(-1, 4), model.laplace_.sample(4000, seed=1)):
        white = np.linalg.solve(np.linalg.cholesky(covariance), (draws - mean).T)
        np.testing.assert_allclose(white @ white.T / 4000, np.eye(4), atol=4 * (2 / 4000) ** 0.5)


def test_the_estimators_density_gives_the_same_gaussian():
    X, y = rows()
    mean, covariance, evidence = conjugate(X, y, 1.0, 0.1)
    fit = credent.laplace(linear("nuts").density(X, y), np.zeros(4))
    np.testing.assert_allclose(fit.mean, mean, rtol=1e-7)
    np.testing.assert_allclose(fit.covariance, covariance, rtol=1e-6)
    assert fit.log_evidence == pytest.approx(evidence, rel=1e-8)


def test_diagonal_inverts_the_precisions_diagonal():
    X, y = rows()
    full = linear().fit(X, y).laplace_
    diagonal = linear(Laplace(covariance="diagonal")).fit(X, y).laplace_
    np.testing.assert_allclose(diagonal.mean, full.mean)
    np.testing.assert_allclose(diagonal.covariance, np.diag(1 / np.diag(full.precision)))


def test_tuning_finds_the_greatest_evidence():
    X, y = rows()
    errors = np.linspace(0, 0.3, len(y))
    model = linear(prior="hierarchical", noise="constant").fit(X, y, y_err=errors)

    def loss(logs):
        return -conjugate(X, y, np.exp(logs[0]), np.hypot(np.exp(logs[1]), errors))[2]

    best, tuned = minimize(loss, [0, -1]), model.trace_.settings
    assert model.log_evidence_ == pytest.approx(-best.fun, abs=1e-6)
    found = [tuned["prior_sd"][0, 0], tuned["noise_sd"][0, 0]]
    np.testing.assert_allclose(found, np.exp(best.x), rtol=1e-3)


def test_targets_with_missing_values_are_separate_regressions():
    X, y = rows()
    Y = np.column_stack([y, y[::-1]])
    Y[:10, 1] = np.nan
    model = linear(noise=[0.3, 2.0]).fit(X, Y)
    first, second = conjugate(X, y, 1, 0.3), conjugate(X[10:], Y[10:, 1], 1, 2.0)
    np.testing.assert_allclose(model.laplace_.mean.reshape(4, 2).T, [first[0], second[0]], 1e-7)
    assert model.log_evidence_ == pytest.approx(first[2] + second[2])


def test_each_target_gets_its_own_noise():
    X, _ = rows(400)
    Y = X[:, :2] + np.random.default_rng(1).normal(size=(400, 2)) * [0.01, 10]
    noise = BNNRegressor(hidden=[], method="exact").fit(X, Y).predict_dist(X[:1]).noise_std
    np.testing.assert_allclose(noise[0], [0.01, 10], rtol=4 / 800**0.5)


def test_pure_noise_keeps_an_error_bar():
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(100, 5)), rng.normal(size=100)
    design = np.column_stack([X, np.ones(100)])
    y -= design @ np.linalg.lstsq(design, y)[0]
    dist = BNNRegressor(hidden=[], method="exact").fit(X, y).predict_dist(X)
    # One parameter's worth of uncertainty remains: a variance of 1/n of the noise's.
    assert np.mean(dist.model_std**2 / dist.noise_std**2) == pytest.approx(0.01, rel=1e-3)


def test_student_ignores_an_outlier():
    X, y = rows(200)
    wild = np.where(np.arange(200) == 0, 100, y)
    clean = linear(noise=0.3).fit(X, y).predict_dist(X)
    dist = linear("laplace", likelihood="student", noise="constant").fit(X, wild).predict_dist(X)
    assert (abs(dist.mean - clean.mean) < 2 * clean.model_std).all()
    assert 0.3 < dist.noise_std[0] < 0.45


@pytest.mark.parametrize("n_classes", [2, 3])
def test_classifier_mode_is_ridge_logistic_regression(n_classes):
    X, y = rows(60)
    labels = np.argsort(np.argsort(y)) * n_classes // 60
    model = BNNClassifier(hidden=[], method="laplace", prior=2.0, standardize=False).fit(X, labels)
    peer = LogisticRegression(C=4.0, fit_intercept=False, tol=1e-10)
    peer.fit(np.column_stack([X, np.ones(60)]), labels)
    np.testing.assert_allclose(model.laplace_.mean, peer.coef_.T.ravel(), atol=1e-5)


@pytest.mark.parametrize("curvature", ["gauss-newton", "hessian"])
def test_collinear_inputs_with_tiny_noise(curvature):
    x = np.linspace(-1, 1, 30)
    with pytest.warns(RuntimeWarning, match="singular.* in 1 of 3 directions"):
        model = linear(Laplace(curvature=curvature), noise=1e-8).fit(np.c_[x, x], 2 * x)
    np.testing.assert_allclose(model.laplace_.mean, [1, 1, 0], atol=1e-5)
    assert np.isfinite(model.log_evidence_)
    # The data fix the weights' sum, and leave their difference to the prior.
    along, across = model.predict_dist([[1, 1], [1, -1]]).model_std
    assert along == pytest.approx(1e-8 * np.sqrt(1 / (x @ x) + 1 / 30), rel=1e-4)
    assert across == pytest.approx(np.sqrt(2))


def test_columns_of_very_different_scale_need_no_repair():
    X, y = rows()
    model = linear(prior=1e6).fit(X * [1e8, 1, 1e-2], y)
    expected = np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), y)[0] / [1e8, 1, 1e-2, 1]
    np.testing.assert_allclose(model.laplace_.mean, expected, rtol=1e-6)
    assert not model.laplace_.notes


@pytest.mark.parametrize(("X", "y"), [([[1.0]], [2.0]), ([[0.0], [1.0], [2.0]], [5.0] * 3)])
def test_one_row_or_constant_target(X, y):
    mean, std = BNNRegressor(hidden=[], method="exact").fit(X, y).predict(X, return_std=True)
    np.testing.assert_allclose(mean, y)
    assert np.isfinite(std).all()
    assert (std > 0).all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (BNNRegressor(hidden=[3], method="exact"), r"hidden=\[\]"),
        (BNNRegressor(hidden=[], method="exact", likelihood="student"), "Gaussian noise"),
        (BNNClassifier(hidden=[], method="exact"), "Gaussian noise"),
        (BNNRegressor(method=Laplace(covariance="kronecker")), "credent.torch"),
    ],
)
def test_what_has_no_closed_form_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit([[0.0], [1.0], [2.0]], [0, 1, 1])


def test_the_probit_approximation_is_close_to_the_average_over_draws():
    X, y = rows(60)
    labels = np.argsort(np.argsort(y)) // 20
    model = BNNClassifier(hidden=[], method="laplace", prior=1.0, random_state=0).fit(X, labels)
    logits = model.function_draws(3 * X)
    average = softmax(logits, axis=-1).mean(axis=(0, 1))
    ignoring_variance = softmax(logits.mean(axis=(0, 1)), axis=-1)
    error = abs(model.predict_proba(3 * X) - average).mean()
    assert error < abs(ignoring_variance - average).mean() * 2 / 3
