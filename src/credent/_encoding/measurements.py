"""The targets of a regression, and their known errors."""

from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from credent._checks import check_choice
from credent._encoding.frames import (
    as_columns,
    as_numbers,
    check_distinct,
    column_names,
    is_vector,
    refuse_rows,
)
from credent._encoding.scaling import (
    bounded,
    check_unscaled,
    error_weights,
    moments,
    still_serves,
    unit_of,
    without_outliers,
)
from credent._encoding.targets import TargetScale
from credent._types import Array

# Predictive variances are held in the targets' own units, so their squares must fit in float64.
SCALE_RANGE = (1e-130, 1e130)


@dataclass(frozen=True, eq=False)
class Measurements:
    """flat: y was a vector, so results drop their target axis.

    spread: (target,), each target's sd on the model's scale, or 1 if it is constant.
    """

    kind: ClassVar[str] = "measurements"
    names: list[str]
    flat: bool
    scale: TargetScale
    spread: Array

    @classmethod
    def learn(cls, y: Any, y_err: Any, *, standardize: bool, log: bool, robust: bool) -> Self:
        """If `robust`, outliers do not set the scale. Values with huge errors never do."""
        names, values = read_values(y, positive=log)
        scale = replace(TargetScale.identity(len(names)), log=log)
        errors = read_errors(0.0 if y_err is None else y_err, values.shape, gaps=np.isnan(values))
        values, errors = scale.encode(values), scale.encode_errors(errors, values)
        pairs = zip(values.T, errors.T, strict=True)
        means, sds = np.transpose([_target_moments(*pair, robust=robust) for pair in pairs])
        if standardize:
            units = np.where(sds > 0, sds, 1.0) if log else list(map(unit_of, means, sds))
            scale = TargetScale(means, np.array(units), log)
            _check_squarable(names, scale.scale)
        else:
            check_unscaled("y", values[~np.isnan(values)])
        return cls(names, is_vector(y), scale, np.where(sds > 0, sds / scale.scale, 1.0))

    def scaled_like(self, earlier: Self) -> Self | None:
        """These targets with an earlier scaling, if that suits them."""
        old, new = earlier.scale, self.scale
        if earlier.names == self.names and still_serves(
            old.offset, old.scale * earlier.spread, new.offset, new.scale * self.spread
        ):
            return replace(earlier, flat=self.flat)
        return None

    def encode(self, y: Any, y_err: Any) -> tuple[Array, Array | None]:
        """Targets and errors (row, target) on the model's scale."""
        _, values = read_values(y, positive=self.scale.log)
        gaps = np.isnan(values)
        with np.errstate(over="ignore"):
            targets = bounded(self.scale.encode(values))
            if y_err is None:
                return targets, None
            errors = self.scale.encode_errors(read_errors(y_err, values.shape, gaps=gaps), values)
        return targets, np.where(gaps, 0.0, bounded(errors))

    def position(self, target: Any) -> int:
        """Of a target given by name, which may be left out if there is only one."""
        if target is None and len(self.names) == 1:
            return 0
        return self.names.index(check_choice("target", target, self.names))

    def to_record(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{**record, "scale": TargetScale(**record["scale"])})


def read_errors(y_err: Any, shape: tuple[int, ...], *, gaps: Array | bool = False) -> Array:
    """Known sds as (row, target). They may be missing only in the `gaps` of the targets."""
    if np.ndim(y_err) == 0:
        errors = np.broadcast_to(_read_numbers([y_err], "y_err")[1], shape)
    elif (errors := _read_numbers(y_err, "y_err")[1]).shape != shape:
        raise ValueError(
            f"y_err has shape {np.shape(y_err)}, for {shape[0]} rows of {shape[1]} target(s). "
            "Give one number, or one for each row and target."
        )
    errors = np.where(gaps, 0.0, errors)
    refuse_rows(
        ~(errors >= 0).all(axis=1),
        "y_err is negative or missing",
        "Give a standard deviation, or 0 where none is known.",
    )
    return errors


def read_values(y: Any, *, positive: bool = False) -> tuple[list[str], Array]:
    """The targets' names, and their values (row, target) with NaN for a gap."""
    names, values = _read_numbers(y, "y")
    check_distinct(names, "y")
    gaps = np.isnan(values)
    refuse_rows(gaps.all(axis=1), "y is missing (NaN)", "Leave out the rows that have no target.")
    if (empty := gaps.all(axis=0)).any():
        raise ValueError(f"Target {names[empty.argmax()]!r} is missing in every row. Leave it out.")
    if positive:
        refuse_rows(
            (values <= 0).any(axis=1),
            "y is zero or negative",
            'likelihood="lognormal" needs positive targets: correct it, or use "gaussian".',
        )
    return names, values


def _read_numbers(table: Any, name: str) -> tuple[list[str], Array]:
    frame = as_columns(table, name)
    n_columns = frame.shape[1]
    given = column_names(frame)
    names = given or ([name] if n_columns == 1 else [f"{name}{i}" for i in range(n_columns)])
    labels = [f"{name}[{column!r}]" for column in given] if given else [name] * n_columns
    columns = [as_numbers(frame.iloc[:, i], label) for i, label in enumerate(labels)]
    return names, np.column_stack(columns)


def _target_moments(values: Array, errors: Array, *, robust: bool) -> tuple[float, float]:
    seen = ~np.isnan(values)
    values, errors = values[seen], errors[seen]
    return moments(without_outliers(values) if robust else values, error_weights(values, errors))


def _check_squarable(names: list[str], scales: Array) -> None:
    smallest, largest = SCALE_RANGE
    for name, scale in zip(names, scales, strict=True):
        if not smallest <= scale <= largest:
            raise ValueError(
                f"Target {name!r} varies on a scale of {scale:.3g}, outside {smallest:g} to "
                f"{largest:g}. Change its units, or correct its extreme values."
            )
