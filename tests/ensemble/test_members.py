"""The members, their weights, and the mixture of their posteriors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.datasets import make_friedman1
from support.estimators import automatic, coverage, rmse, wave

from credent import BNNRegressor
from credent._ensemble import members, weighing
from credent._ensemble.weights import weights_from
from credent._estimators.planning import campaign_state
from credent._estimators.validation import evaluate


def test_weights_move_from_their_prior_with_the_evidence_but_not_for_one_row():
    y, prior = np.random.default_rng(0).standard_normal(3000), np.array([0.8, 0.1, 0.1])
    log_densities = norm.logpdf(y[:, None], [1, 0, 9])
    log_densities[0, 1] = -np.inf
    none, few, many = weights_from(log_densities, np.arange(3000) < np.c_[[0, 20, 3000]], prior)
    assert_allclose(none, prior)
    assert few[0] > few[1] > 0.1 > few[2]
    assert_allclose(many, [0, 1, 0], atol=1e-3)


def test_a_fold_is_scored_with_weights_that_never_saw_it(monkeypatch):
    seen = []

    def spy(log_densities, counts, prior):
        seen.append(counts)
        return weights_from(log_densities, counts, prior)

    monkeypatch.setattr(weighing, "weights_from", spy)
    folds = automatic().fit(*wave(40))._fit.problem.folds
    assert ((seen[0] == 0) == (folds == np.arange(8)[:, None])).all()
    assert seen[1].all()


def test_the_gaussian_process_leads_on_a_smooth_simulation():
    X, y = make_friedman1(580, n_features=5, random_state=0)
    ensemble, alone = (
        automatic(effort=0.3, method=x).fit(X[:80], y[:80]) for x in ("auto", "mclmc")
    )
    assert ensemble.diagnostics_.weights["gaussian_process"] > 0.7
    assert rmse(ensemble.predict(X[80:]), y[80:]) < rmse(alone.predict(X[80:]), y[80:])


def test_the_linear_member_rescues_an_undertrained_network_on_a_wide_table():
    rng = np.random.default_rng(0)
    X = rng.random((400, 60))
    y = X[:, :10] @ np.arange(10) + rng.normal(0, 0.1, 400)
    verdict = automatic(effort=0.01, warmup=10).fit(X[:200], y[:200]).diagnostics_
    assert verdict.weights["linear"] > 0.8
    assert verdict.held_out.crps < 1.1 * verdict.held_out.linear.crps


def test_predictions_draws_and_campaigns_read_one_posterior():
    model, new = automatic().fit(*wave(12)), np.array([[-3.0], [0.3], [3.0]])
    assert sum(share > 0 for share in model.diagnostics_.weights.values()) > 1
    draws, dist = model.function_draws(new).reshape(-1, 3), model.predict_dist(new)
    assert (np.abs(draws.mean(axis=0) - dist.mean) < 0.2 * dist.model_std).all()
    assert_allclose(draws.std(axis=0), dist.model_std, rtol=0.2)
    state = campaign_state(model._fit, "max")
    assert_allclose(state.model.values(model._fit.problem.inputs.in_order(new))[..., 0], draws)


@pytest.mark.parametrize(
    "setting", [{"hidden": [16, 16]}, {"activation": "tanh"}, {"method": "mclmc"}]
)
def test_a_setting_overrides_only_itself(setting):
    rng = np.random.default_rng(0)
    X = rng.random((100, 2))
    model = automatic(**setting).fit(X, np.exp(4 * X[:, 0] + rng.normal(0, 0.6, 100)))
    assert model.diagnostics_.weights == {"network": 1, "gaussian_process": 0, "linear": 0}
    assert model.diagnostics_.held_out.n_rows == 100
    assert model.predict_dist(X).quantile(1e-4).min() > 0


@pytest.mark.parametrize("setting", [{"prior": 1.0}, {"method": "laplace"}, {"method": "hmc"}])
def test_a_stated_prior_or_another_method_gives_a_plain_posterior(setting):
    verdict = automatic(effort=0.05, **setting).fit(*wave(20)).diagnostics_
    assert verdict.weights is None
    assert verdict.held_out is None


def test_a_new_member_needs_only_an_entry_in_the_list(monkeypatch):
    monkeypatch.setitem(
        members.MEMBERS, "twin", members.Candidate(lambda _, __, fits: fits["linear"], lambda n: 9)
    )
    X = np.random.default_rng(0).random((20, 1))
    assert (
        automatic().fit(X, X[:, 0] + 0.1 * np.cos(np.arange(20) ** 2)).diagnostics_.weights["twin"]
        > 0.5
    )


def test_the_verdict_and_evaluate_share_their_linear_baseline():
    rng = np.random.default_rng(0)
    X = rng.random((200, 2))
    y = np.exp(4 * X[:, 0] + rng.normal(0, 0.6, 200))
    held = automatic(hidden=[4]).fit(X, y).diagnostics_.held_out
    linear = evaluate(automatic(hidden=[4]), X, y, folds=4)["0"]["linear"]
    # Both are on the log scale. Otherwise the log-likelihood would be lower by more than 1.
    assert linear["log_likelihood"] == pytest.approx(held.linear.log_likelihood, abs=0.05)


def shared_errors(seed, has_groups):
    """20 preparations of 3 specimens, or 12 batches of 10; and 300 new ones."""
    rng, (n, size) = np.random.default_rng(seed), (12, 10) if has_groups else (20, 3)
    cluster = np.r_[np.arange(n * size) // size, n + np.arange(300)]
    X = rng.random((n + 300, 2))[cluster]
    if has_groups:
        X[:, 1] = rng.random(len(X))
    y = (
        np.sin(3 * X[:, 0])
        + X[:, 1]
        + rng.normal(0, 0.3, n + 300)[cluster]
        + rng.normal(0, 0.05, len(X))
    )
    return X, y, cluster, cluster < n


@pytest.mark.parametrize("has_groups", [False, True])
def test_intervals_for_a_new_design_point_or_group_include_the_variance_between_them(has_groups):
    covered = []
    for seed in range(6):
        X, y, cluster, seen = shared_errors(seed, has_groups)
        model = BNNRegressor(effort=0.3, random_state=0, n_jobs=1)
        model.fit(X[seen], y[seen], groups=cluster[seen] if has_groups else None)
        covered.append(coverage(model, X[~seen], y[~seen]))
        assert (
            f"of {cluster[seen].max() + 1} {'groups' if has_groups else 'design points'}"
            in model.diagnostics_.summary[0]
        )
    # With so few clusters, one fit's coverage has an sd of about 8%.
    assert np.mean(covered) > 0.83


@pytest.mark.parametrize(
    ("n_rows", "noise", "takes_part"), [(60, 1, True), (150, 0.05, True), (150, 1, False)]
)
def test_the_standalone_process_is_spared_on_many_noisy_rows(n_rows, noise, takes_part):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, 2))
    model = automatic().fit(X, np.sin(X[:, 0]) + rng.normal(0, noise, n_rows))
    assert ("gaussian_process" in model._fit.scored.log_densities) == takes_part


@pytest.mark.parametrize("n_values", [1, 3])
def test_a_target_may_have_values_in_only_one_fold(n_values):
    rng = np.random.default_rng(0)
    X = rng.random((40, 2))
    X[:n_values] = X[0]
    y = np.c_[X.sum(axis=1), X[:, 0]] + rng.normal(0, 0.05, (40, 2))
    y[n_values:, 1] = np.nan
    predicted = automatic().fit(X, y).predict(X)
    assert np.isfinite(predicted).all() and rmse(predicted[:, 0], X.sum(axis=1)) < 0.05
