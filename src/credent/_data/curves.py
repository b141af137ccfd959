"""Patterns that name many targets at once, and the curves that such targets form."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from credent._types import Array

MIN_POINTS = 5  # fewer targets with numbered names are as likely to be replicates or components
MAX_LISTED_POINTS = 8  # more are too many to show one by one
LOG_SPAN = 30  # positive values that differ by this factor are drawn and compared in logarithms
# A minus is a sign only where it cannot be a hyphen.
NUMBER = re.compile(r"(?:(?<![^\W_])-)?\d+(?:[.,]\d+)?")


class Curve(NamedTuple):
    """Targets whose names differ only in a number, such as viscosity_11s and viscosity_13s.

    prefix, suffix: the text around the number.
    targets, axis: their positions among all the targets, and their numbers, in ascending order.
    """

    prefix: str
    suffix: str
    targets: Array
    axis: Array

    @property
    def pattern(self) -> str:
        return f"{self.prefix}*{self.suffix}"

    @property
    def name(self) -> str:
        """What is measured, such as "viscosity"."""
        return self.prefix.strip(" _-@([") or self.pattern

    @property
    def unit(self) -> str:
        """The axis's unit, such as "s", or nothing."""
        return self.suffix.strip(" _-)]")

    @property
    def is_long(self) -> bool:
        return len(self.targets) > MAX_LISTED_POINTS

    @property
    def is_logarithmic(self) -> bool:
        """Whether the points are spread far more evenly on a logarithmic axis."""
        return bool(self.axis[0] > 0 and np.median(self.axis) < 0.15 * self.axis[-1])

    @property
    def description(self) -> str:
        span = f"{self.axis[0]:g} to {self.axis[-1]:g} {self.unit}".rstrip()
        return f"a curve of {len(self.axis):,} points, from {span}"


def matching(pattern: str, names: Sequence[str]) -> list[str]:
    """Return the name itself if there is one, and otherwise those that fit, with * for any text."""
    if pattern in names:
        return [pattern]
    expression = re.compile(".*".join(map(re.escape, pattern.split("*"))), re.DOTALL)
    return [name for name in names if expression.fullmatch(name)]


def outlined(names: Sequence[str]) -> list[int]:
    """Return the targets' positions, with only the first, middle and last point of a long curve."""
    is_kept = np.ones(len(names), dtype=bool)
    for curve in find_curves(names):
        if curve.is_long:
            is_kept[np.delete(curve.targets, [0, len(curve.targets) // 2, -1])] = False
    return np.flatnonzero(is_kept).tolist()


def abridged(names: Sequence[str]) -> list[str]:
    """Return the targets' names, with each curve's replaced by its pattern."""
    patterns = {i: curve.pattern for curve in find_curves(names) for i in curve.targets.tolist()}
    return list(dict.fromkeys(patterns.get(i, name) for i, name in enumerate(names)))


def abridged_columns(
    read_as: Iterable[Sequence[str]], targets: Sequence[str]
) -> list[tuple[str, str]]:
    """Return (column, how it was read), with one line for each curve among the targets."""
    lines = {
        targets[i]: (curve.pattern, f"targets: {curve.description}")
        for curve in find_curves(targets)
        for i in curve.targets.tolist()
    }
    return list(dict.fromkeys(lines.get(name, (name, text)) for name, text in read_as))


def find_curves(names: Sequence[str]) -> list[Curve]:
    """Find the curves among the targets. Each target is in the longest that it could belong to."""
    points: dict[tuple[str, str], dict[float, int]] = defaultdict(dict)
    for target, name in enumerate(names):
        for found in NUMBER.finditer(name):
            around = name[: found.start()], name[found.end() :]
            points[around][float(found.group().replace(",", "."))] = target
    curves: list[Curve] = []
    is_free = np.ones(len(names), dtype=bool)
    for around, by_number in sorted(points.items(), key=lambda item: -len(item[1])):
        axis = sorted(by_number)
        targets = np.array([by_number[number] for number in axis])
        if len(targets) >= MIN_POINTS and is_free[targets].all():
            is_free[targets] = False
            curves.append(Curve(*around, targets, np.array(axis)))
    return sorted(curves, key=lambda curve: curve.targets.min())
