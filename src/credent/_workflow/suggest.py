"""Picking the next experiments from a table of candidates, with a model that is already fitted."""

import pandas as pd

from credent._data.classes import Classes
from credent._data.problem import Targets
from credent._design import choosing
from credent._estimators.planning import campaign_state
from credent._io.outputs import check_outputs, save_table
from credent._io.tables.names import find_column, list_names
from credent._io.tables.writing import join_results, with_decimal_points
from credent._messages import Fix, InputError, Option, as_keyword, reworded
from credent._workflow.compute import computing
from credent._workflow.interface import public_function
from credent._workflow.predictions import TablePredictor
from credent._workflow.requests import SuggestRequest


@public_function(SuggestRequest)
def suggest(request: SuggestRequest) -> pd.DataFrame:
    """Pick a diverse batch of candidates to measure next, as `credent suggest` does.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    data frame
        The picks, the most promising first, with the columns of `predict` and with `row`: the
        candidate's row number in its file, or its index in a data frame.

    See Also
    --------
    next_batch : Fit a model and pick a batch in one step, with several goals and limits.

    Examples
    --------
    >>> import credent
    >>> import pandas as pd
    >>> runs = credent.Space({"heat": (100, 200)}).sample(12)
    >>> runs["yield"] = 80 - (runs["heat"] - 160) ** 2 / 100
    >>> model = credent.fit(runs, target="yield", effort=0.1, seed=0)
    >>> credent.suggest(model, pd.DataFrame({"heat": [105, 160, 195]}), n=1)[["heat", "row"]]
       heat  row
    0   160    1
    """
    return run_suggest(request)


def run_suggest(request: SuggestRequest) -> pd.DataFrame:
    check_outputs({"out": request.out}, request.input_files())
    predictor = TablePredictor(request, request.candidates)
    fit, reader, target = predictor.fit, predictor.reader, request.target
    if target is None and request.goal != "boundary" and not request.limits:
        _check_target_is_unambiguous(fit.problem.targets)
    elif target is not None and not isinstance(fit.problem.targets, Classes):
        # As in `fit`, a position counts in the training table.
        target = find_column(target, reader.record.columns or fit.problem.targets.names, "target")
    cells = predictor.table.read()
    with computing(request.jobs):
        state = campaign_state(fit, request.goal, target=target, limits=dict(request.limits))
        candidates = fit.problem.inputs.in_order(reader.read(cells))
        picked = cells.iloc[choosing.suggest(state, candidates, request.n)[0]]
        results = predictor.predict(picked).assign(row=picked.index)
    if request.out is not None:
        texts = with_decimal_points(picked, predictor.table.notation)
        save_table(request.out, [join_results(texts, results)])
    picks = join_results(predictor.own_columns(cells).loc[picked.index], results)
    picks.attrs = {"notes": [reworded(note, as_keyword) for note in reader.notes]}
    return picks.reset_index(drop=True)


def _check_target_is_unambiguous(targets: Targets) -> None:
    if isinstance(targets, Classes):  # of two classes, the second is meant
        choices, max_choices, kind = targets.labels.tolist(), 2, "classes"
    else:
        choices, max_choices, kind = targets.names, 1, "targets"
    if len(choices) > max_choices:
        raise InputError(
            f"This model has {len(choices):,} {kind}.",
            Fix(
                "Name the one that the goal is about, with {}: {}.",
                Option("target"),
                list_names(choices),
            ),
        )
