"""`credent fit`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any

from credent._cli import terminal
from credent._cli.cluster import cluster
from credent._cli.models import Estimator, build_estimator, say_verdict
from credent._cli.options import ColumnOptions, FileOptions, ModelOptions
from credent._cli.outputs import check_outputs
from credent._cli.training import describe, load_training
from credent._io.tables.training import Training


def run(
    path: Path,
    columns: ColumnOptions,
    settings: ModelOptions,
    reading: FileOptions,
    *,
    out: Path,
    report: Path | None,
    checkpoint: Path | None,
    verbose: bool,
) -> tuple[Estimator, Training]:
    check_outputs(
        {"--out": out, "--report": report, "--checkpoint": checkpoint}, [path], saves_model=True
    )
    training = load_training(path, columns, settings, reading)
    estimator = build_estimator(training, settings)
    estimator._table_record = asdict(training.record) | {"missing": reading.missing or []}
    describe(training)
    fields: dict[str, Any] = {**training.fields, "groups": training.groups}
    with cluster(settings.scheduler), _one_interrupt():
        try:
            estimator.fit(training.X, training.target, checkpoint=checkpoint, **fields)
            estimator.save(out)
        except KeyboardInterrupt:
            _rescue(estimator, out, checkpoint)
            raise
        terminal.say(f"Saved the model to {out} (seed {estimator._fitted.seed}).\n")
        say_verdict(estimator, verbose)
        if report is not None:
            if estimator.diagnostics_.held_out is None:
                terminal.say("\nRefitting on parts of the table, for the report's held-out panels.")
            save_report(report, estimator, training, path.name)
            terminal.say(f"Wrote the report to {report}.")
    return estimator, training


def save_report(path: Path, estimator: Estimator, training: Training, source: str) -> None:
    from credent._report import write_report  # Matplotlib is slow to import

    fields: dict[str, Any] = {**training.fields, "groups": training.groups}
    notes = training.notes + training.set_aside
    write_report(path, estimator, training.X, training.target, source=source, notes=notes, **fields)


@contextmanager
def _one_interrupt() -> Iterator[None]:
    """People press Ctrl-C twice, and the second must not spoil what the first leaves to save."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        raise KeyboardInterrupt

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _rescue(estimator: Estimator, out: Path, checkpoint: Path | None) -> None:
    """Save what was drawn, but never over an earlier file, which may be a whole model."""
    if not estimator.__sklearn_is_fitted__():
        terminal.note(["Interrupted before anything was drawn. No model was saved."])
        return
    spares = (out.with_stem(f"{out.stem}.partial{n if n > 1 else ''}") for n in count(1))
    path = next(spare for spare in spares if not spare.exists()) if out.exists() else out
    estimator.save(path)
    marked = ", marked as partial" if estimator.trace_.partial else ""
    resume = " Run the same command again to resume." if checkpoint else ""
    terminal.note([f"Interrupted. Saved the draws so far to {path}{marked}.{resume}"])
