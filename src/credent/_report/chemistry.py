"""The report's part on columns with descriptors: which of those matter, and what molecules are."""

import base64
from typing import Any

import numpy as np
import pandas as pd

from credent._data.classes import Classes
from credent._data.columns.described import Described, is_absent
from credent._data.columns.molecule import Molecule, parse_smiles
from credent._fitting.fit import Fit
from credent._models.posterior.chunks import some_rows, spread_out

ROWS, DRAWS, MOST_NAMED, MOST_DRAWN = 64, 16, 8, 8


def described_columns(fit: Fit) -> list[dict[str, Any]]:
    """All is said of the first target, or of the first of a classifier's logits."""
    problem = fit.problem
    if not (columns := [x for x in problem.inputs.columns if isinstance(x, Described)]):
        return []
    inputs = problem.data.inputs[some_rows(len(problem.data), ROWS)].astype(float)
    slopes = fit.posterior.gradients(inputs, spread_out(fit.trace.draws[..., 0].size, DRAWS))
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
    """The strongest, by their typical slope times their spread."""
    labels = levels.categories[some_rows(len(levels.categories), 4 * ROWS)]
    table = column.describe([x for x in map(column.standard, labels) if x is not None])
    slopes = column.scaling.in_descriptors(slopes[:, column.descriptor_inputs])
    sizes = np.sqrt(np.mean(slopes**2, axis=0)) * column.scaling.centred(table).std(axis=0)
    agreement = slopes.sum(axis=0) / np.maximum(np.abs(slopes).sum(axis=0), 1e-300)
    ways = np.select([agreement > 0.5, agreement < -0.5], ["raises it", "lowers it"], "either way")
    return [
        {"name": column.scaling.names[i], "share": sizes[i] / sizes.max(), "way": ways[i]}
        for i in np.argsort(-sizes)[:MOST_NAMED]
        if sizes[i] > 0
    ]


def _molecules(fit: Fit, levels: pd.Categorical) -> list[dict[str, Any]]:
    """From the highest mean of the target to the lowest, or for classes the commonest."""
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
        groups.head(MOST_DRAWN) if are_classes else groups.iloc[spread_out(len(groups), MOST_DRAWN)]
    )
    return [
        {"smiles": smiles, "image": image, "mean": None if are_classes else mean, "rows": count}
        for smiles, mean, count in shown.itertuples()
        if (image := _drawing(smiles))
    ]


def _drawing(smiles: str) -> str | None:
    """None for a blank."""
    from rdkit import rdBase
    from rdkit.Chem.Draw import rdMolDraw2D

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
