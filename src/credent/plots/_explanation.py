"""A plot of each input's contribution to one prediction."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from credent._analysis.explanation import Explanation
from credent.plots._axes import axes, check_index, name_axes

MAX_COLUMNS = 12  # bars in the plot
MAX_CHARACTERS = 24  # of a cell's value in a bar's label


def explanation(
    parts: Explanation, row: int = 0, output: int = -1, *, ax: Axes | None = None
) -> Axes:
    """Draw each column's contribution to one row's prediction, with its 90% interval.

    Parameters
    ----------
    parts : Explanation
        What an estimator's `explain` returned.
    row : int, default 0
        The row's position.
    output : int, default −1
        The position of the target or the class; −1 is the last.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.

    Examples
    --------
    >>> from credent import BNNRegressor, Space, plots
    >>> X = Space({"heat": (0, 2), "stirring": (0, 2)}).sample(30)
    >>> model = BNNRegressor(effort=0.1, random_state=0).fit(X, 3 * X["heat"])
    >>> ax = plots.explanation(model.explain(X[:1]))
    """
    row, n_outputs = check_index("row", row, len(parts.values)), len(parts.outputs)
    output = n_outputs - 1 if output == -1 else check_index("output", output, n_outputs)
    values, lower, upper = (
        np.atleast_3d(x)[row, :, output] for x in (parts.values, parts.lower, parts.upper)
    )
    shown, rest = np.split(np.argsort(-np.abs(values), kind="stable"), [MAX_COLUMNS])
    labels = [f"{parts.columns[i]} = {_cell(parts.rows.iloc[row, i])}" for i in shown]
    labels += [f"{len(rest):,} other columns"] * bool(len(rest))
    bars, ax = np.r_[values[shown], values[rest].sum()][: len(labels)], axes(ax)
    ax.barh(range(len(bars)), bars, 0.6, color=np.where(bars > 0, "C1", "C0"))
    ax.hlines(range(len(shown)), lower[shown], upper[shown], color="black", lw=1)
    ax.axvline(0, color="grey", lw=0.8)
    ax.set_yticks(range(len(bars)), labels, parse_math=False)
    ax.set_ylim(len(bars) - 0.5, -0.5)
    ax.use_sticky_edges = False
    base = np.ravel(parts.base)[output]
    name_axes(ax, f"Part in {parts.outputs[output]}", "")
    ax.set_title(f"From an average of {base:.4g} to {base + values.sum():.4g}")
    return ax


def _cell(value: Any) -> str:
    text = f"{value:.4g}" if isinstance(value, float | np.floating) else str(value)
    return text if len(text) <= MAX_CHARACTERS else text[: MAX_CHARACTERS - 1] + "…"
