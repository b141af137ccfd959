import numpy as np
import pytest
from support.posteriors import LinearDraws

from credent._analysis.suggest import suggest
from credent._model.scale import Scale, Scales

IDENTITY = np.eye(4)


def independent(mean, sd, noise=0.1):
    """A posterior under which candidate IDENTITY[i] has the value N(mean[i], sd[i]²)."""
    return LinearDraws(np.random.default_rng(0).normal(mean, sd, (2, 400, 4))[..., None], noise)


@pytest.mark.parametrize(
    ("goal", "first"), [("max", 3), ("min", 0), ("explore", 1), (2.1, 2), (np.int64(1), 1)]
)
def test_each_goal(goal, first):
    picks = suggest(independent([0, 1, 2, 3], [0.1, 0.2, 0.1, 0.1]), IDENTITY, n=4, goal=goal)
    assert picks[0] == first
    assert sorted(picks) == [0, 1, 2, 3]


def test_a_value_is_in_original_units():
    scale = Scales((Scale(1.0, 2.0, log=True),))
    posterior = independent([0, 1, 2, 3], 0.1)
    assert suggest(posterior, IDENTITY, n=1, goal=np.exp(5), scales=scale) == [2]
    with pytest.raises(ValueError, match="always above 0"):
        suggest(posterior, IDENTITY, n=1, goal=-1, scales=scale)


def test_a_long_shot_beats_repeating_the_best_measurement():
    posterior = independent([1, 0.5, 0, 0], [0.01, 1, 0.01, 0.01])
    assert suggest(posterior, IDENTITY, n=1, measured=IDENTITY[:1]) == [1]


@pytest.mark.parametrize("goal", ["max", "explore", 1.0])
@pytest.mark.parametrize("copies", [5, 1500])
def test_a_batch_does_not_repeat_near_copies(goal, copies):
    jitter = np.random.default_rng(1).normal(0, 1e-3, (4 * copies, 4))
    candidates = np.repeat(IDENTITY, copies, axis=0) + jitter
    posterior = independent([1, 0.8, 0.6, -9], [0.5, 0.4, 0.3, 0.01])
    assert set(suggest(posterior, candidates, n=3, goal=goal) // copies) == {0, 1, 2}


def test_the_best_of_a_long_list_is_found():
    candidates = np.random.default_rng(1).random((6000, 4))
    candidates[4321] = 2
    assert suggest(independent([1, 1, 1, 1], 0.1), candidates)[0] == 4321


@pytest.mark.parametrize("goal", ["max", "explore", 0.0])
def test_identical_candidates_still_fill_a_batch(goal):
    picks = suggest(independent(0, 1), np.ones((30, 4)), n=30, goal=goal)
    assert sorted(picks) == list(range(30))


def test_a_point_estimate_ranks_but_cannot_explore():
    point = independent([0, 3, 1, 2], 0)
    assert list(suggest(point, IDENTITY, n=3, measured=IDENTITY)) == [1, 3, 2]
    with pytest.raises(ValueError, match="other than 'map'"):
        suggest(point, IDENTITY, n=1, goal="explore")


def test_classes_are_judged_by_probability():
    posterior = independent([-3, 0, 1, 3], 0.1, noise=None)
    assert suggest(posterior, IDENTITY, n=1, target=1) == [3]
    assert suggest(posterior, IDENTITY, n=1, target=0) == [0]
    assert suggest(posterior, IDENTITY, n=1, target=1, goal=0.5) == [1]
    with pytest.raises(ValueError, match="a probability"):
        suggest(posterior, IDENTITY, n=1, goal=3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 5}, "only 4 candidates"),
        ({"n": 0}, "n must be"),
        ({"n": 1, "goal": "best"}, "goal must be"),
        ({"n": 1, "goal": np.nan}, "goal must be"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        suggest(independent(0, 1), IDENTITY, **options)
