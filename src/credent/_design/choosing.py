"""Choose the next batch, from a list of candidates or from a whole space."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from credent._checks import check_count
from credent._design.batch import Batch, Ranking, chunks_of
from credent._design.scope import among_candidates, within_space
from credent._design.search import Search
from credent._design.sizes import MAX_BATCH, N_CANDIDATES
from credent._design.space import Space
from credent._design.state import CampaignState
from credent._messages import Fix, InputError, Option
from credent._types import Array

SCREENING_DRAWS = 64  # enough to shortlist a long list of candidates, at a fraction of the cost
LOWER_N = Fix("Lower {}.", Option("n"))


class Choice(NamedTuple):
    """A chosen batch. All rows have the model's columns.

    state: the campaign's state, with the rows outside the space or candidate list marked.
    picks: the batch, the most promising row first.
    candidates: the rows that were scored to find it.
    """

    state: CampaignState
    picks: pd.DataFrame
    candidates: pd.DataFrame


def suggest(state: CampaignState, candidates: pd.DataFrame, n: int) -> tuple[Array, Choice]:
    """Pick `n` of the candidates. Return their positions (n,), and the choice."""
    if check_count("n", n) > len(candidates):
        raise InputError(
            f"A batch of {n} was asked for, but there are only {len(candidates)} candidates.",
            LOWER_N,
        )
    state = among_candidates(state, candidates)
    batch = Batch(state)
    shortlist = _shortlist(state, candidates, max(N_CANDIDATES, n))
    ranking = Ranking(batch, candidates.iloc[shortlist])
    picks = shortlist[[ranking.pick() for _ in range(n)]]
    batch.warn_of_repeats()
    return picks, Choice(state, candidates.iloc[picks], candidates.iloc[shortlist])


def propose(
    state: CampaignState, space: Space, columns: list[str], n: int, seed: int
) -> tuple[pd.DataFrame, Choice]:
    """Search a space for `n` rows. Return them with the space's columns, and the choice.

    columns: the space's name for each of the model's columns, in order.
    """
    if check_count("n", n) > MAX_BATCH:
        raise InputError(f"A batch may have at most {MAX_BATCH} rows, not {n:,}.", LOWER_N)
    rng = np.random.default_rng(check_count("seed", seed, minimum=0))
    state = within_space(state, space, columns)
    batch = Batch(state)
    search = Search(batch, space, columns, rng)
    picks = search.pick(n)
    if len(distinct := np.unique(picks, axis=0)) < n:
        raise InputError(
            f"A batch of {n} was asked for, but only {len(distinct)} different rows fit.", LOWER_N
        )
    batch.warn_of_repeats()
    return space._frame(picks), Choice(state, search.frame(picks), search.scored_rows)


def _shortlist(state: CampaignState, candidates: pd.DataFrame, size: int) -> Array:
    """Return the positions of up to twice `size` candidates that are worth scoring in full."""
    if len(candidates) <= 2 * size:
        return np.arange(len(candidates))
    batch = Batch(replace(state, model=state.model.thinned(SCREENING_DRAWS)))
    scores = np.concatenate([batch.scores(batch.evaluate(rows)) for rows in chunks_of(candidates)])
    # The top of a dense list is all one neighbourhood, so half of the shortlist is random.
    at_random = np.random.default_rng(0).choice(len(candidates), size, replace=False)
    return np.union1d(np.argsort(-scores, kind="stable")[:size], at_random)
