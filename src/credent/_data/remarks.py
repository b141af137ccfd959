"""The verdict's sentences on what was done to the data, each with what would do better."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from credent._data.columns.molecule import are_smiles, has_rdkit, needs_rdkit
from credent._data.inputs import InputEncoding
from credent._data.observations import Observations
from credent._models.distributions import Grid, Piles
from credent._models.distributions.link import LogLink
from credent._models.scale import Scale

MOST_LISTED = 3
AS_COUNTS = " If they are counts, likelihood='count' (--likelihood count) does better."


def copies_note(copies: pd.Index, originals: pd.Index) -> str:
    pairs = [
        f"row {a} repeats row {b}" for a, b in zip(copies[:MOST_LISTED], originals, strict=False)
    ]
    return (
        f"Duplicate rows were counted once, since true replicates would not agree to the last "
        f"digit: {_listed(pairs, len(copies))}. To count them all, give sample_weight=1, or "
        "--weight with a column of ones."
    )


def suspects_note(cells: dict[str, pd.Series]) -> str:
    places = []
    for name, wild in list(cells.items())[:MOST_LISTED]:
        shown = [f"{_shown(value)} in row {row}" for row, value in wild.head(MOST_LISTED).items()]
        places.append(f"{name!r} has {_listed(shown, len(wild))}")
    if len(cells) > MOST_LISTED:
        places.append(f"so do some in {len(cells) - MOST_LISTED:,} more columns")
    return (
        f"Some inputs lie far from all the others in their column: {'; '.join(places)}. They were "
        "kept from setting the scale. If one is a mistake or a code for a missing value, correct "
        "it or make it NaN (--missing)."
    )


def recording_notes(target: Observations, scale: Scale) -> Iterator[str]:
    name, values, recording = target.names[0], target.exact, scale.recording
    could_be_counts = AS_COUNTS * bool((values >= 0).all() and not (values % 1).any())
    if isinstance(recording, Grid):
        yield (
            f"Target {name!r} has only {len(np.unique(values))} different values, so they were "
            f"taken as rounded to steps of {recording.step:g}. If they are ratings, "
            f"BNNClassifier(ordered=True) (--ordered) gives each one's chance.{could_be_counts}"
        )
    for pile in recording if isinstance(recording, Piles) else ():
        if pile.width:
            ends: list[Any] = [f"{pile.value:g}", None][:: -pile.side]
            yield (
                f"Target {name!r} is {pile.value:g} in {np.mean(values == pile.value):.0%} of "
                f"rows, and that pile was taken as a {'floor' if pile.side < 0 else 'ceiling'}. "
                f"If no value can pass it, give bounds=({ends[0]}, {ends[1]}) (--bounds "
                f"{ends[0] or ''},{ends[1] or ''}); if it is only as far as could be measured, "
                f"give `censored` (--observed).{could_be_counts * (pile.side < 0)}"
            )


def log_notes(target: Observations, link: LogLink) -> Iterator[str]:
    name, shift = target.names[0], f" after adding {-link.origin:.3g}" if link.origin else ""
    yield (
        f"Target {name!r} is skewed, and scatters in proportion to its size, so it was modelled on "
        f"a log scale{shift}. likelihood='gaussian' (--likelihood gaussian) keeps its own."
    )
    if not link.origin and len(strays := target.values[target.values <= 0]):
        shown = _listed(list(map(_shown, strays.tolist())))
        yield (
            f"Target {name!r} is positive but for {shown}. Check that; if it is below what could "
            "be measured, give the limit with `censored` (a cell such as <0.1)."
        )


def code_error(name: str, value: float, count: int) -> str:
    return (
        f"Target {name!r} is exactly {value:.10g} in {count:,} rows, far from all its other "
        f"values. If that is a code for a missing result, leave those rows out (--missing "
        f"{value:.10g}). If it is a limit, give `censored`; if it is real, give "
        "likelihood='student' (--likelihood student)."
    )


def tie_note(name: str, value: float, share: float) -> str:
    return (
        f"Target {name!r} is exactly {value:g} in {share:.0%} of rows. The noise was kept "
        "constant, so that it could not collapse on those ties. If that value is a limit, give "
        "`censored`; if it marks a missing result, leave those rows out."
    )


def wild_targets_note(name: str, values: Sequence[float]) -> str:
    shown = _listed(list(map(_shown, values)))
    return (
        f"Target {name!r} has values far from all the others: {shown}. "
        "They were taken as outliers. Check them; if such values are common, give "
        "likelihood='student' (--likelihood student)."
    )


def _listed(items: list[str], total: int | None = None) -> str:
    more = (total or len(items)) - MOST_LISTED
    return ", ".join(items[:MOST_LISTED]) + f" and {more:,} more" * (more > 0)


def _shown(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def chemistry_notes(inputs: InputEncoding, X: pd.DataFrame, stated: Mapping) -> list[str]:
    """On the columns that were taken for molecules or formulas unasked, or could have been."""
    notes = []
    for position, (column, values) in enumerate(inputs.pair(inputs.select(X))):
        if column.name in map(str, stated) or position in stated:
            continue
        if column.kind in ("molecule", "formula"):
            notes.append(
                f"Column {column.name!r} was taken for {column.kind}s. If its cells are mere "
                f"labels, give columns={{{column.name!r}: 'category'}}."
            )
        elif column.kind == "category" and not has_rdkit() and are_smiles(values):
            notes.append(needs_rdkit(column.name))
    return notes
