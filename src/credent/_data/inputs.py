"""The encoding of a whole table of inputs, which is learned once and stored with the model."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import accumulate
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._data.columns import Column, column_from_record, column_to_record, learn_column
from credent._data.columns.described import Described
from credent._data.columns.quantity import Quantity
from credent._data.frames import as_frame, check_distinct, column_names
from credent._data.scaling import MAX_SCALED, Scaling
from credent._data.unknowns import PartlyKnown
from credent._messages import Fix, InputError
from credent._models.table_sizes import MEDIUM_TABLE
from credent._types import Array

# Limits on the encoded matrix, which keep it and the network's first layer within memory.
MAX_INPUTS = 10_000
MAX_CELLS = 250_000_000
# More rows are stored as float32, to halve the memory. The kernel reads float32 in any case.
MAX_FLOAT64_ROWS = 1_000_000


@dataclass(frozen=True, eq=False)
class InputEncoding:
    """How the columns of X become the scaled inputs of the model.

    named: whether a frame's columns are matched by name. Otherwise they are taken in order.
    draws_unknowns: whether each draw imputes new levels and unexpected missing values. Otherwise
        they are replaced by the training average.
    directions: the monotonic constraints by column name: +1 for increasing, −1 for decreasing.
    """

    columns: list[Column]
    named: bool
    draws_unknowns: bool = True
    directions: dict[str, int] = field(default_factory=dict)

    @classmethod
    def learn(
        cls,
        X: Any,
        scaling: Scaling,
        kinds: Mapping | None = None,
        directions: Mapping | None = None,
    ) -> Self:
        """Learn the encoding. The user's `kinds` and `directions` are keyed by name or position."""
        frame = as_frame(X)
        _check_size(len(frame), len(frame.columns), "Use fewer columns or rows.")
        given = column_names(frame)
        names = given or [f"x{position}" for position in range(frame.shape[1])]
        check_distinct(names, "X")
        kinds = _by_name(kinds or {}, names, "columns")
        columns = [
            learn_column(x, frame.iloc[:, i], scaling, kinds.get(x)) for i, x in enumerate(names)
        ]
        directions = _by_name(directions or {}, names, "monotonic")
        for column in columns:
            if column.name in directions and not column.increasing_inputs:
                raise InputError(
                    f"Column {column.name!r} holds labels, which have no order, so it cannot be "
                    "monotonic.",
                    Fix("Give its levels as numbers."),
                    column=column.name,
                )
        return cls(columns, given is not None, directions=directions)

    @property
    def signs(self) -> Array:
        """The monotonic constraint on each input: +1, −1, or 0 for none."""
        signs = np.zeros(self.width, dtype=int)
        for column, block in zip(self.columns, self.blocks.values(), strict=True):
            signs[np.array(block)[column.increasing_inputs]] = self.directions.get(column.name, 0)
        return signs

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    @property
    def blocks(self) -> dict[str, list[int]]:
        """The positions of each column's inputs in the encoded matrix, by column name."""
        stops = accumulate(column.width for column in self.columns)
        return {
            column.name: list(range(stop - column.width, stop))
            for column, stop in zip(self.columns, stops, strict=True)
        }

    @property
    def ard_group_sizes(self) -> list[int]:
        """The sizes of the ARD groups: runs of consecutive inputs that share a prior scale."""
        return [size for column in self.columns for size in column.ard_groups]

    @property
    def continuous_inputs(self) -> list[int]:
        """The positions of the continuous inputs, one for each number or single descriptor."""
        pairs = zip(self.columns, self.blocks.values(), strict=True)
        return [block[i] for column, block in pairs for i in column.continuous_inputs]

    def scaled_like(self, earlier: Self) -> Self | None:
        """Adopt an earlier encoding's order and scaling, or return None if they no longer fit."""
        current = {column.name: column for column in self.columns}
        if current.keys() != set(earlier.names) or self.directions != earlier.directions:
            return None
        columns = [kept for old in earlier.columns if (kept := current[old.name].scaled_like(old))]
        return replace(self, columns=columns) if len(columns) == len(current) else None

    def encode(self, X: Any) -> Array:
        """Return the scaled matrix (row, input), in which every value is finite."""
        return self._encode(list(self.pair(self.select(X))))

    def encode_new(self, X: Any) -> Array | PartlyKnown:
        """Like `encode`, but mark new levels and unexpected missing values for imputation."""
        if (matrix := self._encode_plain(X)) is not None:
            return matrix
        matrix = self._encode(pairs := list(self.pair(self.select(X))))
        keys = {i: column.unknowns(values) for i, (column, values) in enumerate(pairs)}
        keys = {position: marks for position, marks in keys.items() if marks.any()}
        return PartlyKnown(matrix, keys) if keys and self.draws_unknowns else matrix

    def decode(self, matrix: Array) -> pd.DataFrame:
        """Invert `encode`: return the rows in the user's own units and labels."""
        pairs = zip(self.columns, self.blocks.values(), strict=True)
        return pd.DataFrame(
            {column.name: column.restore(matrix[:, block]) for column, block in pairs}
        )

    def in_columns(self, gradients: Array, X: Any) -> Array:
        """Convert gradients (..., row, output, input) to gradients in the columns of X.

        They are NaN for a category, and where a value is missing.
        """
        frame, blocks = self.select(X), self.blocks
        slopes = np.hstack([column.slopes(values) for column, values in self.pair(frame)])[:, None]
        return np.add.reduceat(gradients * slopes, [x[0] for x in blocks.values()], axis=-1)

    def unseen_among(self, matrix: Array, seen: Array) -> Array | PartlyKnown:
        """Mark as new each level of `matrix` that the encoded rows `seen` do not contain."""
        pairs = enumerate(zip(self.columns, self.blocks.values(), strict=True))
        keys = {
            i: column.unseen_among(matrix[:, block], seen[:, block]) for i, (column, block) in pairs
        }
        keys = {position: marks for position, marks in keys.items() if marks.any()}
        return PartlyKnown(matrix, keys) if keys else matrix

    def outside_range(self, X: Any) -> Array:
        """Whether each row has a value, a level or a missing value unlike any in training."""
        frame = self.select(X)
        outside = np.zeros(len(frame), dtype=bool)
        for column, values in self.pair(frame):
            outside |= column.outside_range(values)
        return outside

    def label_distances(self, name: str, labels: pd.Series, label: Any) -> Array:
        """Return how far each of a column's `labels` is from `label`, from 0 to 1.

        It is 0 exactly for the same level, in any spelling. Other categories are 1 apart, and
        other molecules, formulas or described levels are nearer if their descriptors are.
        """
        return self.columns[self.names.index(name)].distances(labels, label)

    def level_hashes(self, X: Any) -> Array:
        """Hash each row's molecules, formulas and described levels, as uint64 (row,).

        Two untried isomers can be encoded alike. This tells such rows apart.
        """
        frame = self.select(X)
        hashes = np.zeros(len(frame), np.uint64)
        for column, values in self.pair(frame):
            if isinstance(column, Described):
                hashes = pd.util.hash_array(hashes + column.level_keys(values).astype(np.uint64))
        return hashes

    def select(self, X: Any) -> pd.DataFrame:
        """Return the columns of X that were used in training, in their training order."""
        frame = as_frame(X, labelled={x.name for x in self.columns if not isinstance(x, Quantity)})
        if not (self.named and hasattr(X, "columns")):
            if frame.shape[1] != len(self.columns):
                raise ValueError(
                    f"X has {frame.shape[1]} features, but Credent is expecting "
                    f"{len(self.columns)} features as input. Pass the columns used in training."
                )
            return frame
        given = [str(label) for label in frame.columns]
        if given == self.names:
            return frame
        wanted, present = set(self.names), set(given)
        if absent := [name for name in self.names if name not in present]:
            raise ValueError(
                f"X lacks {len(absent)} of the columns used in training: "
                f"{', '.join(map(repr, absent[:10]))}. Add them, with NaN where unknown."
            )
        check_distinct([name for name in given if name in wanted], "X")
        return frame.set_axis(given, axis="columns")[self.names]

    def in_order(self, X: Any) -> pd.DataFrame:
        """Like `select`, but give the columns their training names even if X had none."""
        return self.select(X).set_axis(self.names, axis="columns")

    def to_record(self) -> dict[str, Any]:
        record = {field.name: getattr(self, field.name) for field in fields(self)}
        return record | {"columns": list(map(column_to_record, self.columns))}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{**record, "columns": list(map(column_from_record, record["columns"]))})

    def pair(self, frame: pd.DataFrame) -> Iterator[tuple[Column, pd.Series]]:
        return zip(self.columns, (values for _, values in frame.items()), strict=True)

    def _encode_plain(self, X: Any) -> Array | None:
        """Encode ordinary numbers without pandas, whose overhead dominates for a few rows.

        Return None if X needs the general path.
        """
        is_short = type(X) is pd.DataFrame and len(X) <= MEDIUM_TABLE
        if is_short and list(X) == self.names and set(X.dtypes) == {np.dtype(float)}:
            X = np.ascontiguousarray(X.to_numpy())
        is_plain = (
            type(X) is np.ndarray and X.dtype == float and X.shape[1:] == (len(self.columns),)
        )
        if not is_plain or self._linear is None or not 0 < len(X) <= MEDIUM_TABLE:
            return None
        offsets, scales, limits = self._linear
        with np.errstate(all="ignore"):
            matrix = (X - offsets) / scales
        return matrix if (np.abs(matrix) <= limits).all() else None

    @cached_property
    def _linear(self) -> Array | None:
        """Each column's offset, scale and linear range, if all are numbers with one input each."""
        plain = [x for x in self.columns if isinstance(x, Quantity) and x.kind == "number"]
        if not len(plain) == len(self.columns) == self.width:
            return None
        return np.array([(x.offset, x.scale, min(x.knee, MAX_SCALED)) for x in plain]).T

    def _encode(self, pairs: list[tuple[Column, pd.Series]]) -> Array:
        self._check_encoded_size(n_rows := len(pairs[0][1]))
        matrix = np.empty((n_rows, self.width), np.float32 if n_rows > MAX_FLOAT64_ROWS else float)
        for (column, values), block in zip(pairs, self.blocks.values(), strict=True):
            column.encode(values, matrix[:, block[0] : block[-1] + 1])
        return matrix

    def _check_encoded_size(self, n_rows: int) -> None:
        widest = max(self.columns, key=lambda column: column.width)
        advice = "Use fewer columns, or fewer rows at a time."
        if widest.width > self.width / 2:
            advice = f"Drop column {widest.name!r}, or merge its {widest.width:,} categories."
        _check_size(n_rows, self.width, advice)


def _by_name(given: Mapping, names: list[str], parameter: str) -> dict[str, Any]:
    """Key a mapping by column name. An integer is a position, unless it is a column's name."""
    found = {}
    for key, value in given.items():
        is_position = isinstance(key, Integral) and -len(names) <= int(key) < len(names)
        if str(key) not in names and not is_position:
            raise ValueError(
                f"{parameter} names {key!r}, which is no column of X. Give a position from 0, or "
                f"one of {', '.join(map(repr, names[:30]))}."
            )
        found[str(key) if str(key) in names else names[key]] = value
    return found


def _check_size(n_rows: int, n_inputs: int, advice: str) -> None:
    if n_inputs > MAX_INPUTS or n_rows * n_inputs > MAX_CELLS:
        raise ValueError(
            f"X makes {n_rows:,} rows of {n_inputs:,} inputs, and the limits are "
            f"{MAX_INPUTS:,} inputs and {MAX_CELLS:,} cells. {advice}"
        )
