"""A saved model, with a reader of its inputs from another table."""

from dataclasses import replace
from pathlib import Path

from credent._cli import terminal
from credent._cli.options import FileOptions
from credent._fitting.fit import Fit
from credent._fitting.saving import read_model
from credent._io.archive import reading as interpreting
from credent._io.formats import MODEL
from credent._io.tables.inputs import InputReader, TableRecord
from credent._io.tables.source import Hints
from credent._io.tables.table import Table


def open_with_model(model: Path, path: Path, reading: FileOptions) -> tuple[Fit, InputReader]:
    fit, saved = read_model(model)
    if fit.trace.partial:
        terminal.warn(
            f"{model} is partial: its fit was interrupted. Fit again before you rely on it."
        )
    with interpreting(model, MODEL):
        record = TableRecord(**(saved["table"] or {}))
    reading = replace(reading, missing=[*record.missing, *(reading.missing or ())])
    table = Table(path, Hints(**vars(reading)))
    return fit, InputReader(table, fit.problem.inputs, record)
