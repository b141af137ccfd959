"""Functions of one input, drawn from a prior or a posterior."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from credent._checks import check_count, check_positive
from credent._types import Array
from credent.plots._axes import axes, chain_styles, check_index, legend, name_axes


def prior_functions(model: Any, x: Any, *, n: int = 7, ax: Axes | None = None) -> Axes:
    """Draw functions of one input from a model's prior.

    Parameters
    ----------
    model : estimator
        Fitted or not, or any object with `prior_functions`.
    x : array of shape (point,)
        Values of the one input. For a model fitted on a data frame, a frame or a named series.
    n : int, default 7
        The number of functions.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> from credent import BNNRegressor, plots
    >>> ax = plots.prior_functions(BNNRegressor(hidden=[50], prior=1.0), np.linspace(-3, 3))
    """
    inputs, grid, name = _sorted_inputs(x)
    draws = np.asarray(model.prior_functions(inputs, check_count("n", n)))
    ax = axes(ax)
    ax.plot(grid, draws.reshape(n, len(grid), -1)[..., 0].T, linewidth=1)
    name_axes(ax, name, "f")
    return ax


def posterior_functions(
    model: Any,
    x: Any,
    *,
    n: int = 10,
    output: int = 0,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw functions of one input from each chain, in the chain's colour.

    Parameters
    ----------
    model : estimator
        A fitted model, or any object with `function_draws`.
    x : array of shape (point,)
        Values of the one input. For a model fitted on a data frame, a frame or a named series.
    n : int, default 10
        The number of functions from each chain, evenly spaced through it.
    output : int, default 0
        The position of the target, or of the class whose logit to draw.
    label : str, optional
        Draws all chains in black under this name, as a reference for others on the same axes.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> from credent import BNNRegressor, plots
    >>> model = BNNRegressor(hidden=[], method="exact", noise=0.3, random_state=0)
    >>> model = model.fit([[0], [1], [2], [3]], [0.0, 1.2, 1.9, 3.1])
    >>> ax = plots.posterior_functions(model, np.linspace(-2, 5))
    """
    n = check_count("n", n)
    inputs, grid, name = _sorted_inputs(x)
    chains = _function_draws(model, inputs, output)
    chosen = np.unique(np.linspace(chains.shape[1] - 1, 0, n).astype(int))
    ax = axes(ax)
    for draws, style in zip(chains, chain_styles(len(chains), label), strict=True):
        lines = ax.plot(grid, draws[chosen].T, color=style["color"], linewidth=0.8, alpha=0.6)
        lines[0].set_label(style["label"])
    name_axes(ax, name, "f")
    legend(ax)
    return ax


def chain_bands(
    model: Any,
    x: Any,
    *,
    sds: float = 2.0,
    output: int = 0,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each chain's mean function of one input, with a band that leaves out the noise.

    Parameters
    ----------
    model : estimator
        A fitted model, or any object with `function_draws`.
    x : array of shape (point,)
        Values of the one input. For a model fitted on a data frame, a frame or a named series.
    sds : float, default 2
        The band's half-width, in standard deviations.
    output : int, default 0
        The position of the target, or of the class whose logit to draw.
    label : str, optional
        Combines the chains and outlines their band in black under this name, as a reference.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import numpy as np
    >>> from credent import BNNRegressor, plots
    >>> model = BNNRegressor(hidden=[], method="exact", noise=0.3, random_state=0)
    >>> model = model.fit([[0], [1], [2], [3]], [0.0, 1.2, 1.9, 3.1])
    >>> ax = plots.chain_bands(model, np.linspace(-2, 5))
    """
    sds = check_positive("sds", sds)
    inputs, grid, name = _sorted_inputs(x)
    chains = _function_draws(model, inputs, output)
    if label is not None:
        chains = chains.reshape(1, -1, len(grid))
    ax = axes(ax)
    for draws, style in zip(chains, chain_styles(len(chains), label), strict=True):
        mean, reach = draws.mean(axis=0), sds * draws.std(axis=0)
        ax.plot(grid, mean, linewidth=1, **style)
        if label is None:
            band = ax.fill_between(grid, mean - reach, mean + reach, linewidth=0.5)
            band.set(edgecolor=style["color"], facecolor=(style["color"], 0.12))
        else:
            ax.plot(grid, mean - reach, "k--", grid, mean + reach, "k--", linewidth=1)
    name_axes(ax, name, f"f, mean ± {sds:g} sd")
    legend(ax)
    return ax


def _sorted_inputs(x: Any) -> tuple[Any, Array, object]:
    """The inputs (row, 1) as the model takes them, the same as a grid (row,), and their name."""
    named = isinstance(x, pd.DataFrame) or (isinstance(x, pd.Series) and x.name is not None)
    table = pd.DataFrame(x) if named else np.asarray(x, float)
    if np.ndim(table) == 0 or np.shape(table)[1:] not in [(), (1,)] or not len(table):
        raise ValueError(f"x must be the values of a single input; got shape {np.shape(table)}.")
    grid = np.asarray(table, float).ravel()
    order = np.argsort(grid)
    if isinstance(table, pd.DataFrame):
        return table.iloc[order], grid[order], table.columns[0]
    return grid[order, None], grid[order], "x"


def _function_draws(model: Any, inputs: Any, output: int) -> Array:
    """(chain, draw, row)."""
    draws = np.asarray(model.function_draws(inputs))
    draws = draws.reshape(*draws.shape[:3], -1)
    return draws[..., check_index("output", output, draws.shape[-1])]
