"""The quantities of a campaign's goals and limits, where its space derives or varies them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from credent._design.axes import Range
from credent._design.goals import Goals
from credent._design.scores import sobol_points
from credent._design.space import Space
from credent._design.state import Surrogate
from credent._messages import Fix, InputError, Option
from credent._models.reference import row_chunks
from credent._types import Array

N_SAMPLES = 64  # of the inputs' variation. Every row shares them, so its values are smooth.
N_DRAWS = 128  # under variation, where each row costs as much as N_SAMPLES plain ones
WITHIN_LIMIT = 0.95  # the share of the variation in which each limit must hold
STEP = 1e-4  # of a finite difference, as a share of an input's range


class Quantity(NamedTuple):
    """A result or a derived quantity: its mean over the variation, or one `quantile`."""

    name: str
    quantile: float | None = None

    @property
    def label(self) -> str:
        if self.quantile is None:
            return self.name
        return f"{self.name} ({100 * self.quantile:.0f}th percentile)"


@dataclass(frozen=True, eq=False)
class QuantitySurrogate:
    """A model whose outputs are `quantities`, by pushing samples of the inputs through its draws.

    results: the name of each of the `model`'s outputs.
    columns: the space's name for each of the `model`'s columns.
    varies: whether the inputs vary. Rows then lack the uncontrolled ones.
    worst: by name, what stands in for a derived value where its formula is undefined.
    """

    model: Surrogate
    results: list[str]
    space: Space
    columns: Mapping[Any, str]
    quantities: list[Quantity]
    varies: bool
    worst: Mapping[str, float] | None = None

    @cached_property
    def measured(self) -> pd.DataFrame:
        return self.settings(self.model.measured)

    @property
    def has_baseline(self) -> bool:
        return self.model.has_baseline

    def values(self, rows: pd.DataFrame) -> Array:
        keys = pd.util.hash_pandas_object(rows, index=False).tolist()
        new = {key: place for place, key in enumerate(keys) if key not in self._cache}
        found: list[Array] = []
        for samples in self._samples(rows.iloc[list(new.values())]):
            each = [_summary(samples[name], quantile) for name, quantile in self.quantities]
            found += list(np.stack(each, axis=-1).swapaxes(0, 1))
        self._cache.update(zip(new, found, strict=True))
        return np.stack([self._cache[key] for key in keys], axis=1)

    def slopes(self, rows: pd.DataFrame) -> Array:
        axes = dict(zip(self.space._names, self.space._axes, strict=True))
        steps = {
            column: STEP * axis.scale_at(rows[column].to_numpy(dtype=float))
            for column in rows
            if isinstance(axis := axes[self.columns[column]], Range)
        }
        moved = [rows.assign(**{column: rows[column] + step}) for column, step in steps.items()]
        here, *there = np.split(self.values(pd.concat([rows, *moved])), 1 + len(moved), axis=1)
        slopes = np.zeros((*here.shape, rows.shape[1]))
        for (column, step), values in zip(steps.items(), there, strict=True):
            slopes[..., rows.columns.get_loc(column)] = (values - here) / step[:, None]
        return slopes

    def fingerprints(self, rows: pd.DataFrame) -> Array:
        return self.model.fingerprints(self._varied(rows, np.zeros_like(self._scores[:1])))

    def thinned(self, n_draws: int) -> Self:
        return replace(self, model=self.model.thinned(n_draws))

    def settings(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Drop the columns that a pick does not set."""
        uncontrolled = self.space._variation.uncontrolled if self.varies else []
        return rows[[x for x in rows if self.columns[x] not in uncontrolled]]

    def inputs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the model's inputs at every sample of the first row, then of the next."""
        return self._varied(rows, self._scores)

    def probability(self, rows: pd.DataFrame, goals: Goals) -> Array:
        """Return (row,): the chance of meeting all the limits, over the draws and the variation."""
        met = (
            goals.are_met(np.stack([samples[name] for name, _ in self.quantities], axis=-1))
            for samples in self._samples(rows)
        )
        return np.concatenate([each.mean(axis=(0, 2)) for each in met])

    def of_measured(self, observed: pd.DataFrame) -> pd.DataFrame:
        """Return the quantities at the measured rows, given their `observed` results by name.

        One run does not show a mean over the variation, so that is the model's prediction.
        """
        if self.varies:
            values = self.values(self.measured).mean(axis=0)
        else:
            found = self._with_derived(self.measured, dict(observed[self.results].items()), (-1,))
            values = np.column_stack([found[name] for name, _ in self.quantities])
            values = np.where(np.isfinite(values), values, np.nan)
        return pd.DataFrame(values, observed.index, [x.label for x in self.quantities])

    def with_worst_values(self, goals: Goals) -> Self:
        """Let an undefined value, such as a ratio over 0, be worse than any at a measured row."""
        worst, derived = {}, self.space._derived.names
        samples = next(self._samples(self.measured))
        for place, (name, _) in enumerate(self.quantities):
            if name not in derived:
                continue
            if not len(finite := samples[name][np.isfinite(samples[name])]):
                text = f"The formula of {name!r} is undefined at every measured row."
                raise InputError(text, Fix("Correct {}.", Option("space")))
            low, high = goals.limits.get(place, (-math.inf, math.inf))
            ends = [finite.min(), finite.max(), *filter(math.isfinite, (low, high))]
            span, wants_more = np.ptp(ends) or 1.0, goals.aims[place : place + 1] == ["max"]
            is_below = math.isfinite(low) or (wants_more and math.isinf(high))
            worst[name] = min(ends) - span if is_below else max(ends) + span
        return replace(self, worst=worst)

    @cached_property
    def held(self) -> dict[Any, Any]:
        """The inputs that vary by chance alone, but have the same value in all the measured rows.

        The model cannot know their effect, so it is asked at that value, which may be a blank.
        """
        variation, measured, held = self.space._variation, self.model.measured, {}
        for column, name in self.columns.items():
            if not self.varies or name not in variation.names or measured[column].nunique() > 1:
                continue
            value = next(iter(measured[column].dropna()), np.nan)
            if name in variation.uncontrolled or self.space._inputs[name].get("values") == [value]:
                held[column] = value
        return held

    @cached_property
    def _cache(self) -> dict[int, Array]:
        """The values (draw, quantity) by a row's hash. A round asks for most rows several times."""
        return {}

    @cached_property
    def _scores(self) -> Array:
        """(sample, varying input): a Sobol' set, with each point at the middle of its stratum."""
        if not self.varies:
            return np.zeros((1, 0))
        shares = sobol_points(N_SAMPLES, len(self.space._variation.names), np.random.default_rng(0))
        return ndtri((np.floor(shares * N_SAMPLES) + 0.5) / N_SAMPLES)

    def _varied(self, rows: pd.DataFrame, scores: Array) -> pd.DataFrame:
        if not self.varies:
            return rows
        varied = self.space._variation.at_samples(rows.rename(columns=self.columns), scores)
        return varied[list(self.columns.values())].set_axis(list(self.columns), axis="columns")

    def _samples(self, rows: pd.DataFrame) -> Iterator[dict[str, Array]]:
        """Yield the values (draw, row, sample) by name, for some of the rows at a time."""
        n_samples = len(self._scores)
        for chunk in row_chunks(len(rows), N_DRAWS * n_samples * len(self.results)):
            inputs = self.inputs(rows.iloc[chunk])
            values = self.model.values(inputs.assign(**self.held))
            values = values.reshape(len(values), -1, n_samples, len(self.results))
            results = dict(zip(self.results, np.moveaxis(values, -1, 0), strict=True))
            found = self._with_derived(inputs, results, values.shape[1:3])
            for name, worst in (self.worst or {}).items():
                found[name] = np.where(np.isfinite(found[name]), found[name], worst)
            yield {name: np.broadcast_to(x, values.shape[:3]) for name, x in found.items()}

    def _with_derived(
        self, inputs: pd.DataFrame, results: dict[str, Any], shape: tuple[int, ...]
    ) -> dict[str, Array]:
        names = [name for name, _ in self.quantities if name not in results]
        columns = {
            self.columns[x]: column.to_numpy().reshape(shape) for x, column in inputs.items()
        }
        return results | self.space._derived.evaluate(columns | results, names)


def over_variation(goals: Goals, names: list[str], space: Space) -> tuple[Goals, list[Quantity]]:
    """Restate goals on the `names`: an aim is about a mean, and each end of a limit a quantile."""
    quantities, limits = [Quantity(name) for name in names[: len(goals.aims)]], {}
    exact = space._derived.settled_by({*space._names} - {*space._variation.names})
    for place, (low, high) in goals.limits.items():
        name = names[place]
        sides = {1 - WITHIN_LIMIT: (low, math.inf), WITHIN_LIMIT: (-math.inf, high)}
        for quantile, ends in {None: (low, high)}.items() if name in exact else sides.items():
            if any(map(math.isfinite, ends)):
                if (quantity := Quantity(name, quantile)) not in quantities:
                    quantities.append(quantity)
                limits[quantities.index(quantity)] = ends
    return Goals(list(range(len(quantities))), goals.aims, limits), quantities


def _summary(samples: Array, quantile: float | None) -> Array:
    if quantile is None:
        return samples.mean(axis=-1)
    # Hazen's rule suits samples that lie at the middles of their strata. A sort beats np.quantile.
    place, ordered = quantile * samples.shape[-1] - 0.5, np.sort(samples, axis=-1)
    below, above = ordered[..., int(place)], ordered[..., int(place) + 1]
    return below + place % 1 * (above - below)
