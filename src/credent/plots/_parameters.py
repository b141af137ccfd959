"""Views of a posterior in parameter space."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.ticker import MaxNLocator

from credent.plots._axes import axes, chain_styles, check_index, legend, name_axes


def potential_energy(source: Any, *, label: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw each chain's potential energy by iteration, from a trace or a fitted model.

    label: draw all chains in black under this name, as a reference for others on the same axes.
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
    """Scatter two coordinates of every draw, from a trace or a fitted model.

    Each call takes the next colour, so several methods can share the axes.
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
    """Draw a heat map of a matrix (dim, dim) or a diagonal (dim,), with white for zero.

    source: the array itself, a Laplace fit, or a model fitted by Laplace.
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
