"""Skewed values and lifetimes, as laboratories record them."""

import numpy as np
import pandas as pd
import pytest
from support.estimators import automatic, coverage, rmse, wave

from credent import load
from credent._messages import Option


def motors():
    """Arrhenius lives with run-outs. Failures are found at inspections, on each oven's own grid."""
    rng = np.random.default_rng(0)
    heat = np.repeat([150.0, 170, 190, 220], 10)
    life = np.exp(9900 / (heat + 273) - 13.9 + rng.normal(0, 0.6, 40))
    found, stop = np.ceil(life / 150) * 150 + heat % 7, np.repeat([8000.0, 5000, 1700, 500], 10)
    return heat[:, None], np.minimum(found, stop), found > stop


@pytest.fixture(scope="module")
def fitted():
    X, y, ran_out = motors()
    return automatic(effort=0.5).fit(X, y, censored=ran_out)


def test_ties_at_an_inspection_are_replicates(fitted):
    X, y, ran_out = motors()
    assert pd.DataFrame({"x": X[:, 0], "y": y})[~ran_out].duplicated().sum() > 2
    assert len(fitted._fit.problem.data) == 40


def test_two_tied_failures_beside_run_outs_are_replicates():
    X, y, ran_out = motors()
    y[:10], ran_out[:10] = [7203.0] * 2 + [8000.0] * 8, np.arange(10) > 1
    assert len(automatic().density(X, y, censored=ran_out).data) == 40


def test_a_table_of_ties_that_is_pasted_twice_counts_once():
    X, y, ran_out = (np.concatenate([x, x]) for x in motors())
    assert automatic().density(X, y, censored=ran_out).data.targets.shape == (40, 1)


def test_a_few_draws_cannot_carry_off_the_mean(fitted):
    dist = fitted.predict_dist([[110], [220], [300], [400]])
    assert (dist.mean < dist.quantile(0.9)).all()
    assert dist.mean[2] < dist.mean[1]


def test_the_headline_error_on_a_log_scale_is_a_factor(fitted):
    assert "typical error in y was a factor of" in fitted.diagnostics_.summary[0]


def test_novelty_counts_settings(fitted):
    assert (fitted.novelty([[130], [240]]) > 0.7).all()
    assert (fitted.novelty([[170], [180]]) < 0.3).all()


def test_a_fitted_shift_makes_no_value_impossible():
    rng = np.random.default_rng(0)
    X = rng.random((80, 1))
    y = np.exp(3 * X[:, 0] + rng.normal(0, 0.6, 80)) - 5
    model = automatic().fit(X, y)
    assert "after adding" in " ".join(model.diagnostics_.notes)
    dist = model.predict_dist([[0.0]])
    assert 0 < dist.cdf(-12)[0] < 0.01
    assert np.isfinite(dist.logpdf(-12)).all()


@pytest.mark.parametrize("stray", [0.0, -0.5])
def test_one_odd_lifetime_is_named_and_does_not_choose_the_family(stray):
    rng = np.random.default_rng(1)
    X = rng.random((50, 1))
    life = np.exp(1 + 4 * X[:, 0] + rng.normal(0, 0.5, 50))
    life[life.argmin()] = stray
    model = automatic(effort=1).fit(X, np.minimum(life, 80), censored=life > 80)
    assert model.predict_dist([[0.05]]).cdf(-1)[0] < 0.01
    assert f"positive except for {stray:g}" in " ".join(model.diagnostics_.notes)


@pytest.mark.parametrize("code", [-999, 9999.9])
def test_a_code_for_missing_is_named_before_any_fitting(code):
    X, y = wave()
    y[::15] = code
    with pytest.raises(ValueError, match=f"exactly {code} in 4 rows") as error:
        automatic().fit(X, y)
    assert Option("missing", [str(code)], parameter="NaN") in error.value.note.options
    kept = automatic(likelihood="student").fit(X, y)
    assert rmse(kept.predict(X), np.sin(2 * X[:, 0])) < 0.15


def test_intervals_teach_a_noise_finer_than_they_are(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.random((700, 1))
    life = 40 + 300 * X[:, 0] + rng.normal(0, 8, 700)
    middles = np.minimum(life // 50 * 50 + 25, 300)[:200]
    model = automatic().fit(X[:200], middles, y_width=50, censored=life[:200] > 300)
    # The middles themselves scatter by 16.5.
    assert np.median(model.predict_dist(X).noise_std) == pytest.approx(8, rel=0.35)
    assert coverage(model, X[200:], life[200:]) == pytest.approx(0.9, abs=0.08)
    assert model.diagnostics_.held_out.coverage == pytest.approx(0.9, abs=0.05)
    model.save(tmp_path / "model")
    assert load(tmp_path / "model").diagnostics_ == model.diagnostics_


def test_a_drift_is_not_ok_and_its_advice_mends_it():
    X, y = wave(80)
    y += np.linspace(0, 1, 80)
    assert "drift with the order" in " ".join(automatic().fit(X, y).diagnostics_.problems)
    assert automatic().fit(np.c_[X, np.arange(80)], y).diagnostics_.ok


def test_a_fit_that_learned_nothing_says_so_first():
    X, y = np.random.default_rng(0).standard_normal((2, 80, 3))
    assert str(automatic().fit(X, y[:, 0]).diagnostics_).startswith("Nothing learned")
