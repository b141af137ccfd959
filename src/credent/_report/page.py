"""The report on a fit: gather what it says, and fill in its template."""

from typing import Any

import numpy as np
import pandas as pd

from credent._analysis.local_effects import LocalEffect, local_effect
from credent._analysis.predictive import function_draws
from credent._analysis.scores import ValuePredictions
from credent._data.classes import Classes
from credent._data.columns.quantity import ROUNDING
from credent._fitting.fit import Fit
from credent._inference.sampling.methods import SAMPLERS
from credent._io.atomic import check_destination
from credent._messages import Wording
from credent._report import accuracy, figures
from credent._report.chart import COLOURS
from credent._report.chemistry import described_columns
from credent._report.curves import curve_panels, shown_targets
from credent._report.effects import effects_content
from credent._report.limits import MAX_EFFECTS, MAX_TABLE_ROWS
from credent._report.overview import overview
from credent._report.rendering import write_page
from credent._types import PathLike

# A linear axis is too crowded if half of the values lie within this share of it.
CROWDED = 0.15


def write_fit_report(
    path: PathLike, fit: Fit, table_record: dict[str, Any] | None, wording: Wording
) -> None:
    """Write the page about a fit. One that held no rows out is cross-validated first."""
    check_destination(path)
    checked, ranking = accuracy.check(fit), fit.relevance()
    names, own = fit.problem.targets.names, checked.predictions["credent"]
    effects = _effects(fit, ranking)
    write_page(
        path,
        "report.html",
        **overview(fit, table_record, wording),
        check=checked,
        panels=accuracy.panels(checked, fit.problem.targets, _needs_log_axes(fit)),
        ranking=list(ranking.head(MAX_TABLE_ROWS).itertuples()),
        **effects_content(fit.effects),
        effects=_effect_plots(fit, effects),
        curves=curve_panels(names, own, effects) if isinstance(own, ValuePredictions) else [],
        described=described_columns(fit),
        traces=_traces(fit),
    )


def _effects(fit: Fit, ranking: pd.DataFrame) -> list[LocalEffect]:
    problem = fit.problem
    columns, blocks = {c.name: c for c in problem.inputs.columns}, problem.inputs.blocks
    spreads = {name: np.ptp(problem.data.inputs[:, block[0]]) for name, block in blocks.items()}
    varied = [
        name
        for name in ranking.index
        if spreads[name] > ROUNDING and getattr(columns[name], "has_effects", True)
    ]
    return [
        local_effect(
            fit.posterior, problem.data.inputs, columns[n], blocks[n], problem.targets.scales
        )
        for n in varied[:MAX_EFFECTS]
    ]


def _effect_plots(fit: Fit, curves: list[LocalEffect]) -> list[dict[str, Any]]:
    """Draw a set of plots on a common scale for each target, or one set for all the classes."""
    if not curves:
        return []
    if not isinstance(targets := fit.problem.targets, Classes):
        on_log = _needs_log_axes(fit)
        return [
            {"name": targets.names[i], "key": [], "plots": _plots(curves, [i], on_log[i])}
            for i in shown_targets(targets.names)
        ]
    commonest = np.argsort(-np.nanmean(curves[0].bands[0], axis=0))[: len(COLOURS)]
    outputs = [1] if len(targets.labels) == 2 else sorted(commonest)
    key = list(zip(targets.labels[outputs], COLOURS, strict=False))
    return [{"name": targets.names[0], "key": key, "plots": _plots(curves, outputs)}]


def _plots(curves: list[LocalEffect], outputs: list[int], on_log: bool = False) -> dict[str, str]:
    low = min(np.nanmin(curve.bands[..., outputs]) for curve in curves)
    high = max(np.nanmax(curve.bands[..., outputs]) for curve in curves)
    return {c.column.name: figures.effect_curves(c, outputs, (low, high), on_log) for c in curves}


def _needs_log_axes(fit: Fit) -> list[bool]:
    """For each target, whether it is positive, spans a decade, and is skewed."""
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
