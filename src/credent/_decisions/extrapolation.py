"""Whether the inputs of a decision reach beyond the rows that the model was fitted to."""

import math

import numpy as np
import pandas as pd

from credent._analysis.sample_sizes import ROWS_PER_POINT
from credent._data.columns.quantity import ROUNDING, Quantity
from credent._decisions.process import Process
from credent._messages import Note
from credent._types import Array

# Even a design that fills its space stops a little short of the ends.
MARGIN = 0.05  # of the data's range, on any scale that the model sees
# A distribution's tails always pass the data. They are reported from these shares on.
SHARE_OF_SAMPLES, SHARE_OF_FAILURES = 0.02, 0.1
MAX_NAMED = 6
# Of an input's range. Three even levels leave gaps of a half, and two levels leave all of it.
WIDE_GAP = 2 / 3


def beyond_data(process: Process, rows: pd.DataFrame) -> Array:
    """Mark (row, model's input) the values that lie clearly outside the training data."""
    encoding, training = process.fit.problem.inputs, process.fit.problem.data.inputs
    marks = []
    for column, name in zip(encoding.columns, process.columns, strict=True):
        marks.append(np.array(column.outside_range(rows[name])))
        if isinstance(column, Quantity) and marks[-1].any():
            encoded = np.empty((len(rows), column.width))
            column.encode(rows[name], encoded)
            seen = training[:, encoding.blocks[column.name]]
            excess = np.abs(encoded - encoded.clip(seen.min(axis=0), seen.max(axis=0)))
            is_clear = excess >= MARGIN * np.ptp(seen, axis=0)
            marks[-1] &= is_clear[:, column.increasing_inputs].any(axis=1)
    return np.transpose(marks)


def notes_on_samples(process: Process, of_samples: Array, of_failures: Array) -> list[Note]:
    """Both arrays are the shares (model's input,) that lie beyond the data."""
    details = {}
    for place, shares in enumerate(zip(of_samples, of_failures, strict=True)):
        if shares[0] >= SHARE_OF_SAMPLES or shares[1] >= SHARE_OF_FAILURES:
            pairs = zip(shares, ("runs", "failures"), strict=True)
            details[place] = " in " + " and ".join(f"{x:.0%} of {y}" for x, y in pairs if x > 0.005)
    return _notes(process, "The inputs reach beyond the data", details)


def notes_on_settings(process: Process, rows: pd.DataFrame, where: str) -> list[Note]:
    """`where` opens the sentence, as "At the optimum" does."""
    places = np.flatnonzero(beyond_data(process, rows).mean(axis=0) >= SHARE_OF_SAMPLES)
    return _notes(process, f"{where}, runs reach beyond the data", dict.fromkeys(places, ""))


def notes_on_gaps(process: Process, rows: pd.DataFrame, subject: str) -> list[Note]:
    """Flag rows whose inputs are each within range, but together unlike any that was measured."""
    inputs = process.fit.encode(process.in_model(rows.iloc[:ROWS_PER_POINT]))
    if np.median(process.fit.novelty(inputs)) < 1:
        return []
    text = (
        f"{subject} further from the data than any measured run lies from the others. The model "
        "extrapolates there, so confirm the result with a run."
    )
    return [Note(text)]


def notes_on_curvature(process: Process, rows: pd.DataFrame) -> list[Note]:
    """Flag inputs that were measured only near their ends, if the rows lie in between."""
    encoding, parts = process.fit.problem.inputs, []
    for column, name in zip(encoding.columns, process.columns, strict=True):
        if isinstance(column, Quantity) and column.kind == "number":
            seen = process.fit.problem.data.inputs[:, encoding.blocks[column.name]]
            if ends := _wide_gap(column, seen):
                margin = MARGIN * (ends[1] - ends[0])
                values = pd.to_numeric(rows[name], errors="coerce")
                if values.between(ends[0] + margin, ends[1] - margin).mean() >= SHARE_OF_SAMPLES:
                    parts.append("{} between {} and {}".format(name, *_figures(*ends)))
    text = (
        f"No measured run has {_listed(parts, ', or ')}. The model cannot tell whether the results "
        "curve there, so add runs in between, such as centre points."
    )
    return [Note(text)] if parts else []


def _wide_gap(column: Quantity, seen: Array) -> list[float]:
    """Return the ends of a gap that is wide on every scale of the encoded column, if any is."""
    seen = seen[np.argsort(seen[:, 0])]
    steps = np.diff(seen[:, column.increasing_inputs], axis=0)
    places = np.flatnonzero(np.all(steps > WIDE_GAP * steps.sum(axis=0), axis=1))
    ends = column.decode(seen[np.r_[places, places + 1], 0].astype(float))
    return np.where(np.abs(ends) < ROUNDING * column.scale, 0, ends).tolist()


def _notes(process: Process, opening: str, details: dict[int, str]) -> list[Note]:
    parts = []
    for place, detail in details.items():
        column = process.fit.problem.inputs.columns[place]
        seen = "a new value"
        if isinstance(column, Quantity) and column.kind == "number":
            seen = "measured from {} to {}".format(*_figures(column.low, column.high))
        parts.append(f"{process.columns[place]} ({seen}){detail}")
    listed = _listed(parts, "; ")
    text = f"{opening}: {listed}. The model extrapolates there, so add runs to cover it."
    return [Note(text)] if details else []


def _listed(parts: list[str], separator: str) -> str:
    more = f" (and {len(parts) - MAX_NAMED} more)" * (len(parts) > MAX_NAMED)
    return separator.join(parts[:MAX_NAMED]) + more


def _figures(low: float, high: float) -> list[str]:
    """Format the ends of a range with four digits, and more if they share their leading ones."""
    shared = math.log10(max(abs(low), abs(high)) / (high - low)) if high > low else 0
    return [f"{end:.{4 + max(int(shared), 0)}g}" for end in (low, high)]
