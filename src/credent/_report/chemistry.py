"""The report's section on columns with descriptors: which matter, and drawings of molecules."""

import base64
from typing import Any

import numpy as np
import pandas as pd

from credent._analysis.sample_sizes import DRAWS_FOR_MEAN, ROWS_PER_POINT
from credent._data.classes import Classes
from credent._data.columns.described import Described, is_absent
from credent._data.columns.molecule import Molecule, parse_smiles
from credent._fitting.fit import Fit
from credent._models.posterior.chunks import some_rows, spread_out
from credent._report.limits import MAX_SHOWN


def described_columns(fit: Fit) -> list[dict[str, Any]]:
    """Return a section for each such column. It concerns the first target, or the first logit."""
    problem = fit.problem
    if not (columns := [x for x in problem.inputs.columns if isinstance(x, Described)]):
        return []
    inputs = problem.data.inputs[some_rows(len(problem.data), ROWS_PER_POINT)].astype(float)
    slopes = fit.posterior.gradients(
        inputs, spread_out(fit.trace.draws[..., 0].size, DRAWS_FOR_MEAN)
    )
    slopes, sections = slopes[:, :, 0].mean(axis=0), []
    for column in columns:
        block = problem.inputs.blocks[column.name]
        levels = column.restore(problem.data.inputs[:, block])
        sections.append(
            {
                "name": column.name,
                "descriptors": _descriptors(column, slopes[:, block], levels),
                "molecules": _molecules(fit, levels) if isinstance(column, Molecule) else [],
            }
        )
    return sections


def _descriptors(column: Described, slopes: Any, levels: pd.Categorical) -> list[dict[str, Any]]:
    """Rank the descriptors by their typical slope times their sd, and return the strongest."""
    labels = levels.categories[some_rows(len(levels.categories), 4 * ROWS_PER_POINT)]
    table = column.describe([x for x in map(column.standard, labels) if x is not None])
    slopes = column.scaling.in_descriptors(slopes[:, column.descriptor_inputs])
    sizes = np.sqrt(np.mean(slopes**2, axis=0)) * column.scaling.centred(table).std(axis=0)
    agreement = slopes.sum(axis=0) / np.maximum(np.abs(slopes).sum(axis=0), 1e-300)
    effects = np.select(
        [agreement > 0.5, agreement < -0.5], ["increases it", "decreases it"], "mixed"
    )
    return [
        {"name": column.scaling.names[i], "share": sizes[i] / sizes.max(), "effect": effects[i]}
        for i in np.argsort(-sizes)[:MAX_SHOWN]
        if sizes[i] > 0
    ]


def _molecules(fit: Fit, levels: pd.Categorical) -> list[dict[str, Any]]:
    """Pick molecules from the highest mean target to the lowest, or for classes the commonest."""
    targets, data = fit.problem.targets, fit.problem.data
    are_classes = isinstance(targets, Classes)
    values = (
        data.targets[:, 0] if isinstance(targets, Classes) else targets.decode(data).values[:, 0]
    )
    groups = pd.Series(values).groupby(levels, observed=True).agg(["mean", "count"])
    groups = groups[groups["count"] > 0].sort_values(
        "count" if are_classes else "mean", ascending=False
    )
    shown = (
        groups.head(MAX_SHOWN) if are_classes else groups.iloc[spread_out(len(groups), MAX_SHOWN)]
    )
    return [
        {"smiles": smiles, "image": image, "mean": None if are_classes else mean, "rows": count}
        for smiles, mean, count in shown.itertuples()
        if (image := _drawing(smiles))
    ]


def _drawing(smiles: str) -> str | None:
    """Draw a molecule as an SVG data URL, or return None for a blank cell."""
    from rdkit import rdBase

    try:
        from rdkit.Chem.Draw import rdMolDraw2D
    except ImportError:  # it needs libXrender, which servers often lack
        return None

    if is_absent(smiles):
        return None
    with rdBase.BlockLogs():
        drawer = rdMolDraw2D.MolDraw2DSVG(240, 170)
        options: Any = drawer.drawOptions()
        options.maxFontSize, options.fixedBondLength = 16, 28
        rdMolDraw2D.PrepareAndDrawMolecule(drawer, parse_smiles(smiles.strip()))
        drawer.FinishDrawing()
    return (
        f"data:image/svg+xml;base64,{base64.b64encode(drawer.GetDrawingText().encode()).decode()}"
    )
