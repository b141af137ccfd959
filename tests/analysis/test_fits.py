"""The verdict and relevance on real fits."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_friedman1
from support.estimators import classifier, regressor, wave
from support.networks import drawn

from credent import HMC, BNNClassifier, BNNRegressor
from credent._analysis.verdict.diagnostics import diagnose


@pytest.fixture(scope="module")
def friedman():
    return make_friedman1(200, 50, noise=1.0, random_state=0)


@pytest.fixture(scope="module")
def default_fit(friedman):
    return BNNRegressor(random_state=0).fit(*friedman)


def test_a_default_regression_passes(default_fit):
    assert default_fit.diagnostics_.outcome == "ok", default_fit.diagnostics_


@pytest.mark.parametrize("n_rows", [2, 6, 12])
def test_a_few_rows_are_not_checked_though_no_problem_is_found(n_rows):
    verdict = BNNRegressor(effort=0.3, random_state=0).fit(*wave(n_rows)).diagnostics_
    assert (verdict.outcome, verdict.ok) == ("not checked", True), verdict
    assert str(verdict).startswith("Not checked")
    assert 'class="box not-checked"' in verdict._repr_html_()


def test_a_default_classification_passes():
    model = BNNClassifier(random_state=0).fit(*load_iris(return_X_y=True))
    assert model.diagnostics_.ok, model.diagnostics_


def test_relevance_finds_the_five_true_inputs_among_fifty(friedman):
    # A long warm-up, since the intervals widen with the held-out error of a short one.
    table = BNNRegressor(warmup=60, random_state=0).fit(*friedman).relevance()
    assert set(table.index[:5]) == {"x0", "x1", "x2", "x3", "x4"}
    assert table["lower"].iloc[3] > table["upper"].iloc[5]
    assert table["relevance"].iloc[4] > 10 * table["relevance"].iloc[5]
    # The others' intervals allow for the held-out error, which could belong to any of them.
    assert table["upper"].iloc[5:].max() < 0.1


def test_a_run_that_is_too_short_fails(friedman):
    verdict = BNNRegressor(effort=0.01, method="mclmc", random_state=0).fit(*friedman).diagnostics_
    assert not verdict.ok
    assert "Fit again with `effort=1`" in " ".join(verdict.problems)


def test_a_chain_left_near_its_start_fails(default_fit):
    fit = default_fit._fit
    draws = fit.trace.draws.copy()
    draws[0] = np.random.default_rng(0).normal(0, 0.01, draws[0].shape)
    posterior, trace = drawn(fit.model, draws), replace(fit.trace, draws=draws)
    problems = diagnose(posterior, fit.problem.data, trace).problems
    assert problems[0].startswith(f"Chain 1 of {len(draws)} is stuck")


def test_a_step_that_is_always_rejected_fails():
    verdict = regressor(method=HMC(step_size=5.0, n_steps=3)).fit(*wave()).diagnostics_
    assert "All the chains are stuck" in verdict.problems[0]


@pytest.mark.parametrize("method", ["auto", "laplace"])
@pytest.mark.parametrize("noise", [0.03, 0.2, 1.0])
def test_only_the_right_noise_level_passes(method, noise):
    model = regressor(activation="tanh", method=method, noise=noise, effort=0.3)
    verdict = model.fit(*wave(100, noise=0.2)).diagnostics_
    assert verdict.ok == (noise == 0.2), verdict
    assert ("Residuals are" in str(verdict)) == (noise != 0.2)


@pytest.mark.parametrize(
    ("method", "words"), [("exact", "linear"), ("laplace", "one optimum"), ("map", "overconfident")]
)
def test_closed_forms_state_their_limits(method, words):
    model = regressor(method=method, hidden=[] if method == "exact" else [8]).fit(*wave())
    verdict = model.diagnostics_
    assert verdict.outcome == "not checked", verdict
    assert words in " ".join(verdict.notes)
    assert verdict.rhat is None
    assert model.loo().reliable == (method != "map")


def test_a_point_estimate_of_classes_has_no_leave_one_out_score():
    model = classifier(method="map").fit(*load_iris(return_X_y=True))
    assert "no leave-one-out score" in model.diagnostics_.notes[-1]


def test_only_the_automatic_likelihood_allows_for_a_misrecorded_value():
    X = np.linspace(-1, 1, 80)[:, None]
    y = X[:, 0] + np.random.default_rng(0).normal(0, 0.05, 80)
    scores = {}
    for likelihood in ("auto", "gaussian"):
        model = BNNRegressor(likelihood=likelihood, effort=0.1, random_state=0).fit(X, y)
        scores[likelihood] = model.predict_dist([[0.0]]).logpdf(5.0)[0]
    assert scores["auto"] > -30
    assert scores["gaussian"] < -300
