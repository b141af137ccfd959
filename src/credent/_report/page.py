"""Gather what the report says, and fill in its template."""

from typing import Any

import numpy as np
import pandas as pd

from credent._analysis.effects import Effect, effect
from credent._analysis.predictive import function_draws
from credent._data.classes import Classes
from credent._data.columns.quantity import ROUNDING
from credent._fitting.fit import Fit
from credent._inference.sampling.methods import SAMPLERS
from credent._io.atomic import check_destination
from credent._messages import Wording, reworded
from credent._models.families import ValueFamily
from credent._report import accuracy, figures
from credent._report.chemistry import described_columns
from credent._report.rendering import write_page
from credent._types import PathLike

MAX_RANKED = 20
MAX_EFFECTS = 6
CROWDED = 0.15
MEMBER_NAMES = {"gaussian_process": "Gaussian process", "linear": "linear model"}


def write_fit_report(
    path: PathLike, fit: Fit, table_record: dict[str, Any] | None, wording: Wording
) -> None:
    """Write the page about a fit. One that held no rows out is cross-validated first.

    table_record: may hold the table's "source", its "columns_read" and "notes" on its reading.
    """
    check_destination(path)
    table, problem = table_record or {}, fit.problem
    checked, ranking = accuracy.check(fit), fit.relevance()
    write_page(
        path,
        "report.html",
        source=table.get("source"),
        columns_read=table.get("columns_read", ()),
        notes=[reworded(note, wording) for note in table.get("notes", ())],
        targets=problem.targets.names,
        n_rows=problem.n_rows,
        n_columns=len(ranking),
        verdict=fit.diagnostics._reworded(wording),
        check=checked,
        panels=accuracy.panels(checked, problem.targets, _needs_log_axes(fit)),
        ranking=list(ranking.head(MAX_RANKED).itertuples()),
        effects=_effects(fit, ranking),
        described=described_columns(fit),
        traces=_traces(fit),
        settings=_settings(fit),
    )


def _effects(fit: Fit, ranking: pd.DataFrame) -> list[dict[str, Any]]:
    """A set of plots on one scale for each target, or one set for all the classes."""
    problem = fit.problem
    columns, blocks = {c.name: c for c in problem.inputs.columns}, problem.inputs.blocks
    spreads = {name: np.ptp(problem.data.inputs[:, block[0]]) for name, block in blocks.items()}
    varied = [
        name
        for name in ranking.index
        if spreads[name] > ROUNDING and getattr(columns[name], "has_effects", True)
    ]
    curves = [
        effect(fit.posterior, problem.data.inputs, columns[n], blocks[n], problem.targets.scales)
        for n in varied[:MAX_EFFECTS]
    ]
    if not curves:
        return []
    if not isinstance(targets := problem.targets, Classes):
        names, on_log = targets.names[: accuracy.MAX_TARGETS], _needs_log_axes(fit)
        return [
            {"name": name, "key": [], "plots": _plots(curves, [i], on_log[i])}
            for i, name in enumerate(names)
        ]
    commonest = np.argsort(-np.nanmean(curves[0].bands[0], axis=0))[: len(figures.COLOURS)]
    outputs = [1] if len(targets.labels) == 2 else sorted(commonest)
    key = list(zip(targets.labels[outputs], figures.COLOURS, strict=False))
    return [{"name": targets.names[0], "key": key, "plots": _plots(curves, outputs)}]


def _plots(curves: list[Effect], outputs: list[int], on_log: bool = False) -> dict[str, str]:
    low = min(np.nanmin(curve.bands[..., outputs]) for curve in curves)
    high = max(np.nanmax(curve.bands[..., outputs]) for curve in curves)
    return {c.column.name: figures.effect_curves(c, outputs, (low, high), on_log) for c in curves}


def _needs_log_axes(fit: Fit) -> list[bool]:
    """For each target, whether on a linear axis its values or predictions would crowd."""
    if isinstance(targets := fit.problem.targets, Classes):
        return [False]
    low, middle, high = np.nanquantile(targets.decode(fit.problem.data).values, [0, 0.5, 1], axis=0)
    is_crowded = (middle - low < CROWDED * (high - low)) | [scale.log for scale in targets.scales]
    return ((low > 0) & is_crowded & (high > 10 * low)).tolist()


def _traces(fit: Fit) -> dict[str, str] | None:
    if fit.trace.method not in SAMPLERS:
        return None
    first_row = function_draws(fit.network, fit.problem.data.inputs[:1], fit.problem.targets.scales)
    meaning = "Prediction" if fit.problem.targets.scales else "Logit"
    return {
        "energy": figures.traces(fit.trace.stats["potential_energy"], "Potential energy"),
        "prediction": figures.traces(first_row[:, :, 0, 0], meaning),
    }


def _settings(fit: Fit) -> dict[str, str]:
    network = fit.model.network
    widths = " → ".join(map(str, network.widths))
    chains, draws = fit.trace.draws.shape[:2]
    parts = [widths, "linear" if network.is_linear else network.activation]
    parts += ["periodic features"] * bool(fit.model.embedding.embedded)
    parts += ["principal components"] * (fit.model.embedding.projection is not None)
    parts += ["a trend"] * network.trend
    pool = {}
    if ensemble := fit.ensemble:
        parts += ["a Gaussian process on its residuals"] * any(
            x.kernels for name, x in ensemble.members.items() if name == "network"
        )
        shares = (f"{MEMBER_NAMES.get(x, x)} {ensemble.weights[x]:.0%}" for x in ensemble.members)
        pool = {"Pooled": ", ".join(shares)}
    return pool | {
        "Network": ", ".join(parts),
        "Likelihood": _likelihood(fit),
        "Prior": str(fit.parameters["prior"]),
        "Method": f"{fit.trace.method}, {chains} × {draws:,} draws",
        "Seed": str(fit.seed),
    }


def _likelihood(fit: Fit) -> str:
    if not isinstance(family := fit.model.family, ValueFamily):
        return family.name
    on_log = family.name != "count" and any(scale.log for scale in fit.problem.targets.scales or ())
    kind = "known" if family.noise.is_misfit else family.noise.kind
    return f"{family.name}{' on a log scale' * on_log}, {kind} noise"
