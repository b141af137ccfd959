"""The distribution of a process's inputs, when some are set to given values."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from credent._design.axes import TOLERANCE, Categories
from credent._design.region import Region
from credent._design.space import Space
from credent._messages import Fix, InputError, Option
from credent._types import Array

CONSTRAINED_POINTS = 2048  # stand for all the values of the free inputs that constraints tie
CORRECT_AT = Fix("Correct {}.", Option("at"))


class InputDistribution:
    """A map from independent standard normal scores to rows of inputs.

    A controlled input that is not set is spread evenly over its values.

    at: the values that are set, by name.
    factors: the groups of varying inputs that are independent of each other. Inputs that
        constraints tie together form one group.
    """

    def __init__(self, space: Space, at: Any, rng: np.random.Generator) -> None:
        self._variation, controlled = space._variation, space._controlled
        self._axes = (
            dict(zip(controlled._names, controlled._axes, strict=True)) if controlled else {}
        )
        self._set = self._read({} if at is None else at)
        self.at = {x: self._column(x, np.array([value]))[0] for x, value in self._set.items()}
        free = [x for x, axis in self._axes.items() if x not in self._set and axis.size > 1]
        self._tied = self._draw_tied(controlled._region, free, rng) if controlled else {}
        self._spread = [name for name in free if name not in self._tied]
        self.n_dimensions = len(self._variation.names) + len(self._spread) + bool(self._tied)
        together = {*self._tied}.union(*self._variation.mixtures)
        singles = {*self._spread, *self._variation.names} - together
        self.factors = [[x] for x in space._names if x in singles]
        self.factors += [[x for x in space._names if x in together]] * bool(together)

    def rows(self, scores: Array) -> pd.DataFrame:
        """Return a row of all the inputs for each of the scores (row, dimension)."""
        n_varying, n_rows = len(self._variation.names), len(scores)
        shares = ndtr(scores[:, n_varying:]).T
        values = {x: np.full(n_rows, self._set.get(x, axis.low)) for x, axis in self._axes.items()}
        for name, own in zip(self._spread, shares, strict=False):
            axis = self._axes[name]
            values[name] = axis.from_shares(own, axis.low, axis.high)
        for name, drawn in self._tied.items():
            values[name] = drawn[(shares[-1] * len(drawn)).astype(int).clip(max=len(drawn) - 1)]
        settings = pd.DataFrame({name: self._column(name, x) for name, x in values.items()})
        return self._variation.apply(settings, scores[:, :n_varying])

    def _column(self, name: str, values: Array) -> Any:
        """A number that is set need not be one of the input's steps."""
        column = self._axes[name].column(values)
        return (
            column if isinstance(self._axes[name], Categories) or all(column == values) else values
        )

    def _read(self, at: Any) -> dict[str, float]:
        """Return the values that are set, with a category as the position of its label."""
        if isinstance(at, pd.DataFrame) and len(at) == 1:  # such as an optimum, with its results
            at = {name: at[name].iloc[0] for name in at if name in self._axes} or at
        if not isinstance(at, Mapping | pd.Series):
            raise InputError("The set values must be a dict by input, or one row.", CORRECT_AT)
        return {str(name): self._read_value(str(name), value) for name, value in at.items()}

    def _read_value(self, name: str, value: Any) -> float:
        if name in self._variation.uncontrolled:
            raise InputError(f"{name!r} has a distribution, so it cannot be set.", CORRECT_AT)
        if (axis := self._axes.get(name)) is None:
            listed = ", ".join(map(repr, list(self._axes)[:30])) or "none"
            text = f"The space has no input {name!r}. Those that can be set are: {listed}."
            raise InputError(text, CORRECT_AT)
        is_readable = isinstance(value, Real | str | np.bool_)
        number = axis.read(pd.Series([value]))[0] if is_readable else math.nan
        if isinstance(axis, Categories) and math.isnan(number):
            listed = ", ".join(repr(str(label)) for label in axis.labels[:30])
            raise InputError(f"{name!r} must be one of {listed}; got {value!r}.", CORRECT_AT)
        if not math.isfinite(number) or (axis.log and number <= 0):
            kind = "number above 0" if axis.log else "finite number"
            raise InputError(f"{name!r} must be set to a {kind}; got {value!r:.80}.", CORRECT_AT)
        return float(number)

    def _draw_tied(
        self, region: Region, free: list[str], rng: np.random.Generator
    ) -> dict[str, Array]:
        """Draw values of the free inputs that appear in constraints."""
        places = {name: place for place, name in enumerate(self._axes)}
        tied = [name for name in free if region.is_constrained[places[name]]]
        if tied:
            region = region.with_values({places[x]: value for x, value in self._set.items()})
            is_possible = not region.is_empty
        else:
            point = [self._set.get(name, axis.low) for name, axis in self._axes.items()]
            is_possible = region.holds(np.array([point]), TOLERANCE)[0]
        if not is_possible:
            raise InputError("The set values break the space's constraints.", CORRECT_AT)
        points = region.draw(CONSTRAINED_POINTS, rng) if tied else np.empty((0, 0))
        return {name: points[:, places[name]] for name in tied}
