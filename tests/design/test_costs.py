"""The choice of which result to measure, on draws that are known exactly."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from support.campaigns import Linear

from credent._design import choosing
from credent._design.costs import Costs, cost_with_screening
from credent._design.goals import Goals
from credent._design.state import CampaignState

CHEAP, COSTLY, N_DRAWS = 0, 1, 400
ROWS = pd.DataFrame(np.eye(30))


def lab(correlation, budget, price=0.1, screened=None, goals=None, **state):
    """Row 0 has both results, at 1. The others' are standard normal, unless they are `screened`."""
    cheap, own = np.random.default_rng(0).standard_normal((2, N_DRAWS, len(ROWS)))
    known = {0: 1.0} | (screened or {})
    cheap[:, list(known)] = list(known.values())
    weights = np.dstack([cheap, correlation * cheap + (1 - correlation**2) ** 0.5 * own])
    weights[:, 0] = 1
    goals, measured = goals or Goals.of({COSTLY: "max"}, {}), ROWS.iloc[list(known)]
    return CampaignState(
        Linear(weights[..., goals.outputs], measured),
        goals,
        holes=np.array([[False, row != 0] for row in known]),
        costs=Costs({CHEAP: price, COSTLY: 1.0}, budget),
        costed=Linear(weights, measured),
        **state,
    )


def measurements(state, n=500):
    rows, choice = choosing.suggest(state, ROWS, n)
    return list(zip(rows.tolist(), choice.measure.tolist(), strict=True))


def test_a_perfect_screen_pays_for_the_follow_up_only_where_it_gains():
    draws = norm.ppf((np.arange(4000)[:, None] + 0.5) / 4000)

    def gain_of(values):
        return np.maximum(values[..., 0] - norm.ppf(0.8), 0).mean(axis=0) + 1e-300

    cost = cost_with_screening(draws[..., None], draws, gain_of, 0.5, np.array([1.0]))
    assert cost == pytest.approx(0.5 + 0.2, abs=0.01)


def test_an_informative_cheap_result_is_taken_first_and_fills_the_budget():
    taken = measurements(lab(0.95, budget=1.2))
    assert [result for _, result in taken] == [CHEAP] * 12
    assert len({row for row, _ in taken} - {0}) == 12


@pytest.mark.parametrize(("correlation", "price"), [(0, 0.1), (0.95, 0.9)])
def test_a_useless_or_dear_one_is_not_taken_even_with_money_left(correlation, price):
    assert [x for _, x in measurements(lab(correlation, 2.95, price))] == [COSTLY, COSTLY]


@pytest.mark.parametrize(
    ("chance", "price", "results"),
    [(0.3, 0.1, [CHEAP, COSTLY]), (0.05, 0.1, [COSTLY]), (0.3, 0.6, [COSTLY])],
)
def test_a_cheap_result_that_may_be_related_is_taken_beside_the_goal(chance, price, results):
    state = lab(0, 1.9, price)
    taken = measurements(replace(state, costs=state.costs.with_chances(COSTLY, {CHEAP: chance})))
    assert [result for _, result in taken] == results
    assert len(dict(taken)) == 1


def test_an_unconfirmed_result_screens_only_where_nothing_else_fits_the_budget():
    def taken(chance, budget, **options):
        state = lab(0.95, budget, **options)
        return measurements(replace(state, costs=state.costs.with_chances(COSTLY, {CHEAP: chance})))

    assert [result for _, result in taken(0.8, 1.1)] == [CHEAP, COSTLY]
    assert taken(0.8, 1, screened={1: 0.5}) == [(1, COSTLY)]
    assert [result for _, result in taken(0.8, 0.3)] == [CHEAP] * 3
    with pytest.raises(ValueError, match="costs more than the budget"):
        taken(0.05, 0.3)


def test_a_promising_cheap_result_is_followed_up_and_is_not_the_best_so_far():
    state = lab(0.99, budget=1.5, screened={1: 4.0, 2: -1.0})
    first, *rest = measurements(state)
    assert first == (1, COSTLY)
    assert not {row for row, _ in rest} & {0, 1, 2}
    assert choosing.suggest(state, ROWS, 1)[1].follows_up.tolist() == [1]


def test_a_pending_follow_up_is_not_asked_for_again():
    state = lab(0.99, budget=1.5, screened={1: 4.0}, pending=ROWS[1:2])
    assert 1 not in dict(measurements(state))


def test_two_goals_are_taken_together_unless_one_can_screen():
    both = Goals.of({CHEAP: "max", COSTLY: "max"}, {})
    assert {x for _, x in measurements(lab(0.9, 1.1, goals=both))} == {CHEAP}
    certain = lab(0.9, 1.1, goals=both)
    certain.model.weights[:, 1:] = certain.costed.weights[:, 1:] = 2
    (row, first), (same, second) = measurements(certain)
    assert (row, first, second) == (same, CHEAP, COSTLY)


@pytest.mark.parametrize(("correlation", "result"), [(0.6, CHEAP), (0.1, COSTLY)])
def test_exploring_takes_the_result_that_removes_most_variance_for_its_cost(correlation, result):
    state = lab(correlation, 1, goals=Goals.of({COSTLY: "explore"}, {}))
    assert measurements(state)[0][1] == result


def test_the_batch_ends_at_n_or_with_the_candidates():
    assert len(measurements(lab(0.95, 100), n=4)) == 4
    assert sorted(dict(measurements(lab(0.95, 100)))) == list(range(1, 30))


def test_a_budget_that_buys_nothing_is_refused():
    assert {x for _, x in measurements(lab(0, budget=0.5))} == {CHEAP}
    with pytest.raises(ValueError, match="costs more than the budget"):
        measurements(lab(0.95, budget=0.05))
