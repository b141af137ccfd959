"""The experiments that could be run."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import qmc

from credent._checks import check_choice, check_count
from credent._design.axes import Categories, nearest_on
from credent._design.constraints import parse_constraints
from credent._design.derived import Derived
from credent._design.inputs import build_axis, declare, describe
from credent._design.polytope import Constraint
from credent._design.region import Region
from credent._design.rules import Rule
from credent._design.sizes import MAX_BATCH, N_CANDIDATES
from credent._design.space_file import format_toml, parse_toml, read_text
from credent._design.space_filling import fill_space
from credent._design.variation import Variation
from credent._io.atomic import atomic_path
from credent._messages import Fix, InputError, Option
from credent._types import Array, PathLike

MAX_INPUTS = 1000  # sampling under constraints takes time in proportion to their square
MAX_ROWS = 1_000_000  # of a sample, which is held in memory
SHARED_TRIES = 20  # values of the shared inputs to try, for one that leaves enough distinct rows


class Space:
    """The experiments that could be run: each input's values, and rules between them.

    Parameters
    ----------
    inputs : dict
        For each input by name, a tuple `(low, high)` for any value between, a `range` or a list of
        numbers for steps, or a list of labels for categories. A single value fixes the input. The
        forms of the TOML file work too: `{"low": 100, "high": 200, "step": 20}`, in which `step`
        is optional, and `{"values": [1, 10, 100]}`. Either may add `"log": True` or a `"scatter"`.
        An input that is not controlled has a distribution: a frozen continuous one of
        `scipy.stats`, or a dict such as `{"distribution": "normal", "mean": 45, "sd": 8}`.
    constraints : list of str, optional
        Rules that every row meets, such as "a + b == 1" for a mixture, "flow * time <= 50",
        "nonzero(a, b, c) <= 2" or "not (solvent == 'water' and heat > 100)". They are parsed, and
        never run as code.
    log : list of str, optional
        The inputs to spread on a log scale.
    shared : list of str, optional
        The inputs that have one value for a whole batch, such as the temperature of one oven.
    scatter : dict, optional
        By input, the standard deviation of its real value around the value that is set. Its
        effect adds to the model's noise, so leave out scatter that the noise already includes.
    derived : dict, optional
        Formulas by name, such as `{"cost": "0.002 * heat + 0.01 * time"}`, for use in goals and
        limits. They may use inputs, results and earlier formulas, and are never run as code.

    Examples
    --------
    >>> from credent import Space
    >>> inputs = {"a": (0, 1), "b": (0, 1), "gas": ["air", "argon"]}
    >>> design = Space(inputs, constraints=["a + b == 1"]).sample(6)
    >>> design.shape, (design.a + design.b).round(6).unique()
    ((6, 3), array([1.]))
    """

    def __init__(
        self,
        inputs: Mapping[str, Any],
        constraints: Iterable[str] = (),
        log: Iterable[str] = (),
        shared: Iterable[str] = (),
        scatter: Mapping[str, float] | None = None,
        derived: Mapping[str, str] | None = None,
    ) -> None:
        is_named = isinstance(inputs, Mapping) and all(isinstance(name, str) for name in inputs)
        if not is_named or not 0 < len(inputs) <= MAX_INPUTS:
            raise ValueError(
                f"A space needs a dict of 1 to {MAX_INPUTS:,} inputs by name, such as "
                "{'heat': (100, 200)}. This one is empty, or is something else."
            )
        self._names, self._texts = list(inputs), _as_texts("constraints", constraints)
        log, shared = self._check_names("log", log), self._check_names("shared", shared)
        self._shared = [index for index, name in enumerate(self._names) if name in shared]
        if not isinstance(scatter := {} if scatter is None else scatter, Mapping):
            raise ValueError("scatter must be a dict of sds by input, such as {'heat': 2}.")
        self._check_names("scatter", list(scatter))
        self._inputs = {x: declare(x, inputs[x], x in log, scatter.get(x)) for x in inputs}
        self._axes = [build_axis(*each) for each in self._inputs.items()]
        axes = dict(zip(self._names, self._axes, strict=True))
        self._derived = Derived({} if derived is None else derived, axes)
        self._region = Region(self._axes, [x for text in self._texts for x in self._parse(text)])
        self._variation = Variation(self._inputs, self._axes, self._region.equalities)
        for name, is_constrained in zip(self._names, self._region.is_constrained, strict=True):
            if is_constrained and name in self._variation.uncontrolled:
                raise ValueError(
                    f"A constraint names {name!r}, which has a distribution and so cannot be set. "
                    "Derive a quantity from it instead, and give that a limit."
                )
        if self._region.is_empty:
            raise ValueError(
                f"The space is empty: no row was found to meet "
                f"{' and '.join(map(repr, self._texts))} within the inputs' ranges and steps. "
                "Loosen what is contradictory."
            )

    def __repr__(self) -> str:
        where = f" where {' and '.join(self._texts)}" if self._texts else ""
        return f"<Space of {', '.join(self._names)}{where}>"

    def _repr_html_(self) -> str:
        rows = []
        for index, (name, declaration) in enumerate(self._inputs.items()):
            values = describe(declaration)
            if index in self._shared:
                values += "; one value for a whole batch"
            rows.append((escape(name), escape(values)))
        rows += [("<em>Constraint</em>", f"<code>{escape(text)}</code>") for text in self._texts]
        rows += [
            (escape(name), f"derived: <code>{escape(text)}</code>")
            for name, text in self._derived.formulas.items()
        ]
        body = "".join(f"<tr><th>{name}</th><td>{values}</td></tr>" for name, values in rows)
        head = "<tr><th>Input</th><th>Values</th></tr>"
        return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Space):
            return NotImplemented
        parts = ("_names", "_inputs", "_texts", "_shared")
        is_same = all(getattr(self, part) == getattr(other, part) for part in parts)
        return is_same and self._derived.formulas == other._derived.formulas

    def __hash__(self) -> int:
        return hash((*self._names, *self._texts))

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Read a space from a TOML file.

        Parameters
        ----------
        path : str or path
            A file with optional lists of `constraints` and `shared` inputs, followed by an
            `[inputs]` table with lines such as `heat = {low = 100, high = 200, step = 20}`, and
            an optional `[derived]` table of formulas.

        Returns
        -------
        Space
        """
        try:
            return cls._from_toml(read_text(Path(path)))
        except ValueError as error:
            raise ValueError(f"In {path}: {error}") from None

    def write(self, path: PathLike) -> None:
        """Write the space as a TOML file, from which `Space.read` gives an equal space.

        Parameters
        ----------
        path : str or path
            An existing file is replaced only once the new one is complete.
        """
        with atomic_path(path) as temporary:
            temporary.write_text(self._to_toml(), encoding="utf-8")

    @classmethod
    def _from_toml(cls, text: str) -> Self:
        return cls(**parse_toml(text))

    def _to_toml(self) -> str:
        shared = [self._names[i] for i in self._shared]
        return format_toml(self._inputs, self._texts, shared, self._derived.formulas)

    @cached_property
    def _controlled(self) -> "Space | None":
        """The inputs that can be set, with their rules, but no scatter or derived quantities."""
        if not self._variation.names and not self._derived.names:
            return self
        inputs = {
            name: {key: value for key, value in declaration.items() if key != "scatter"}
            for name, declaration in self._inputs.items()
            if name not in self._variation.uncontrolled
        }
        shared = [self._names[i] for i in self._shared if self._names[i] in inputs]
        return Space(inputs, self._texts, shared=shared) if inputs else None

    def _to_set(self, learns: bool) -> "Space":
        """Return the inputs that a batch sets: all if it only `learns` the surface."""
        if (space := self if learns else self._controlled) is None:
            raise InputError(
                "Every input of the space has a distribution, so there is nothing to optimise.",
                Fix("Give a range to those that can be set, in {}.", Option("space")),
                Fix("To learn where the limits are crossed, set {}.", Option("goal", "boundary")),
            )
        return space

    def sample(self, n: int, seed: int = 0) -> pd.DataFrame:
        """Make a first design: feasible rows that fill the space and separate its effects.

        Parameters
        ----------
        n : int
            How many rows, up to a million. Over 500 are spread evenly, but not optimised.
        seed : int, default 0
            The same seed gives the same rows.

        Returns
        -------
        data frame with a column for each input
            One batch, so each `shared` input has one value. Rows repeat only if too few exist.
            An input with a distribution is spread over its quantiles.
        """
        if check_count("n", n) > MAX_ROWS:
            raise ValueError(f"n must be at most {MAX_ROWS:,}; got {n:,}.")
        return self._frame(self._design(n, seed, np.empty((0, len(self._axes)))))

    def _design(self, n: int, seed: int, taken: Array) -> Array:
        """Return the `n` points of a first design that adds to the points already `taken`."""
        rng = np.random.default_rng(check_count("seed", seed, minimum=0))
        region, size = self._region, max(N_CANDIDATES, 8 * min(n, MAX_BATCH))
        if self._shared:
            options = self._space_filling(
                region.candidates(N_CANDIDATES, rng), taken, SHARED_TRIES, self._shared, rng
            )
            region, _ = self._region_of_batch(options, min(n, MAX_BATCH), len, rng)
        if n > MAX_BATCH:
            return region.draw(n, rng)
        return self._space_filling(
            region.candidates(size, rng), taken, n, range(len(self._axes)), rng
        )

    def _region_of_batch(
        self,
        options: Array,
        n: int,
        count: Callable[[Array], int],
        rng: np.random.Generator,
        size: int = N_CANDIDATES,
    ) -> tuple[Region, Array]:
        """Fix the shared inputs at the first of the `options` that leaves `n` rows, by `count`.

        Return that part of the region, and a candidate set in it.
        """
        firsts = np.sort(np.unique(options[:, self._shared], axis=0, return_index=True)[1])
        tried = []
        for point in options[firsts[:SHARED_TRIES]]:
            region = self._region.fixed(self._shared, point)
            candidates = np.unique(np.vstack([point, region.candidates(size, rng)]), axis=0)
            tried.append((count(candidates), region, candidates))
            if tried[-1][0] >= n:
                break
        return max(tried, key=lambda each: each[0])[1:]

    def _space_filling(
        self,
        candidates: Array,
        taken: Array,
        n: int,
        indices: Iterable[int],
        rng: np.random.Generator,
    ) -> Array:
        """Pick `n` candidates that lie far from each other and from `taken`, on some axes."""
        points = np.vstack([taken, rng.permutation(candidates)])
        axes = {i: self._axes[i] for i in indices}
        shares = np.column_stack([axis.shares(points[:, i]) for i, axis in axes.items()])
        sizes = np.array([axis.size for axis in axes.values()])
        is_category = np.array([isinstance(axis, Categories) for axis in axes.values()])
        return points[fill_space(shares, sizes, is_category, n, len(taken), rng)]

    def _uniform_coordinates(self, n: int, rng: np.random.Generator) -> Array:
        """Draw uniform coordinates: values on the constrained axes, and shares on the others."""
        shares = qmc.LatinHypercube(len(self._axes), rng=rng).random(n)
        return np.where(self._region.is_constrained, self._region.draw(n, rng), shares)

    def _points_at(self, coordinates: Array) -> tuple[Array, Array]:
        """Return the points at such coordinates, and whether each is in the space."""
        columns, is_inside = [], np.ones(len(coordinates), dtype=bool)
        for axis, is_constrained, column in zip(
            self._axes, self._region.is_constrained, coordinates.T, strict=True
        ):
            low, high = (axis.low, axis.high) if is_constrained else (0, 1)
            is_inside &= (low <= column) & (column <= high)
            columns.append(
                axis.nearest(column)
                if is_constrained
                else axis.from_shares(column.clip(0, 1), axis.low, axis.high)
            )
        points = np.column_stack(columns)
        return points, is_inside & self._region.holds(points)

    def _frame(self, points: Array) -> pd.DataFrame:
        return pd.DataFrame(self._columns(points))

    def _columns(self, points: Array) -> dict[str, Any]:
        columns = (axis.column(x) for axis, x in zip(self._axes, points.T, strict=True))
        return dict(zip(self._names, columns, strict=True))

    def _points(self, rows: pd.DataFrame) -> Array:
        """Convert rows to the nearest points on the axes, dropping rows with an unknown value."""
        points = self._read(rows)
        return nearest_on(self._axes, points[np.isfinite(points).all(axis=1)])

    def _read(self, rows: pd.DataFrame) -> Array:
        pairs = zip(self._names, self._axes, strict=True)
        return np.column_stack([axis.read(rows[name]) for name, axis in pairs])

    def _check_names(self, what: str, names: Any) -> list[str]:
        return [check_choice(f"Each of {what}", x, self._names) for x in _as_texts(what, names)]

    def _parse(self, text: str) -> list[Constraint | Rule]:
        try:
            return parse_constraints(text, self._names, self._axes)
        except ValueError as error:
            raise ValueError(
                f"Cannot use the constraint {text[:200]!r}: {error}. Write comparisons of inputs, "
                'such as "a + 2*b <= 1" or "gas == \'argon\' or heat < 100".'
            ) from None


def _as_texts(name: str, texts: Any) -> list[str]:
    listed = [texts] if isinstance(texts, str) or not isinstance(texts, Iterable) else list(texts)
    if texts is not None and not all(isinstance(text, str) for text in listed):
        raise ValueError(f"{name} must be a list of texts; got {texts!r}.")
    return [] if texts is None else listed
