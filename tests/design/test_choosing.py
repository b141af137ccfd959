import re

import moocore
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from support.campaigns import IDENTITY, lab

from credent import Space
from credent._design import advice, choosing
from credent._design.batch import Batch, new_acquisition
from credent._design.outlook import Outlook
from credent._design.scope import match_space


def suggest(lab, n, candidates=IDENTITY):
    return choosing.suggest(lab, pd.DataFrame(candidates), n)[0].tolist()


@pytest.mark.parametrize(
    ("goal", "first"), [("max", 3), ("min", 0), ("explore", 1), (2.1, 2), (np.int64(1), 1)]
)
def test_each_goal(goal, first):
    picks = suggest(lab([0, 1, 2, 3], [0.1, 0.2, 0.1, 0.1], [goal]), 4)
    assert picks[0] == first
    assert sorted(picks) == [0, 1, 2, 3]


def test_one_goal_is_expected_improvement():
    means, sds = np.array([1, 0.5, 1, 2]), np.array([1e-9, 1, 0.5, 1])
    state = lab(means, sds, measured=IDENTITY[:1], n_draws=40_000)
    acquisition = new_acquisition(state)
    gains = acquisition.gains(state.model.values(IDENTITY)).mean(axis=0) * acquisition.spans
    z = (means - 1) / sds
    assert gains == pytest.approx(sds * (z * norm.cdf(z) + norm.pdf(z)), abs=0.02)


def test_two_goals_are_the_gain_in_hypervolume():
    means = np.array([[1, 3], [3, 1], [2, 2.5], [0.5, 0.5]])
    state = lab(means, 0, ["max", "max"], measured=IDENTITY[:2])
    acquisition = new_acquisition(state)
    gains = acquisition.gains(state.model.values(IDENTITY)).mean(axis=0)
    before, after = (
        moocore.hypervolume(x, acquisition.reference, maximise=True) for x in (means[:2], means)
    )
    assert gains[2] * np.pi / 4 * acquisition.spans.prod() == pytest.approx(
        after - before, rel=0.02
    )
    assert gains[3] < 1e-6


def test_the_gradient_of_a_score_matches_finite_differences():
    means = np.array([[1, 0, 1], [0, 1, 0], [0.5, 0.5, 0.3], [0.2, 0.9, 0.8]])
    batch = Batch(lab(means, 0.3, ["max", 0.8], {2: (None, 0.9)}, measured=IDENTITY[:2] / 2))
    row, step = pd.DataFrame([[0.3, 0.2, 0.5, 0.1]]), 1e-6
    scores = [batch.scores(batch.evaluate(x * step * IDENTITY + row.to_numpy())) for x in (1, -1)]
    # A limit is smoothed by the draws' spread, whose own gradient is left out.
    assert batch.slopes(row)[0] == pytest.approx((scores[0] - scores[1]) / (2 * step), abs=0.1)


def test_an_uncertain_row_beats_repeating_the_best_measurement():
    state = lab([1, 0.5, 0, 0], [0.01, 1, 0.01, 0.01], measured=IDENTITY[:1], repeats=True)
    assert suggest(state, 1) == [1]


def test_a_gain_is_weighted_by_the_probability_of_meeting_the_limits():
    state = lab([[9, 1], [3, 0], [2, 0], [1, 0]], 0.1, limits={1: (None, 0.5)})
    assert suggest(state, 1) == [1]


def test_before_any_row_meets_the_limits_it_heads_for_them():
    means = [[9, 9], [5, 7], [0, 4], [7, 8]]
    assert suggest(lab(means, 0.1, limits={1: (None, 0)}, measured=IDENTITY[:1]), 1) == [2]


def test_a_pending_row_counts_as_the_first_pick():
    candidates = np.random.default_rng(1).random((60, 4))
    first, *rest = suggest(lab([1, 0.8, 0.6, 0], 0.5), 4, candidates)
    waiting = lab([1, 0.8, 0.6, 0], 0.5, pending=pd.DataFrame(candidates[[first]]))
    assert suggest(waiting, 3, candidates) == rest


def test_measured_rows_come_last_and_with_a_warning():
    state = lab([9, 8, 0, 1], 0.1, measured=IDENTITY[:2])
    assert suggest(state, 2) == [3, 2]
    with pytest.warns(UserWarning, match="1 of the picks are already measured"):
        assert suggest(state, 3)[:2] == [3, 2]


@pytest.mark.parametrize("goal", ["max", "explore", 1.0])
@pytest.mark.parametrize("copies", [5, 1500])
def test_a_batch_does_not_repeat_near_copies(goal, copies):
    jitter = np.random.default_rng(1).normal(0, 1e-3, (4 * copies, 4))
    candidates = np.repeat(np.eye(4), copies, axis=0) + jitter
    picks = suggest(lab([1, 0.8, 0.6, -9], [0.5, 0.4, 0.3, 0.01], [goal]), 3, candidates)
    assert {pick // copies for pick in picks} == {0, 1, 2}


def test_the_best_of_a_long_list_is_found():
    candidates = np.random.default_rng(1).random((6000, 4))
    candidates[4321] = 2
    assert suggest(lab(1, 0.1), 5, candidates)[0] == 4321


@pytest.mark.parametrize("goal", ["max", "explore", 0.0])
def test_identical_candidates_still_fill_a_batch(goal):
    picks = suggest(lab(0, 1, [goal], measured=IDENTITY), 30, np.ones((30, 4)))
    assert sorted(picks) == list(range(30))


def test_a_point_estimate_ranks_but_cannot_explore():
    assert suggest(lab([0, 3, 1, 2], 0, measured=5 * IDENTITY), 3) == [1, 3, 2]
    with pytest.raises(ValueError, match="other than 'map'"):
        suggest(lab([0, 3, 1, 2], 0, ["explore"]), 1)


def test_the_outlook_says_what_is_left_and_when_to_stop():
    def outlook(means):
        state = lab(means, 0.001, measured=IDENTITY[:2])
        choice = choosing.Choice(state, IDENTITY[2:3], IDENTITY)
        return Outlook(choice, pd.DataFrame({"y": means[:2]}, index=[7, 8]))

    promising, done = outlook([0, 10, 12, 15]), outlook([0, 10, 9, 8])
    assert promising.remaining_gain() == pytest.approx((5, 5, 2, False), abs=0.01)
    assert "about 5 in y" in advice.left_to_gain(promising)
    assert "stop" not in advice.left_to_gain(promising)
    assert not re.search("%|probably", advice.left_to_gain(promising))  # no rate is claimed
    assert "stop" in advice.left_to_gain(done)
    assert "stop" not in advice.left_to_gain(done, is_trusted=False)
    assert advice.best_so_far(done).startswith("The best result so far is 10, in row 8: 0 0, 1 1,")
    assert "over 99%" in advice.reasons(promising)[0]
    assert "under 1%" in advice.reasons(done)[0]


@pytest.mark.parametrize(("unexplained", "holds"), [(1.0, True), (0.0, False)])
def test_what_the_model_takes_for_noise_still_counts_as_left_to_gain(unexplained, holds):
    """Exponential results, all of which a flat model has failed to explain."""
    measured, rng, held = pd.DataFrame(np.zeros((12, 4))), np.random.default_rng(0), []
    choice = choosing.Choice(
        lab(0, 1e-9, measured=measured + 1), IDENTITY, pd.concat([IDENTITY] * 12)
    )
    for results in rng.exponential(size=(200, 60)):
        outlook = Outlook(choice, pd.DataFrame({"y": results[:12]}), unexplained)
        held.append(results.max() - results[:12].max() <= outlook.remaining_gain().upper_bound)
    assert (0.91 < np.mean(held) < 0.99) == holds


@pytest.mark.parametrize(
    ("rule", "inside", "outside"),
    [
        ("a * b <= 50", (7.1, 7.1), (9, 9)),
        ("a <= 5", (5.04, 1), (5.1, 1)),
        ("a < 5", (4.999, 1), (5, 1)),
        ("a * b < 50", (7.07, 7.07), (5, 10)),
        ("a - b >= 5", (904.96, 900), (904, 900)),
        ("a <= 2 * b", (4.03, 2), (4.1, 2)),
        ("a + b == 100", (50, 50.9), (50, 52)),
        ("a == 0 or a >= 5", (4.96, 1), (0.5, 1)),
        ("a >= 0", (1, 0.995), (1, 0.5)),
    ],
)
def test_a_recorded_row_may_miss_a_limit_by_a_percent_of_that_limit(rule, inside, outside):
    space = Space({"a": (0, 1000), "b": (1, 1000)}, [rule])
    rows = pd.DataFrame([inside, outside], columns=["a", "b"], dtype=float)
    assert match_space(space, ["a", "b"], None, rows).outside.any(axis=1).tolist() == [False, True]


@pytest.mark.parametrize(
    "rules",
    [
        ["nonzero(a, b, c, d) >= 2", *(f"{x} == 0 or {x} >= 0.1" for x in "abcd")],
        ["nonzero(a, b, c, d) >= 3"],
        ["b != 0", "c * d > 0"],
    ],
)
def test_round_off_does_not_count_as_an_ingredient(rules):
    """The pure first ingredient is the best, so the search presses against the rules."""
    space = Space(dict.fromkeys("abcd", (0, 1)), ["a + b + c + d == 1", *rules])
    state = lab([3, 1, 0, 0], 0.05, n_draws=50)
    picks, choice = choosing.propose(state, space, list("abcd"), 3, seed=0)
    scored = choice.candidates.to_numpy()
    assert picks.a.max() > 0.85
    assert scored[scored != 0].min() > 1e-9
    assert (np.count_nonzero(scored, axis=1) >= 2).all()


def test_a_large_batch_searches_less_often_than_it_picks():
    state, space = lab(1, 0.5, n_draws=50), Space(dict.fromkeys("abcd", (0, 1)))
    sizes = [len(choosing.propose(state, space, list("abcd"), n, 0)[1].candidates) for n in (5, 50)]
    assert sizes[1] < 2.5 * sizes[0]
    with pytest.raises(ValueError, match=r"at most 500 rows, not 501\. Lower `n`"):
        choosing.propose(state, space, list("abcd"), 501, 0)
