"""What both the report and a notebook say of a fit: its table, its verdict and its settings."""

from typing import Any

import pandas as pd

from credent._analysis.display import MAX_ROWS_SHOWN
from credent._data.classes import Classes
from credent._data.columns import Column
from credent._data.columns.category import Category
from credent._data.columns.described import Described
from credent._data.columns.quantity import Quantity
from credent._data.curves import abridged, abridged_columns
from credent._data.problem import Problem
from credent._fitting.fit import Fit
from credent._messages import Wording, reworded
from credent._models.families import ValueFamily
from credent._report.rendering import render

MEMBER_NAMES = {"gaussian_process": "Gaussian process", "linear": "linear model"}


def notebook_html(
    estimator: str, fit: Fit, table_record: dict[str, Any] | None, wording: Wording
) -> str:
    """Return the display of a fitted estimator, given the name of its class."""
    content = overview(fit, table_record, wording)
    return render("estimator.html", estimator=estimator, max_named=MAX_ROWS_SHOWN, **content)


def overview(fit: Fit, table_record: dict[str, Any] | None, wording: Wording) -> dict[str, Any]:
    """`table_record` may hold the table's "source", its "columns_read" and its "notes"."""
    table, problem = table_record or {}, fit.problem
    return {
        "targets": problem.targets.names,
        "titles": abridged(problem.targets.names),
        "n_rows": problem.n_rows,
        "n_columns": len(problem.inputs.columns),
        "source": table.get("source"),
        "columns_read": abridged_columns(columns_read(fit, table_record), problem.targets.names),
        "notes": [reworded(note, wording) for note in table.get("notes", ())],
        "verdict": fit.diagnostics._reworded(wording),
        "settings": _settings(fit),
    }


def columns_read(fit: Fit, table_record: dict[str, Any] | None) -> list[tuple[str, str]]:
    return (table_record or {}).get("columns_read") or _describe_encoding(fit.problem)


def _describe_encoding(problem: Problem) -> list[tuple[str, str]]:
    """Describe the columns from their encoding, for a model that was not fitted to a file."""
    targets = problem.targets
    if isinstance(targets, Classes):
        kind = f"{len(targets.labels):,} {'ordered ' if targets.ordered else ''}classes"
    else:
        kind = "counts" if targets.are_counts else "numbers"
    inputs = [(column.name, _description(column)) for column in problem.inputs.columns]
    return inputs + [(name, f"target: {kind}") for name in targets.names]


def _description(column: Column) -> str:
    if isinstance(column, Category):
        return f"{len(column.labels):,} categories" if len(column.labels) > 1 else "one category"
    if isinstance(column, Described):
        kind = f"{column.kind}s" if column.kind in ("molecule", "formula") else "levels"
        return f"{len(column.spellings):,} {kind}, with descriptors"
    if not isinstance(column, Quantity):
        return column.kind
    ends = [column.low, column.high]
    if column.kind == "date":
        low, high = (f"{end:%Y-%m-%d}" for end in pd.to_datetime(ends, unit="s"))
    elif column.kind == "duration":
        low, high = (f"{end / 3600:.4g} h" for end in ends)
    else:
        low, high = (f"{end:.4g}" for end in ends)
    return f"{column.kind}s, {low} to {high}{', some missing' if column.has_gaps else ''}"


def _settings(fit: Fit) -> dict[str, str]:
    chains, draws = fit.trace.draws.shape[:2]
    settings = {}
    if ensemble := fit.ensemble:
        shares = (f"{MEMBER_NAMES.get(x, x)} {ensemble.weights[x]:.0%}" for x in ensemble.members)
        settings["Ensemble"] = ", ".join(shares)
    return settings | {
        "Network": _network(fit),
        "Likelihood": _likelihood(fit),
        "Prior": str(fit.parameters["prior"]),
        "Method": f"{fit.trace.method}, {chains} × {draws:,} draws",
        "Seed": str(fit.seed),
    }


def _network(fit: Fit) -> str:
    network, embedding = fit.model.network, fit.model.embedding
    member = fit.ensemble.members.get("network") if fit.ensemble else None
    extras = {
        "periodic features": bool(embedding.embedded),
        "principal components": embedding.projection is not None,
        "a linear trend": network.trend,
        "a Gaussian process on its residuals": bool(member and member.kernels),
    }
    widths = " → ".join(map(str, network.widths))
    activation = "linear" if network.is_linear else network.activation
    return ", ".join([widths, activation, *(name for name, is_used in extras.items() if is_used)])


def _likelihood(fit: Fit) -> str:
    if not isinstance(family := fit.model.family, ValueFamily):
        return family.name
    on_log = family.name != "count" and any(scale.log for scale in fit.problem.targets.scales or ())
    kind = family.noise.kind
    if not isinstance(fit.parameters["noise"], str):
        kind = "known"
    elif kind == "known":  # a closed form tuned it, and then held it fixed
        kind = "constant"
    return f"{family.name}{' on a log scale' if on_log else ''}, {kind} noise"
