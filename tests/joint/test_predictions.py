"""Joint samples, the probability of several limits, and predictions from known results."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from support.estimators import automatic, rmse

import credent
from credent._data.split_rows import split_rows
from credent._ensemble.shared_noise import with_shared_noise_counted_once
from credent._fitting.chained import chain_to
from credent._fitting.regression import ResultRegression
from credent._models import Data
from credent._models.posterior.correlated import with_correlated_noise

N_TRAINING = 150
KINDS = ("plain", "log", "censored", "rounded", "floor", "count")


def table(kind, n=N_TRAINING + 300, at=None):
    """Two results whose noise correlates at 0.9 before it is recorded, and one unrelated."""
    rng = np.random.default_rng(KINDS.index(kind) if kind in KINDS else 9)
    X = pd.DataFrame(rng.random((n, 2)) if at is None else [at] * n, columns=["heat", "time"])
    noise = rng.multivariate_normal([0, 0, 0], [[1, 0.9, 0], [0.9, 1, 0], [0, 0, 1]], n) / 2
    y = noise + np.column_stack([np.sin(3 * X.heat), X.heat + X.time, -X.time])
    y = pd.DataFrame(y, columns=["quick", "slow", "other"])
    if kind == "count":
        return X, pd.DataFrame(rng.poisson(np.exp(3 + y)), columns=y.columns)
    y["slow"] = {
        "log": np.exp(1.5 * y.slow),
        "rounded": np.round(2 * y.slow),
        "floor": np.maximum(y.slow, 0.7),
        "curved": (y.quick - 0.6) ** 2 + X.time + noise[:, 2] / 5,
    }.get(kind, y.slow)
    return X, y


@cache
def fitted(kind):
    """The model, and the rows that it has not seen."""
    X, y = table(kind)
    seen, fields = y[:N_TRAINING].copy(), {}
    if kind == "censored":
        fields["censored"] = -1 * (seen < [-np.inf, 0.7, -np.inf])
        seen["slow"] = seen["slow"].clip(lower=0.7)
    model = automatic(likelihood="count" if kind == "count" else "auto")
    return model.fit(X[:N_TRAINING], seen, **fields), X[N_TRAINING:], y[N_TRAINING:]


@pytest.mark.parametrize("kind", KINDS)
def test_samples_and_probabilities_follow_the_true_dependence(kind):
    X, truth = table(kind, 20_000, at=[0.5, 0.5])
    dist = fitted(kind)[0].predict_dist(X[:1])
    samples = pd.DataFrame(dist.sample(20_000, seed=0)[:, 0], columns=truth.columns)
    assert samples.corr().to_numpy() == pytest.approx(truth.corr().to_numpy(), abs=0.1)
    assert samples.mean().to_numpy() == pytest.approx(dist.mean[0], abs=0.05 * dist.std.max())
    assert samples.std().to_numpy() == pytest.approx(dist.std[0], rel=0.1)

    quick, slow = truth.quick.median(), truth.slow.median()
    expected = np.mean((truth.quick <= quick) & (truth.slow >= slow))
    limits = {"quick": (None, quick), "slow": (slow, None)}
    apart = np.prod([dist.probability({name: ends}) for name, ends in limits.items()])
    assert dist.probability(limits) == pytest.approx([expected], abs=0.07)
    assert dist.probability(limits) < apart - 0.08


@pytest.mark.parametrize("kind", [*KINDS, "curved"])
def test_a_known_result_sharpens_a_related_one_with_intervals_that_hold(kind):
    model, X, y = fitted(kind)
    alone, dist = model.predict_dist(X), model.predict_dist(X, known=y[["quick"]])
    assert rmse(dist.mean[:, 1], y.slow) < 0.75 * rmse(alone.mean[:, 1], y.slow)
    lower, upper = (x[:, 1] for x in dist.interval())
    slack = 0.01 * (kind == "floor")  # an inferred floor is predicted as a narrow spike
    assert 0.83 < np.mean((lower - slack <= y.slow) & (y.slow <= upper)) < 0.97
    assert np.array_equal(dist.mean[:, 0], y.quick) and not dist.std[:, 0].any()
    assert "in slow by" in model.diagnostics_.summary[-1]


def test_a_known_value_far_below_the_limit_that_censored_the_table_still_helps():
    model, X, y = fitted("censored")
    X, y = X[y.slow < 0.2], y[y.slow < 0.2]
    errors = model.predict_dist(X, known=y[["slow"]]).mean[:, 0] - y.quick
    assert abs(errors.mean()) < 0.15
    assert rmse(errors, 0) < 0.35  # the noise alone is 0.5


def test_an_unrelated_result_or_none_changes_nothing():
    model, X, y = fitted("plain")
    alone = model.predict_dist(X)
    for known in (y[["other"]], y * np.nan):
        dist = model.predict_dist(X, known=known)
        assert dist.mean[:, :2] == pytest.approx(alone.mean[:, :2])
        assert dist.std[:, :2] == pytest.approx(alone.std[:, :2])
    assert "other by" not in model.diagnostics_.summary[-1]


def test_each_row_has_its_own_holes_and_does_not_depend_on_the_other_rows():
    model, X, y = fitted("plain")
    known = y.mask(np.random.default_rng(0).random(y.shape) < 0.5)
    dist = model.predict_dist(X, known=known)
    reverse = (known.quick.isna() & known.slow.notna()).to_numpy()
    assert rmse(dist.mean[reverse, 0], y.quick[reverse]) < 0.35  # the noise alone is 0.5
    assert model.predict_dist(X[7:12], known=known[7:12]).mean == pytest.approx(dist.mean[7:12])
    samples = dist.sample(3, seed=0)
    assert (samples == known.to_numpy()).all(axis=0).sum() == known.notna().sum().sum()
    meets = dist.probability({"slow": (1, None)})
    assert np.array_equal(meets[known.slow.notna()], known.slow.dropna() >= 1)
    assert "<table" in dist._repr_html_()


def test_a_costly_result_with_few_rows_follows_the_cheap_one():
    X = np.random.default_rng(0).random((200, 3))
    cheap = np.sin(9 * X[:, 0] + 5 * X[:, 1]) + 2 * X[:, 2]
    y = np.column_stack([cheap, 2 * cheap + X[:, 0]])
    model = automatic().fit(X[:60], np.where(np.arange(60)[:, None] < [60, 20], y[:60], np.nan))
    informed = model.predict_dist(X[60:], known={"y0": cheap[60:]}).mean
    assert rmse(informed[:, 1], y[60:, 1]) < rmse(model.predict(X[60:])[:, 1], y[60:, 1]) / 4


def test_an_input_far_beyond_the_costly_rows_does_not_carry_the_prediction_away():
    rng = np.random.default_rng(0)
    X, cheap = rng.random((200, 2)) * [1, 0.01], rng.lognormal(1, 0.5, 200)
    X[30:, 1] *= 100 * (rng.random(170) < 0.1)  # as a rare element does
    costly = np.where(np.arange(200) < 30, cheap * rng.lognormal(0, 0.1, 200), np.nan)
    model = automatic().fit(X, np.column_stack([cheap, costly]))
    informed = model.predict_dist(X[30:], known={"y0": cheap[30:]}).mean[:, 1]
    assert informed == pytest.approx(cheap[30:], rel=0.3)


def test_a_saved_or_pickled_model_gives_the_same(tmp_path):
    model, X, y = fitted("curved")
    expected = model.predict_dist(X[:5], known=y[["quick"]][:5])
    model.save(tmp_path / "model.credent")
    for copy in (credent.load(tmp_path / "model.credent"), pickle.loads(pickle.dumps(model))):
        dist = copy.predict_dist(X[:5], known=y[["quick"]][:5])
        assert dist.sample(4, seed=1) == pytest.approx(expected.sample(4, seed=1))


@pytest.mark.parametrize("settings", [{"method": "exact", "noise": "constant"}, {"method": "map"}])
def test_plain_fits_are_joint_too(settings):
    X, y = table("plain")
    model = credent.BNNRegressor(**settings, random_state=0).fit(X[:150], y[:150])
    dist = model.predict_dist(X[150:], known=y[["quick"]][150:])
    assert rmse(dist.mean[:, 1], y.slow[150:]) < 0.35


def test_groups_and_warm_starts_keep_the_dependence():
    X, y = table("plain")
    model = automatic(warm_start=True).fit(X[:80], y[:80], groups=np.arange(80) // 4)
    model.fit(X[:120], y[:120], groups=np.arange(120) // 4)
    new = X[150:].assign(time=X.time[150:].mask(X.time > 0.95))
    dist = model.predict_dist(new, known=y[["quick"]][150:])
    assert rmse(dist.mean[:, 1], y.slow[150:]) < 0.35


@pytest.mark.parametrize(
    ("known", "message"),
    [
        (lambda y: y[:2], "known has 2 rows"),
        (lambda y: y[::-1], "another order"),
        (lambda y: y.rename(columns={"slow": "Slow"}), "no target 'Slow'"),
        (lambda y: y.to_numpy()[:, :2], "2 unnamed column"),
        (lambda y: y.assign(slow="high"), "not a number"),
    ],
)
def test_bad_known_results_are_refused(known, message):
    model, X, y = fitted("plain")
    with pytest.raises(ValueError, match=message):
        model.predict_dist(X, known=known(y))


@pytest.mark.parametrize("limits", [{}, {"slow": 3}, {"slow": (2, 1)}, {"fast": (0, 1)}])
def test_bad_limits_are_refused(limits):
    model, X, _ = fitted("plain")
    with pytest.raises(ValueError, match=r"limit|no target"):
        model.predict_dist(X).probability(limits)


@pytest.mark.parametrize("kind", ["joint", "chained"])
def test_draws_for_campaigns_are_fixed_functions_with_their_gradients(kind):
    model, X, _ = fitted("log")
    fit, draws = model._fit, np.array([3, 50, 51])
    posterior = fit.joint_posterior if kind == "joint" else chain_to(fit, 1, [0], False)
    inputs = fit.encode(X[:4]).astype(float)
    raw = posterior.raw(inputs)
    assert posterior.raw(inputs[1:3], draws) == pytest.approx(raw[draws, 1:3], abs=1e-4)
    assert np.corrcoef(raw[:, 0, 0], raw[:, 0, 1])[0, 1] > 0.6
    ahead, behind = (
        posterior.raw(inputs + np.array([step, 0]), draws)[..., :3] for step in (0.01, -0.01)
    )
    slopes = posterior.gradients(inputs, draws)[..., 0]
    assert slopes == pytest.approx((ahead - behind) / 0.02, abs=0.01)


def test_a_chain_takes_measured_values_from_the_table():
    fit = fitted("plain")[0]._fit
    data = fit.problem.data[:40]
    inputs = fit.encode(fit.problem.inputs.decode(data.inputs))
    raw = chain_to(fit, 1, [0], True).raw(inputs)
    assert raw[..., 0] == pytest.approx(np.broadcast_to(data.targets[:, 0], raw.shape[:2]))


@pytest.mark.parametrize("kind", ["plain", "censored"])
def test_results_on_separate_rows_are_joined_unless_their_groups_differ(kind):
    X, y = (x[:80] for x in table("plain"))
    y = pd.concat([y[["quick"]], y[["slow"]]], ignore_index=True)
    X, fields = pd.concat([X, X], ignore_index=True), {}
    if kind == "censored":
        fields["censored"] = -1 * (y < [-np.inf, 0.7])
        y["slow"] = y["slow"].clip(lower=0.7)
    new, truth = (x[150:] for x in table("plain"))
    for groups, is_joined in ((None, True), (np.arange(160) // 4, False)):
        model = automatic().fit(X, y, groups=groups, **fields)
        dist = model.predict_dist(new, known=truth[["quick"]])
        assert (rmse(dist.mean[:, 1], truth.slow) < 0.35) == is_joined  # the noise alone is 0.5


def test_replicates_on_separate_rows_pair_up_in_order():
    has = np.eye(3, dtype=bool)[[0, 0, 1, 1, 2, 1]]
    pairs = split_rows(pd.DataFrame({"x": [1, 1, 1, 1, 1, 2]}), has)
    assert [(row, earlier, moved.sum()) for row, earlier, moved in pairs] == [
        (2, 0, 1),
        (3, 1, 1),
        (4, 2, 2),
    ]


@pytest.mark.parametrize(
    ("noise", "correlation", "is_reduced"), [(1, 0.95, True), (1, 0, False), (0.01, 0.95, False)]
)
def test_rows_count_for_less_only_where_replicates_show_shared_noise(
    noise, correlation, is_reduced
):
    rng = np.random.default_rng(0)
    X = rng.random((40, 2)).repeat(2, axis=0)
    errors = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 80)
    y = np.sin(9 * X[:, :1]) * noise + noise * errors
    if noise < 1:  # a rough function that both share, which only looks like noise
        y += rng.normal(size=(40, 1)).repeat(2, axis=0)
    y[0, 0] = np.nan
    once = with_shared_noise_counted_once(Data(X, y))
    assert with_shared_noise_counted_once(Data(X[::2], y[::2])).weights is None
    assert (once.weights is not None) == is_reduced
    if is_reduced:
        assert once.weights[0] == 1 and once.weights[1:] == pytest.approx(0.53, abs=0.05)


def test_counts_that_share_their_noise_are_not_overfitted():
    rng = np.random.default_rng(0)
    X = rng.random((600, 4))
    rates = np.exp(3 + np.sin(3 * X[:, :2]))
    y = rng.poisson(rates * rng.gamma(4, 1 / 4, (600, 1)))
    both, one = (automatic(likelihood="count").fit(X[:300], x[:300]) for x in (y, y[:, :1]))
    errors = [np.log(x.predict(X[300:])[:, 0] / rates[300:, 0]).std() for x in (both, one)]
    assert errors[0] < 1.1 * errors[1]


def correlations_of_counts(y, X):
    """Those sampled where the counts are about 1.5, and about 100."""
    samples = (
        automatic(likelihood="count").fit(X, y).predict_dist([[0.1], [0.9]]).sample(8000, seed=0)
    )
    return [np.corrcoef(samples[:, i].T)[0, 1] for i in range(2)]


def test_small_counts_correlate_less_than_large_ones_with_the_same_rates():
    rng = np.random.default_rng(0)
    X = rng.random((400, 1))
    rates = np.exp(5.3 * X - 0.25 + rng.normal(0, 0.5, X.shape))
    means, relative = np.exp(5.3 * np.array([0.1, 0.9]) - 0.125), np.expm1(0.25)
    found = correlations_of_counts(rng.poisson(rates.repeat(2, axis=1)), X)
    assert found == pytest.approx(relative / (relative + 1 / means), abs=0.1)


def test_counts_of_the_same_events_correlate_at_every_size():
    rng = np.random.default_rng(0)
    X = rng.random((400, 1))
    total = rng.poisson(np.exp(5.3 * X - 0.125))
    found = correlations_of_counts(np.hstack([total, rng.binomial(total, 0.6)]), X)
    assert found == pytest.approx([0.6**0.5] * 2, abs=0.1)


def test_samples_keep_their_correlation_when_only_one_spread_is_mostly_noise():
    rng, correlations = np.random.default_rng(0), np.array([[[1, 0.9], [0.9, 1]]] * 3)
    sds = np.array([[0.1, 1], [1, 1], [2, 0.1]])  # (row, target)
    functions, noise = rng.normal(size=(2000, 3, 2)) * sds, np.ones((1, 3, 2)) * [1, 0.04]
    blended, scores = with_correlated_noise(functions, noise, correlations, np.arange(2000), rng)
    assert blended.std(axis=0) == pytest.approx(sds, rel=0.06)
    assert scores.std(axis=0) == pytest.approx(1, abs=0.06)
    sums = blended + scores * noise**0.5
    assert [np.corrcoef(sums[:, i].T)[0, 1] for i in range(3)] == pytest.approx([0.9] * 3, abs=0.02)
    assert sums.var(axis=0) == pytest.approx(sds**2 + noise[0], rel=0.12)


def test_only_a_related_result_has_an_evident_slope():
    problem, rows = fitted("plain")[0]._fit.problem, np.arange(N_TRAINING)
    related, unrelated = (ResultRegression.fit(problem, rows, 1, [i]).slope_score for i in (0, 2))
    assert related > 10 and unrelated < 3


def test_a_known_result_with_a_large_error_says_less():
    model, X, _ = fitted("plain")
    rows = X.iloc[[0, 0, 0]].assign(quick=["0.8", "0.8 ± 1", ""])
    exact, rough, blank = credent.predict(model, rows, known="quick").itertuples()
    assert exact.quick_std == 0 and 0.3 < rough.quick_std <= 1.05 * blank.quick_std
    assert 1.5 * exact.slow_std < rough.slow_std < 1.5 * blank.slow_std
