"""Choose the next batch, from a list of candidates or from a whole space."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from credent._checks import check_count
from credent._design.batch import Batch, Ranking, chunks_of
from credent._design.budgeted import BudgetedBatch
from credent._design.scope import among_candidates, within_space
from credent._design.search import Search, SearchSize
from credent._design.sizes import MAX_BATCH, N_CANDIDATES
from credent._design.space import Space
from credent._design.state import CampaignState
from credent._design.survey import N_POINTS, stretched_scores, survey
from credent._messages import Fix, InputError, Option
from credent._types import Array

SCREENING_DRAWS = 64  # enough to shortlist a long list of candidates, at a fraction of the cost
LOWER_N = Fix("Lower {}.", Option("n"))


class Choice(NamedTuple):
    """A chosen batch. All rows have the model's columns.

    state: the campaign's state, with the rows outside the space or candidate list marked.
    picks: the batch, the most promising row first.
    candidates: the rows that were scored to find it.
    measure: with costs, the target to measure at each pick. A row is picked once for each.
    follows_up: with costs, the position of the measured row that each pick completes, or -1.
    """

    state: CampaignState
    picks: pd.DataFrame
    candidates: pd.DataFrame
    measure: Array | None = None
    follows_up: Array | None = None


def suggest(state: CampaignState, candidates: pd.DataFrame, n: int) -> tuple[Array, Choice]:
    """Pick `n` of the candidates. Return their positions (n,), and the choice.

    With costs, there may be fewer.
    """
    if check_count("n", n) > len(candidates) and state.costs is None:
        raise InputError(
            f"A batch of {n} was asked for, but there are only {len(candidates)} candidates.",
            LOWER_N,
        )
    state = among_candidates(state, candidates)
    if state.goals.seeks_boundary:
        rows = (
            candidates.sample(N_POINTS, random_state=0)
            if len(candidates) > N_POINTS
            else candidates
        )
        state = replace(state, survey=survey(state.model, state.goals, rows, np.zeros(len(rows))))
    batch = _new_batch(state, n)
    shortlist = _shortlist(state, candidates, max(N_CANDIDATES, n))
    ranking = Ranking(batch, candidates.iloc[shortlist])
    picks = shortlist[list(islice(iter(ranking.pick, None), n))]
    batch.warn_of_repeats()
    picks, *measurements = _by_measurement(batch, picks)
    return picks, Choice(state, candidates.iloc[picks], candidates.iloc[shortlist], *measurements)


def propose(
    state: CampaignState, space: Space, columns: list[str], n: int, seed: int
) -> tuple[pd.DataFrame, Choice]:
    """Search a space for `n` rows. Return them with the space's columns, and the choice.

    columns: the space's name for each of the fit's columns, in order. A model that averages over
        the uncontrolled inputs lacks those, and they are left blank.
    """
    if check_count("n", n) > MAX_BATCH:
        raise InputError(f"A batch may have at most {MAX_BATCH} rows, not {n:,}.", LOWER_N)
    rng = np.random.default_rng(check_count("seed", seed, minimum=0))
    to_set = space._to_set(state.goals.explores)
    columns = [name for name in columns if name in to_set._names]
    state = within_space(state, space, columns)
    if state.goals.seeks_boundary or to_set._variation.uncontrolled:
        rows, log_weights = _where_inputs_fall(space, rng)
        rows = rows[columns].set_axis(state.model.measured.columns, axis="columns")
        state = replace(state, survey=survey(state.model, state.goals, rows, log_weights))
    batch = _new_batch(state, n)
    # A mean over the variation is smooth, and each point costs as much as dozens of plain ones.
    averages = bool(space._variation.names) and not state.goals.explores
    size = SearchSize(max(256, 2 * n), 64, 2) if averages else SearchSize()
    search = Search(batch, to_set, columns, rng, size)
    picks = search.pick(n)
    if len(distinct := np.unique(picks, axis=0)) < len(picks):
        raise InputError(
            f"A batch of {n} was asked for, but only {len(distinct)} different rows fit.", LOWER_N
        )
    batch.warn_of_repeats()
    picks, *measurements = _by_measurement(batch, picks)
    rows = to_set._frame(picks).reindex(columns=space._names)
    return rows, Choice(state, search.frame(picks), search.scored_rows, *measurements)


def _where_inputs_fall(space: Space, rng: np.random.Generator) -> tuple[pd.DataFrame, Array]:
    """Return weighted rows, with the controlled inputs spread evenly, and their log weights."""
    settings, controlled = pd.DataFrame(), space._controlled
    if controlled is not None:
        settings = controlled._frame(rng.permutation(controlled._region.draw(N_POINTS, rng)))
    scores, log_weights = stretched_scores(N_POINTS, len(space._variation.names), rng)
    return space._variation.apply(settings, scores), log_weights


def _new_batch(state: CampaignState, n: int) -> Batch:
    return Batch(state) if state.costs is None else BudgetedBatch(state, n)


def _by_measurement(batch: Batch, picks: Array) -> tuple[Array, ...]:
    """Return the picks, and with costs their `measure` and `follows_up`."""
    if not isinstance(batch, BudgetedBatch):
        return (picks,)
    if not batch.measurements:
        raise InputError(
            "Every result that is worth measuring costs more than the budget.",
            Fix("Raise {}.", Option("budget")),
        )
    places, measure, follows_up = np.transpose(batch.measurements)
    return picks[places], measure, follows_up


def _shortlist(state: CampaignState, candidates: pd.DataFrame, size: int) -> Array:
    """Return the positions of up to twice `size` candidates that are worth scoring in full."""
    if len(candidates) <= 2 * size:
        return np.arange(len(candidates))
    batch = Batch(replace(state, model=state.model.thinned(SCREENING_DRAWS)))
    scores = np.concatenate([batch.scores(batch.evaluate(rows)) for rows in chunks_of(candidates)])
    # The top of a dense list is all one neighbourhood, so half of the shortlist is random.
    at_random = np.random.default_rng(0).choice(len(candidates), size, replace=False)
    return np.union1d(np.argsort(-scores, kind="stable")[:size], at_random)
