"""The page about a campaign: its next batch, its progress and its trade-off front."""

from itertools import combinations, islice

import numpy as np
import pandas as pd

from credent._analysis.verdict import Diagnostics
from credent._design.outlook import Outlook
from credent._report import campaign_figures
from credent._report.rendering import significant, write_page
from credent._storage import PathLike

MOST_PICTURES = 6
CHANCES = {"p_in_limits": "Within limits", "p_success": "Will not fail"}


def write_campaign_report(
    path: PathLike,
    batch: pd.DataFrame,
    reasons: list[str],
    about: dict[str, str],
    outlook: Outlook | None = None,
    results: pd.DataFrame | None = None,
    verdict: Diagnostics | None = None,
) -> None:
    """A first design has no `outlook`, `results` (by target) or `verdict`."""
    progress, fronts, targets = {}, {}, [] if results is None else list(results)
    if outlook is not None and results is not None:
        names, observed = outlook.names, results[outlook.names].to_numpy(dtype=float)
        for output, name in enumerate(names[:MOST_PICTURES]):
            progress[name] = campaign_figures.progress(outlook, observed, output)
        pairs = () if outlook.state.goals.explores else combinations(range(len(names)), 2)
        for y, x in islice(pairs, MOST_PICTURES):
            fronts[f"{names[y]} against {names[x]}"] = campaign_figures.front(
                outlook, observed, x, y
            )
    content = {"batch": _as_text(batch, targets), "progress": progress, "fronts": fronts}
    write_page(path, "campaign.html", reasons=reasons, verdict=verdict, **about, **content)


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
    return {name: cells.map(str).tolist() for name, cells in batch.items()} | columns
