"""`credent suggest`."""

from pathlib import Path

from credent._cli import terminal
from credent._cli.models import word_or_number
from credent._cli.options import FileOptions
from credent._cli.outputs import check_outputs, save_table
from credent._cli.results import predict_columns
from credent._cli.saved import open_with_model
from credent._data.classes import Classes
from credent._data.problem import Targets
from credent._design.choosing import suggest
from credent._estimators.planning import campaign_state
from credent._io.tables.names import find_column, list_names
from credent._io.tables.writing import join_results


def run(
    model: Path,
    path: Path,
    reading: FileOptions,
    *,
    n: int,
    goal: str,
    target: str | None,
    out: Path | None,
) -> None:
    check_outputs({"--out": out}, inputs=[model, path])
    fit, reader = open_with_model(model, path, reading)
    targets = fit.problem.targets
    if target is None:
        _check_target_is_evident(targets)
    elif not isinstance(targets, Classes):  # as in `fit`, a position counts in the training table
        target = find_column(target, reader.record.columns or targets.names, "--target")
    cells = reader.table.read()
    X, state = reader.read(cells), campaign_state(fit, word_or_number(goal), target=target)
    picks, _ = suggest(state, fit.problem.inputs.in_order(X), n)
    results = predict_columns(fit, reader, cells.iloc[picks]).assign(row=X.index[picks])
    batch = join_results(cells.iloc[picks], reader.table.notation, results)
    terminal.note(reader.notes)
    terminal.say("The best first, by row number in the file. Intervals hold 90%.\n")
    terminal.show_across(batch.drop(columns="row").rename(index="Row {}".format))
    if out is not None:
        save_table(out, [batch])
        terminal.say(f"Wrote {n:,} rows to {out}.")


def _check_target_is_evident(targets: Targets) -> None:
    if isinstance(targets, Classes):
        choices, evident, kind = targets.labels.tolist(), 2, "classes"
    else:
        choices, evident, kind = targets.names, 1, "targets"
    if len(choices) > evident:
        raise ValueError(
            f"This model has {len(choices):,} {kind}. Name the one that --goal is about, "
            f"with --target: {list_names(choices)}."
        )
