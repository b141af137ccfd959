"""`credent evaluate`."""

import json
import math
import sys
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

from credent._cli import terminal
from credent._cli.cluster import cluster
from credent._cli.models import build_estimator
from credent._cli.options import ColumnOptions, FileOptions, ModelOptions
from credent._cli.training import describe, load_training
from credent._estimators.validation import evaluate

HEADINGS = {
    "rmse": "RMSE (lower is better)",
    "log_likelihood": "Log-likelihood (higher is better)",
    "crps": "CRPS (lower is better)",
    "coverage": "Coverage of 90% intervals",
    "accuracy": "Accuracy",
    "log_loss": "Log loss (lower is better)",
}


def run(
    path: Path,
    columns: ColumnOptions,
    settings: ModelOptions,
    reading: FileOptions,
    *,
    folds: int,
    as_json: bool,
) -> None:
    training = load_training(path, columns, settings, reading)
    estimator = build_estimator(training, settings)
    # With --json, standard output holds the JSON alone.
    with redirect_stdout(sys.stderr) if as_json else nullcontext(), cluster(settings.scheduler):
        describe(training)
        scores = evaluate(
            estimator,
            training.X,
            training.y,
            groups=training.groups,
            folds=folds,
            seed=settings.seed or 0,
            **training.fields,
        )
    if as_json:
        summary = {"task": training.task, "rows": len(training.X), "folds": folds}
        print(json.dumps({**summary, "scores": _finite(scores)}, indent=2))
        return
    terminal.say(f"Scores on held-out rows, over {folds} folds:\n")
    for target, models in scores.items():
        rows = [
            (HEADINGS[key], value, models["linear"][key])
            for key, value in models["credent"].items()
        ]
        terminal.show_table((target, "Credent", "Linear"), rows)


def _finite(scores: Any) -> object:
    """JSON has no infinity."""
    if isinstance(scores, dict):
        return {key: _finite(value) for key, value in scores.items()}
    return scores if math.isfinite(scores) else None
