"""Estimators, built from flags."""

import re
from typing import Any

from credent._analysis.verdict.diagnostics import paragraph
from credent._cli import terminal
from credent._cli.options import ModelOptions
from credent._cli.training import numbered_as
from credent._data.encoding import learn_inputs
from credent._estimators.classifier import BNNClassifier
from credent._estimators.regressor import BNNRegressor
from credent._io.tables.training import Training

Estimator = BNNRegressor | BNNClassifier


def build_estimator(training: Training, settings: ModelOptions) -> Estimator:
    """Whatever it would refuse in the cells, it refuses here."""
    shared: dict[str, Any] = {
        "hidden": _widths(settings.hidden),
        "columns": training.columns or None,
        "monotonic": training.monotonic or None,
        "method": settings.method,
        "effort": settings.effort,
        "device": settings.device,
        "random_state": settings.seed,
    }
    if training.task == "classification":
        estimator: Estimator = BNNClassifier(ordered=bool(settings.ordered), **shared)
    else:
        estimator = BNNRegressor(
            likelihood=settings.likelihood or ("count" if training.record.exposure else "auto"),
            noise=word_or_number(settings.noise or "varying"),
            bounds=_bounds(settings.bounds or [], list(training.y)),
            **shared,
        )
    with numbered_as(training.X.index):
        estimator._read(training.X, training.target, **training.fields)
        if any(not isinstance(x, str) or x != "category" for x in training.columns.values()):
            learn_inputs(training.X, estimator._settings)
    return estimator


def say_verdict(estimator: Estimator, verbose: bool) -> None:
    terminal.say(str(estimator.diagnostics_))
    for detail in estimator.diagnostics_.details if verbose else ():
        terminal.say(paragraph(detail, "- "))


def _bounds(texts: list[str], targets: list[str]) -> Any:
    if len(texts) not in (0, 1, len(targets)):
        raise ValueError("Give --bounds once, or once for each target in the same order.")
    try:
        ends = [[end.strip().lower() for end in text.split(",")] for text in texts]
        pairs = [
            tuple(None if x in ("", "none") else float(x) for x in (low, high))
            for low, high in ends
        ]
    except ValueError:
        raise ValueError(
            f"--bounds must be LOW,HIGH, such as 0,100, with a decimal point. Leave out an open "
            f"end, as in 0, or ,1. Got {' '.join(texts)!r}."
        ) from None
    return dict(zip(targets, pairs, strict=True)) if len(pairs) > 1 else next(iter(pairs), None)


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
