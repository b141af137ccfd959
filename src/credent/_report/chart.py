"""Simple charts, written as SVG. Matplotlib would take longer to draw a report than the fit takes.

Lengths are in points. The browser draws the text, so names in any script show.
"""

import base64
import math
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from unicodedata import east_asian_width

import numpy as np
from numpy.typing import ArrayLike

from credent._report.axes import Axis, Ticks
from credent._types import Array

BLUE, ORANGE, GREY, PALE = "#1f6fb2", "#d9670f", "#66717d", "#e7ebef"
COLOURS = (BLUE, ORANGE, "#1d9272", "#a352a8", "#b59a00", "#c8405a", "#3fb0d0", GREY)
INK, FRAME = "#39434e", "#b9c1ca"
FONT_SIZE, LINE_HEIGHT, TICK_LENGTH, PADDING = 9.5, 15, 3.5, 6
SLANT = math.radians(35)  # of labels that would overlap
KEY_WIDTH = 18  # of a sample in the legend, with the space after it

# Each is a path from its centre.
CIRCLE = "m-1.4 0a1.4 1.4 0 1 0 2.8 0a1.4 1.4 0 1 0-2.8 0"
RING = "m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0"
DIAMOND = "m-2.4 0l2.4-2.4 2.4 2.4-2.4 2.4z"
LEFT, RIGHT = "m-1.8 0l3.2-1.6v3.2z", "m1.8 0l-3.2-1.6v3.2z"
RUG = "v-5"


@dataclass(frozen=True, eq=False)
class _Mark:
    """One SVG path: a `marker` at each point, or else lines through them that break at NaN.

    style: the path's attributes.
    key: the path that stands for it in the legend, from the middle of its place there.
    """

    x: Array
    y: Array
    style: str
    label: str
    key: str
    marker: str = ""

    def path(self, across: Array, down: Array) -> str:
        known = np.isfinite(across + down)
        is_joined = np.append(False, known)[:-1] & (not self.marker)
        points = zip(across[known].tolist(), down[known].tolist(), is_joined[known], strict=True)
        steps = (f"{'L' if joined else 'M'}{x:.1f} {y:.1f}{self.marker}" for x, y, joined in points)
        return f'<path d="{"".join(steps)}" {self.style}/>'


class Chart:
    """Marks are drawn in the order that they are added. Those with a `label` enter the legend.

    An infinite coordinate means the edge of the plot, and NaN leaves a gap.
    """

    def __init__(self, width: float, height: float, x: Axis, y: Axis) -> None:
        self._width, self._height, self._x, self._y = width, height, x, y
        self._marks: list[_Mark] = []

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str = BLUE,
        *,
        width: float = 1.5,
        opacity: float = 1,
        dashed: bool = False,
        label: str = "",
    ) -> None:
        style = f'fill="none" stroke="{colour}" stroke-width="{width}" opacity="{opacity}"'
        style += ' stroke-dasharray="3.5 1.5"' * dashed
        x, y = _coordinates(x, y)
        self._marks.append(_Mark(x, y, style, label, "m-7 0h14"))

    def ranges(
        self,
        x: ArrayLike,
        lower: ArrayLike,
        upper: ArrayLike,
        colour: str = BLUE,
        *,
        width: float = 1,
        opacity: float = 1,
        horizontal: bool = False,
        label: str = "",
    ) -> None:
        """Draw a vertical line at each x, or with `horizontal`, one across at each such height."""
        x, lower, upper, gaps = _coordinates(x, lower, upper, np.nan)
        at, ends = np.repeat(x, 3), np.column_stack([lower, upper, gaps]).ravel()
        x, y = (ends, at) if horizontal else (at, ends)
        self.line(x, y, colour, width=width, opacity=opacity, label=label)

    def band(
        self,
        x: ArrayLike,
        lower: ArrayLike,
        upper: ArrayLike,
        colour: str = BLUE,
        *,
        opacity: float = 0.18,
        label: str = "",
    ) -> None:
        x, lower, upper = _coordinates(x, lower, upper)
        known = np.flatnonzero(~np.isnan(lower) & ~np.isnan(upper))
        runs = np.split(known, 1 + np.flatnonzero(np.diff(known) > 1))
        x, y = (
            np.concatenate([[*there[run], *back[run[::-1]], np.nan] for run in runs])
            for there, back in ((x, x), (lower, upper))
        )
        self.area(x, y, colour, opacity=opacity, label=label)

    def area(
        self, x: ArrayLike, y: ArrayLike, colour: str = BLUE, *, opacity: float = 1, label: str = ""
    ) -> None:
        """Fill polygons that are separated by NaN. One that lies within another is a hole."""
        style = f'fill="{colour}" fill-rule="evenodd" opacity="{opacity}"'
        x, y = _coordinates(x, y)
        self._marks.append(_Mark(x, y, style, label, "m-7-4h14v8h-14z"))

    def points(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str = BLUE,
        *,
        marker: str = CIRCLE,
        opacity: float = 1,
        label: str = "",
    ) -> None:
        fill = "none" if marker == RING else colour
        style = f'fill="{fill}" stroke="{colour}" opacity="{opacity}"'
        x, y = _coordinates(x, y)
        self._marks.append(_Mark(x, y, style, label, marker, marker))

    def image(self) -> str:
        """Return the picture as a data URL, so that a page needs no other file."""
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {self._width} {self._height}" '
            f'width="{self._width}pt" height="{self._height}pt" font-size="{FONT_SIZE}" '
            f'font-family="Helvetica, Arial, sans-serif" stroke-linejoin="round">'
            f"{''.join(self._elements())}</svg>"
        )
        return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"

    def _elements(self) -> Iterator[str]:
        x = self._x.around(np.concatenate([mark.x for mark in self._marks]))
        y = self._y.around(np.concatenate([mark.y for mark in self._marks]))
        legend = self._legend_rows()
        top, right = PADDING, self._width - 2 * PADDING
        title_line = self._height - PADDING - LINE_HEIGHT * len(legend)
        bottom = title_line - LINE_HEIGHT * (1 + bool(x.title))

        y_ticks, _ = _ticks_that_fit(y, bottom - top, is_vertical=True)
        left = LINE_HEIGHT * bool(y.title) + _widest(y_ticks.labels) + 2 * PADDING
        x_ticks, is_level = _ticks_that_fit(x, right - left, is_vertical=False)
        if not is_level:
            bottom -= _widest(x_ticks.labels) * math.sin(SLANT)
            left = max(left, _widest(x_ticks.labels[:1]) * math.cos(SLANT))

        def across(values: Array) -> Array:
            return left + (right - left) * x.shares(values)

        def down(values: Array) -> Array:
            return bottom - (bottom - top) * y.shares(values)

        frame = f"M{left:.1f} {top}V{bottom:.1f}H{right}"
        yield f'<clipPath id="plot"><path d="{frame}V{top}z"/></clipPath><g clip-path="url(#plot)">'
        yield from (mark.path(across(mark.x), down(mark.y)) for mark in self._marks)
        yield "</g>"
        for place, label in zip(across(x_ticks.values), x_ticks.labels, strict=True):
            frame += f"M{place:.1f} {bottom:.1f}v{TICK_LENGTH}"
            if is_level:
                place = min(place, self._width - _widest([label]) / 2)
                yield _text(label, place, bottom + LINE_HEIGHT, "middle", GREY)
            else:
                yield _text(label, place, bottom + 2 * PADDING, "end", GREY, math.degrees(SLANT))
        for place, label in zip(down(y_ticks.values), y_ticks.labels, strict=True):
            frame += f"M{left:.1f} {place:.1f}h-{TICK_LENGTH}"
            yield _text(label, left - PADDING, place + FONT_SIZE / 3, "end", GREY)
        yield f'<path d="{frame}" fill="none" stroke="{FRAME}" stroke-width="0.8"/>'
        yield _text(x.title, (left + right) / 2, title_line, "middle")
        yield _text(y.title, FONT_SIZE + 1, (top + bottom) / 2, "middle", turn=90)
        for number, row in enumerate(legend, 1):
            yield from self._legend(row, title_line + LINE_HEIGHT * number)

    def _legend_rows(self) -> list[list[_Mark]]:
        rows: list[list[_Mark]] = []
        for mark in (mark for mark in self._marks if mark.label and len(mark.x)):
            if rows and sum(map(_entry_width, [*rows[-1], mark])) <= self._width:
                rows[-1].append(mark)
            else:
                rows.append([mark])
        return rows

    def _legend(self, row: list[_Mark], baseline: float) -> Iterator[str]:
        place = (self._width - sum(map(_entry_width, row))) / 2 + PADDING
        for mark in row:
            middle = f"M{place + 7:.1f} {baseline - FONT_SIZE / 3:.1f}"
            yield f'<path d="{middle}{mark.key}" {mark.style}/>'
            yield _text(mark.label, place + KEY_WIDTH, baseline, "start")
            place += _entry_width(mark)


def _coordinates(*values: ArrayLike) -> tuple[Array, ...]:
    return np.broadcast_arrays(*(np.array(each, dtype=float, ndmin=1) for each in values))


def _ticks_that_fit(axis: Axis, length: float, *, is_vertical: bool) -> tuple[Ticks, bool]:
    """Return the densest ticks that leave room between their labels, and whether any did."""
    ticks = Ticks(np.empty(0), [])
    for ticks in axis.tick_choices():
        needed = 1.5 * LINE_HEIGHT if is_vertical else _widest(ticks.labels) + 2 * PADDING
        if np.all(length * np.diff(axis.shares(ticks.values)) >= needed):
            return ticks, True
    return ticks, False


def _widest(labels: list[str]) -> float:
    """Estimate it for a wide font, since only the browser knows which it will use."""
    sizes = (sum(1 if east_asian_width(c) in "WF" else 0.6 for c in text) for text in labels)
    return FONT_SIZE * max(sizes, default=0)


def _entry_width(mark: _Mark) -> float:
    return KEY_WIDTH + _widest([mark.label]) + PADDING


def _text(text: str, x: float, y: float, anchor: str, colour: str = INK, turn: float = 0) -> str:
    """`turn` is in degrees, anticlockwise. SVG forbids control characters, which become spaces."""
    printable = escape("".join(c if c.isprintable() else " " for c in text))
    place = f"translate({x:.1f} {y:.1f}) rotate({-turn:.0f})"
    return f'<text transform="{place}" text-anchor="{anchor}" fill="{colour}">{printable}</text>'
