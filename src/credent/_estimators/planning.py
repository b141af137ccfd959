"""Connect a fit to the design layer: the state of a campaign, and the outlook for a batch."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import permutations
from typing import Any, cast

import numpy as np
import pandas as pd

from credent._analysis.predictive import PredictiveDistribution
from credent._analysis.scores import take
from credent._data.classes import Labels
from credent._data.classification import Classification
from credent._data.encoding import Rows
from credent._data.observations import Observations
from credent._data.problem import Targets
from credent._data.regression import Regression
from credent._data.statement import UNBOUNDED, Statement
from credent._design.choosing import Choice
from credent._design.costs import LIKELY, Costs
from credent._design.goals import CORRECT_GOAL, Goals
from credent._design.outlook import Outlook
from credent._design.quantities import N_DRAWS, Quantity, QuantitySurrogate, over_variation
from credent._design.sizes import MAX_MEASURED_ROWS
from credent._design.space import Space
from credent._design.state import CampaignState, Surrogate
from credent._estimators.goals import NO_RESULT_IN_GOALS, by_position, read_goals
from credent._estimators.surrogate import FitSurrogate
from credent._fitting.auxiliary import fit_one_target, quick_fit
from credent._fitting.chained import ChainedPosterior, chain_to, chance_of_a_relation
from credent._fitting.fit import Fit
from credent._io.tables.names import list_names
from credent._messages import Fix, InputError, Option
from credent._models.posterior.base import Posterior
from credent._models.scale import Scales
from credent._types import Array

SUCCESS_DRAWS = 16  # under variation; only their mean is used


def campaign_state(
    fit: Fit,
    goal: Any,
    *,
    target: Any = None,
    limits: Any = None,
    pending: Any = None,
    failed: Any = None,
    repeats: bool = False,
    space: Space | None = None,
) -> CampaignState:
    """Check the arguments of `suggest` or `propose`, and return the state that they describe."""
    targets = fit.problem.targets
    derived = [] if space is None else space._derived.names
    goals, matches, names = read_goals(targets, goal, target, limits, derived)
    varies = space is not None and bool(space._variation.names) and not goals.explores
    needs = [_results_needed(output, names, targets, space) for output in goals.outputs]
    if not (outputs := list(dict.fromkeys(x for each in needs for x in each))):
        raise InputError(NO_RESULT_IN_GOALS, CORRECT_GOAL)
    sources = dict.fromkeys(outputs, fit.joint_posterior) if len(outputs) > 1 else {}
    model = FitSurrogate(fit, outputs, sources=sources, matches=matches)
    pending, failed = _read_rows(fit, pending, "pending"), _read_rows(fit, failed, "failed")
    success = None if failed is None else _success_model(fit, model.measured, failed, space)
    results = pd.DataFrame(fit.problem.data.targets, columns=targets.names)
    holes = with_distances(model, results).isna().to_numpy() if model.has_baseline else None
    state = CampaignState(model, goals, pending, failed, success, bool(repeats), holes=holes)
    if goals.explores:
        state = replace(state, noise=_noise(fit, goals, {}))
    if space is None or (outputs == goals.outputs and not varies):
        return state
    return _with_quantities(state, space, names, varies)


def fit_surrogate(model: Surrogate) -> FitSurrogate:
    """Return the surrogate of the fit's own outputs that a campaign's model rests on."""
    return cast(FitSurrogate, model.model if isinstance(model, QuantitySurrogate) else model)


def with_distances(model: Surrogate, y: pd.DataFrame) -> pd.DataFrame:
    """Add to the targets each row's distance from each curve that is to be matched."""
    matches = fit_surrogate(model).matches.values()
    return pd.concat([y, *(match.of_rows(y) for match in matches)], axis="columns")


def with_costs(
    state: CampaignState,
    fit: Fit,
    X: pd.DataFrame,
    by_name: Mapping[str, float],
    budget: float,
    is_finite: bool,
) -> CampaignState:
    """Add what each target costs, the cheapest first, and draw each given the cheaper ones.

    X: the rows that were fitted.
    is_finite: whether the rows are a list of candidates. A cheap result then also reveals what the
        inputs do not explain of its row. The search of a space needs smooth functions instead.
    """
    if isinstance(state.model, QuantitySurrogate):
        text = "Costs cannot be combined with goals or limits over varying or derived quantities."
        fix = Fix("Leave out {}, or take those out of {}.", Option("costs"), Option("space"))
        raise InputError(text, fix)
    if cast(FitSurrogate, state.model).matches:
        text = "A curve is measured as a whole, so its points cannot have costs of their own."
        raise InputError(text, Fix("Leave out {}.", Option("costs")))
    costs = Costs(by_position(fit.problem.targets, by_name, "costs"), budget)
    sources: dict[int, Posterior] = {}
    substitutes = {}
    for output in sorted(state.goals.outputs, key=costs.by_target.__getitem__):
        chances = {x: chance_of_a_relation(fit, output, x) for x in costs.cheaper_than(output)}
        costs = costs.with_chances(output, chances)
        if related := [x for x, chance in chances.items() if chance > LIKELY]:
            chained = chain_to(fit, output, related, scatters=is_finite)
            sources = dict.fromkeys([*related, output], chained) | sources
        elif chances:  # results that may be useless must not disturb the goal's model
            substitutes[output] = FitSurrogate(fit_one_target(fit, X, output), [0])
    if state.goals.explores:
        state = replace(state, noise=_noise(fit, state.goals, sources))
    sources = dict.fromkeys(costs.by_target, fit.joint_posterior) | sources
    model = FitSurrogate(fit, state.goals.outputs, sources=sources, substitutes=substitutes)
    costed = replace(model, outputs=list(costs.by_target))
    return replace(state, model=model, costs=costs, costed=costed)


def chained_predictions(choice: Choice) -> Iterator[tuple[str, PredictiveDistribution]]:
    """Yield each target that was drawn given the cheaper ones, with a prediction of the picks."""
    model = cast(FitSurrogate, choice.state.model)
    targets, inputs = model.fit.problem.targets, model.fit.encode(choice.picks)
    scales = cast(Scales, targets.scales)
    for output, source in model.sources.items():
        if isinstance(source, ChainedPosterior) and source.target == output:
            yield targets.names[output], PredictiveDistribution(source, inputs, scales=scales)


def outlook_of(fit: Fit, choice: Choice, y: pd.DataFrame) -> Outlook:
    """Return the outlook for a batch chosen by `fit`. `y` holds its results, `with_distances`."""
    own, every = fit_surrogate(choice.state.model), y.iloc[fit.problem.positions]
    outputs, matches, names = list(own.outputs), own.matches, fit.problem.targets.names
    results = every.iloc[:, outputs]
    if match := matches.get(outputs[0]):
        bounds = 0.0, np.inf
        unexplained = float(np.median([_unexplained(fit, names.index(x)) for x in match.points]))
    else:
        recording = cast(Scales, fit.problem.targets.scales)[outputs[0]].recording
        bounds, unexplained = (recording.low, recording.high), _unexplained(fit, outputs[0])
    chain = own.sources.get(outputs[0])
    if isinstance(chain, ChainedPosterior) and chain.target == outputs[0]:
        of_given = max(_unexplained(fit, x) for x in chain.given)
        unexplained = min(unexplained, chain.unexplained + of_given)
    distances = fit.problem.inputs.label_distances
    if isinstance(wrapped := choice.state.model, QuantitySurrogate):
        if (name := wrapped.quantities[0].name) not in wrapped.results:
            bounds = -np.inf, np.inf
            unexplained *= bool(wrapped.space._derived.results_in(name))
        return Outlook(choice, wrapped.of_measured(every), unexplained, bounds, distances, every)
    outlook = Outlook(choice, results, unexplained, bounds, distances, every)
    if matches or (alone := _better_fit_inside(fit, choice.state, results)) is None:
        return outlook
    model = FitSurrogate(alone, range(len(outputs)))
    goals = replace(choice.state.goals, outputs=list(model.outputs))
    inside_only = Outlook(
        choice._replace(state=CampaignState(model, goals, repeats=choice.state.repeats)),
        results[choice.state.is_inside].dropna(how="all").iloc[alone.problem.positions],
        _unexplained(alone, 0),
        bounds,
    )
    return replace(outlook, inside_only=inside_only)


def check_space(fit: Fit, space: Any, allows_others: bool = False) -> list[str]:
    """Return the space's name for each of the model's columns.

    allows_others: whether the space may also have inputs that only its formulas use.
    """
    if not isinstance(space, Space):
        raise ValueError(
            f"This needs a credent.Space; got a {type(space).__name__}. To choose from a table of "
            "candidates, use suggest."
        )
    inputs, names = fit.problem.inputs, space._names
    if allows_others and inputs.named:
        in_formulas = {x for name in space._derived.names for x in space._derived.inputs_in(name)}
        names = [x for x in names if x in inputs.names or x not in in_formulas]
    if set(names) == set(inputs.names):
        return inputs.names
    if not inputs.named and len(names) == len(inputs.names):
        return names
    lacking, surplus = (
        [x for x in a if x not in b] for a, b in permutations([inputs.names, names])
    )
    faults = [f"lacks {list_names(lacking)}"] * bool(lacking)
    faults += [f"also has {list_names(surplus)}"] * bool(surplus)
    text = f"The space must have the model's inputs, but it {' and '.join(faults)}."
    text += " A single value fixes an input." * bool(lacking)
    raise InputError(text, Fix("Correct {}.", Option("space")))


def _results_needed(
    output: int, names: Mapping[int, str], targets: Targets, space: Space | None
) -> list[int]:
    """Return the output itself, or for a derived quantity the targets in its formula."""
    if output >= 0 or space is None:
        return [output]
    space._derived.check(targets.names if targets.scales else [], [names[output]])
    return list(map(targets.names.index, space._derived.results_in(names[output])))


def _with_quantities(
    state: CampaignState, space: Space, names: Mapping[int, str], varies: bool
) -> CampaignState:
    """Make the model's outputs the quantities of the goals and limits."""
    own, wanted = fit_surrogate(state.model), [names[x] for x in state.goals.outputs]
    goals = replace(state.goals, outputs=list(range(len(wanted))))
    quantities, results = list(map(Quantity, wanted)), [names[x] for x in own.outputs]
    if varies:
        space._to_set(learns=False)
        (goals, quantities), own = over_variation(goals, wanted, space), own.thinned(N_DRAWS)
    columns = dict(zip(own.measured, check_space(own.fit, space), strict=True))
    model = QuantitySurrogate(own, results, space, columns, quantities, varies)
    success, holes = state.success, None
    if success and varies:
        few = success.thinned(SUCCESS_DRAWS)
        success = replace(model, model=few, results=[""], quantities=[Quantity("")])
    if state.holes is not None:
        lacks = pd.DataFrame(state.holes[:, own.outputs], columns=results)
        needs = ([x] if x in results else space._derived.results_in(x) for x, _ in quantities)
        holes = np.column_stack([lacks[each].any(axis="columns") for each in needs])
    pending, failed = (x if x is None else model.settings(x) for x in (state.pending, state.failed))
    return replace(
        state,
        model=model.with_worst_values(goals),
        goals=goals,
        pending=pending,
        failed=failed,
        success=success,
        holes=holes,
    )


def _noise(fit: Fit, goals: Goals, sources: Mapping[int, Posterior]) -> Array:
    """Return the typical sd of a measurement of each aim. A derived one counts as exact."""
    outputs = goals.outputs[: len(goals.aims)]
    if (scales := fit.problem.targets.scales) is None:
        return np.full(len(outputs), 0.5)  # that of a class whose probability is a half
    inputs = fit.problem.data.inputs[-MAX_MEASURED_ROWS:]

    @cache
    def typical(posterior: Posterior) -> Array:
        sds = PredictiveDistribution(posterior, inputs, scales=scales).noise_std
        return np.median(sds.reshape(len(inputs), -1), axis=0)

    return np.array([typical(sources.get(x, fit.posterior))[x] if x >= 0 else 0.0 for x in outputs])


def _read_rows(fit: Fit, rows: Any, what: str) -> pd.DataFrame | None:
    if rows is None or (hasattr(rows, "__len__") and not len(rows)):
        return None
    try:
        fit.encode(rows := fit.problem.inputs.in_order(rows))
    except ValueError as error:
        raise ValueError(f"Cannot use `{what}`, which must hold rows of inputs: {error}") from None
    return rows


def _success_model(
    fit: Fit, measured: pd.DataFrame, failed: pd.DataFrame, space: Space | None
) -> FitSurrogate:
    """Fit a classifier of the rows that gave a result against those that failed."""
    worked, unset = measured.iloc[-MAX_MEASURED_ROWS:], []
    if space is not None:
        unset = measured.columns[np.isin(check_space(fit, space), space._variation.uncontrolled)]
    rows = pd.concat([worked, failed], ignore_index=True)
    for name, column in worked.items():  # `failed` may spell a label as a number, or the reverse
        if column.dtype == "category":
            rows[name] = rows[name].astype("category")
        elif column.dtype == float:
            rows[name] = pd.to_numeric(rows[name]).astype(float)
            if name in unset:  # a blank must not be what tells a failure
                rows[name] = rows[name].fillna(column.median())
    table = Rows(rows, Labels.read(np.arange(len(rows)) < len(worked)))
    return FitSurrogate(quick_fit(fit, table, lambda _: Classification(ordered=False)), [1])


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
    is_inside = state.is_inside & results.notna().any(axis="columns").to_numpy()
    inside = results[is_inside]
    if state.is_inside.all() or state.goals.explores or inside.nunique().min() < 2:
        return None
    if fit.cross_validation is None or fit.scored is None:
        return None
    table = Rows(state.design_points[is_inside], Observations.read(inside.to_numpy(dtype=float)))
    stated = Statement("auto", "constant", UNBOUNDED)
    alone = quick_fit(fit, table, lambda settings: Regression(settings, stated))
    with_related = take(fit.cross_validation.own, np.flatnonzero(is_inside[fit.scored.rows]))
    for place, output in enumerate(state.goals.outputs[: len(state.goals.aims)]):
        # If the rows are too few to hold any out, their own sd stands in for the score.
        score = inside.iloc[:, place].std()
        if alone.cross_validation is not None:
            score = alone.cross_validation.own.scores(place)["crps"]
        if score < with_related.scores(output)["crps"]:
            return alone
    return None
