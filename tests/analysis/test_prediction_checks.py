"""The checks of held-out predictions, on predictions with known faults."""

import re

import numpy as np
import pytest
from scipy.stats import norm

from credent._analysis.scores import ClassPredictions, ValuePredictions
from credent._analysis.verdict.cross_validation import CrossValidation
from credent._analysis.verdict.fixes import Fixes
from credent._analysis.verdict.prediction_checks import PredictionChecks
from credent._data.measurements import Measurements
from credent._messages import Fix
from credent._models.scale import Scales

FIXES = Fixes((), (Fix("Missing."),), (Fix("Biased."),), (Fix("Losing."),))


def normal(y, mean, sd):
    mean, z = np.broadcast_to(mean, y.shape), (y - mean) / sd
    crps = sd * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - np.pi**-0.5)
    ends, chance = norm.interval(0.9, mean, sd), norm.cdf(z)
    logpdf = norm.logpdf(y, mean, sd)
    return ValuePredictions(y, 0 * y, 1 + 0 * y, mean, mean, *ends, chance, chance, logpdf, crps)


def planted(shape=(300, 1), sd=1.0, shift=0.0, slope=1.0, seed=0, copies=1):
    """The truth is 3x with a noise of 1, which is what the linear baseline predicts."""
    x, noise = np.random.default_rng(seed).standard_normal((2, *shape)).repeat(copies, axis=1)
    y, names = 3 * x + noise, [f"y{i}" for i in range(shape[1])]
    others = {"linear": normal(y, 3 * x, 1), "mean": normal(y, 0, 10**0.5)}
    clusters = np.arange(shape[0]).repeat(copies)
    return judged(normal(y, 3 * slope * x + shift, sd), others, clusters, names, x)


def judged(own, others, clusters, names, inputs):
    targets = Measurements(names, False, Scales.identity(len(names)), np.ones(len(names)))
    results = CrossValidation(own, others, targets, clusters, True, np.arange(len(inputs)), inputs)
    return PredictionChecks(results, FIXES)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"sd": 0.6}, r"intervals held only [67]\d% of the values. Missing."),
        ({"shift": 0.4}, "too high on average. Biased."),
        ({"shift": -0.4}, "too low on average. Biased."),
        ({"slope": 0.7, "sd": 1.35}, r"\d\d% worse than a [a-z ]+. Losing."),
    ],
)
def test_each_fault_is_named_alone_with_its_fix(fault, words):
    (problem,) = planted(**fault).problems()
    assert re.search(words, problem)


@pytest.mark.parametrize(
    "design", [{"shape": (40, 1)}, {"shape": (60, 30)}, {"shape": (25, 1), "copies": 20}]
)
def test_a_right_model_seldom_fails(design):
    assert sum(bool(planted(**design, seed=seed).problems()) for seed in range(100)) <= 3


def test_wide_intervals_are_only_a_note():
    wide = planted(sd=1.6)
    assert not wide.problems()
    assert "wider than they need be" in wide.notes()[0]


def test_with_few_rows_it_says_that_it_cannot_tell():
    assert "too few to tell" in planted((12, 1)).notes()[0]


def test_few_groups_are_few_however_many_rows_they_have():
    checks = planted((12, 1), copies=20)
    assert not checks.are_conclusive
    assert checks.caveat().startswith("Not checked: there are too few groups")


@pytest.mark.parametrize(
    ("n_rows", "error", "opening"),
    [(15, 0.1, "Not checked"), (40, 1.0, "Not checked"), (200, 0.1, "Nothing learned")],
)
def test_nothing_learned_needs_evidence(n_rows, error, opening):
    """The fit's predictions are unrelated to y, and scatter by `error`."""
    y, x = np.random.default_rng(0).standard_normal((2, n_rows, 1))
    own, mean = normal(y, error * x, np.hypot(1, error)), normal(y, 0, 1)
    checks = judged(own, {"linear": mean, "mean": mean}, np.arange(n_rows), ["y"], x)
    assert checks.caveat().startswith(opening)
    assert checks.are_conclusive == (opening == "Nothing learned")


def test_a_target_with_few_values_is_not_checked_by_the_others():
    checks = planted((100, 2))
    assert checks.are_conclusive
    checks._results.own.observed[5:, 1] = np.nan
    checks = PredictionChecks(checks._results, FIXES)
    assert not checks.are_conclusive
    assert checks.notes()[0].startswith("Only 5 rows with a value of y1")


@pytest.mark.parametrize(
    ("order", "drifts"),
    [("in time", True), ("shuffled", False), ("by target", False), ("by input", False)],
)
def test_errors_that_follow_the_rows_are_a_drift_unless_the_table_was_sorted(order, drifts):
    rng = np.random.default_rng(0)
    x, noise = rng.standard_normal((2, 100, 1))
    errors = (np.linspace(-2, 2, 100)[:, None] + 0.5 * noise) / 1.26
    if order == "by input":
        x = np.sort(x, axis=0)
    y = x + errors
    rows = {"shuffled": rng.permutation(100), "by target": y[:, 0].argsort()}.get(
        order, np.arange(100)
    )
    own = normal(y[rows], x[rows], 1)
    found = judged(own, {"linear": own, "mean": own}, np.arange(100), ["y"], x[rows]).problems()
    assert ["drift" in problem for problem in found] == [True] * drifts


def test_many_targets_get_few_sentences():
    curve = planted((200, 50), sd=0.4)
    (summary,) = curve.summary()
    assert re.search(r"was 3[12](\.\d)?% of the plain mean's", summary)  # 1 over the root of 10
    assert len(curve.problems()) == 5
    assert curve._results.scores.rmse.shape == (50,)


@pytest.mark.parametrize(("sharpness", "fails"), [(1, False), (6, True)])
def test_overconfident_classes(sharpness, fails):
    rng = np.random.default_rng(0)
    logits = rng.standard_normal(600)
    y = (logits > rng.logistic(size=600)).astype(int)

    def stated(factor):
        chance = 1 / (1 + np.exp(-factor * logits))
        return ClassPredictions(y, np.column_stack([1 - chance, chance]), np.ones(600))

    others = {"linear": stated(1), "mean": stated(0)}
    problems = judged(stated(sharpness), others, np.arange(600), ["y"], logits[:, None]).problems()
    assert ("overconfident" in " ".join(problems)) == fails
