import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_iris
from support.estimators import TINY, classifier, regressor, wave

from credent._estimators.validation import LabelledRows, assign_folds, encode_table, evaluate


def test_scores_reach_those_of_the_true_model():
    rng = np.random.default_rng(0)
    X, noise = rng.standard_normal((600, 2)), rng.normal(0, 3, 600)
    y = pd.Series(X @ [5, -2] + noise, name="yield")
    scores = evaluate(regressor(hidden=[], method="exact"), X, y)["yield"]
    z = noise / 3
    truth = {
        "rmse": np.sqrt(np.mean(noise**2)),
        "log_likelihood": stats.norm(0, 3).logpdf(noise).mean(),
        "crps": 3 * np.mean(z * (2 * stats.norm.cdf(z) - 1) + 2 * stats.norm.pdf(z) - np.pi**-0.5),
        "coverage": np.mean(np.abs(z) < 1.645),
    }
    assert scores["credent"] == pytest.approx(truth, rel=0.02)
    assert scores["linear"] == pytest.approx(truth, rel=0.02)


def test_a_network_beats_the_linear_model_on_a_wave():
    scores = evaluate(regressor(), *wave(90), folds=3)["0"]
    assert scores["credent"]["rmse"] < scores["linear"]["rmse"] / 2


def test_groups_stop_replicates_from_leaking():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(20), 4)
    X, y = np.eye(20)[groups], rng.standard_normal(20)[groups] + rng.normal(0, 0.05, 80)
    model = regressor(hidden=[], method="exact")
    leaky, honest = (evaluate(model, X, y, groups=g)["0"]["credent"] for g in (None, groups))
    assert honest["rmse"] > 0.9 * y.std() > 2 * leaky["rmse"]


@pytest.mark.parametrize("groups", [None, list("abcde") * 4])
def test_replicates_and_groups_stay_in_one_fold(groups):
    X = np.repeat(np.arange(10.0), 2)[:, None]
    table = LabelledRows.of(X, np.arange(20.0), groups=groups)
    folds = pd.Series(assign_folds(encode_table(regressor(), table), 4, seed=0))
    assert set(folds) == {0, 1, 2, 3}
    assert (folds.groupby(groups or X[:, 0]).nunique() == 1).all()


def test_classes_are_spread_evenly_and_rows_of_no_weight_are_never_held_out():
    X, y = np.arange(21.0)[:, None], np.array([0, 0, 0, 0, 1] * 4 + [0])
    table = LabelledRows.of(X, y, sample_weight=np.arange(21) < 20)
    folds = assign_folds(encode_table(classifier(), table), 4, seed=0)
    assert sorted(folds[y == 1]) == [0, 1, 2, 3]
    assert folds[-1] == -1


def test_several_lognormal_targets_with_gaps_and_errors():
    X, y = wave(40)
    y = pd.DataFrame({"a": np.exp(y), "b": 1000 * np.exp(X[:, 0] + y / 9)}, index=range(80, 0, -2))
    y.iloc[::4, 0] = np.nan
    model = regressor(**TINY, likelihood="lognormal")
    scores = evaluate(model, X, y, y_err=0.05 * y.fillna(1), folds=2)
    json.dumps(scores, allow_nan=False)
    assert 1 < scores["b"]["linear"]["error_factor"] < 1.5
    assert scores["b"]["linear"]["crps"] > 100 * scores["a"]["linear"]["crps"]


def test_classes_with_one_that_a_fold_never_sees():
    X, codes = load_iris(return_X_y=True)
    y = np.array(["b", "c", "d"])[codes]
    y[0] = "a"
    scores = evaluate(classifier(), X, y, folds=3)["0"]
    for model in ("credent", "linear"):
        assert 0.9 < scores[model]["accuracy"] < 1
        assert 0.09 < scores[model]["log_loss"] < np.log(2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "folds must be"),
        ({"folds": 11}, "only 10"),
        ({"groups": [0, 1] * 5}, "at least 5 groups"),
        ({"groups": [0, 1]}, "inconsistent"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        evaluate(regressor(), *wave(10), **options)
