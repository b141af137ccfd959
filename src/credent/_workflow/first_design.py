"""The batch of a campaign that has too few results for a model."""

import math

import pandas as pd

from credent._design.costs import is_affordable
from credent._design.space_filling import fill_from_candidates
from credent._workflow.campaign import RESULTS_NEEDED_WITH_COSTS, Campaign
from credent._workflow.costs import MEASURE, budget_too_small
from credent._workflow.requests import NextRequest
from credent._workflow.round import Proposal
from credent._workflow.search_spaces import Picks, Search


def first_design(campaign: Campaign, search: Search, request: NextRequest, reason: str) -> Proposal:
    summary, seed = [f"{reason}, so this is a first design."], request.seed or 0
    if not campaign.costs:
        picks = search.first_design(campaign.inputs, request.batch_size, seed)
        return Proposal(picks, pd.DataFrame(index=picks.values.index), summary)

    # A result goes first to the rows that have the others, and the new rows are shared, since only
    # a row with two results shows how they are related.
    counts = _counts(campaign, request)
    unfinished = {name: search.choosable(campaign.lacking(name)) for name in counts}
    n_new = max(n - len(unfinished[name].values) for name, n in counts.items())
    taken = campaign.inputs
    new = search.first_design(taken, n_new, seed, or_fewer=True) if n_new > 0 else None
    parts = []
    for name, n in counts.items():
        earlier = unfinished[name]
        if len(earlier.values) > n:
            inputs = campaign.inputs.loc[earlier.values.index]
            earlier = earlier.at(fill_from_candidates(inputs, taken[:0], n, seed))
        parts.append((name, earlier, list(earlier.values.index)))
        if new is not None:
            added = new.at(range(min(n - len(earlier.values), len(new.values))))
            parts.append((name, added, [None] * len(added.values)))
    picks = Picks.joined([part for _, part, _ in parts])
    measure = [name for name, _, rows in parts for _ in rows]
    follows_up = [row for _, _, rows in parts for row in rows]
    return Proposal(picks, pd.DataFrame({MEASURE: measure}), summary, follows_up=follows_up)


def _counts(campaign: Campaign, request: NextRequest) -> dict[str, int]:
    """Count the measurements of each target: those that a model needs, then an equal spend."""
    costs, budget = campaign.costs, request.budget or math.inf
    lacking = {name: RESULTS_NEEDED_WITH_COSTS - campaign.n_results(name) for name in costs}
    counts = dict.fromkeys([name for name in costs if lacking[name] > 0] or costs, 0)

    def urgency(name: str) -> tuple[float, float]:
        return min(counts[name] - lacking[name], 0), (counts[name] + 1) * costs[name]

    for _ in range(request.batch_size):
        spent = sum(n * costs[name] for name, n in counts.items())
        if not (affordable := [x for x in counts if is_affordable(spent + costs[x], budget)]):
            break
        counts[min(affordable, key=urgency)] += 1
    if not any(counts.values()):
        raise budget_too_small(budget, name := next(iter(counts)), costs[name])
    return {name: n for name, n in counts.items() if n}
