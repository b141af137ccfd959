"""Sentences about a round: the best result, what is left to gain, and why each row was picked."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from credent._design.acquisition import front_of
from credent._design.costs import CONFIRMED, REFUTED
from credent._design.outlook import Outlook
from credent._design.quantities import WITHIN_LIMIT, QuantitySurrogate
from credent._design.scope import BREAKS_A_CONSTRAINT
from credent._design.state import Survey
from credent._types import Array

MAX_LISTED = 3  # values or changes in one sentence
MAX_CONDITIONS = 12  # inputs of the best row, which the reader may want to repeat
LABEL_DISTANCE = 0.5  # between two labels, where a number's whole range is a distance of 1


def best_so_far(outlook: Outlook) -> str | None:
    """Name the best result inside the space, or return None if there is none."""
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
    if outlook.averages:
        return (
            f"The best setting so far is that of row {row}, where {aimed[0]} is predicted to "
            f"average {_show(front.at[row, aimed[0]])}: {_listed(conditions, MAX_CONDITIONS)}."
        )
    return (
        f"The best result so far is {_show(front.at[row, aimed[0]])}, in row {row}: "
        f"{_listed(conditions, MAX_CONDITIONS)}."
    )


def how_inputs_vary(outlook: Outlook) -> str | None:
    """Say what the goals and limits mean if the inputs vary, or return None."""
    if not outlook.averages:
        return None
    model = cast(QuantitySurrogate, outlook.choice.state.model)
    limits = f", and each limit must hold in {WITHIN_LIMIT:.0%} of it" * bool(outlook.goals.limits)
    text = (
        f"A goal is the mean over the inputs' variation "
        f"({_listed(model.space._variation.names, MAX_CONDITIONS)}){limits}. The results quoted "
        "here are predictions of that."
    )
    if not model.held:
        return text
    return (
        f"{text} The effect of {_listed(list(model.held))} on them is unknown and left out, since "
        "no two measured rows differ in it. Record the value that it really has."
    )


def doubtful_results(outlook: Outlook) -> Iterator[str]:
    """Say which cheaper results are not known to be a guide to the goals."""
    costs, results = outlook.choice.state.costs, outlook.all_results
    if costs is None or results is None:
        return
    for target, chance in costs.chances.items():
        if target in outlook.goals.outputs or chance >= CONFIRMED:
            continue
        name, goals = results.columns[target], " and ".join(outlook.names)
        if chance <= REFUTED:
            yield f"{name} shows no relation to {goals}, so it is not measured."
        else:
            yield (
                f"The chance that {name} is related to {goals} is {chance:.0%}. It needs more rows "
                "with both results before it is used to screen rows."
            )


def left_to_gain(outlook: Outlook, is_trusted: bool = True) -> str:
    """Say how much could still be gained. Only a model that `is_trusted` may advise stopping."""
    goals, name = outlook.goals, outlook.names[0]
    if goals.seeks_boundary:
        return _state_of_boundary(cast(Survey, outlook.choice.state.survey))
    if goals.explores:
        uncertainty = np.median(outlook.candidate_draws[..., 0].std(axis=0))
        return f"At a typical row, {name} is still uncertain by {uncertainty:.3g} (one sd)."
    if not outlook.choice.state.is_inside.any():
        return "No result lies inside the space yet, so this batch rests on the related rows."
    if outlook.rows_inside.empty:
        return f"No row inside the space has a result for {' and '.join(outlook.names)} yet."
    if not outlook.has_best:
        anywhere, here = (
            goals.are_met(x).any(axis=1).mean()
            for x in (outlook.candidate_draws, outlook.pick_draws)
        )
        return (
            f"No result is likely to meet the limits yet. The chance that some row does is "
            f"{anywhere:.0%}, and that one of this batch does, {here:.0%}."
        )
    gain = outlook.remaining_gain()
    what, style = f"in {name}", ".3g"
    if len(goals.aims) > 1:
        what, style = "of the whole trade-off (its hypervolume)", ".1%"
    sentences = [
        f"Left to gain over the results so far: about {gain.expected:{style}} {what}, and "
        f"optimistically {gain.upper_bound:{style}}."
    ]
    if len(outlook.rows_inside) == 1 and not outlook.choice.state.is_inside.all():
        sentences.append("With one result inside the space, this takes its scale from the others.")
    if gain.is_small and is_trusted:
        sentences.append(
            "That is little, so you could stop here, unless you suspect a narrow peak that no "
            "result has come near."
        )
    batch = "This batch" if outlook.choice.measure is None else "With its follow-ups, this batch"
    return " ".join([*sentences, f"{batch} is expected to gain {gain.of_batch:{style}}."])


def rows_outside(outlook: Outlook) -> str | None:
    """Count the measured rows outside the space with their causes, or return None."""
    state = outlook.choice.state
    if state.outside is None or state.is_inside.all():
        return None
    causes = []
    for name, is_out in state.outside.loc[:, state.outside.any()].items():
        if name is BREAKS_A_CONSTRAINT:
            causes.append("breaking a constraint")
            continue
        values = state.model.measured[name][is_out.to_numpy()]
        distinct = list(dict.fromkeys(map(_show, values.sort_values().drop_duplicates())))
        is_long = is_numeric_dtype(values) and len(distinct) > MAX_LISTED
        shown = f"from {_show(values.min())} to {_show(values.max())}" if is_long else ""
        causes.append(f"{name} {shown or _listed(distinct)}")
    return (
        f"Outside the space: {np.sum(~state.is_inside):,} of the {len(state.is_inside):,} measured "
        f"rows ({'; '.join(causes)}). They are used in the fit, but do not count as the best "
        "so far."
    )


def reasons(outlook: Outlook) -> list[str]:
    """Return a line for each pick that says why it was chosen."""
    lines = []
    for pick, (_, row) in enumerate(outlook.choice.picks.astype(object).iterrows()):
        origin = list(_follow_up(outlook, pick)) or _nearest_result(outlook, row)
        parts = [*_screening(outlook, pick), _prospect(outlook, pick), *origin]
        lines.append(". ".join([*parts, *_untried_labels(outlook, row)]) + ".")
    return lines


def _state_of_boundary(survey: Survey) -> str:
    centre = survey.outside.mean()
    reaches = np.hypot(np.quantile(survey.outside, [0.05, 0.95]) - centre, 1.645 * survey.error)
    shares = centre, *np.clip(centre + np.array([-1, 1]) * reaches, 0, 1), survey.unsure
    mean, lower, upper, unsure = (f"{float(f'{100 * x:.2g}'):g}%" for x in shares)
    return (
        f"Out of specification, apart from any noise: {mean} of runs (90% interval {lower} to "
        f"{upper}). The model expects to put {unsure} of runs on the wrong side."
    )


def _screening(outlook: Outlook, pick: int) -> Iterator[str]:
    measure, costs = outlook.choice.measure, outlook.choice.state.costs
    if measure is not None and costs and measure[pick] not in outlook.goals.outputs:
        is_unconfirmed = measure[pick] in costs.unconfirmed
        opening = "Tests this result as a guide to" if is_unconfirmed else "A cheaper look at"
        yield f"{opening} {' and '.join(outlook.names)}"


def _follow_up(outlook: Outlook, pick: int) -> Iterator[str]:
    positions, results = outlook.choice.follows_up, outlook.all_results
    if positions is not None and results is not None and positions[pick] >= 0:
        known = results.iloc[positions[pick]].dropna()
        listed = _listed([f"{name} {_show(value)}" for name, value in known.items()])
        yield f"Follows up row {known.name} ({listed})"


def _prospect(outlook: Outlook, pick: int) -> str:
    """Say what a pick is expected to achieve."""
    goals, values, measured = outlook.goals, outlook.pick_draws[:, [pick]], outlook.measured_draws
    name, meets = outlook.names[0], goals.are_met(values)[:, 0]
    if goals.seeks_boundary:
        return f"Helps to locate the boundary, with {_chance(meets)} to meet the limits"
    if goals.explores:
        return f"Reduces the uncertainty in {name}, which is {values[..., 0].std():.3g} (one sd)"
    if not outlook.has_best and goals.limits:
        return f"Heads for the limits, with {_chance(meets)} to meet them"
    utilities = goals.utilities(values)
    if not outlook.has_best:
        leads = utilities[:, 0, 0] >= goals.utilities(outlook.pick_draws)[..., 0].max(axis=1)
        return f"Promising in the other rows, with {_chance(leads)} to lead the batch in {name}"
    met, others = goals.are_met(measured), goals.utilities(measured)
    wins = meets & ~((others >= utilities).all(axis=2) & met).any(axis=1)
    means = np.vstack([utilities.mean(axis=0), others.mean(axis=0)])
    if front_of(means, np.append(meets.mean(), met.mean(axis=0)) >= 0.5)[0]:
        kind = "Predicted to do well"
    elif values[..., 0].std() > 2 * np.median(measured[..., 0].std(axis=0)):
        kind = "Very uncertain"
    else:
        kind = "Not predicted to be the best"
    outcome = "beat the best so far" if len(goals.aims) == 1 else "extend the trade-off front"
    return f"{kind}, with {_chance(wins)} to {outcome}"


def _nearest_result(outlook: Outlook, row: pd.Series) -> Iterator[str]:
    """Say how a pick differs from the nearest measured row, if that helps to judge it."""
    if (rows := outlook.rows_inside).empty or outlook.goals.seeks_boundary:
        return
    distances = pd.DataFrame({x: _distances(outlook, x, row[x]) for x in rows})
    nearest = distances.sum(axis="columns").idxmin()
    by_input = distances.loc[nearest].sort_values(ascending=False, kind="stable")
    changes = [
        f"{name} {_show(row[name])} instead of {_show(rows.at[nearest, name])}"
        for name in by_input.index[by_input > 0]
    ]
    result = f"row {nearest} ({outlook.names[0]} {_show(outlook.results.loc[nearest].iloc[0])})"
    yield f"Nearest to {result}, with {_listed(changes)}" if changes else f"A repeat of {result}"


def _distances(outlook: Outlook, name: str, value: Any) -> pd.Series:
    measured, offered = outlook.rows_inside[name], outlook.choice.candidates[name]
    if not is_numeric_dtype(measured) or not is_numeric_dtype(offered):
        return LABEL_DISTANCE * pd.Series(
            outlook.label_distances(name, measured, value), measured.index
        )
    span = float(offered.max()) - float(offered.min())
    return ((measured - value).abs() / (span or np.inf)).fillna(0).round(9)


def _untried_labels(outlook: Outlook, row: pd.Series) -> Iterator[str]:
    for name, tried in outlook.choice.state.model.measured.select_dtypes("category").items():
        is_chosen = outlook.choice.candidates[name].nunique() > 1
        if is_chosen and outlook.label_distances(name, tried, row[name]).all():
            yield f"A first try of {name} {_show(row[name])}"


def _chance(happens: Array) -> str:
    share = happens.mean()
    if share < 0.01:
        return "a chance under 1%"
    return "a chance over 99%" if share > 0.99 else f"a chance of {share:.0%}"


def _listed(items: list[str], limit: int = MAX_LISTED) -> str:
    text = ", ".join(items[:limit])
    return f"{text} and {len(items) - limit} more" if len(items) > limit else text


def _show(value: Any) -> str:
    if pd.isna(value):
        return "blank"
    return f"{float(f'{value:.5g}'):.12g}" if isinstance(value, float) else str(value)
