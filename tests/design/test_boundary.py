"""Choosing the runs that settle where a limit is crossed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.campaigns import IDENTITY, lab

import credent
from credent._design import choosing
from credent._design.batch import Batch
from credent._design.survey import stretched_scores

ABOVE_0 = {0: (0, None)}


def test_it_picks_the_rows_whose_side_is_in_doubt():
    state = lab([9, 0.05, -0.3, -9], [2, 0.2, 0.2, 2], ["boundary"], ABOVE_0)
    assert choosing.suggest(state, IDENTITY, 2)[0].tolist() == [1, 2]


def test_a_pick_leaves_little_for_its_neighbour():
    state = lab([0, 0.5, 9, 9], 1, ["boundary"], ABOVE_0)
    rows = pd.DataFrame([[1, 0, 0, 0], [1, 0.3, 0, 0], [1, -0.3, 0, 0], [0, 1, 0, 0]])
    assert choosing.suggest(state, rows, 2)[0][1] == 3


def test_the_gradient_of_a_score_matches_finite_differences():
    state = lab([[1, 0], [0, 1], [-1, 2], [0, 0]], 0.5, ["boundary"], {0: (0, 1), 1: (None, 1)})
    state = choosing.suggest(replace(state, noise=np.array([0.1, 0.2])), IDENTITY, 1)[1].state
    batch, row, step = Batch(state), pd.DataFrame([[0.7, 0.2, 0.5, 0.1]]), 1e-6
    batch.add(batch.evaluate(IDENTITY[1:2]))
    up, down = (batch.scores(batch.evaluate(x * step * IDENTITY + row.values)) for x in (1, -1))
    assert batch.slopes(row)[0] == pytest.approx((up - down) / (2 * step), abs=1e-5)


def test_the_importance_sample_measures_a_rare_event():
    scores, log_weights = stretched_scores(2**15, 3, np.random.default_rng(0))
    share = np.average(scores[:, 1] > 4, weights=np.exp(log_weights))
    assert share == pytest.approx(stats.norm.sf(4), rel=0.05)


def test_a_round_runs_where_the_inputs_are_likely_to_cross_the_limit(tmp_path):
    space = credent.Space({"a": stats.norm(0, 1), "b": stats.norm(0, 0.3)})
    runs = credent.Space({"a": (-3, 3), "b": (-3, 3)}).sample(24)
    runs["radius"] = np.hypot(runs.a, runs.b) + np.random.default_rng(0).normal(0, 0.03, 24)
    step = credent.next_batch(runs, space, goal="boundary", limits="radius<=2", n=4, effort=0.1)
    a, b = step.batch.a, step.batch.b
    assert np.hypot(a, b).between(1.5, 2.5).all() and (a.abs() > b.abs()).all()
    assert a.min() < 0 < a.max()
    assert step.best is None and step.expected_gain is None and not step.can_stop
    assert step._proposal.outlook.choice.state.survey.outside.mean() == pytest.approx(0.048, 0.4)
    step.report(tmp_path / "round.html")
    page = (tmp_path / "round.html").read_text("utf-8")
    assert "find the boundary of the region with radius at most 2" in page

    candidates = pd.DataFrame({"a": [0, 0.8, 2, 3], "b": [0, 0, 0, 3]})
    picked = credent.suggest(step.model, candidates, goal="boundary", limits="radius<=2", n=1)
    assert picked.a.tolist() == [2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal": "boundary"}, "needs a limit"),
        ({"goal": ["boundary", "z=max"], "limits": "y<=1"}, "must be the only one"),
        ({"goal": "y=max"}, "nothing to optimise"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        credent.next_batch(space=credent.Space({"a": stats.norm()}), **options)
