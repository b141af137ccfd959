"""With no argument given, awkward targets and inputs give right answers, and the verdict tells."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.estimators import TINY, automatic, coverage, regressor, rmse

from credent import BNNClassifier, BNNRegressor
from credent._analysis.verdict.data_notes import note_on


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def notes(model):
    return " ".join(map(note_on, model._fitted.problem.findings))


@pytest.mark.parametrize(
    ("tied_at", "sign", "words"),
    [(0, 1, "floor.*bounds=(0, None)"), (100, -1, "ceiling.*bounds=(None, 100)"), (9, 1, "ties")],
)
def test_a_mostly_tied_target_keeps_its_mean(tied_at, sign, words, rng):
    X = rng.random((1300, 3))
    y = np.where(rng.random(1300) < 0.1 + 0.3 * X[:, 0], rng.gamma(3, 8, 1300), 9 * (tied_at == 9))
    y = 100 - y if sign < 0 else y
    model = automatic().fit(X[:300], y[:300])
    # Within three standard errors of the training rows' own mean.
    assert model.predict(X[300:]).mean() == pytest.approx(
        y[:300].mean(), abs=3 * y.std() / 300**0.5
    )
    assert coverage(model, X[300:], y[300:]) > 0.85
    assert all(part in notes(model) for part in words.split(".*"))


def test_a_few_ties_do_not_collapse_the_noise_around_them(rng):
    X = rng.random((1150, 2))
    y = rng.normal(3 * X[:, 0], 1)
    corner = X[:, 1] > 0.96
    model = automatic().fit(X[:150], np.where(corner, 1.5, y)[:150])
    assert model.predict_dist(X[corner]).noise_std.min() > 0.25


def test_ratings_stay_as_they_are_and_their_probabilities_add_up(rng):
    x, y = rng.random((200, 1)), rng.integers(0, 3, 200)
    model = automatic().fit(x, y)
    assert_allclose(
        model._fitted.problem.targets.scales.decode(model._fitted.problem.data.targets)[:, 0],
        y,
        atol=1e-12,
    )
    dist = model.predict_dist([[0.02], [0.98]])
    probabilities = np.diff([dist.cdf(edge) for edge in np.arange(-0.5, 3)], axis=0)
    assert_allclose(probabilities.sum(axis=0), 1, atol=1e-3)
    assert_allclose(probabilities, 1 / 3, atol=0.12)
    assert model.loo().log_likelihood == pytest.approx(np.log(1 / 3), abs=0.03)
    assert "rounded" in notes(model) and "ordered=True" in notes(model)


def test_a_rating_that_the_inputs_decide_is_still_covered(rng):
    X = rng.random((700, 2))
    y = np.round(4 * X[:, 0] + 2 * X[:, 1]) / 2
    assert coverage(automatic().fit(X[:200], y[:200]), X[200:], y[200:]) > 0.87


@pytest.mark.parametrize("likelihood", ["auto", "lognormal"])
def test_means_through_exp_stay_sane(likelihood, rng):
    X = rng.random((450, 6))
    median = np.exp(5 * X[:, 0] + 3 * X[:, 1])
    y = median * rng.lognormal(0, 1, 450)
    model = automatic(likelihood=likelihood).fit(X[:50], y[:50])
    dist, far = model.predict_dist(X[50:]), model.predict_dist(40 * X[50:] - 20)
    assert (dist.mean / median[50:]).max() < 30
    assert (dist.std / median[50:]).max() < 300
    assert far.mean.max() < 1e4 * y.max()
    assert coverage(model, X[50:], y[50:]) > 0.8
    assert ("log scale" in notes(model)) == (likelihood == "auto")


@pytest.mark.parametrize("shift", [-3, 1000])
def test_skew_is_found_wherever_the_target_starts(shift, rng):
    X = rng.random((900, 2))
    y = shift + np.exp(2 * X[:, 0] + rng.normal(0, 1, 900))
    model = automatic().fit(X[:300], y[:300])
    dist = model.predict_dist(X[300:])
    assert dist.mean.mean() - shift == pytest.approx(y.mean() - shift, rel=0.2)
    assert dist.quantile(0.05).min() > shift - 1.5


def test_an_outlying_target_is_named_and_does_not_affect_the_fit(rng):
    X = rng.random((600, 2))
    y = 10 + 3 * X[:, 0] + rng.normal(0, 0.2, 600)
    model = automatic().fit(X[:100], np.where(np.arange(100) == 7, 1e3, y[:100]))
    assert rmse(model.predict(X[100:]), y[100:]) < 0.3
    assert "1000" in notes(model)


def test_ordinary_data_get_no_note_and_even_noise(rng):
    X = rng.random((150, 3))
    model = automatic().fit(X, (X[:, 0] + rng.normal(0, 0.2, 150)).round(2))
    noise = model.predict_dist(X).noise_std
    assert not notes(model)
    assert noise.max() < 1.5 * noise.min()


def test_noise_varies_where_the_data_show_it(rng):
    x = rng.random((200, 1))
    model = automatic().fit(x, rng.normal(0, 0.1 * 10 ** x[:, 0]))
    assert_allclose(model.predict_dist([[0.1], [0.9]]).noise_std, [0.126, 0.79], rtol=0.35)


def test_no_value_is_known_better_than_its_digits():
    x = np.linspace(0, 1, 41)[:, None]
    model = automatic().fit(x, np.arange(41) / 10)
    assert model.predict_dist(x).noise_std.min() >= 0.1 / 12**0.5


def test_rows_entered_twice_count_once_and_are_named(rng):
    X = rng.random((60, 3))
    y = (np.sin(3 * X[:, 0]) + rng.normal(0, 0.1, 60)).clip(0.3).round(3)
    twice = automatic(effort=0.02).fit(np.tile(X, (2, 1)), np.tile(y, 2))
    assert_allclose(twice.predict(X), automatic(effort=0.02).fit(X, y).predict(X), atol=0.05)
    assert len(twice._fitted.problem.data) == 60
    assert_array_equal(*np.split(twice.loo().pointwise, 2))
    assert "row 60 repeats row 0" in notes(twice)


@pytest.mark.parametrize(
    "record",
    [np.round, lambda y: np.round(y, 1), lambda y: y.clip(1.5), lambda y: np.round(20 * y)],
    ids=["ratings", "one decimal", "point mass", "whole"],
)
def test_true_replicates_that_happen_to_agree_all_count(record, rng):
    X = np.repeat(rng.random((30, 2)), 6, axis=0)
    y = record(4 * X[:, 0] + rng.normal(0, 0.1, 180))
    assert pd.DataFrame(np.c_[X, y]).duplicated().sum() > 10
    assert len(automatic().density(X, y).data) == 180


@pytest.mark.parametrize("given", [{"prior": 1.0}, {"method": "nuts"}, {"method": "laplace"}])
def test_a_plain_posterior_keeps_a_gaussian_likelihood_and_every_row(given, rng):
    X, y = np.tile(rng.random((50, 2)), (2, 1)), np.tile(rng.lognormal(size=50).clip(1), 2)
    density = BNNRegressor(**given).density(X, y)
    assert density.model.family.name == "gaussian"
    assert density.data.fields.keys() == {"inputs", "targets"}
    assert_allclose(density.data.targets[:, 0], (y - y.mean()) / y.std())


def batches(rng, n_batches, size):
    X = pd.DataFrame({"batch": np.repeat(rng.random(n_batches), size).astype(str)})
    X = X.astype("category").assign(x=rng.random(len(X)))
    return X, np.repeat(rng.normal(0, 5, n_batches), size) + rng.normal(3 * X["x"], 0.5)


@pytest.mark.parametrize("settings", [{}, {"method": "exact"}, {"hidden": [4], "prior": 1.0}])
def test_intervals_hold_for_new_batches(settings, rng):
    model = automatic(**settings).fit(*(known := batches(rng, 15, 6)))
    X, y = batches(rng, 150, 1)
    assert 0.8 < coverage(model, X, y) < 0.995
    assert model.predict_dist(X).model_std.min() > 3 * model.predict_dist(known[0]).model_std.max()


def test_each_new_level_is_one_fixed_function_of_its_own(rng):
    model = automatic().fit(*batches(rng, 15, 6))
    rows = pd.DataFrame({"batch": ["p", "q", "p"], "x": [0.2, 0.2, 0.8]})
    draws = model.function_draws(rows)
    correlations = np.corrcoef(draws.reshape(-1, 3).T)[0]
    assert abs(correlations[1]) < 0.2 and correlations[2] > 0.9
    # A Gaussian process sums in another order for another number of rows.
    assert_allclose(model.function_draws(rows[2:]), draws[:, :, 2:], atol=1e-9)


def test_a_categorys_levels_share_one_scale(rng):
    model = automatic().density(*batches(rng, 5, 3)).model
    groups = model.network.layers(model.prior.group)[0]
    assert len(np.unique(groups[:5])) == 1 and groups[5, 0] != groups[0, 0]


def test_a_first_missing_value_widens_the_prediction(rng):
    X = pd.DataFrame({"dose": rng.random(500), "gas": rng.choice(["air", "argon"], 500)})
    y = 10 * X["dose"] + 6 * (X["gas"] == "air") + rng.normal(0, 0.3, 500)
    model = automatic().fit(X[:100], y[:100])
    classes = BNNClassifier(effort=0.1, random_state=0).fit(X[:100], y[:100] > 8)
    for column in X:
        unknown = X[100:].assign(**{column: np.nan})
        assert coverage(model, unknown, y[100:]) > 0.85, column
        assert classes.predict_proba(unknown).max(axis=1).mean() < 0.9, column


@pytest.mark.parametrize("cells", [[-999, 999], [1e12], [-999] * 9])
def test_outlying_cells_are_named_and_their_column_is_still_used(cells, rng):
    X = rng.random((380, 2))
    y = 10 * X[:, 0] + 5 * X[:, 1] + rng.normal(0, 0.3, 380)
    X[3 : 3 + len(cells), 0] = cells
    model = automatic().fit(X[:80], y[:80])
    assert rmse(model.predict(X[80:]), y[80:]) < 0.6
    assert "'x0' has" in notes(model) and "in row 3" in notes(model)


def test_an_outlying_cell_in_a_new_row_gives_a_moderate_prediction(rng):
    X = rng.random((60, 2))
    model = automatic().fit(X, X[:, 0] + rng.normal(0, 0.1, 60))
    assert abs(model.predict([[0.5, 1e9]])[0] - 0.5) < 3


@pytest.mark.parametrize("signs", [[1], [1, -1]])
def test_a_peak_is_found_anywhere_in_many_decades(signs, rng):
    power, sign = rng.uniform(-8, 8, 160), np.resize(signs, 160)
    y = 10 * np.exp(-((power + 4) ** 2) / 4) * (sign > 0) + rng.normal(0, 0.3, 160)
    model = automatic(effort=1).fit((sign * 10**power)[:, None], y)
    assert_allclose(model.predict([[1e-4], [1e3]]), [10, 0], atol=1.2)
    assert not notes(model)


def test_a_dose_over_three_decades_is_resolved_at_its_low_end(rng):
    dose = np.geomspace(0.01, 10, 30)
    model = automatic().fit(dose[:, None], np.log10(dose) + rng.normal(0, 0.1, 30))
    assert_allclose(model.predict([[0.01], [0.03]]), np.log10([0.01, 0.03]), atol=0.12)
    assert abs(model.effects().effect.iloc[1]) < 0.2  # no curvature on the log scale


def test_labels_are_known_after_a_round_trip_through_a_file(rng):
    X = pd.DataFrame({"line": ["01", "02", "ref"] * 4, "on": ["TRUE", "FALSE"] * 6})
    model = regressor(**TINY).fit(X, rng.random(12))
    again = pd.read_csv(io.StringIO(X[:2].to_csv(index=False)))
    assert_array_equal(model.predict(again), model.predict(X[:2]))
    assert not model.outside_range(again).any()
    with pytest.raises(ValueError, match=r"'line' .* any of several"):
        regressor(**TINY).fit(X.replace("ref", "002"), rng.random(12)).predict(again)


def test_rounding_error_is_not_scaled_up_and_a_changed_constant_is_flagged(rng):
    X = pd.DataFrame({"t": np.resize([0.3, float(np.float32(0.3))], 20), "note": np.nan})
    model = regressor(**TINY).fit(X, rng.random(20))
    assert np.abs(model._fitted.problem.data.inputs[:, 0]).max() < 1e-6
    new = pd.DataFrame({"t": [0.1 + 0.2, 400, 0.3], "note": [None, None, "dropped"]})
    assert model.outside_range(new).tolist() == [False, True, True]
    assert np.isfinite(model.predict(new)).all()
