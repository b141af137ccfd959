"""The report's figures. Each is an SVG image in a data URL, so the page needs no other file."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, PercentFormatter
from scipy.stats import binom

from credent._analysis.effects import Effect
from credent._analysis.scores import ClassPredictions, ValuePredictions
from credent._data.columns.quantity import Quantity
from credent._models.posterior.chunks import some_rows, spread_out
from credent._types import Array

BLUE, ORANGE, GREY, PALE = "#1f6fb2", "#d9670f", "#66717d", "#e7ebef"
COLOURS = (BLUE, ORANGE, "#1d9272", "#a352a8", "#b59a00", "#c8405a", "#3fb0d0", GREY)
# More points would hide each other, and make the page large.
MAX_POINTS = 400
FONT_WARNINGS = "Glyph .* missing|Matplotlib currently does not support"
STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",  # The browser draws the text, so names in any script show.
    "svg.hashsalt": "credent",
    "font.size": 9.5,
    "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#b9c1ca",
    "axes.labelcolor": "#39434e",
    "axes.formatter.use_mathtext": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "legend.frameon": False,
}

P = ParamSpec("P")
Drawing = Callable[Concatenate[Axes, P], None]


def image(width: float, height: float) -> Callable[[Drawing[P]], Callable[P, str]]:
    """Turn a function that draws on axes into one that returns the picture."""

    def decorate(draw: Drawing[P]) -> Callable[P, str]:
        @wraps(draw)
        def render(*args: P.args, **kwargs: P.kwargs) -> str:
            with mpl.rc_context(STYLE), warnings.catch_warnings():
                warnings.filterwarnings("ignore", FONT_WARNINGS)
                figure, svg = Figure((width, height), layout="constrained"), io.BytesIO()
                ax = figure.subplots()
                ax.set_prop_cycle(color=COLOURS)
                draw(ax, *args, **kwargs)
                figure.savefig(svg, format="svg", metadata={"Date": None})
            return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"

        return render

    return decorate


@image(4.6, 4.0)
def predicted_against_observed(
    ax: Axes, predictions: ValuePredictions, target: int, on_log: bool
) -> None:
    rows = np.flatnonzero(~np.isnan(predictions.observed[:, target]))
    rows = rows[some_rows(len(rows), MAX_POINTS)]
    columns = (predictions.observed, predictions.mean, predictions.lower, predictions.upper)
    observed, mean, lower, upper = (column[rows, target] for column in columns)
    sides = predictions.censored[rows, target]
    inside = (lower <= observed) & (observed <= upper)
    for part, marker, colour, label in (
        (inside & (sides == 0), "o", BLUE, "inside its interval"),
        (~inside & (sides == 0), "o", ORANGE, "outside its interval"),
        (sides < 0, "<", GREY, "truly below this limit"),
        (sides > 0, ">", GREY, "truly above this limit"),
    ):
        if part.any():
            ax.vlines(observed[part], lower[part], upper[part], color=colour, alpha=0.25, lw=0.9)
            ax.plot(observed[part], mean[part], marker, ms=2.8, color=colour, label=label)
    # A few very wide intervals, or those of censored values, must not set the axis limits.
    low = min(observed.min(), np.quantile(np.where(sides < 0, observed, lower), 0.02))
    high = max(observed.max(), np.quantile(np.where(sides > 0, observed, upper), 0.98))
    limits = (low - 0.03 * (high - low), high + 0.03 * (high - low))
    if on_log:
        limits = (max(low, observed.min() / 3) / 1.2, high * 1.2)
        _make_logarithmic(ax, "x")
        _make_logarithmic(ax, "y")
    ax.plot(limits, limits, color=GREY, lw=0.8, zorder=0)
    ax.set(xlim=limits, ylim=limits, xlabel="Observed", ylabel="Predicted")
    ax.legend(handletextpad=0)


@image(4.6, 4.0)
def calibration(ax: Axes, predictions: ValuePredictions, target: int) -> None:
    levels, n = np.linspace(0, 1, 51), np.count_nonzero(~np.isnan(predictions.observed[:, target]))
    chance = np.divide(binom.interval(0.95, n, levels), n)
    ax.fill_between(levels, *chance, color=PALE, label="expected by chance")
    ax.plot(
        levels, [predictions.coverage(target, level) for level in levels], lw=2, label="this model"
    )
    _unit_square(ax, "Level of the central interval", "Share of values inside")


@image(4.6, 4.0)
def reliability(ax: Axes, predictions: ClassPredictions) -> None:
    """Bin the probabilities of all the classes. With two, use only the second's."""
    stated = predictions.probabilities
    happened = predictions.observed[:, None] == np.arange(stated.shape[1])
    first = int(stated.shape[1] == 2)
    cases = pd.DataFrame({"p": stated[:, first:].ravel(), "share": happened[:, first:].ravel()})
    n_bins = 10 if len(stated) >= 500 else 5
    bins = cases.groupby(np.minimum(cases["p"] * n_bins, n_bins - 1).astype(int))
    means, counts = bins.mean(), bins.size()
    chance = [end / counts for end in binom.interval(0.95, counts, means["p"])]
    ax.vlines(means["p"], *chance, color=PALE, lw=11, label="expected by chance", zorder=0)
    ax.plot(means["p"], means["share"], "o-", lw=1.5, label="this model")
    _unit_square(ax, "Stated probability", "How often it came true")


@image(3.1, 2.3)
def effect_curves(
    ax: Axes, effect: Effect, outputs: Sequence[int], limits: tuple[float, float], on_log: bool
) -> None:
    """Draw a curve with its band for each of `outputs`."""
    x: Any = effect.grid
    seen = effect.seen
    if effect.column.kind == "duration":
        x, seen = x / pd.Timedelta(hours=1), seen / pd.Timedelta(hours=1)
        ax.set_xlabel("hours")
    for order, (output, colour) in enumerate(zip(outputs, COLOURS, strict=False)):
        centre, lower, upper = effect.bands[..., output]
        if not isinstance(effect.column, Quantity):
            at = np.arange(len(x)) + 0.08 * (order - (len(outputs) - 1) / 2)
            ax.vlines(at, lower, upper, color=colour, alpha=0.3, lw=6)
            ax.plot(at, centre, "o", ms=4, color=colour)
        else:
            ax.fill_between(x, lower, upper, color=colour, alpha=0.18, lw=0)
            ax.plot(x, centre, color=colour, lw=1.8)
            known = np.pad(np.isfinite(centre), 1)
            alone = known[1:-1] & ~known[:-2] & ~known[2:]
            ax.vlines(x[alone], lower[alone], upper[alone], color=colour, alpha=0.3, lw=6)
            ax.plot(x[alone], centre[alone], "o", ms=4, color=colour)
    if effect.is_logarithmic and effect.column.kind != "date":
        _make_logarithmic(ax, "x")
    if effect.column.kind == "date":
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    if not isinstance(effect.column, Quantity):
        _name_categories(ax, [_tick_label(label) for label in x])
    else:
        ax.vlines(seen, 0, 0.035, color=GREY, alpha=0.4, lw=0.7, transform=ax.get_xaxis_transform())
    if on_log and limits[0] > 0:
        _make_logarithmic(ax, "y")
        ax.set_ylim(limits[0] / 1.2, limits[1] * 1.2)
    else:
        margin = 0.07 * (limits[1] - limits[0]) or 0.5
        ax.set_ylim(limits[0] - margin, limits[1] + margin)


@image(4.6, 2.6)
def traces(ax: Axes, values: Array, meaning: str) -> None:
    """values: (chain, draw)."""
    draws = spread_out(values.shape[1], MAX_POINTS)
    chains = values[spread_out(len(values), 16)]
    ax.plot(draws + 1, chains[:, draws].T, lw=0.9, alpha=0.8, marker="." * (len(draws) == 1))
    ax.set(xlabel="Draw", ylabel=meaning)


def _unit_square(ax: Axes, xlabel: str, ylabel: str) -> None:
    ax.plot([0, 1], [0, 1], color=GREY, lw=0.8, zorder=1)
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel=xlabel, ylabel=ylabel)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="upper left")


def _make_logarithmic(ax: Axes, name: str) -> None:
    """Use a log scale, with plain numbers for labels, since mathematical text is turned off."""
    ax.set(**{f"{name}scale": "log"})
    axis = getattr(ax, f"{name}axis")
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(LogFormatter(minor_thresholds=(1, 0.4)))


def _name_categories(ax: Axes, labels: list[str]) -> None:
    crowded = max(map(len, labels)) * len(labels) > 32
    slant: Any = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    ax.set_xticks(range(len(labels)), labels, **slant)
    ax.set_xlim(-0.5, len(labels) - 0.5)


def printable(text: str) -> str:
    """Replace the control characters that SVG forbids by spaces."""
    return "".join(c if c.isprintable() else " " for c in text)


def _tick_label(label: str | None) -> str:
    text = "(missing)" if label is None else printable(label)
    return text if len(text) <= 14 else f"{text[:13]}…"
