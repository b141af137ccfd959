"""From a fit and the arguments of `suggest` or `propose` to the state of a campaign."""

from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np
import pandas as pd

from credent._data.classes import Labels
from credent._data.classification import Classification
from credent._data.encoding import Rows
from credent._data.problem import Targets
from credent._design.choosing import Choice
from credent._design.goals import Goals
from credent._design.outlook import Outlook
from credent._design.space import Space
from credent._design.state import CampaignState
from credent._estimators.surrogate import FitSurrogate
from credent._fitting.continuing import Start
from credent._fitting.fit import Fit
from credent._fitting.steps import fit_automatically
from credent._inference.settings import DEFAULTS
from credent._models.scale import Scales

MOST_SUCCESSES = 2000


def campaign_state(
    fit: Fit,
    goal: Any,
    *,
    target: Any = None,
    limits: Any = None,
    pending: Any = None,
    failed: Any = None,
    repeats: bool = False,
) -> CampaignState:
    goals = _read_goals(fit.problem.targets, goal, target, {} if limits is None else limits)
    model = FitSurrogate(fit, goals.outputs)
    pending, failed = _some_rows(fit, pending, "pending"), _some_rows(fit, failed, "failed")
    success = None if failed is None else _success(fit, model.measured, failed)
    return CampaignState(model, goals, pending, failed, success, bool(repeats))


def outlook_of(fit: Fit, choice: Choice, y: pd.DataFrame) -> Outlook:
    """`y` holds the values that it was fitted to."""
    outputs, unexplained = choice.state.goals.outputs, 1.0
    if (evidence := fit.cross_validation) is not None:
        own, mean = (
            x.scores(outputs[0])["rmse"] for x in (evidence.own, evidence.baselines["mean"])
        )
        unexplained = (own / mean) ** 2 if own < mean else 1.0
    elif fit.ensemble is None:  # the user has stated the model, and is taken at their word
        unexplained = 0.0
    recording = cast(Scales, fit.problem.targets.scales)[outputs[0]].recording
    results = y.iloc[fit.problem.positions, outputs]
    return Outlook(choice, results, unexplained, (recording.low, recording.high))


def check_space(fit: Fit, space: Any) -> list[str]:
    """The space's name for each of the model's columns."""
    if not isinstance(space, Space):
        raise ValueError("propose needs a credent.Space. For a table of candidates, use suggest.")
    inputs, names = fit.problem.inputs, space._names
    if set(names) == set(inputs.names):
        return inputs.names
    if not inputs.named and len(names) == len(inputs.names):
        return names
    raise ValueError(
        f"The space has the inputs {names}, but the model has "
        f"{inputs.names}. Give it those; a list of one value fixes an input."
    )


def _read_goals(targets: Targets, goal: Any, target: Any, limits: Any) -> Goals:
    if not isinstance(limits, Mapping):
        raise ValueError(f"limits must be a dict of (low, high) by target; got {limits!r}.")
    limited = _by_position(targets.position, limits, "limits")
    if isinstance(goal, Mapping):
        if target is not None:
            raise ValueError("A dict of goals names its own targets. Leave out `target`.")
        aims = _by_position(targets.position, goal, "goal")
    elif target is None and len(free := {*range(len(targets.names))} - {*limited}) == 1 < len(
        targets.names
    ):
        aims = {free.pop(): goal}
    else:
        aims = {targets.position(target): goal}
    goals = Goals.of(aims, limited)
    for output, aim in zip(goals.outputs, goals.aims, strict=False):
        if isinstance(aim, str):
            continue
        if targets.scales is None and not 0 <= aim <= 1:
            raise ValueError(f"For classes a numeric goal is a probability, 0 to 1; got {aim:g}.")
        if targets.scales and (link := targets.scales[output].link) and aim < link.lowest:
            raise ValueError(
                f"The target is always above {link.lowest:g}, so goal cannot be {aim:g}."
            )
    return goals


def _by_position(
    position: Callable[[Any], int], by_name: Mapping[Any, Any], what: str
) -> dict[int, Any]:
    try:
        return {position(name): value for name, value in by_name.items()}
    except ValueError as error:
        raise ValueError(f"In {what}, each {error}") from None


def _some_rows(fit: Fit, rows: Any, what: str) -> pd.DataFrame | None:
    if rows is None or (hasattr(rows, "__len__") and not len(rows)):
        return None
    try:
        fit.encode(rows := fit.problem.inputs.in_order(rows))
    except ValueError as error:
        raise ValueError(f"Cannot use `{what}`, which must hold rows of inputs: {error}") from None
    return rows


def _success(fit: Fit, measured: pd.DataFrame, failed: pd.DataFrame) -> FitSurrogate:
    """A classifier of the rows that worked against those that failed."""
    worked = measured.iloc[-MOST_SUCCESSES:]
    rows = pd.concat([worked, failed], ignore_index=True)
    for name, column in worked.items():  # `failed` may spell a label as a number, or the reverse
        if column.dtype == "category":
            rows[name] = rows[name].astype("category")
        elif column.dtype == float:
            rows[name] = pd.to_numeric(rows[name]).astype(float)
    table = Rows(rows, Labels.read(np.arange(len(rows)) < len(worked)))
    parameters = DEFAULTS | {"effort": 0.25, "progress": False, "random_state": fit.seed}
    parameters["columns"] = fit.parameters.get("columns")
    start = Start.find(table, parameters, lambda _: Classification(ordered=False), None, None)
    return FitSurrogate(fit_automatically(table, start, start.job()), [1])
