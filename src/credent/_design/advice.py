"""A campaign's outlook, in plain words."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from credent._design.acquisition import front_of
from credent._design.outlook import Outlook
from credent._design.scope import RULES
from credent._types import Array

MOST_NAMED, MOST_CONDITIONS = 3, 12
FAIR_CHANCE = 0.1
NEW_LABEL, SLIGHT = 0.5, 0.01  # differences between rows, as shares of a number's range


def best_so_far(outlook: Outlook) -> str | None:
    if outlook.goals.explores or (front := outlook.front).empty:
        return None
    aimed = outlook.names[: len(outlook.goals.aims)]
    bests = front.index[outlook.goals.utilities(front.to_numpy(dtype=float)).argmax(axis=0)]
    if len(aimed) > 1:
        each = (
            f"the best {name} is {_show(front.at[row, name])} (row {row})"
            for name, row in zip(aimed, bests, strict=True)
        )
        return f"Results on the trade-off front: {len(front)}. Among them, {' and '.join(each)}."
    row, inputs = bests[0], outlook.rows_inside.loc[bests[0]]
    conditions = [f"{name} {_show(value)}" for name, value in inputs.items()]
    return (
        f"The best result so far is {_show(front.at[row, aimed[0]])}, in row {row}: "
        f"{_listed(conditions, MOST_CONDITIONS)}."
    )


def left_to_gain(outlook: Outlook, is_trusted: bool = True) -> str:
    """Only a model that `is_trusted` may advise to stop."""
    goals, name = outlook.goals, outlook.names[0]
    if goals.explores:
        doubt = np.median(outlook.candidate_draws[..., 0].std(axis=0))
        return f"At a typical row, {name} is still uncertain by {doubt:.3g} (one sd)."
    if outlook.rows_inside.empty:
        return "No result lies inside the space yet, so this batch rests on the related rows."
    if not outlook.has_best:
        anywhere, here = (
            goals.are_met(x).any(axis=1).mean()
            for x in (outlook.candidate_draws, outlook.pick_draws)
        )
        return (
            f"No result is likely to meet the limits yet. The chance that some row does is "
            f"{anywhere:.0%}, and that one of this batch does, {here:.0%}."
        )
    left = outlook.remaining_gain()
    what, style = f"in {name}", ".3g"
    if len(goals.aims) > 1:
        what, style = "of the whole trade-off (its hypervolume)", ".1%"
    advice = " That is little, so you could stop here." * (left.is_small and is_trusted)
    return (
        f"Left to gain over the results so far: about {left.expected:{style}} {what}, and probably "
        f"under {left.upper_bound:{style}}.{advice} This batch is expected to gain "
        f"{left.of_batch:{style}}."
    )


def rows_outside(outlook: Outlook) -> str | None:
    state = outlook.choice.state
    if state.outside is None or state.is_inside.all():
        return None
    causes = []
    for name, is_out in state.outside.loc[:, state.outside.any()].items():
        if name not in state.model.measured:
            causes.append(f"against {RULES}")
            continue
        values = state.model.measured[name][is_out.to_numpy()]
        distinct = list(dict.fromkeys(map(_show, values.sort_values().drop_duplicates())))
        is_long = is_numeric_dtype(values) and len(distinct) > MOST_NAMED
        shown = f"from {_show(values.min())} to {_show(values.max())}" if is_long else ""
        causes.append(f"{name} {shown or _listed(distinct)}")
    return (
        f"Outside the space: {np.sum(~state.is_inside):,} of the {len(state.is_inside):,} measured "
        f"rows ({'; '.join(causes)}). They teach the model, and set no record."
    )


def reasons(outlook: Outlook) -> list[str]:
    """A line for each pick."""
    each = (
        [_prospect(outlook, pick), *_likeness(outlook, row), *_firsts(outlook, row)]
        for pick, (_, row) in enumerate(outlook.choice.picks.astype(object).iterrows())
    )
    return [". ".join(parts) + "." for parts in each]


def _prospect(outlook: Outlook, pick: int) -> str:
    goals, values, measured = outlook.goals, outlook.pick_draws[:, [pick]], outlook.measured_draws
    name, meets = outlook.names[0], goals.are_met(values)[:, 0]
    if goals.explores:
        return f"Little known: {name} is uncertain by {values[..., 0].std():.3g}"
    if not outlook.has_best and goals.limits:
        return f"Seeks the limits, with {_chance(meets)} to meet them"
    own = goals.utilities(values)
    if not outlook.has_best:
        leads = own[:, 0, 0] >= goals.utilities(outlook.pick_draws)[..., 0].max(axis=1)
        return f"Promising by the related rows, with {_chance(leads)} to lead this batch in {name}"
    met, others = goals.are_met(measured), goals.utilities(measured)
    wins = meets & ~((others >= own).all(axis=2) & met).any(axis=1)
    means = np.vstack([own.mean(axis=0), others.mean(axis=0)])
    if front_of(means, np.append(meets.mean(), met.mean(axis=0)) >= 0.5)[0]:
        kind = "Predicted to do well"
    elif values[..., 0].std() > 2 * np.median(measured[..., 0].std(axis=0)):
        kind = "Little known"
    else:
        kind = "A close rival" if wins.mean() >= FAIR_CHANCE else "A long shot"
    feat = "beat the best so far" if len(goals.aims) == 1 else "extend the trade-off front"
    return f"{kind}, with {_chance(wins)} to {feat}"


def _likeness(outlook: Outlook, row: pd.Series) -> Iterator[str]:
    """How the pick differs from the nearest result."""
    if (rows := outlook.rows_inside).empty:
        return
    gaps = pd.DataFrame({x: _gaps(rows[x], row[x], outlook.choice.candidates[x]) for x in rows})
    nearest = gaps.sum(axis="columns").idxmin()
    own = gaps.loc[nearest].sort_values(ascending=False, kind="stable")
    changes = [
        f"{name} {_show(row[name])} instead of {_show(rows.at[nearest, name])}"
        for name in own.index[(own > 0) & (own >= min(SLIGHT, own.max()))]
    ]
    result = f"row {nearest} ({outlook.names[0]} {_show(outlook.results.loc[nearest].iloc[0])})"
    yield f"Nearest to {result}, with {_listed(changes)}" if changes else f"A repeat of {result}"


def _gaps(measured: pd.Series, value: Any, offered: pd.Series) -> pd.Series:
    if not is_numeric_dtype(measured) or not is_numeric_dtype(offered):
        return NEW_LABEL * (measured.astype(object).map(_show) != _show(value))
    span = float(offered.max()) - float(offered.min())
    return ((measured - value).abs() / (span or np.inf)).fillna(0).round(9)


def _firsts(outlook: Outlook, row: pd.Series) -> Iterator[str]:
    for name, tried in outlook.choice.state.model.measured.select_dtypes("category").items():
        is_chosen = outlook.choice.candidates[name].nunique() > 1
        if is_chosen and _show(row[name]) not in set(map(_show, tried.unique())):
            yield f"A first try of {name} {_show(row[name])}"


def _chance(happens: Array) -> str:
    share = happens.mean()
    return "a chance " + (
        "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"of {share:.0%}"
    )


def _listed(items: list[str], most: int = MOST_NAMED) -> str:
    return ", ".join(items[:most]) + f" and {len(items) - most} more" * (len(items) > most)


def _show(value: Any) -> str:
    if pd.isna(value):
        return "blank"
    return f"{float(f'{value:.5g}'):.12g}" if isinstance(value, float) else str(value)
