"""Design allowables, and the calibration of a simulator."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.estimators import automatic, regressor, wave

from credent import BNNRegressor, Space


def test_with_a_known_noise_the_bound_has_its_closed_form():
    X, y = wave(12)
    model = BNNRegressor(hidden=[], method="exact", noise=0.5, draws=5000, random_state=0).fit(X, y)
    dist = model.predict_dist(X)
    margin = stats.norm.ppf(0.99) * 0.5 + stats.norm.ppf(0.95) * dist.model_std
    for side, sign in (("lower", -1), ("upper", 1)):
        np.testing.assert_allclose(
            dist.tolerance_bound(0.99, side=side), dist.mean + sign * margin, atol=0.015
        )


def test_with_a_learned_noise_it_is_the_classical_b_basis_value():
    y = np.random.default_rng(0).normal(100, 5, 20)
    model = regressor(hidden=[], prior=5.0, noise="constant", method="nuts", draws=2000)
    bound = model.fit(np.zeros((20, 1)), y).predict_dist([[0]]).tolerance_bound()
    factor = stats.nct.ppf(0.95, 19, stats.norm.ppf(0.9) * 20**0.5) / 20**0.5
    assert (y.mean() - bound[0]) / y.std(ddof=1) == pytest.approx(factor, rel=0.03)


def test_run_outs_give_a_bound_just_below_the_true_percentile():
    rng, stress = np.random.default_rng(0), np.linspace(1, 2, 90)[:, None]
    life = np.exp(8 - 3 * stress[:, 0] + rng.normal(0, 0.4, 90))
    model = automatic().fit(stress, np.minimum(life, 60), censored=life > 60)
    ratios = model.predict_dist(stress).tolerance_bound() / np.exp(8 - 3 * stress[:, 0] - 0.513)
    assert np.mean(ratios < 1) > 0.9 and np.median(ratios) > 0.7
    with pytest.raises(ValueError, match="at least 20,000 draws"):
        model.predict_dist(stress).tolerance_bound(confidence=0.9999)


@pytest.fixture(scope="module")
def emulator():
    runs = Space({"k": (-1, 1), "time": (0, 1)}).sample(40)
    results = pd.DataFrame({"height": runs.k**2 * (1 + runs.time), "drift": runs.k * runs.time})
    return automatic(noise=0).fit(runs, results)


def test_both_modes_are_found_and_a_second_target_rules_one_out(emulator):
    space, at = Space({"k": (-1, 1)}), pd.DataFrame({"time": [0.2, 0.8]})
    both = emulator.calibrate({"height": [0.432, 0.648]}, space, error=0.02, at=at).k
    assert np.mean(both > 0) == pytest.approx(0.5, abs=0.15)
    # The slopes in k are 1.44 and 2.16.
    assert both.abs().mean() == pytest.approx(0.6, abs=0.01)
    assert both.abs().std() == pytest.approx(0.02 / np.hypot(1.44, 2.16), rel=0.25)
    observed = [[0.432, np.nan], [0.648, -0.48]]
    assert (
        emulator.calibrate(observed, space, error={"height": 0.02, "drift": 0.05}, at=at).k.max()
        < -0.55
    )


def test_calibration_warns_when_nothing_fits(emulator):
    with pytest.warns(UserWarning, match="No inputs in the space fit"):
        emulator.calibrate({"height": -0.5}, Space({"k": (-1, 1), "time": [0.5]}), error=0.02)


def test_the_emulators_uncertainty_is_shared_by_repeated_observations():
    X, _ = wave(8)
    model = BNNRegressor(hidden=[], method="exact", noise=0.1, random_state=0).fit(X, 2 * X[:, 0])
    draws = model.calibrate(np.zeros(50), Space({"x": (-2, 2)}), error=0.1).x
    model_std = model.predict_dist([[0]]).model_std[0]
    assert draws.std() == pytest.approx(np.sqrt(model_std**2 + 0.02 / 50) / 2, rel=0.25)


def test_with_no_information_it_gives_the_flat_prior_within_the_constraints(emulator):
    space = Space({"k": (0, 1), "time": (0, 1)}, ["k + time <= 1"])
    draws = emulator.calibrate({"height": 0.0}, space, error=1e3)
    assert (draws.sum(axis=1) <= 1 + 1e-9).all()
    assert stats.kstest(draws.k, stats.beta(1, 2).cdf).statistic < 0.07


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"observed": {"width": 1}}, "the model's targets are"),
        ({"observed": [1, 2, 3]}, "has shape"),
        ({"observed": [np.nan, np.nan]}, "must hold 1 to"),
        ({"error": -1}, "standard deviation"),
        ({"at": {"time": [0.1, 0.2]}}, "Give as many"),
        ({"at": None}, "Give each of those once"),
        ({"space": {"k": (0, 1)}}, "needs a credent.Space"),
    ],
)
def test_bad_arguments_are_refused(emulator, arguments, message):
    usual = {"observed": [0.4, 0.1], "space": Space({"k": (0, 1)}), "at": {"time": [0.5]}}
    with pytest.raises(ValueError, match=message):
        emulator.calibrate(**usual | arguments)
