"""Every draw satisfies a monotonic constraint, at every row."""

import numpy as np
import pandas as pd
import pytest
from support.estimators import automatic, rmse

from credent import BNNClassifier, load

RNG = np.random.default_rng(0)
X = pd.DataFrame({"stress": RNG.lognormal(0, 0.8, 80), "heat": RNG.normal(size=80)})
NOISE = RNG.normal(size=80)
TRUTH = np.sin(2 * X.heat) - np.tanh(2 * np.log(X.stress))
Y = TRUTH + NOISE * 0.15 * X.stress.clip(upper=3)  # the noise grows as the mean falls
STRESSES = np.r_[-50, np.linspace(-2, 12, 60), 1e3]
SWEEPS = pd.DataFrame({"stress": np.tile(STRESSES, 4), "heat": np.repeat([-9, -1, 0.5, 2], 62)})


def assert_never_rises(values):
    """Check the last axis, which runs through SWEEPS, allowing for float32's rounding."""
    sweeps = np.reshape(values, (-1, len(STRESSES)))
    assert (np.diff(sweeps) <= 1e-5 * (1 + np.abs(sweeps[:, 1:]))).all()
    assert np.diff(sweeps).min() < -1e-3


@pytest.mark.parametrize(
    ("settings", "y", "fields"),
    [
        ({}, Y, {}),
        ({"likelihood": "lognormal"}, np.exp(Y).clip(upper=3), {"censored": np.exp(Y) > 3}),
        ({"likelihood": "count"}, np.exp(Y + 1).round(), {}),
        ({"bounds": (-1, None)}, Y.clip(lower=-1), {}),
        ({"hidden": [], "likelihood": "student"}, Y, {}),
        ({"hidden": [4], "activation": "relu", "prior": 1.0, "method": "mams"}, Y, {}),
    ],
)
def test_draws_and_the_median_are_monotonic_beyond_the_data_too(settings, y, fields):
    model = automatic(monotonic={"stress": -1}, effort=0.1, **settings).fit(X, y, **fields)
    assert_never_rises(model.function_draws(SWEEPS))
    assert_never_rises(model.predict_dist(SWEEPS).quantile(0.5))


def test_a_trend_an_embedding_and_a_gaussian_process_keep_the_constraint(tmp_path):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({"stress": rng.random(300), "heat": rng.uniform(-2, 2, 300)})
    y = (
        np.sin(25 * rows.heat)
        + np.sin(9 * rows.stress) / 3
        - rows.stress
        + rng.normal(0, 0.05, 300)
    )
    automatic(monotonic={0: -1}).fit(rows, y).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model._fitted.ensemble.members["network"].kernels and model._fitted.model.network.trend
    assert model.monotonic == {0: -1}
    assert_never_rises(model.function_draws(SWEEPS))


@pytest.mark.parametrize("edges", [[0], [-0.7, 0, 0.7]])
def test_the_higher_classes_grow_less_likely(edges):
    model = BNNClassifier(monotonic={"stress": -1}, ordered=True, effort=0.1, random_state=0)
    probabilities = model.fit(X, np.digitize(Y, edges)).predict_proba(SWEEPS)
    assert_never_rises(probabilities[:, ::-1].cumsum(axis=1)[:, :-1].T)


@pytest.mark.parametrize("ordered", [False, True])
def test_the_alphabet_does_not_choose_the_higher_of_two_classes(ordered):
    model = BNNClassifier(monotonic={"stress": -1}, ordered=ordered, effort=0.1, random_state=0)
    labels = np.where(Y > 0, "high", "low")
    with pytest.raises(ValueError, match="which class of 'y' is the higher: 'high' or 'low'"):
        model.fit(X, labels)
    model.fit(X, pd.Categorical(labels, ["low", "high"], ordered=True))
    assert model.classes_[0] == "high"
    assert_never_rises(model.predict_proba(SWEEPS)[:, :1].T)
    assert model.diagnostics_.ok, model.diagnostics_
    assert "the probability of 'high' only falls with 'stress'" in model.diagnostics_.notes[0]


@pytest.mark.parametrize("labels", [(False, True), ("FALSE", "TRUE"), (9, 10), ("9.5", "10")])
def test_numbers_and_truth_values_have_an_order_of_their_own(labels):
    model = BNNClassifier(monotonic={"stress": -1}, hidden=[], effort=0.05, random_state=0)
    model.fit(X, np.where(Y > 0, labels[1], labels[0]))
    assert tuple(model.class_order_) == labels
    assert f"the probability of {labels[1]!r} only falls" in model.diagnostics_.notes[0]


def test_the_right_constraint_fits_and_the_wrong_one_is_named():
    right, wrong = (automatic(monotonic={"stress": x}, effort=0.4).fit(X, Y) for x in (-1, 1))
    assert right.diagnostics_.ok, right.diagnostics_
    free = automatic(effort=0.4).fit(X, Y)
    assert rmse(right.predict(X), TRUTH) < 1.1 * rmse(free.predict(X), TRUTH)
    assert "contradict the direction of 'stress'" in wrong.diagnostics_.problems[0]


def test_a_hump_contradicts_and_a_step_or_no_effect_does_not():
    def contradicts(effect):
        model = automatic(monotonic={"heat": 1}).fit(X, effect + 0.2 * NOISE)
        return "contradict" in str(model.diagnostics_)

    assert contradicts(np.cos(X.heat.clip(-2, 2) - 0.3) * 2)
    assert not contradicts(3.0 * (X.heat > 0)) and not contradicts(0 * X.heat)


def test_a_new_constraint_starts_the_chains_afresh():
    model = automatic(effort=0.02, warm_start=True).fit(X, Y)
    with pytest.warns(UserWarning, match="monotonic constraints"):
        model.set_params(monotonic={"stress": -1}).fit(X, Y)
    assert_never_rises(model.function_draws(SWEEPS))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"monotonic": {"stress": 2}}, "must be \\+1"),
        ({"monotonic": {5: 1}}, "no column"),
        ({"monotonic": {"kind": 1}}, "no order"),
        ({"monotonic": {0: 1}, "method": "laplace"}, "needs a sampler"),
        ({"monotonic": {0: 1}, "activation": "silu"}, "only rises"),
        ({"monotonic": {0: 1}}, "classes with an order"),
    ],
)
def test_an_impossible_constraint_is_refused(settings, message):
    n_classes = 3 if "classes" in message else 2
    with pytest.raises(ValueError, match=message):
        BNNClassifier(**settings).fit(X.assign(kind=["a", "b"] * 40), np.arange(80) % n_classes)
