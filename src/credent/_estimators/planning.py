"""Connect a fit to the design layer: the state of a campaign, and the outlook for a batch."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from credent._analysis.predictive import PredictiveDistribution
from credent._analysis.scores import take
from credent._data.classes import Labels
from credent._data.classification import Classification
from credent._data.curves import matching
from credent._data.encoding import Rows, Task
from credent._data.observations import Observations
from credent._data.problem import Targets
from credent._data.regression import Regression
from credent._data.statement import UNBOUNDED, Statement
from credent._design.choosing import Choice
from credent._design.costs import Costs
from credent._design.goals import CORRECT_GOAL, Goals
from credent._design.matching import CurveMatch, by_point, joined_goals
from credent._design.outlook import Outlook
from credent._design.sizes import MAX_MEASURED_ROWS
from credent._design.space import Space
from credent._design.state import CampaignState, Surrogate
from credent._estimators.surrogate import FitSurrogate
from credent._fitting.chained import ChainedPosterior
from credent._fitting.continuing import Start
from credent._fitting.fit import Fit
from credent._fitting.steps import fit_automatically
from credent._inference.settings import DEFAULTS, Settings
from credent._messages import Fix, InputError, Option
from credent._models.posterior.base import Posterior
from credent._models.scale import Scales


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
    """Check the arguments of `suggest` or `propose`, and return the state that they describe."""
    goals, matches = _read_goals(
        fit.problem.targets, goal, target, {} if limits is None else limits
    )
    sources = dict.fromkeys(goals.outputs, fit.joint_posterior) if len(goals.outputs) > 1 else {}
    model = FitSurrogate(fit, goals.outputs, sources=sources, matches=matches)
    pending, failed = _read_rows(fit, pending, "pending"), _read_rows(fit, failed, "failed")
    success = None if failed is None else _success_model(fit, model.measured, failed)
    results = pd.DataFrame(fit.problem.data.targets, columns=fit.problem.targets.names)
    holes = with_distances(model, results).isna().to_numpy() if model.has_baseline else None
    return CampaignState(model, goals, pending, failed, success, bool(repeats), holes=holes)


def with_distances(model: Surrogate, y: pd.DataFrame) -> pd.DataFrame:
    """Add to the targets each row's distance from each curve that is to be matched."""
    matches = cast(FitSurrogate, model).matches.values()
    return pd.concat([y, *(match.of_rows(y) for match in matches)], axis="columns")


def with_costs(
    state: CampaignState, fit: Fit, by_name: Mapping[str, float], budget: float, is_finite: bool
) -> CampaignState:
    """Add what each target costs, the cheapest first, and draw each given the cheaper ones.

    is_finite: whether the rows are a list of candidates. A cheap result then also reveals what the
        inputs do not explain of its row. The search of a space needs smooth functions instead.
    """
    if cast(FitSurrogate, state.model).matches:
        text = "A curve is measured as a whole, so its points cannot have costs of their own."
        raise InputError(text, Fix("Leave out {}.", Option("costs")))
    costs = Costs(_by_position(fit.problem.targets, by_name, "costs"), budget)
    sources: dict[int, Posterior] = {}
    for output in sorted(state.goals.outputs, key=costs.by_target.__getitem__):
        if cheaper := costs.cheaper_than(output):
            chained = ChainedPosterior(fit, output, cheaper, scatters=is_finite)
            sources = dict.fromkeys([*cheaper, output], chained) | sources
    sources = dict.fromkeys(costs.by_target, fit.joint_posterior) | sources
    model = FitSurrogate(fit, state.goals.outputs, sources=sources)
    costed = replace(model, outputs=list(costs.by_target))
    return replace(state, model=model, costs=costs, costed=costed)


def chained_predictions(choice: Choice) -> Iterator[tuple[str, PredictiveDistribution]]:
    """Yield each target that was drawn given the cheaper ones, with a prediction of the picks."""
    model = cast(FitSurrogate, choice.state.model)
    targets, inputs = model.fit.problem.targets, model.fit.encode(choice.picks)
    for output, source in model.sources.items():
        if isinstance(source, ChainedPosterior) and source.target == output:
            scales = cast(Scales, targets.scales)
            yield targets.names[output], PredictiveDistribution(source, inputs, scales=scales)


def outlook_of(fit: Fit, choice: Choice, y: pd.DataFrame) -> Outlook:
    """Return the outlook for a batch chosen by `fit`. `y` holds its results, `with_distances`."""
    outputs, matches = choice.state.goals.outputs, cast(FitSurrogate, choice.state.model).matches
    results, names = y.iloc[fit.problem.positions, outputs], fit.problem.targets.names
    if match := matches.get(outputs[0]):
        bounds = 0.0, np.inf
        unexplained = float(np.median([_unexplained(fit, names.index(x)) for x in match.points]))
    else:
        recording = cast(Scales, fit.problem.targets.scales)[outputs[0]].recording
        bounds, unexplained = (recording.low, recording.high), _unexplained(fit, outputs[0])
    distances = fit.problem.inputs.label_distances
    every = y.iloc[fit.problem.positions]
    outlook = Outlook(choice, results, unexplained, bounds, distances, every)
    if matches or (alone := _better_fit_inside(fit, choice.state, results)) is None:
        return outlook
    model = FitSurrogate(alone, range(len(outputs)))
    goals = replace(choice.state.goals, outputs=list(model.outputs))
    inside_only = Outlook(
        choice._replace(state=CampaignState(model, goals, repeats=choice.state.repeats)),
        results[choice.state.is_inside].iloc[alone.problem.positions],
        _unexplained(alone, 0),
        bounds,
    )
    return replace(outlook, inside_only=inside_only)


def check_space(fit: Fit, space: Any) -> list[str]:
    """Return the space's name for each of the model's columns."""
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


def _read_goals(
    targets: Targets, goal: Any, target: Any, limits: Any
) -> tuple[Goals, dict[int, CurveMatch]]:
    """Return the goals, and the curves to match by their outputs, which follow the targets."""
    if not isinstance(limits, Mapping):
        raise ValueError(f"limits must be a dict of (low, high) by target; got {limits!r}.")
    find = partial(_names_of, targets)
    limited = _by_position(targets, {x: limits[key] for key in limits for x in find(key)}, "limits")
    matches: dict[int, CurveMatch] = {}
    without_limit = set(range(len(targets.names))) - set(limited)
    if isinstance(goal, Mapping):
        if target is not None:
            raise InputError(
                "A dict of goals names its own targets.", Fix("Leave out {}.", Option("target"))
            )
        goal = dict(by_point(goal, find))
        _by_position(targets, goal, "goal")  # refuses an unknown name
        goal, found = (goal, []) if targets.scales is None else joined_goals(goal)
        matches = dict(enumerate(found, len(targets.names)))
        outputs = {match.name: output for output, match in matches.items()}
        aims = {outputs.get(name) or _position(targets, name): aim for name, aim in goal.items()}
    elif target is None and len(targets.names) > 1 and len(without_limit) == 1:
        aims = {without_limit.pop(): goal}
    else:
        aims = {_position(targets, target): goal}
    goals = Goals.of(aims, limited)
    for output, aim in zip(goals.outputs, goals.aims, strict=False):
        if isinstance(aim, str):
            continue
        if targets.scales is None and not 0 <= aim <= 1:
            raise InputError(
                f"For classes, a numeric goal is a probability from 0 to 1; got {aim:g}.",
                CORRECT_GOAL,
            )
        if targets.scales and (link := targets.scales[output].link) and aim < link.lowest:
            raise InputError(
                f"The target is always above {link.lowest:g}, so its goal cannot be {aim:g}.",
                CORRECT_GOAL,
            )
    return goals, matches


def _names_of(targets: Targets, pattern: Any) -> list[Any]:
    """Return the targets that fit a pattern. Anything else is returned as it is, to be checked."""
    return (targets.scales and matching(str(pattern), targets.names)) or [pattern]


def _by_position(targets: Targets, by_name: Mapping[Any, Any], what: str) -> dict[int, Any]:
    try:
        return {_position(targets, name): value for name, value in by_name.items()}
    except ValueError as error:
        raise ValueError(f"In {what}, each {error}") from None


def _position(targets: Targets, name: Any) -> int:
    """Find a target or a class. A column's label, such as the number 600, is kept as text."""
    return targets.position(name if name is None or targets.scales is None else str(name))


def _read_rows(fit: Fit, rows: Any, what: str) -> pd.DataFrame | None:
    if rows is None or (hasattr(rows, "__len__") and not len(rows)):
        return None
    try:
        fit.encode(rows := fit.problem.inputs.in_order(rows))
    except ValueError as error:
        raise ValueError(f"Cannot use `{what}`, which must hold rows of inputs: {error}") from None
    return rows


def _success_model(fit: Fit, measured: pd.DataFrame, failed: pd.DataFrame) -> FitSurrogate:
    """Fit a classifier of the rows that gave a result against those that failed."""
    worked = measured.iloc[-MAX_MEASURED_ROWS:]
    rows = pd.concat([worked, failed], ignore_index=True)
    for name, column in worked.items():  # `failed` may spell a label as a number, or the reverse
        if column.dtype == "category":
            rows[name] = rows[name].astype("category")
        elif column.dtype == float:
            rows[name] = pd.to_numeric(rows[name]).astype(float)
    table = Rows(rows, Labels.read(np.arange(len(rows)) < len(worked)))
    return FitSurrogate(_quick_fit(fit, table, lambda _: Classification(ordered=False)), [1])


def _unexplained(fit: Fit, output: int) -> float:
    """Return the share of an output's variance that the fit missed in held-out rows."""
    if (validation := fit.cross_validation) is None:
        return 0.0 if fit.ensemble is None else 1.0  # a model that the user stated is trusted
    of_fit, of_mean = (
        x.scores(output)["rmse"] for x in (validation.own, validation.baselines["mean"])
    )
    return (of_fit / of_mean) ** 2 if of_fit < of_mean else 1.0


def _better_fit_inside(fit: Fit, state: CampaignState, results: pd.DataFrame) -> Fit | None:
    """Fit the rows inside the space alone. Return that fit if it predicts them better, held out.

    One fit gives all its rows a similar amplitude and noise, so related rows on a larger scale
    make it overstate how much the rows inside vary.
    """
    is_inside = state.is_inside
    inside = results[is_inside]
    if is_inside.all() or state.goals.explores or inside.nunique().min() < 2:
        return None
    if fit.cross_validation is None or fit.scored is None:
        return None
    table = Rows(state.design_points[is_inside], Observations.read(inside.to_numpy(dtype=float)))
    stated = Statement("auto", "constant", UNBOUNDED)
    alone = _quick_fit(fit, table, lambda settings: Regression(settings, stated))
    with_related = take(fit.cross_validation.own, np.flatnonzero(is_inside[fit.scored.rows]))
    for place, output in enumerate(state.goals.outputs[: len(state.goals.aims)]):
        # If the rows are too few to hold any out, their own sd stands in for the score.
        score = inside.iloc[:, place].std()
        if alone.cross_validation is not None:
            score = alone.cross_validation.own.scores(place)["crps"]
        if score < with_related.scores(output)["crps"]:
            return alone
    return None


def _quick_fit(fit: Fit, table: Rows, task_of: Callable[[Settings], Task]) -> Fit:
    """Fit the default model to other rows, with little effort and the same kinds of column."""
    parameters = DEFAULTS | {"effort": 0.25, "progress": False, "random_state": fit.seed}
    parameters["columns"] = fit.parameters.get("columns")
    parameters["n_jobs"] = fit.parameters.get("n_jobs", DEFAULTS["n_jobs"])
    start = Start.find(table, parameters, task_of, None, None)
    return fit_automatically(table, start, start.job())
