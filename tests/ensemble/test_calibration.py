"""Over many tables, 90% intervals cover new rows, and the verdict reports their true coverage."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from support.estimators import automatic, coverage

from credent._ensemble.cross_fitting import CrossFit
from credent._ensemble.weighing import weigh
from credent._models import Continuous

SEEDS, ROWS = 10, 60


def fit_tables(noise):
    """For each seed: the model, its cross-fitted members, and 300 new rows."""
    fits = []
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        X, frequencies = rng.random((ROWS + 300, 4)), rng.normal(0, 3, (4, 3))
        y = np.cos(X @ frequencies).sum(axis=1) + rng.normal(0, noise, len(X))
        with patch("credent._fitting.steps.weigh", wraps=weigh) as spy:
            model = automatic(effort=0.3).fit(X[:ROWS], y[:ROWS])
        fits.append((model, spy.call_args.args[1], (X[ROWS:], y[ROWS:])))
    return fits


@pytest.fixture(scope="module")
def noisy():
    return fit_tables(0.3)


def reported(model, members):
    return model.diagnostics_.held_out.coverage


def reported_after_scoring_again(model, members):
    fit = model._fit
    return replace(fit, scored=weigh(fit.problem, members, None)[1]).diagnostics.held_out.coverage


def coverages(fits, report=reported):
    """(seed, 2): the coverage of new rows, and the reported coverage."""
    return np.array([[coverage(model, *new), report(model, each)] for model, each, new in fits])


def failures(found):
    """Each mean is allowed three standard errors of a 90% share among the training rows."""
    (true, stated), allowed = found.mean(axis=0), 3 * np.sqrt(2 * 0.09 / (SEEDS * ROWS))
    checks = {"too narrow": 0.9 - true > allowed, "misreported": abs(stated - true) > allowed}
    return {name for name, failed in checks.items() if failed}


def test_intervals_hold_and_the_verdict_says_how_often(noisy):
    assert not failures(found := coverages(noisy)), found
    assert found[:, 0].mean() < 0.95


def test_they_also_hold_without_noise():
    # Here the intervals are known to be wider than necessary, so there is no upper limit.
    assert not failures(found := coverages(fit_tables(0))), found


def test_the_check_catches_intervals_that_are_too_narrow(noisy, monkeypatch):
    distribution = Continuous.distribution

    def narrowed(self, *arguments):
        mixture = distribution(self, *arguments)
        return replace(mixture, sd=mixture.sd / 2)

    monkeypatch.setattr(Continuous, "distribution", narrowed)
    assert failures(coverages(noisy, reported_after_scoring_again)) == {"too narrow"}


def test_the_check_catches_a_verdict_on_rows_that_were_seen(noisy, monkeypatch):
    def reported_on_training_rows(model, members):
        leaking = {name: CrossFit(x.whole, [x.whole] * 8) for name, x in members.items()}
        return reported_after_scoring_again(model, leaking)

    monkeypatch.setattr("credent._ensemble.held_out.without_fold", lambda problem, fold: problem)
    assert "misreported" in failures(coverages(noisy, reported_on_training_rows))
