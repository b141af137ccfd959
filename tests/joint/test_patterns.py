"""Holes that are far from random: screened rows, results that never meet, and three fidelities."""

import numpy as np
import pandas as pd
import pytest
from support.estimators import automatic, rmse

import credent
from credent._fitting.chained import chain_to

N = 100  # training rows


def table(n=N + 300):
    """Three results that share their trend, and an error that the inputs do not explain."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((n, 2)), columns=["heat", "time"])
    shared = np.sin(4 * X.heat) + X.time + rng.standard_normal(n)
    return X, pd.DataFrame({x: shared + rng.normal(0, 0.2, n) for x in ("quick", "middle", "slow")})


@pytest.mark.parametrize("skewed", [[], ["quick"], ["slow"]])
def test_a_result_that_was_measured_only_in_the_best_rows_is_not_predicted_too_high(skewed):
    X, y = table()
    y = y[["quick", "slow"]].assign(other=np.random.default_rng(1).random(len(y)))
    y[skewed] = np.exp(y[skewed])
    seen = y[:N].assign(slow=y.slow[:N].where(y.quick[:N] > y.quick[:N].quantile(0.7)))
    model, new = automatic().fit(X[:N], seen), y[N:]
    dist = model.predict_dist(X[N:])
    lower, median, upper = dist.quantile([0.05, 0.5, 0.95])[..., 1]
    assert np.mean(new.slow < median) == pytest.approx(0.5, abs=0.1)  # uncorrected, it is 0.9
    assert 0.85 < new.slow.between(lower, upper).mean() < 0.98
    beside_other = model.predict_dist(X[N:], known=new[["other"]])
    assert beside_other.mean[:, 1] == pytest.approx(dist.mean[:, 1], rel=0.05, abs=0.05)
    sampled = pd.DataFrame(dist.sample(4000, seed=0)[:, 0]).corr("spearman")
    assert sampled.iloc[0, 1] == pytest.approx(0.96, abs=0.1)
    assert "The rows that have slow seem to have been chosen by their quick" in str(
        model.diagnostics_
    )


def test_one_hole_or_holes_that_follow_the_inputs_need_no_correction():
    X, y = (x[:N] for x in table())
    is_worst = y.quick == y.quick.min()  # one such hole is no evidence
    seen = y.assign(middle=y.middle.mask(is_worst), slow=y.slow.where(X.time > 0.6))
    assert not automatic().fit(X, seen)._fit.corrections


def test_a_known_result_informs_one_that_it_meets_only_through_a_third():
    X, y = table()
    model = automatic().fit(X[:N], y[:N].assign(quick=y.quick[:50], slow=y.slow[50:N]))
    dist = model.predict_dist(X[N:], known=y[N:][["quick"]])
    assert rmse(dist.mean[:, 2], y.slow[N:]) < 0.5  # from the inputs alone, it is over 1
    assert y.slow[N:].between(*np.array(dist.interval())[..., 2]).mean() > 0.85


def test_one_mistyped_result_does_not_hide_what_known_results_are_worth():
    X, y = (x[:N] for x in table())
    y = y[["quick", "slow"]].assign(slow=y.slow[:30]) + 10
    y.loc[3, "quick"] *= 10
    gains = automatic().fit(X, y)._fit.relations.gains()
    assert next(x.share for x in gains if x.target == 1) > 0.5


def test_a_middle_fidelity_follows_the_cheapest():
    X, y = (x[:N] for x in table())
    fit = automatic().fit(X, y.assign(middle=y.middle[:20], slow=y.slow[:8]))._fit
    inputs = fit.encode(fit.problem.inputs.decode(fit.problem.data.inputs[20:]))
    means = chain_to(fit, 2, [0, 1], True).raw(inputs).mean(axis=0)
    assert np.corrcoef(means[:, 1], y.middle[20:])[0, 1] > 0.9


def test_a_round_takes_rows_outside_the_space_beside_rows_that_lack_the_goal():
    X, y = (x[:20] for x in table())
    runs = X.assign(heat=X.heat.mask(X.index == 0, 2), quick=y.quick, slow=y.slow[:8])
    space, costs = credent.Space(dict.fromkeys(X, (0, 1))), {"quick": 1, "slow": 20}
    found = credent.next_batch(runs, space, goal={"slow": "max"}, costs=costs, budget=50, jobs=1)
    assert found.best["slow"] == y.slow[1:8].max()


def test_a_round_says_that_a_failed_row_loses_its_other_results():
    X, y = (x[:3].astype(object) for x in table())
    y.loc[0], y.loc[1, "quick"] = "failed", "failed"
    space = credent.Space(dict.fromkeys(X, (0, 1)))
    found = credent.next_batch(X.join(y), space, goal={"slow": "max", "quick": "max"})
    assert "those in row 1 are left out" in str(found)
