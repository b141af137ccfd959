"""Whether the inputs of a decision reach beyond the rows that the model was fitted to."""

import numpy as np
import pandas as pd

from credent._analysis.sample_sizes import ROWS_PER_POINT
from credent._data.columns.quantity import Quantity
from credent._decisions.process import Process
from credent._messages import Note
from credent._types import Array

# Even a design that fills its space stops a little short of the ends.
MARGIN = 0.05  # of the data's range, on the model's scale
# A distribution's tails always pass the data. They are reported from these shares on.
SHARE_OF_SAMPLES, SHARE_OF_FAILURES = 0.02, 0.1
MAX_NAMED = 6


def beyond_data(process: Process, rows: pd.DataFrame) -> Array:
    """Mark (row, model's input) the values that lie clearly outside the training data."""
    encoding, training = process.fit.problem.inputs, process.fit.problem.data.inputs
    marks = []
    for column, name in zip(encoding.columns, process.columns, strict=True):
        marks.append(np.array(column.outside_range(rows[name])))
        if isinstance(column, Quantity) and marks[-1].any():
            encoded = np.empty((len(rows), column.width))
            column.encode(rows[name], encoded)
            seen = training[:, encoding.blocks[column.name][0]]
            excess = np.abs(encoded[:, 0] - encoded[:, 0].clip(seen.min(), seen.max()))
            marks[-1] &= excess >= MARGIN * np.ptp(seen)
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


def _notes(process: Process, opening: str, details: dict[int, str]) -> list[Note]:
    parts = []
    for place, detail in list(details.items())[:MAX_NAMED]:
        column = process.fit.problem.inputs.columns[place]
        seen = "a new value"
        if isinstance(column, Quantity) and column.kind == "number":
            seen = f"measured from {column.low:.4g} to {column.high:.4g}"
        parts.append(f"{process.columns[place]} ({seen}){detail}")
    parts += [f"and {len(details) - MAX_NAMED} more"] * (len(details) > MAX_NAMED)
    text = f"{opening}: {'; '.join(parts)}. The model extrapolates there, so add runs to cover it."
    return [Note(text)] if details else []
