"""Plots of main effects, curvature and interactions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from credent._analysis.effects.effects import Effects
from credent._checks import check_choice, check_count
from credent.plots._axes import axes, legend, name_axes


def effects(model: Any, target: str | None = None, *, n: int = 15, ax: Axes | None = None) -> Axes:
    """Draw the largest effects, sorted by size, with their 90% intervals.

    A bar is grey if its interval includes zero, and hatched if its term is aliased.

    Parameters
    ----------
    model : BNNRegressor or BNNClassifier
        A fitted model.
    target : str, optional
        One of the targets in the index of its `effects()`. The default is the first.
    n : int, default 15
        The most terms to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.

    Examples
    --------
    >>> from credent import BNNRegressor, Space, plots
    >>> X = Space({"heat": (0, 2), "time": (0, 2)}).sample(30)
    >>> model = BNNRegressor(effort=0.1, random_state=0).fit(X, X["heat"] * X["time"])
    >>> ax = plots.effects(model)
    """
    found, output = _effects_of(model, target)
    rows, ax = found.ranked(output)[: check_count("n", n)], axes(ax)
    for place, row in enumerate(rows):
        colour, hatch = "C0" if row.excludes_zero else "lightgrey", "///" if row.alias else None
        ax.barh(place, row.effect, 0.6, color=colour, hatch=hatch, edgecolor="white")
        ax.hlines(place, row.lower, row.upper, color="black", lw=1)
    labels = [x.term.effect_names()[x.position] + " (aliased)" * bool(x.alias) for x in rows]
    ax.axvline(0, color="grey", lw=0.8)
    ax.set_yticks(range(len(rows)), labels, parse_math=False)
    ax.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    ax.use_sticky_edges = False
    name_axes(ax, f"Effect on {found.titles[output]}", "")
    return ax


def interaction(
    model: Any,
    pair: Sequence[str] | None = None,
    target: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the average prediction at the ends of two inputs, with 90% intervals.

    The lines are parallel if the inputs do not interact.

    Parameters
    ----------
    model : BNNRegressor or BNNClassifier
        A fitted model.
    pair : two str, optional
        The inputs of an interaction that its `effects()` lists. The default is the strongest.
    target : str, optional
        One of the targets in the index of its `effects()`. The default is the first.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes
        The axes.

    Examples
    --------
    >>> from credent import BNNRegressor, Space, plots
    >>> X = Space({"heat": (0, 2), "time": (0, 2)}).sample(30)
    >>> model = BNNRegressor(effort=0.1, random_state=0).fit(X, X["heat"] * X["time"])
    >>> ax = plots.interaction(model, ("heat", "time"))
    """
    found, output = _effects_of(model, target)
    if not (terms := found.interactions(output)):
        raise ValueError("This model has no interactions. They need two inputs that vary.")
    chosen = [x for x in terms if pair is None or {f.name for f in x.factors} == set(pair)]
    if not chosen:
        listed = ", ".join(str(tuple(f.name for f in x.factors)) for x in terms[:10])
        raise ValueError(f"pair must be two inputs that effects() pairs, such as {listed}.")
    (across, lines, bands), ax = found.interaction(chosen[0], output), axes(ax)
    for line, (centre, lower, upper) in enumerate(bands.swapaxes(0, 1)):
        x = np.arange(len(centre)) + 0.03 * (line - (len(lines.ends) - 1) / 2)
        label = f"{lines.name} = {lines.end_labels[line]}"
        ax.errorbar(x, centre, [centre - lower, upper - centre], fmt="o-", label=label)
    ax.set_xticks(range(len(across.ends)), across.end_labels, parse_math=False)
    ax.set_xlim(-0.3, len(across.ends) - 0.7)
    name_axes(ax, across.name, found.titles[output])
    if alias := found.aliases.get(chosen[0]):
        ax.set_title(f"Aliased with {alias.text()}", parse_math=False)
    legend(ax)
    return ax


def _effects_of(model: Any, target: str | None) -> tuple[Effects, int]:
    found = model._fitted.effects
    name = found.targets[0] if target is None else check_choice("target", target, found.targets)
    return found, found.targets.index(name)
