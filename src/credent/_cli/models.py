"""Estimators as the commands meet them: built from flags, or loaded to read another table."""

import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from credent._cli import terminal
from credent._cli.options import FileOptions, ModelOptions
from credent._estimators.classifier import BNNClassifier
from credent._estimators.regressor import BNNRegressor
from credent._estimators.saving import KIND, load
from credent._storage import reading as interpreting
from credent._tables.inputs import InputReader
from credent._tables.source import Hints
from credent._tables.table import Table

Estimator = BNNRegressor | BNNClassifier


@dataclass(frozen=True)
class TableRecord:
    """What a model file keeps of its table: all columns, the measured ones, and --missing."""

    columns: list[str] = field(default_factory=list)
    measured: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)

    def attach(self, estimator: Estimator) -> None:
        estimator._table_record = asdict(self)


def open_with_model(model: Path, path: Path, reading: FileOptions) -> tuple[Estimator, InputReader]:
    """A saved model, and a reader of its inputs from the table at `path`."""
    estimator = load(model)
    if estimator.trace_.partial:
        terminal.warn(
            f"{model} is partial: its fit was interrupted. Fit again before you rely on it."
        )
    with interpreting(model, KIND):
        record = TableRecord(**(estimator._table_record or {}))
    reading = replace(reading, missing=[*record.missing, *(reading.missing or ())])
    table = Table(path, Hints(**vars(reading)))
    unmeasured = [name for name in record.columns if name not in record.measured]
    layouts = [record.columns, unmeasured]
    return estimator, InputReader(table, estimator._fitted.problem.inputs, layouts)


def build_estimator(task: str, settings: ModelOptions) -> Estimator:
    shared: dict[str, Any] = {
        "hidden": _widths(settings.hidden),
        "method": settings.method,
        "effort": settings.effort,
        "device": settings.device,
        "random_state": settings.seed,
    }
    if task == "classification":
        return BNNClassifier(**shared)
    noise = word_or_number(settings.noise or "varying")
    return BNNRegressor(likelihood=settings.likelihood or "gaussian", noise=noise, **shared)


def word_or_number(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text


def _widths(text: str) -> str | list[int]:
    if text == "auto":
        return text
    if not re.fullmatch(r"none|\d+(, ?\d+)*", text):
        raise ValueError(f"--hidden must be auto, none, or widths such as 32,32; got {text!r}.")
    return [int(width) for width in re.findall(r"\d+", text)]
