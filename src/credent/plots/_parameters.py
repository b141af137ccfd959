"""Views of a posterior in parameter space."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.ticker import MaxNLocator

from credent.plots._axes import axes, chain_styles, check_index, legend, name_axes


def potential_energy(source: Any, *, label: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw each chain's potential energy, its negative log density, by iteration.

    Parameters
    ----------
    source : Trace or estimator
        The draws, or a fitted model that holds them as `trace_`.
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
    >>> from credent import BNNRegressor, plots
    >>> model = BNNRegressor(hidden=[], method="nuts", noise=0.3, random_state=0)
    >>> model = model.fit([[0], [1], [2], [3]], [0.0, 1.2, 1.9, 3.1])
    >>> ax = plots.potential_energy(model)
    """
    chains = _trace(source).stats["potential_energy"]
    ax = axes(ax)
    for energies, style in zip(chains, chain_styles(len(chains), label), strict=True):
        ax.plot(energies, linewidth=0.6, alpha=0.7, **style)
    ax.ticklabel_format(axis="y", useOffset=False)
    name_axes(ax, "iteration", "potential energy")
    legend(ax)
    return ax


def pair_scatter(
    source: Any,
    *,
    dims: tuple[int, int] = (0, 1),
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Scatter two coordinates of every draw.

    Each call takes the next colour, so several methods can share the axes.

    Parameters
    ----------
    source : Trace or estimator
        The draws, or a fitted model that holds them as `trace_`.
    dims : (int, int), default (0, 1)
        The positions of the two coordinates.
    label : str, optional
        A name for the legend.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from credent import BNNRegressor, plots
    >>> model = BNNRegressor(hidden=[], method="exact", noise=0.3, random_state=0)
    >>> model = model.fit([[0], [1], [2], [3]], [0.0, 1.2, 1.9, 3.1])
    >>> ax = plots.pair_scatter(model, label="exact")
    """
    draws = _trace(source).draws
    if np.shape(dims) != (2,):
        raise ValueError(f"dims must be a pair of positions, such as (0, 1); got {dims!r}.")
    first, second = (check_index("Each of dims", dim, draws.shape[-1]) for dim in dims)
    ax = axes(ax)
    ax.scatter(draws[..., first], draws[..., second], s=6, alpha=0.4, linewidths=0, label=label)
    name_axes(ax, f"q[{first}]", f"q[{second}]")
    legend(ax)
    return ax


def covariance(source: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a covariance matrix as a heat map, with white for zero.

    Parameters
    ----------
    source : array, LaplaceFit or estimator
        A matrix (dim, dim), a diagonal (dim,), a Laplace fit, or a model fitted by Laplace.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from credent import plots
    >>> ax = plots.covariance([[1.0, -0.8], [-0.8, 1.0]])
    """
    source = getattr(source, "laplace_", source)
    matrix = np.asarray(getattr(source, "covariance", source))
    if matrix.ndim == 1:
        matrix = np.diag(matrix)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError("covariance takes a square matrix, a diagonal or a Laplace fit.")
    ax = axes(ax)
    image = ax.imshow(matrix, cmap="RdBu_r", norm=CenteredNorm(), interpolation="nearest")
    ax.figure.colorbar(image, ax=ax)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True))
    name_axes(ax, "parameter", "parameter")
    return ax


def _trace(source: Any) -> Any:
    trace = getattr(source, "trace_", source)
    if not hasattr(trace, "stats"):
        raise ValueError(f"This {type(source).__name__} has no trace. Pass a Trace, or fit it.")
    return trace
