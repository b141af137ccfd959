"""A classifier's probabilities and uncertainty over a plane of two inputs."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, to_rgba_array
from scipy.special import expit, softmax

from credent._checks import check_choice, check_count
from credent._types import Array
from credent.plots._axes import axes, legend, name_axes

ROWS_PER_CHUNK = 1000  # pixels predicted at once, which bounds the memory
MARGIN = 0.25  # around the points, as a share of their range
# Blue then red, as at the two ends of the map of probabilities.
CLASS_COLOURS = ("C0", "C3", "C2", "C1", "C4", "C5", "C6", "C7", "C8", "C9")

Extent = tuple[float, float, float, float]


def decision_surface(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    extent: Extent | None = None,
    resolution: int = 200,
    ax: Axes | None = None,
) -> Axes:
    """Map a classifier's probabilities over its two inputs.

    With two classes it shows the probability of the second, and its 0.5 contour. With more, it
    shows the colour of the most probable class, faded by its probability.

    Parameters
    ----------
    model : estimator
        A fitted classifier, or any object with `predict_proba`.
    X : array or data frame of shape (row, 2)
        The points around which to map.
    y : array of shape (row,), optional
        Their classes. With these, the points are shown too.
    extent : (left, right, bottom, top), optional
        The region to map. By default, a little more than `X` covers.
    resolution : int, default 200
        The number of pixels along each side.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from credent import BNNClassifier, plots
    >>> X, y = make_moons(60, noise=0.2, random_state=0)
    >>> model = BNNClassifier(effort=0.1, random_state=0).fit(X, y)
    >>> ax = plots.decision_surface(model, X, y, resolution=30)
    """
    extent = _check_extent(X, extent)
    probabilities = _on_grid(model.predict_proba, X, extent, resolution)
    ax = axes(ax)
    if probabilities.shape[-1] == 2:
        second = probabilities[..., 1]
        _show(ax, second, extent, "probability", cmap="RdBu_r", norm=CenteredNorm(0.5))
        if second.min() < 0.5 < second.max():
            ax.contour(second, [0.5], extent=extent, origin="lower", colors="k", linewidths=0.8)
    else:
        colours = to_rgba_array(CLASS_COLOURS)[probabilities.argmax(axis=-1) % len(CLASS_COLOURS)]
        colours[..., 3] = 0.7 * probabilities.max(axis=-1)
        _show(ax, colours, extent, None)
    return _add_points(ax, model, X, y, extent)


def uncertainty_surface(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    of: str = "probability",
    extent: Extent | None = None,
    resolution: int = 200,
    ax: Axes | None = None,
) -> Axes:
    """Map a classifier's uncertainty over its two inputs, as a posterior standard deviation.

    With more than two classes, it is the root mean square over them.

    Parameters
    ----------
    model : estimator
        A fitted classifier, or any object with `function_draws`.
    X : array or data frame of shape (row, 2)
        The points around which to map.
    y : array of shape (row,), optional
        Their classes. With these, the points are shown too.
    of : {"probability", "logit"}, default "probability"
        The quantity whose standard deviation is shown.
    extent : (left, right, bottom, top), optional
        The region to map. By default, a little more than `X` covers.
    resolution : int, default 200
        The number of pixels along each side.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from credent import BNNClassifier, plots
    >>> X, y = make_moons(60, noise=0.2, random_state=0)
    >>> model = BNNClassifier(effort=0.1, random_state=0).fit(X, y)
    >>> ax = plots.uncertainty_surface(model, X, y, resolution=30)
    """
    check_choice("of", of, ("probability", "logit"))
    extent = _check_extent(X, extent)

    def sd(inputs: Any) -> Array:
        draws = np.asarray(model.function_draws(inputs))
        draws = draws.reshape(draws.shape[0] * draws.shape[1], len(inputs), -1)
        if of == "probability":
            draws = expit(draws) if draws.shape[-1] == 1 else softmax(draws, axis=-1)
        return np.sqrt(draws.var(axis=0).mean(axis=-1))

    values = _on_grid(sd, X, extent, resolution)[..., 0]
    ax = axes(ax)
    _show(ax, values, extent, f"sd of the {of}", cmap="viridis", vmin=0)
    return _add_points(ax, model, X, y, extent)


def _check_extent(X: Any, extent: Extent | None) -> Extent:
    if np.ndim(X) != 2 or np.shape(X)[1] != 2:
        raise ValueError(f"A surface needs X with two columns; got shape {np.shape(X)}.")
    if extent is None:
        points = np.asarray(X, float)
        low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
        margin = MARGIN * np.where(high > low, high - low, 1)
        (left, bottom), (right, top) = low - margin, high + margin
        return left, right, bottom, top
    if np.shape(extent) != (4,) or not (extent[0] < extent[1] and extent[2] < extent[3]):
        raise ValueError(f"extent must be (left, right, bottom, top); got {extent!r}.")
    return extent


def _on_grid(function: Callable[[Any], Any], X: Any, extent: Extent, resolution: int) -> Array:
    """Values (y, x, k) at the centres of the pixels, a chunk at a time to bound the memory."""
    resolution = check_count("resolution", resolution, minimum=2)
    left, right, bottom, top = extent
    centres = (np.arange(resolution) + 0.5) / resolution
    mesh = np.meshgrid(left + (right - left) * centres, bottom + (top - bottom) * centres)
    grid: Any = np.stack(mesh, axis=-1).reshape(-1, 2)
    if isinstance(X, pd.DataFrame):
        grid = pd.DataFrame(grid, columns=X.columns)
    starts = range(0, len(grid), ROWS_PER_CHUNK)
    chunks = [np.asarray(function(grid[start : start + ROWS_PER_CHUNK])) for start in starts]
    return np.concatenate(chunks).reshape(resolution, resolution, -1)


def _show(ax: Axes, values: Array, extent: Extent, meaning: str | None, **style: Any) -> None:
    image = ax.imshow(values, extent=extent, origin="lower", aspect="auto", **style)
    if meaning is not None:
        ax.figure.colorbar(image, ax=ax, label=meaning)


def _add_points(ax: Axes, model: Any, X: Any, y: Any, extent: Extent) -> Axes:
    if y is not None:
        points, y = np.asarray(X, float), np.asarray(y).ravel()
        if len(y) != len(points):
            raise ValueError(f"X has {len(points)} rows, but y has {len(y)}.")
        for index, name in enumerate(getattr(model, "classes_", np.unique(y))):
            colour = CLASS_COLOURS[index % len(CLASS_COLOURS)]
            first, second = points[y == name].T
            ax.scatter(first, second, s=14, color=colour, edgecolors="w", lw=0.4, label=str(name))
        legend(ax)
    ax.set(xlim=extent[:2], ylim=extent[2:])
    name_axes(ax, *getattr(X, "columns", ("x₁", "x₂")))
    return ax
