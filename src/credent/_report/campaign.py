"""The page about a campaign: its next batch, its progress and its trade-off front."""

from itertools import combinations, islice
from typing import Any

import numpy as np
import pandas as pd

from credent._design.outlook import Outlook
from credent._report import campaign_figures
from credent._report.rendering import significant

MAX_FIGURES = 6  # of each kind
MAX_TRADE_OFFS = 9
CHANCES = {"p_in_limits": "Within limits", "p_success": "Will not fail"}


def campaign_content(
    picks: pd.DataFrame, targets: list[str], outlook: Outlook | None
) -> dict[str, Any]:
    """Return a round's tables and figures, for a template. A first design has no `outlook`."""
    progress, fronts, choices = {}, {}, {}
    if outlook is not None:
        names = outlook.names
        observed = outlook.results.loc[outlook.rows_inside.index].to_numpy(dtype=float)
        for output, name in enumerate(names[:MAX_FIGURES]):
            progress[name] = campaign_figures.progress(outlook, observed, output)
        pairs = () if outlook.goals.explores else combinations(range(len(names)), 2)
        for y, x in islice(pairs, MAX_FIGURES):
            fronts[f"{names[y]} against {names[x]}"] = campaign_figures.front(
                outlook, observed, x, y
            )
        choices = _trade_offs(outlook) if len(outlook.goals.aims) > 1 else {}
    batch = _as_text(picks, targets if outlook else [])
    content = {"batch": batch, "progress": progress, "fronts": fronts, "choices": choices}
    return content | {"averages": outlook is not None and outlook.averages}


def _trade_offs(outlook: Outlook) -> dict[str, list[str]]:
    rows, draws = outlook.trade_offs(MAX_TRADE_OFFS)
    parts = {"mean": draws.mean(axis=0), "std": draws.std(axis=0)}
    parts["lower"], parts["upper"] = np.quantile(draws, [0.05, 0.95], axis=0)
    predicted = {
        f"{name}_{part}": values[:, output]
        for output, name in enumerate(outlook.names)
        for part, values in parts.items()
    }
    columns = _as_text(pd.DataFrame(predicted), outlook.names) | _as_text(rows, [])
    sources = ["not yet" if pd.isna(row) else f"row {row}" for row in rows.index]
    return columns | {"Measured": sources} if sources else {}


def _as_text(batch: pd.DataFrame, targets: list[str]) -> dict[str, list[str]]:
    batch, columns = batch.copy(), {}
    for name in targets:
        parts = [
            batch.pop(f"{name}_{part}").map(significant) for part in ("mean", "lower", "upper")
        ]
        columns[name] = ["{} ({} to {})".format(*row) for row in np.transpose(parts)]
        del batch[f"{name}_std"]
    for name, title in CHANCES.items():
        if name in batch:
            columns[title] = batch.pop(name).map("{:.0%}".format).tolist()
    return {name: list(map(_cell, cells)) for name, cells in batch.items()} | columns


def _cell(value: Any) -> str:
    return "" if pd.isna(value) else f"{value:.10g}" if isinstance(value, float) else str(value)
