"""Every method and every public name is wired through, in the user's own units."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit
from support.estimators import TINY, alloys, classifier, regressor, rmse, wave

from credent import HMC, BNNClassifier, BNNRegressor, Laplace

SAMPLERS = ["auto", "mclmc", "mams", "nuts", "hmc", "random-walk"]
SIX_X = np.array([[-2], [-1.8], [-1], [1], [1.8], [2]])
SIX_Y = np.array([-2, 1.2224, 4, 4, 1.2224, -2])
LINE = {"hidden": [], "prior": 1, "noise": 0.1, "standardize": False}


@pytest.fixture(scope="module")
def alloy_model():
    return regressor().fit(*alloys())


# Under a stated prior, "auto" runs MCLMC and nothing else.
@pytest.mark.parametrize(
    "method", ["auto", *SAMPLERS[2:], "laplace", "exact", HMC(n_steps=3), Laplace()]
)
def test_every_method_finds_the_conjugate_posterior(method):
    model = regressor(**LINE, method=method, warmup=300, draws=1000).fit(SIX_X, SIX_Y)
    dist = model.predict_dist([[0.0]])
    assert model.trace_.draws.shape == (4, 1000, 2)
    # Four standard errors at the random walk's effective sample size of about 400.
    assert dist.mean == pytest.approx(1.0723461, abs=0.2 * 0.0407909)
    assert dist.model_std == pytest.approx(0.0407909, rel=0.15)


@pytest.mark.parametrize("method", [*SAMPLERS, "laplace", "map"])
def test_every_method_runs_a_hierarchical_network(method):
    X, y = wave(20)
    model = regressor(**TINY, method=method).fit(X, y)
    assert model.trace_.method == method.replace("auto", "mclmc")
    assert model.function_draws(X).shape == (2, 8, 20)
    assert np.isfinite(model.predict(X, return_std=True)).all()
    assert (model.diagnostics_.held_out is None) == (method not in ("auto", "mclmc"))
    assert hasattr(model, "laplace_") == hasattr(model, "log_evidence_") == (method == "laplace")


def test_the_evidence_is_that_of_y_in_its_own_units():
    X, y = wave(12)
    y = 50 + 30 * y
    model = regressor(hidden=[], prior=2, noise=9.0, method="exact").fit(X, y)
    inputs = (X - X.mean()) / X.std()
    covariance = (2 * y.std()) ** 2 * (inputs @ inputs.T + 1) + 81 * np.eye(12)
    expected = stats.multivariate_normal(np.full(12, y.mean()), covariance).logpdf(y)
    assert model.log_evidence_ == pytest.approx(expected, rel=1e-9)


def test_the_density_needs_no_fit():
    model = BNNRegressor(**LINE)
    logp, gradient = model.density(SIX_X, SIX_Y).logp_and_grad(np.array([0, 1.0723461]))
    assert logp == pytest.approx(-1797.40937, abs=2e-3)
    assert_allclose(gradient, 0, atol=2e-3)
    assert not hasattr(model, "trace_")

    density = BNNClassifier(hidden=[], prior=1).density(SIX_X, SIX_Y > 0)
    assert density.logp_and_grad(np.zeros(2))[0] == pytest.approx(-np.log(2 * np.pi * 2**6))


def test_prior_functions_need_no_fit():
    x = np.array([[0.0], [1.0], [5.0]])
    model = BNNRegressor(hidden=[10], activation="relu", prior=1, standardize=False, random_state=0)
    functions = model.prior_functions(x, 20_000)
    assert functions.shape == (20_000, 3)
    assert_allclose(functions.var(axis=0), 1 + 5 * (1 + x[:, 0] ** 2), rtol=0.06)
    assert_array_equal(model.prior_functions(x, 3), model.prior_functions(x, 3))
    assert BNNClassifier().prior_functions(alloys(9)[0], 7).shape == (7, 9)


def test_after_a_fit_prior_functions_are_in_the_targets_units():
    X, y = wave()
    model = regressor(hidden=[], prior=1, method="exact").fit(X, 500 + 10 * y)
    at_mean = model.prior_functions([[X.mean()]], 10_000)
    assert at_mean.mean() == pytest.approx(500 + 10 * y.mean(), abs=0.4 * y.std())
    assert at_mean.std() == pytest.approx(10 * y.std(), rel=0.03)


def test_a_seed_fixes_the_draws_on_any_number_of_cores():
    def draws(**settings):
        return regressor(**{**TINY, **settings}).fit(*wave()).trace_.draws

    assert_array_equal(draws(n_jobs=2), draws())
    for generator in (np.random.default_rng, np.random.RandomState):
        assert_array_equal(draws(random_state=generator(5)), draws(random_state=generator(5)))
    assert not np.array_equal(draws(random_state=1), draws())
    assert not np.array_equal(draws(random_state=None), draws(random_state=None))


def test_function_draws_average_to_the_prediction(alloy_model):
    X, _ = alloys(10, seed=1)
    draws, dist = alloy_model.function_draws(X), alloy_model.predict_dist(X)
    assert_allclose(draws.mean(axis=(0, 1)), dist.mean)
    assert_allclose(draws.std(axis=(0, 1)), dist.model_std)


def test_relevance_ranks_the_users_own_columns(alloy_model):
    assert alloy_model.relevance().index[:2].tolist() == ["heat", "metal"]


def test_loo_is_per_unit_of_the_target():
    X, y = wave()
    plain, scaled = (regressor(**TINY).fit(X, unit * y).loo() for unit in (1, 1024))
    assert_allclose(scaled.pointwise, plain.pointwise - np.log(1024))


@pytest.mark.parametrize(("goal", "best"), [("max", 2), ("min", 0), (60.0, 1)])
def test_suggest_gives_positions_and_reads_goals_in_original_units(alloy_model, goal, best):
    candidates = alloys(3)[0].assign(heat=[310, 600, 890], metal=["tin", "tin", "zinc"])
    assert alloy_model.suggest(candidates.set_axis([7, 8, 9]), n=1, goal=goal).tolist() == [best]


def test_suggest_asks_which_of_several_targets_is_meant():
    X, _ = wave()
    model = regressor(hidden=[], noise=[0.1, 0.2], method="exact")
    model.fit(X, pd.DataFrame({"up": X[:, 0], "down": -X[:, 0]}))
    assert model.suggest([[-3.0], [3.0]], n=1, target="down").tolist() == [0]
    assert_allclose(model.predict_dist([[0.0]]).noise_std, [[0.1, 0.2]])
    with pytest.raises(ValueError, match="target must be one of 'up', 'down'"):
        model.suggest([[-3.0], [3.0]], n=1)


def test_two_classes_average_probabilities_over_one_logit():
    X, y = wave()
    model = classifier().fit(X, np.where(y > 0, "pass", "fail"))
    logits = model.function_draws(X)
    assert model.classes_.tolist() == ["fail", "pass"]
    assert logits.shape == (4, 40, 60)
    assert_allclose(model.predict_proba(X)[:, 1], expit(logits).mean(axis=(0, 1)))
    assert rmse(model.predict_proba(X)[:, 1], y > 0) < 0.3


@pytest.mark.parametrize("method", ["auto", "laplace"])
def test_several_classes(method):
    def grade(strength):
        return pd.cut(strength, [0, 55, 80, 200], labels=["weak", "fair", "strong"])

    (X, y), (new_X, new_y) = alloys(120), alloys(seed=1)
    model = classifier(method=method).fit(X, grade(y))
    assert model.function_draws(new_X).shape == (4, 40, 80, 3)
    assert model.score(new_X, grade(new_y)) > 0.8
    assert model.relevance().index[0] == "heat"
    assert new_y[model.suggest(new_X, n=1, target="weak")].item() < 55


@pytest.mark.parametrize("method", ["exact", "laplace"])
def test_simulated_measurements_from_a_gaussian_vary_together(method):
    model = BNNRegressor(**LINE, method=method, random_state=0).fit(SIX_X, SIX_Y)
    dist = model.predict_dist([[50.0], [-50.0]])
    samples = dist.sample(2000, seed=0)
    assert np.corrcoef(samples.T)[0, 1] < -0.95
    # 2,000 picks among 1,000 draws give an sd to within 2.7%.
    assert_allclose(samples.std(axis=0), dist.std, rtol=0.1)


def test_listing_attributes_does_not_run_the_diagnostics(monkeypatch):
    monkeypatch.setattr("credent._fitting.fit.diagnose_fit", lambda *_, **__: pytest.fail("ran"))
    model = regressor(**TINY)
    assert not {"diagnostics_", "trace_"} & set(dir(model))
    names = set(dir(model.fit(*wave())))
    assert {"diagnostics_", "trace_", "predict"} <= names
    assert "laplace_" not in names
