"""Over many tables, the intervals cover new rows at their rate, and the printed rate is theirs."""

from dataclasses import replace

import numpy as np
import pytest
from support.estimators import automatic, coverage

from credent._ensemble.cross_fitting import CrossFit
from credent._models import Continuous

SEEDS, ROWS = 10, 60


def coverages(noise):
    """(seed, 2): on new rows, and as printed."""
    found = []
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        X, waves = rng.random((ROWS + 300, 4)), rng.normal(0, 3, (4, 3))
        y = np.cos(X @ waves).sum(axis=1) + rng.normal(0, noise, len(X))
        model = automatic(effort=0.3).fit(X[:ROWS], y[:ROWS])
        found.append([coverage(model, X[ROWS:], y[ROWS:]), model.diagnostics_.held_out.coverage])
    return np.array(found)


def faults(found):
    """Each mean is allowed three times the error of a 90% share, from the rows that taught it."""
    (true, printed), allowed = found.mean(axis=0), 3 * np.sqrt(2 * 0.09 / (SEEDS * ROWS))
    checks = {"misses": 0.9 - true > allowed, "misprints": abs(printed - true) > allowed}
    return {name for name, failed in checks.items() if failed}


@pytest.mark.parametrize("noise", [0, 0.3])
def test_intervals_hold_and_the_verdict_says_how_often(noise):
    assert not faults(found := coverages(noise)), found
    # Without noise, intervals are known to be wider than they need be.
    assert not noise or found[:, 0].mean() < 0.95


def test_it_catches_intervals_that_are_too_narrow(monkeypatch):
    distribution = Continuous.distribution

    def narrowed(self, *arguments):
        mixture = distribution(self, *arguments)
        return replace(mixture, sd=mixture.sd / 2)

    monkeypatch.setattr(Continuous, "distribution", narrowed)
    assert faults(coverages(0.3)) == {"misses"}


def test_it_catches_a_verdict_on_rows_that_were_seen(monkeypatch):
    monkeypatch.setattr("credent._ensemble.held_out.without_fold", lambda problem, fold: problem)
    monkeypatch.setattr(CrossFit, "without", property(lambda fit: [fit.whole] * 8))
    assert "misprints" in faults(coverages(0.3))
