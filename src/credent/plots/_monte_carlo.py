"""Figures for the Monte Carlo toolbox."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from credent.mc import RejectionSample
from credent.plots._axes import axes, legend, name_axes

MAX_POINTS_SHOWN = 3000  # more would hide the curves


def convergence(
    n: ArrayLike,
    estimates: ArrayLike,
    *,
    truth: float | None = None,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean ± sd of repeated estimates against the number of points that each took.

    Parameters
    ----------
    n : array of shape (size,)
        The numbers of points.
    estimates : array of shape (size, repeat)
        Two or more estimates for each.
    truth : float, optional
        The true value, drawn as a dashed line.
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
    >>> import numpy as np
    >>> from credent import mc, plots
    >>> sizes = [10, 100, 1000]
    >>> runs = [[mc.integrate(np.exp, 0, 1, n=n, seed=i).value for i in range(5)] for n in sizes]
    >>> ax = plots.convergence(sizes, runs, truth=np.e - 1)
    """
    n, estimates = np.asarray(n, float), np.asarray(estimates, float)
    if estimates.ndim != 2 or estimates.shape[:1] != n.shape or estimates.shape[1] < 2:
        raise ValueError(
            "estimates must have a row of two or more repeats for each n; "
            f"got shapes {estimates.shape} and {n.shape}."
        )
    ax = axes(ax)
    mean, sd = estimates.mean(axis=1), estimates.std(axis=1, ddof=1)
    ax.errorbar(n, mean, sd, marker="o", markersize=4, capsize=3, label=label)
    if truth is not None:
        ax.axhline(truth, color="black", linestyle="--", linewidth=1, label="true value")
    ax.set_xscale("log")
    name_axes(ax, "points", "estimate, mean ± sd")
    legend(ax)
    return ax


def rejection_envelope(
    result: RejectionSample, *, limits: tuple[float, float] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the target, the proposal q, the envelope M·q and the first 3,000 points tried.

    Parameters
    ----------
    result : credent.mc.RejectionSample
        What `rejection_sample` returned.
    limits : (left, right), optional
        The range to show. By default, that of the central 95% of the points tried.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from scipy import stats
    >>> from credent import mc, plots
    >>> result = mc.rejection_sample(stats.norm.pdf, stats.cauchy(), 500, seed=0)
    >>> ax = plots.rejection_envelope(result)
    """
    if not 0 < result.bound < np.inf:
        raise ValueError(
            f"The bound is exp({result.log_bound:.6g}), which cannot be drawn. "
            "Subtract that constant from the log density."
        )
    left, right = np.quantile(result.tried, [0.025, 0.975]) if limits is None else limits
    x = np.linspace(left, right, 1000)
    proposal = result.proposal.pdf(x)
    shown = np.arange(min(len(result.tried), MAX_POINTS_SHOWN))
    accepted = result.accepted[shown]

    ax = axes(ax)
    ax.plot(x, result.pdf(x), color="black", label="target")
    ax.plot(x, proposal, color="C0", linestyle=":", label="proposal q")
    ax.plot(x, result.bound * proposal, color="C0", label=f"M·q, M = {result.bound:.4g}")
    for rows, colour, name in [(accepted, "C2", "accepted"), (~accepted, "C3", "rejected")]:
        points = result.tried[shown[rows]], result.heights[shown[rows]]
        ax.scatter(*points, s=4, color=colour, alpha=0.6, linewidths=0, label=name)
    ax.set(xlim=(left, right), ylim=(0, None))
    name_axes(ax, "x", "density")
    legend(ax)
    return ax
