"""Predictions stay within stated bounds, and those of positive, skewed targets stay positive."""

import itertools

import numpy as np
import pytest
from support.estimators import TINY, automatic, regressor

from credent import BNNRegressor

LOW, HIGH = 0.1, 99.9
SHAPES = {
    "even": lambda u: 110 * u - 5,
    "skewed": lambda u: np.exp(8 * u - 3),
    "rounded": lambda u: 10 * np.round(8 * u + 1),
}
ENDS = {"at the bounds": (LOW, HIGH), "just inside": (0.3, 99.8), "far inside": (15, 70)}


def ruled_out(dist, low, high):
    """Return the names of the summaries that pass a bound."""
    summaries = {
        "mean": dist.mean,
        "quantiles": dist.quantile([1e-12, 0.05, 0.95, 1 - 1e-12]),
        "samples": dist.sample(200, seed=0),
    }
    passes = {name: (x < low).any() or (x > high).any() for name, x in summaries.items()}
    below, above = np.nextafter(low, -np.inf), np.nextafter(high, np.inf)
    passes["cdf"] = dist.cdf(below).any() or (dist.cdf(high) < 1).any()
    passes["logpdf"] = np.isfinite([dist.logpdf(below), dist.logpdf(above)]).any()
    return [name for name, does in passes.items() if does]


@pytest.mark.parametrize(
    ("shape", "ends", "is_censored"), list(itertools.product(SHAPES, ENDS, [False, True]))
)
def test_stated_bounds_hold_whatever_else_is_detected(shape, ends, is_censored):
    rng = np.random.default_rng(0)
    X = rng.random((80, 2))
    y = SHAPES[shape](1.4 * X[:, 0] - 0.2 + rng.normal(0, 0.08, 80)).clip(*ENDS[ends])
    censored = is_censored * rng.choice([-1, 0, 1], 80, p=[0.05, 0.9, 0.05])
    model = regressor(**{**TINY, "method": "mclmc"}, bounds=(LOW, HIGH))
    model.fit(X, y, censored=censored)
    new = rng.uniform(-3, 4, (30, 2))
    assert not ruled_out(model.predict_dist(new), LOW, HIGH)
    assert not ruled_out(model.predict_dist(new, y_err=20), LOW, HIGH)
    draws = model.function_draws(new)
    assert draws.min() >= LOW and draws.max() <= HIGH


def test_a_point_mass_just_inside_a_bound_keeps_its_share():
    rng = np.random.default_rng(0)
    X = rng.random((150, 1))
    y = np.minimum(60 + 50 * X[:, 0] + rng.normal(0, 4, 150), 99.8).round(1)
    dist = automatic(bounds=(0, 100)).fit(X, y).predict_dist(X)
    assert (dist.cdf(100) == 1).all()
    assert np.mean(1 - dist.cdf(99.75)) == pytest.approx(np.mean(y == 99.8), abs=0.04)


POSITIVE = {
    "two clusters decades apart": lambda x, z: 10 ** (2 + 5 * (x > 0.45) + 0.05 * z),
    "precise growth": lambda x, z: np.exp(6 * x + 0.05 * z),
    "noisy growth": lambda x, z: np.exp(4 * x + 0.5 * z),
    "even noise near zero": lambda x, z: np.abs(60 * x**4 + 0.5 * z),
    "a detection limit": lambda x, z: np.exp(9 * x + 0.5 * z).clip(5).round(),
}


@pytest.mark.parametrize("n_rows", [12, 60])
@pytest.mark.parametrize("kind", POSITIVE)
def test_nine_positive_skewed_targets_stay_positive(kind, n_rows):
    rng = np.random.default_rng(0)
    x = np.linspace(0, 1, n_rows)[:, None]
    Y = POSITIVE[kind](x, rng.normal(size=(n_rows, 9)))
    dist = regressor(**TINY).fit(x, Y).predict_dist(np.linspace(-0.5, 1, 7)[:, None])
    assert not ruled_out(dist, 0, np.inf)


@pytest.mark.parametrize(
    "record", [lambda y: y - y.min() + 0.1, lambda y: 50 + np.exp(y)], ids=["even", "far from zero"]
)
def test_other_positive_targets_may_be_predicted_to_be_negative(record):
    rng = np.random.default_rng(0)
    x = np.linspace(0, 2, 60)[:, None]
    model = BNNRegressor(hidden=[], effort=0.1, random_state=0)
    model.fit(x, record(x[:, 0] + rng.normal(0, 0.05, 60)))
    assert model.predict([[-50]]) < 0
