"""`credent suggest`."""

from pathlib import Path

from sklearn.base import is_classifier

from credent._cli import terminal
from credent._cli.models import Estimator, open_with_model, word_or_number
from credent._cli.options import FileOptions
from credent._cli.outputs import check_outputs, save_csv
from credent._cli.results import predict_columns
from credent._estimators.classifier import BNNClassifier
from credent._tables.inputs import TableRecord
from credent._tables.names import find_column, list_names
from credent._tables.writing import join_results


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
    estimator, reader = open_with_model(model, path, reading)
    if target is None:
        _check_target_is_evident(estimator)
    elif not is_classifier(estimator):
        target = _find_target(target, estimator)
    cells = reader.table.read()
    X = reader.read(cells)
    picks = estimator.suggest(X, n=n, goal=word_or_number(goal), target=target)
    results = predict_columns(estimator, reader, cells.iloc[picks]).assign(row=X.index[picks])
    batch = join_results(cells.iloc[picks], reader.table.notation, results)
    terminal.note(reader.notes)
    terminal.say("The best first, by row number in the file. Intervals hold 90%.\n")
    terminal.show_across(batch.drop(columns="row").rename(index="Row {}".format))
    if out is not None:
        save_csv(out, [batch])
        terminal.say(f"Wrote {n:,} rows to {out}.")


def _check_target_is_evident(estimator: Estimator) -> None:
    if isinstance(estimator, BNNClassifier):
        choices, evident, kind = estimator.classes_.tolist(), 2, "classes"
    else:
        choices, evident, kind = estimator.target_names_, 1, "targets"
    if len(choices) > evident:
        raise ValueError(
            f"This model has {len(choices):,} {kind}. Name the one that --goal is about, "
            f"with --target: {list_names(choices)}."
        )


def _find_target(wanted: str, estimator: Estimator) -> str:
    """As in `fit`, a position counts in the training table."""
    columns = TableRecord(**estimator._table_record or {}).columns
    return find_column(wanted, columns or estimator.target_names_, "--target")
