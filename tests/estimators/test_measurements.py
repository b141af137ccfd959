"""Censored, bounded, counted, ordered and weighted targets, as users state them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from support.estimators import TINY, automatic, classifier, coverage, regressor, rmse

from credent import BNNClassifier, BNNRegressor, load

rng = np.random.default_rng(0)
X, NEW = rng.uniform(-1, 1, (200, 2)), rng.uniform(-1, 1, (1000, 2))
TRUTH, NEW_TRUTH = (2 * x[:, 0] + x[:, 1] for x in (X, NEW))
Y, NEW_Y = (rng.normal(truth, 0.5) for truth in (TRUTH, NEW_TRUTH))
EXPOSURE = rng.uniform(0.5, 20, 200)
COUNTS = rng.negative_binomial(5, 5 / (5 + EXPOSURE * np.exp(TRUTH / 2)))
GRADES = pd.cut(Y, [-np.inf, -1, 0, 1.5, np.inf], labels=["poor", "fair", "good", "best"])
SIDES = (Y > 0.5) * 1 - (Y < -1.5)

BRIEF = {
    "chains": 2,
    "warmup": 8,
    "draws": 14,
    "effort": 0.01,
    "warm_start": True,
    "random_state": 0,
}
KINDS = {
    "censored": (BNNRegressor, {}, Y.clip(-1.5, 0.5), {"censored": SIDES}),
    "censored student": (BNNRegressor, {"likelihood": "student"}, Y, {"censored": SIDES}),
    "censored life": (BNNRegressor, {"likelihood": "lognormal"}, np.exp(Y), {"censored": SIDES}),
    "bounded": (BNNRegressor, {"bounds": (0, 2)}, Y.clip(0, 2), {}),
    "by target": (BNNRegressor, {"bounds": {"y1": (0, None)}}, np.c_[Y, Y.clip(0)], {}),
    "point mass": (BNNRegressor, {}, Y.clip(0), {}),
    "rounded": (BNNRegressor, {}, Y.round(), {}),
    "skewed": (BNNRegressor, {}, np.exp(1.5 * Y), {}),
    "simulated": (BNNRegressor, {"noise": 0}, TRUTH, {}),
    "weighted": (BNNRegressor, {}, Y, {"sample_weight": EXPOSURE / 10}),
    "counts": (BNNRegressor, {"likelihood": "count"}, COUNTS, {"exposure": EXPOSURE}),
    "ordered": (BNNClassifier, {"ordered": True}, pd.Series(GRADES), {}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("kind", "settings", "y", "fields"), KINDS.values(), ids=list(KINDS))
def test_each_kind_is_analysed_saved_and_continued(kind, settings, y, fields, tmp_path):
    model = kind(**BRIEF, **settings)
    model.fit(X[:150], y[:150], **{name: values[:150] for name, values in fields.items()})
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")

    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded.predict(NEW[:9]), model.predict(NEW[:9]))
    assert str(loaded.diagnostics_) == str(model.diagnostics_)
    assert np.isfinite(loaded.loo().pointwise).all()
    assert len(loaded.relevance()) == 2
    target = "best" if kind is BNNClassifier else model.target_names_[0]
    assert len(loaded.suggest(NEW[:50], n=2, target=target)) == 2
    assert len(loaded.fit(X, y, **fields).loo().pointwise) == 200


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name",
    [
        "censored",
        "censored student",
        "by target",
        "rounded",
        "simulated",
        "weighted",
        "counts",
        "ordered",
    ],
)
def test_the_pytorch_engine_fits_and_continues_each_kind(name):
    """To an engine, the other kinds differ from these only in their scaling."""
    kind, settings, y, fields = KINDS[name]
    model = kind(**BRIEF | {"warmup": 4, "draws": 4}, **settings, device="torch:cpu")
    for n in (150, 200):
        model.fit(X[:n], y[:n], **{field: values[:n] for field, values in fields.items()})
    assert np.isfinite(model.function_draws(NEW[:9])).all()
    assert np.ptp(model.trace_.draws, axis=1).any()


@pytest.mark.parametrize("likelihood", ["auto", "gaussian", "student"])
def test_censored_values_are_predicted_beyond_their_limits(likelihood):
    model = automatic(likelihood=likelihood).fit(X, Y.clip(-1.5, 0.5), censored=SIDES)
    high = NEW_TRUTH > 1
    assert rmse(model.predict(NEW[high]), NEW_TRUTH[high]) < 0.5
    assert coverage(model, NEW[high], NEW_Y[high]) > 0.8
    assert model.diagnostics_.ok, model.diagnostics_
    assert model.loo().coverage == pytest.approx(0.9, abs=0.06)


def test_predictions_stay_within_bounds_and_have_point_masses_there():
    model = automatic(bounds=(0, 2)).fit(X, Y.clip(0, 2))
    dist, far = model.predict_dist(NEW), model.predict_dist(30 * NEW[:50])
    for values in (dist.mean, far.mean, far.quantile([0.001, 0.999]), dist.sample(20, seed=0)):
        assert 0 <= values.min() < values.max() <= 2
    assert_array_equal(np.unique(model.function_draws(30 * NEW[:50]))[[0, -1]], [0, 2])
    assert rmse(np.exp(dist.logpdf(0)), stats.norm.cdf(0, NEW_TRUTH, 0.5)) < 0.06
    assert rmse(np.exp(dist.logpdf(2)), stats.norm.sf(2, NEW_TRUTH, 0.5)) < 0.06
    assert np.isneginf(dist.logpdf(2.1)).all()


def test_counts_follow_their_rate_and_exposure():
    model = automatic(likelihood="count").fit(X, COUNTS, exposure=EXPOSURE)
    rate, dist = np.exp(NEW_TRUTH[:200] / 2), model.predict_dist(NEW[:200], exposure=10)
    assert rmse(np.log(model.predict(NEW[:200])), np.log(rate)) < 0.15
    assert_allclose(dist.mean, 10 * model.predict(NEW[:200]))
    exact = stats.nbinom(5, 5 / (5 + 10 * rate))
    counts = exact.rvs(random_state=1)
    assert np.mean(dist.logpdf(counts) - exact.logpmf(counts)) > -0.05
    assert not (dist.quantile(0.7) % 1).any()
    assert model.diagnostics_.ok, model.diagnostics_


def test_poisson_counts_get_poissons_variance():
    counts = np.random.default_rng(1).poisson(np.exp(2 + TRUTH / 2))
    dist = automatic(likelihood="count").fit(X, counts).predict_dist(NEW)
    assert np.median(dist.noise_std**2 / dist.mean) < 1.25


def test_ordered_classes_keep_a_categoricals_order():
    model = classifier(ordered=True).fit(X, pd.Series(GRADES))
    assert model.class_order_.tolist() == ["poor", "fair", "good", "best"]
    assert model.classes_.tolist() == ["best", "fair", "good", "poor"]
    exact = np.diff(stats.norm.cdf([-np.inf, -1, 0, 1.5, np.inf], NEW_TRUTH[:, None], 0.5))
    assert rmse(model.predict_proba(NEW), exact[:, [3, 1, 2, 0]]) < 0.06
    assert model.function_draws(NEW[:3]).shape == (4, 40, 3)


def test_other_ordered_classes_are_sorted_and_the_verdict_shows_how():
    model = classifier(**TINY, ordered=True).fit(X, np.asarray(GRADES))
    assert model.classes_.tolist() == ["best", "fair", "good", "poor"]
    assert "best, fair, good, poor" in " ".join(model.diagnostics_.notes)


def test_a_whole_weight_is_so_many_copies_of_its_row():
    weights = np.random.default_rng(1).integers(0, 4, 200)
    copies = np.repeat(np.arange(200), weights)
    for model, y in ((regressor(), Y), (classifier(), Y > 0), (classifier(), np.asarray(GRADES))):
        # An automatic fit goes by the number of rows, and counts true copies once.
        model.set_params(activation="tanh", method="hmc")
        weighted, copied = (
            model.density(X, y, sample_weight=weights),
            model.density(X[copies], y[copies]),
        )
        position = np.random.default_rng(2).normal(0, 0.3, copied.dim)
        assert_allclose(
            weighted.logp_and_grad(position)[1], copied.logp_and_grad(position)[1], atol=1e-3
        )
    weighted = BNNRegressor(method="exact").fit(X, Y, sample_weight=weights)
    copied = BNNRegressor(method="exact").fit(X[copies], Y[copies])
    assert_allclose(weighted.predict(NEW, return_std=True), copied.predict(NEW, return_std=True))
    assert weighted.log_evidence_ == pytest.approx(copied.log_evidence_)


def test_a_row_of_weight_zero_plays_no_part():
    kept = np.arange(200) % 4 > 0
    spoilt = np.where(kept[:, None], X, 1e9), np.where(kept, Y, np.resize([np.nan, -1e9, 5], 200))
    model = automatic(effort=0.02, bounds=(-9, 9)).fit(*spoilt, sample_weight=kept)
    alone = automatic(effort=0.02, bounds=(-9, 9)).fit(X[kept], Y[kept])
    assert_array_equal(model.trace_.draws, alone.trace_.draws)
    assert_array_equal(np.isnan(model.loo().pointwise), ~kept)
    assert model.loo().log_likelihood == pytest.approx(alone.loo().log_likelihood)


def test_a_class_seen_only_at_weight_zero_is_no_class():
    labels = np.where(np.arange(200) < 5, 9, Y > 0)
    assert classifier(**TINY).fit(X, labels, sample_weight=labels != 9).classes_.tolist() == [0, 1]


@pytest.mark.parametrize("noise", [0, 1e-6])
def test_a_simulator_is_fitted_closely_and_its_error_is_the_models(noise):
    model = automatic(noise=noise).fit(X[:60], np.sin(TRUTH[:60]))
    dist = model.predict_dist(NEW)
    assert np.median(np.abs(dist.mean - np.sin(NEW_TRUTH))) < 0.005
    assert_allclose(dist.noise_std, noise, atol=1e-12)
    assert coverage(model, NEW, np.sin(NEW_TRUTH)) > 0.8


def test_a_stated_noise_that_is_far_too_small_is_a_problem_but_spoils_no_interval():
    model = automatic(noise=0.01).fit(X, Y)
    assert "stated noise" in " ".join(model.diagnostics_.problems)
    assert coverage(model, NEW, NEW_Y) > 0.85


@pytest.mark.parametrize("method", ["laplace", "map", "exact"])
@pytest.mark.parametrize("name", ["censored", "bounded", "counts", "ordered"])
def test_a_method_without_a_family_refuses_it(name, method):
    kind, settings, y, fields = KINDS[name]
    with pytest.raises(ValueError, match=f"'{method}' method cannot fit .* Use a sampler"):
        kind(**settings, method=method).fit(X, y, **fields)


def test_named_columns_are_matched_to_their_targets():
    y = pd.DataFrame({"a": 1000 * Y, "b": TRUTH + Y})
    fields = {"y_err": y.abs() / 9, "censored": (y > 0.5).assign(a=False)}
    model = regressor(**TINY).fit(X, y, **fields)
    turned = regressor(**TINY).fit(X, y, **{name: x.iloc[:, ::-1] for name, x in fields.items()})
    assert_array_equal(turned.trace_.draws, model.trace_.draws)
    assert model.score(X, y[["b", "a"]]) == model.score(X, y)
    dist = model.predict_dist(X, y_err=fields["y_err"][["b", "a"]])
    assert_array_equal(dist.cdf(y[["b", "a"]]), model.predict_dist(X, y_err=y.abs() / 9).cdf(y))
    with pytest.raises(ValueError, match="Name every column"):
        dist.cdf(y.set_axis(["b", "c"], axis="columns"))


def test_masks_are_honoured():
    dist = regressor(**TINY).fit(X, Y).predict_dist(X[:2])
    assert_array_equal(np.isnan(dist.logpdf(np.ma.masked_equal([1, -999], -999))), [False, True])
    with pytest.raises(ValueError, match=r"masked.* row 3 "):
        classifier().fit(X[:6], np.ma.masked_equal([0, 1, 0, -999, 1, 0], -999))
