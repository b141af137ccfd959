"""Main effects, curvature and interactions, laid out for a report or for the app."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from credent._analysis.display import to_precision
from credent._analysis.effects.effects import Effect, Effects, Interaction
from credent._report.axes import Axis, CategoryAxis, shortened
from credent._report.chart import COLOURS, Chart
from credent._report.curves import shown_targets
from credent._report.limits import MAX_INTERACTION_PLOTS, MAX_TERMS

SIZE = (225, 190)  # of an interaction plot, in points
MAX_TITLE_CHARACTERS = 32


class Style:
    """How names and numbers are written. The app has a project's own."""

    def title(self, column: str) -> str:
        return column

    def numbers(self, target: str, values: Sequence[float], width: float) -> list[str]:
        return to_precision(values, width)


def effects_content(effects: Effects, style: Style | None = None) -> dict[str, Any]:
    """Return the variables of effects.html."""
    style = style or Style()
    targets = shown_targets(effects.targets) if effects.terms else []
    unmeasured = [term for term, alias in effects.aliases.items() if not alias.partners]
    return {
        "effect_panels": [_panel(effects, target, style) for target in targets],
        "unmeasured": [term.name(style.title) for term in unmeasured],
        "n_left_out": effects.n_left_out,
    }


def _panel(effects: Effects, target: int, style: Style) -> dict[str, Any]:
    ranked, title = effects.ranked(target), style.title
    shown = ranked[:MAX_TERMS]
    low, high = min(0, *(x.lower for x in shown)), max(0, *(x.upper for x in shown))

    def place(value: float) -> str:
        return f"{100 * (value - low) / (high - low or 1):.1f}%"

    pairs = effects.interactions(target)[:MAX_INTERACTION_PLOTS]
    plots = [effects.interaction(term, target) for term in pairs]
    return {
        "title": title(effects.titles[target]),
        "rows": [_row(row, effects.targets[target], place, style) for row in shown],
        "zero": place(0),
        "n_smaller": len(ranked) - len(shown),
        "pairs": [
            {
                "name": term.name(title),
                "is_aliased": term in effects.aliases,
                "lines": title(plot.lines.name),
                "key": list(zip(plot.lines.end_labels, COLOURS, strict=False)),
                "image": _interaction_plot(plot, _span(plots), title),
            }
            for term, plot in zip(pairs, plots, strict=True)
        ],
    }


def _row(row: Effect, target: str, place: Callable[[float], str], style: Style) -> dict[str, Any]:
    numbers, title = (row.effect, row.lower, row.upper), style.title
    return {
        "name": row.term.effect_names(title)[row.position],
        "change": row.term.changes[row.position],
        "texts": style.numbers(target, numbers, max(row.upper - row.lower, abs(row.effect) / 1000)),
        "bar": list(map(place, sorted([0, row.effect]))),
        "interval": [place(row.lower), place(row.upper)],
        "kind": "aliased" if row.alias else "clear" if row.excludes_zero else "unclear",
        "aliased_with": row.alias and row.alias.text(title),
    }


def _span(plots: list[Interaction]) -> Axis:
    """Return one axis for them all, so that their slopes can be compared."""
    return Axis().around(np.concatenate([plot.bands.ravel() for plot in plots]))


def _interaction_plot(plot: Interaction, y_axis: Axis, title: Callable[[str], str]) -> str:
    name = shortened(title(plot.across.name), MAX_TITLE_CHARACTERS)
    chart = Chart(*SIZE, CategoryAxis(name, labels=plot.across.end_labels), y_axis)
    _, n_lines, n_levels = plot.bands.shape
    for line, (centre, lower, upper) in enumerate(plot.bands.swapaxes(0, 1)):
        x = np.arange(n_levels) + 0.06 * (line - (n_lines - 1) / 2)
        chart.ranges(x, lower, upper, COLOURS[line], width=4, opacity=0.3)
        chart.line(x, centre, COLOURS[line], width=1.6)
        chart.points(x, centre, COLOURS[line])
    return chart.image()
