"""One round of a campaign: from the results so far to the next experiments."""

import math
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from credent._analysis.verdict.diagnostics import Outcome
from credent._design import advice
from credent._design.matching import joined_goals
from credent._estimators.planning import (
    campaign_state,
    outlook_of,
    with_costs,
    with_distances,
)
from credent._estimators.scikit_learn import BNNRegressor
from credent._io.outputs import check_outputs, save_batch
from credent._io.tables.names import list_names
from credent._io.tables.training import Training
from credent._messages import Fix, InputError, reworded
from credent._workflow.batch_predictions import exact_columns, predicted_columns
from credent._workflow.campaign import Campaign
from credent._workflow.compute import computing
from credent._workflow.costs import MEASURE, describe_spending
from credent._workflow.first_design import first_design
from credent._workflow.goals import describe_goals
from credent._workflow.interface import PYTHON, Interface, public_function
from credent._workflow.last_batch import last_batch, suggest_bounds
from credent._workflow.requests import NextRequest
from credent._workflow.round import Proposal, Round
from credent._workflow.search_spaces import Search, open_search
from credent._workflow.training import build_estimator, fit_estimator


@public_function(NextRequest)
def next_batch(request: NextRequest) -> Round:
    """Run one round of a campaign, as `credent next` does.

    It fits a model to the results so far, and picks the experiments that are best run next. With
    too few results for a model, the batch is a space-filling first design. A row with blank targets
    is pending, and one that says "failed" gave no result. The seed is 0 unless given.

    Given `costs`, it also picks which result to measure at each row, within the `budget`.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    Round
        The batch, the best result so far, the gain that is left, and the model.

    Examples
    --------
    >>> import credent
    >>> space = credent.Space({"heat": {"low": 100, "high": 200, "step": 5}})
    >>> runs = credent.next_batch(space=space, goal={"yield": "max"}, n=6).batch
    >>> runs["yield"] = 80 - (runs["heat"] - 160) ** 2 / 100
    >>> step = credent.next_batch(runs, space, goal={"yield": "max"}, n=2, effort=0.1)
    >>> step.batch.columns.tolist()
    ['heat', 'yield', 'yield_mean', 'yield_std', 'yield_lower', 'yield_upper', 'why']
    """
    return run_next(request)


def run_next(request: NextRequest, interface: Interface = PYTHON) -> Round:
    outputs = {"out": request.out, "report": request.report, "checkpoint": request.checkpoint}
    check_outputs(outputs, request.input_files())
    if isinstance(request.table, Path) and not request.table.exists():
        fix = Fix("For a first design, leave out the table.")
        raise InputError(f"{request.table} does not exist.", fix)
    search = open_search(request)
    campaign = Campaign(request, search)
    if request.out is not None:
        campaign.check_keeps_results(request.out)

    with computing(request.jobs, request.scheduler):
        if reason := campaign.reason_for_no_model():
            proposal = first_design(campaign, search, request, reason)
            # With no other added columns, one that the table lacks could not be pasted.
            names = [name for name in campaign.exact if name in campaign.header]
            exact = exact_columns(proposal.picks.values, search.derived, names)
            proposal = proposal._replace(predictions=proposal.predictions.join(exact))
        else:
            training = campaign.training()
            model = _fit(training, request, interface)
            proposal = _propose(model, training, campaign, search, request)
    if campaign.costs:
        measure, budget = list(proposal.predictions[MEASURE]), request.budget or math.inf
        proposal.summary.insert(-1, describe_spending(measure, campaign.costs, budget))

    if search.blank:
        text = f"The batch does not set {list_names(search.blank)}. Record that at each run."
        proposal.summary.insert(-1, text)

    done = Round(
        proposal,
        _as_batch(proposal.picks.values, proposal.predictions, campaign),
        campaign.targets,
        campaign.predicted,
        describe_goals(joined_goals(campaign.goals)[0], campaign.limits),
        campaign.status,
        [reworded(note, interface.wording) for note in campaign.notes()],
        interface.wording,
    )
    if request.out is not None:
        cells = _as_batch(proposal.picks.cells, proposal.predictions, campaign)
        save_batch(request.out, cells, campaign.dialect)
    if request.report is not None:
        done.report(request.report)
    return done


def _fit(training: Training, request: NextRequest, interface: Interface) -> BNNRegressor:
    request = replace(request, seed=request.seed or 0)
    if request.ordered:  # nothing beats the top grade
        request = replace(request, bounds=(1, training.y.max(axis=None)))
    model = build_estimator(training, request)
    interface.table_read(training)
    fit_estimator(model, training, request.checkpoint)
    interface.model_fitted(model)
    return cast(BNNRegressor, model)


def _propose(
    model: BNNRegressor,
    training: Training,
    campaign: Campaign,
    search: Search,
    request: NextRequest,
) -> Proposal:
    state = campaign_state(
        model._fitted,
        campaign.goals,
        limits=campaign.limits,
        pending=campaign.pending,
        failed=campaign.failed,
        repeats=request.repeats,
        space=search.space,
    )
    if campaign.costs:
        budget = request.budget or math.inf
        state = with_costs(
            state, model._fitted, training.X, campaign.costs, budget, search.is_finite
        )
    picks, choice = search.choose(state, request.batch_size, request.seed or 0)
    # Counts are predicted per unit of exposure, so the best so far must be a rate too.
    measured = training.y.div(training.fields.get("exposure", 1), axis="index")
    every = with_distances(state.model, measured)
    outlook, targets = outlook_of(model._fitted, choice, every), model.target_names_
    known, follows_up, measure = None, None, {}
    if choice.measure is not None and choice.follows_up is not None:
        rows = outlook.results.index
        follows_up = [None if place < 0 else int(rows[place]) for place in choice.follows_up]
        picks = search.as_recorded(picks, training.X.reindex(follows_up))
        known = training.y.reindex(follows_up)
        measure = {MEASURE: [targets[position] for position in choice.measure]}
    predicted = predicted_columns(model, outlook, known, search.derived, campaign.predicted)
    predicted |= exact_columns(picks.values, search.derived, campaign.exact)
    predictions = pd.DataFrame(
        {**measure, **predicted, **outlook.chances, "why": advice.reasons(outlook)}
    )

    last = last_batch(measured, campaign.earlier_predictions, request.n or len(predictions))
    is_trusted = last.is_calibrated and model.diagnostics_.outcome is Outcome.OK
    summary = [
        advice.rows_outside(outlook),
        str(last) if last.n_results else None,
        *(() if request.bounds or request.ordered else suggest_bounds(measured, predictions)),
        advice.how_inputs_vary(outlook),
        *advice.doubtful_results(outlook),
        advice.best_so_far(outlook),
        advice.left_to_gain(outlook, is_trusted=is_trusted),
    ]
    # Under variation, a row stands for its setting and what is predicted there.
    results = training.X.drop(columns=list(search.blank))
    results = results.join(outlook.results if outlook.averages else every)
    results = results.join(outlook.results.drop(columns=list(results), errors="ignore"))
    sentences = list(filter(None, summary))
    return Proposal(picks, predictions, sentences, model, outlook, results, is_trusted, follows_up)


def _as_batch(picks: pd.DataFrame, predictions: pd.DataFrame, campaign: Campaign) -> pd.DataFrame:
    """Arrange the table's columns, then the predictions, then the candidates' other columns."""
    # Whatever the candidates say of a target, the row is pending until it has been run.
    picks = picks.drop(columns=[*campaign.targets, *predictions], errors="ignore")
    columns = list(dict.fromkeys([*campaign.header, *predictions]))
    batch = picks.join(predictions).reindex(columns=columns, fill_value=np.nan)
    return batch.join(picks.drop(columns=list(batch), errors="ignore"))
