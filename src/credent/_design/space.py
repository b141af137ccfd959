"""The experiments that could be run."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import qmc

from credent._checks import check_choice, check_count
from credent._design.axes import Categories, Range, read_axis
from credent._design.constraints import Constraint, parse_constraints
from credent._design.design import fill_space
from credent._design.region import Region
from credent._types import Array

MOST_INPUTS, MOST_ROWS = 1000, 1_000_000
POOL, MOST_ARRANGED = 2048, 500
CORNERS, SWEEPS = 6, 30
ROUNDINGS = 50


class Space:
    """The experiments that could be run: each input's values, and constraints between them.

    Parameters
    ----------
    inputs : dict
        For each input by name, a tuple `(low, high)` for any value between, a `range` or a list of
        numbers for steps, or a list of labels for categories. A list of one fixes the input.
    constraints : list of str, optional
        Linear comparisons of the numeric inputs, such as "a + b == 1" for a mixture, or
        "a - 2*b <= 0.5". They are parsed, and never run as code.
    log : list of str, optional
        The inputs to spread on a log scale.

    Examples
    --------
    >>> from credent import Space
    >>> inputs = {"a": (0, 1), "b": (0, 1), "gas": ["air", "argon"]}
    >>> design = Space(inputs, constraints=["a + b == 1"]).sample(6)
    >>> design.shape, (design.a + design.b).round(6).unique()
    ((6, 3), array([1.]))
    """

    def __init__(
        self, inputs: Mapping[str, Any], constraints: Iterable[str] = (), log: Iterable[str] = ()
    ) -> None:
        is_named = isinstance(inputs, Mapping) and all(isinstance(name, str) for name in inputs)
        if not is_named or not 0 < len(inputs) <= MOST_INPUTS:
            raise ValueError(
                f"A space needs a dict of 1 to {MOST_INPUTS:,} inputs by name, such as "
                "{'heat': (100, 200)}. This one is empty, or is something else."
            )
        self._names, self._texts = list(inputs), _as_texts("constraints", constraints)
        log = [check_choice("Each of log", name, self._names) for name in _as_texts("log", log)]
        self._axes = [read_axis(name, values, name in log) for name, values in inputs.items()]
        self._region = Region(self._axes, [x for text in self._texts for x in self._parse(text)])
        if self._texts and not len(self._corners):
            raise ValueError(
                f"The space is empty: no row meets {' and '.join(map(repr, self._texts))} within "
                "the inputs' ranges and steps. Loosen what is contradictory."
            )

    def __repr__(self) -> str:
        where = f" where {' and '.join(self._texts)}" if self._texts else ""
        return f"<Space of {', '.join(self._names)}{where}>"

    def sample(self, n: int, seed: int = 0) -> pd.DataFrame:
        """A first design: feasible rows that fill the space, and use its categories evenly.

        Parameters
        ----------
        n : int
            How many rows, up to a million. Over 500 are spread evenly, but not arranged.
        seed : int, default 0
            The same seed gives the same rows.

        Returns
        -------
        data frame with a column for each input
            Its rows repeat only if the space has fewer than `n`.
        """
        if check_count("n", n) > MOST_ROWS:
            raise ValueError(f"n must be at most {MOST_ROWS:,}; got {n:,}.")
        return self._frame(self._design(n, seed, np.empty((0, len(self._axes)))))

    def _design(self, n: int, seed: int, taken: Array) -> Array:
        rng = np.random.default_rng(check_count("seed", seed, minimum=0))
        if n > MOST_ARRANGED:
            return self._scatter(n, rng)
        pool = self._rounded(self._pool(max(POOL, 8 * n), rng))
        points = np.vstack([taken, rng.permutation(pool)])
        shares = np.column_stack([a.shares(x) for a, x in zip(self._axes, points.T, strict=True)])
        sizes = np.array([axis.size for axis in self._axes])
        is_category = np.array([isinstance(axis, Categories) for axis in self._axes])
        return points[fill_space(shares, sizes, is_category, n, len(taken))]

    def _pool(self, n: int, rng: np.random.Generator) -> Array:
        """All the points if they are few, and otherwise about `n` distinct ones."""
        if math.prod(float(axis.size) for axis in self._axes) > 2 * n:
            return np.unique(self._scatter(n, rng), axis=0)
        points = np.zeros((1, 0))
        for axis in self._axes:
            values = np.tile(getattr(axis, "values", ()), len(points))
            points = np.column_stack([points.repeat(int(axis.size), axis=0), values])
        return points[self._region.holds(points)]

    def _scatter(self, n: int, rng: np.random.Generator) -> Array:
        shares = qmc.Sobol(len(self._axes), rng=rng).random_base2(math.ceil(math.log2(n)))[:n]
        points = np.column_stack(
            [a.spread(x, a.low, a.high) for a, x in zip(self._axes, shares.T, strict=True)]
        )
        if not self._texts:
            return points
        starts = self._corners[rng.integers(len(self._corners), size=n)]
        return self._region.walk(np.where(self._region.is_tied, starts, points), SWEEPS, rng)

    def _flat(self, n: int, rng: np.random.Generator) -> Array:
        """Evenly spread coordinates: values on the axes that constraints tie, and else shares."""
        shares = qmc.LatinHypercube(len(self._axes), rng=rng).random(n)
        return np.where(self._region.is_tied, self._scatter(n, rng), shares)

    def _at(self, coordinates: Array) -> tuple[Array, Array]:
        """The points at such coordinates, and whether each is in the space."""
        columns, is_inside = [], np.ones(len(coordinates), dtype=bool)
        for axis, is_tied, own in zip(self._axes, self._region.is_tied, coordinates.T, strict=True):
            low, high = (axis.low, axis.high) if is_tied else (0, 1)
            is_inside &= (low <= own) & (own <= high)
            columns.append(
                axis.nearest(own) if is_tied else axis.spread(own.clip(0, 1), axis.low, axis.high)
            )
        points = np.column_stack(columns)
        return points, is_inside & self._region.holds(points)

    def _near(self, points: Array, rng: np.random.Generator) -> Array:
        """Each point with a few inputs changed, by steps of all sizes."""
        reach, columns = 10 ** rng.uniform(-2.5, -0.5, len(points)), []
        for axis, values in zip(self._axes, points.T, strict=True):
            steps = rng.standard_normal(len(points)) * np.maximum(reach, 1 / axis.size)
            shares = np.clip(axis.shares(values) + steps, 0, 1)
            if isinstance(axis, Categories):
                shares = rng.random(len(points))
            changes = rng.random(len(points)) < (0.7 if isinstance(axis, Range) else 0.3)
            columns.append(np.where(changes, axis.spread(shares, axis.low, axis.high), values))
        moved, is_tied = np.column_stack(columns), self._region.is_tied
        if self._texts:  # the region is convex, so part of the way to another point is inside
            way = self._region.walk(points, 1, rng) - points
            way *= np.where(rng.random(len(points)) < 0.3, 1, 3 * reach)[:, None]
            moved = np.where(is_tied, self._region.nearest(points + way), moved)
        return moved[self._region.holds(moved)]

    def _rounded(self, points: Array) -> Array:
        """To the digits that a laboratory could set, where a point so near is feasible."""
        scales = np.full(points.shape, np.nan)
        for index, axis in enumerate(self._axes):
            if isinstance(axis, Range):
                scales[:, index] = 10.0 ** axis.decimals(points[:, index])
        if (shared := self._region.is_tied & ~np.isnan(scales).any(axis=0)).any():
            scales[:, shared] = scales[:, shared].max(axis=1, keepdims=True)
        rng, result, is_done = np.random.default_rng(0), points, np.zeros(len(points), dtype=bool)
        for offsets in (0.5, *rng.random((ROUNDINGS, len(self._axes)))):
            rounded = np.where(
                np.isnan(scales), points, np.floor(points * scales + offsets) / scales
            )
            fits = self._region.holds(rounded := self._region.nearest(rounded)) & ~is_done
            result = np.where(fits[:, None], rounded, result)
            if (is_done := is_done | fits).all():
                break
        return result

    def _frame(self, points: Array) -> pd.DataFrame:
        return pd.DataFrame(self._columns(points))

    def _columns(self, points: Array) -> dict[str, Any]:
        columns = (axis.column(x) for axis, x in zip(self._axes, points.T, strict=True))
        return dict(zip(self._names, columns, strict=True))

    def _points(self, rows: pd.DataFrame) -> Array:
        """The nearest on each axis, for the rows that have a known value of every input."""
        columns = [
            axis.read(rows[name]) for name, axis in zip(self._names, self._axes, strict=True)
        ]
        points = np.column_stack(columns)
        return self._region.nearest(points[np.isfinite(points).all(axis=1)])

    @cached_property
    def _corners(self) -> Array:
        corners = []
        for direction in np.random.default_rng(0).standard_normal((CORNERS, len(self._axes))):
            if (corner := self._region.corner(direction)) is None:
                break
            corners.append(corner)
        return np.array(corners)

    def _parse(self, text: str) -> list[Constraint]:
        try:
            constraints = parse_constraints(text, self._names)
            for index in np.flatnonzero(np.any([each.factors for each in constraints], axis=0)):
                if isinstance(self._axes[index], Categories):
                    raise ValueError(f"{self._names[index]!r} holds categories, not numbers")
        except ValueError as fault:
            raise ValueError(
                f"Cannot use the constraint {text[:200]!r}: {fault}. Write a linear comparison of "
                "inputs, such as 'a + 2*b <= 1'."
            ) from None
        return constraints


def _as_texts(name: str, texts: Any) -> list[str]:
    listed = [texts] if isinstance(texts, str) or not isinstance(texts, Iterable) else list(texts)
    if texts is not None and not all(isinstance(text, str) for text in listed):
        raise ValueError(f"{name} must be a list of texts; got {texts!r}.")
    return [] if texts is None else listed
