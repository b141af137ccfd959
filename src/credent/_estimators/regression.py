"""How a regression's targets are taken: their scales, their recording and their family."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from credent._data import repeats
from credent._data.log_scale import log_origin
from credent._data.measurements import Measurements, fit_scale, scale_of_rates, sides_of
from credent._data.observations import Observations
from credent._data.recordings import find_grid, find_ties, resolution, with_piles
from credent._data.scaling import LARGEST_SCALED, wild_values, without_outliers
from credent._estimators import remarks
from credent._estimators.settings import Settings
from credent._estimators.statement import Statement
from credent._models import Continuous, Count, Family, Noise, Recipe
from credent._models.distributions import Piles, Recording
from credent._models.scale import Scale, Scales
from credent._types import Array

# The typical relative sd of a count's rate, under the prior.
OVERDISPERSION = 0.5
# A limit above hides how far the values reach.
CENSORED_HEADROOM = 4.0


@dataclass(frozen=True)
class Regression:
    settings: Settings
    stated: Statement

    def originals(self, inputs: Array, observed: Observations, recipe: Recipe) -> Array:
        if self._inspects(recipe) and observed.weights is None:
            return repeats.originals(inputs, observed, recipe)
        return np.arange(len(inputs))

    def learn_targets(
        self, inputs: Array, observed: Observations, recipe: Recipe
    ) -> tuple[Measurements, Recipe]:
        scales, spreads = [], []
        for i, name in enumerate(observed.names):
            target, spread = observed.of_target(i), 1.0
            if self.stated.likelihood == "count":
                scale = scale_of_rates(target, self.settings.standardize)
            else:
                scale = Scale(
                    recording=self._recording(target, self.stated.bounds_of(name), recipe)
                )
                if (origin := self._log_origin(inputs, observed, i, scale, recipe)) is not None:
                    scale = replace(scale, log=True, origin=origin)
                typical = self._typical(target, scale, recipe)
                scale, spread = fit_scale(scale, target, typical, self.settings.standardize)
            scales.append(self._with_ceiling(scale, spread, target, recipe))
            spreads.append(spread)
        are_counts = self.stated.likelihood == "count"
        targets = Measurements(
            observed.names, observed.flat, Scales(tuple(scales)), np.array(spreads), are_counts
        )
        return targets, replace(
            recipe, log_origins=tuple(s.origin if s.log else None for s in scales)
        )

    def choose_family(
        self, targets: Measurements, observed: Observations, recipe: Recipe
    ) -> Family:
        if targets.are_counts:
            units = (OVERDISPERSION,) * len(targets.names)
            return Count(Noise(str(self.stated.noise), units, ratio=recipe.noise_ratio_on_log))
        pairs = [(observed.of_target(i), scale) for i, scale in enumerate(targets.scales)]
        tied = any(self._inner_tie(target, scale, recipe) for target, scale in pairs)
        if isinstance(kind := self.stated.noise, str):
            on_log = any(scale.log for scale in targets.scales)
            if tied or (self._inspects(recipe) and len(pairs) >= recipe.many_targets):
                kind = "constant"
            noise = Noise(
                "free" if recipe.is_format_1 and kind == "varying" else kind,
                tuple(targets.spread.tolist()),
                floor=tuple(self._rounding_sd(target, scale, recipe) for target, scale in pairs),
                ratio=recipe.noise_ratio_on_log if on_log else recipe.noise_ratio,
            )
        else:
            noise = self._stated_noise(kind, targets, recipe)
        if self.stated.likelihood == "student":
            return Continuous(noise, "student")
        # Long tails would take the values beside a pile for outliers, and have no mean under exp.
        is_plain = not (tied or any(s.log or sides_of(s, target).any() for target, s in pairs))
        return Continuous(
            noise, "long-tailed" if self._chooses(recipe) and is_plain else "gaussian"
        )

    def notes(self, targets: Measurements, observed: Observations, recipe: Recipe) -> Iterator[str]:
        if not self._inspects(recipe):
            return
        for i, (name, scale) in enumerate(zip(targets.names, targets.scales, strict=True)):
            target = observed.of_target(i)
            yield from remarks.recording_notes(target, scale)
            if tie := self._inner_tie(target, scale, recipe):
                yield remarks.tie_note(name, *tie)
            if scale.log and self._chooses(recipe):
                yield remarks.log_note(name, scale.origin)
            wild = target.values[self._typical(target, scale, recipe) != target.values]
            if len(wild) and self._chooses(recipe):
                yield remarks.wild_targets_note(name, wild.tolist())

    def unseen(self) -> tuple[Measurements, Family]:
        scales = Scales((Scale(log=self.stated.likelihood in ("lognormal", "count")),))
        return Measurements(["y"], True, scales, np.ones(1)), Continuous(Noise("known", (1.0,)))

    def _inspects(self, recipe: Recipe) -> bool:
        """Whether the fit looks at how the values were recorded."""
        is_continuous = self.stated.likelihood != "count"
        return self.settings.is_automatic and is_continuous and not recipe.is_format_1

    def _chooses(self, recipe: Recipe) -> bool:
        """Whether it also chooses the likelihood."""
        return self._inspects(recipe) and self.stated.likelihood == "auto"

    def _noise_is_unknown(self, target: Observations) -> bool:
        return isinstance(self.stated.noise, str) and target.errors is None

    def _recording(
        self, target: Observations, bounds: tuple[float, float], recipe: Recipe
    ) -> Recording:
        is_bounded = any(map(math.isfinite, bounds))
        declared = Piles(*bounds) if is_bounded else Recording()
        if not self._inspects(recipe):
            return declared
        may_round = self._noise_is_unknown(target) and not (is_bounded or target.censored.any())
        if may_round and (grid := find_grid(target.values, recipe)):
            return grid
        if not self._chooses(recipe):
            return declared
        # Where values are censored, their limits stand for the end of the range.
        return with_piles(declared, target.values, find_ties(target.exact, recipe))

    def _log_origin(
        self, inputs: Array, observed: Observations, index: int, scale: Scale, recipe: Recipe
    ) -> float | None:
        if self.stated.likelihood == "lognormal":
            return 0.0
        target = observed.of_target(index)
        if not (self._chooses(recipe) and self._noise_is_unknown(target)):
            return None
        if recipe.log_origins is not None and len(recipe.log_origins) == len(observed.names):
            chosen = recipe.log_origins[index]
            return chosen if chosen is not None and chosen < target.values.min() else None
        if scale.recording.name == "grid":
            return None
        seen = ~np.isnan(observed.values[:, index])
        rows = inputs if seen.all() else inputs[seen]  # a huge table is spared the copy
        is_lifetime = bool(target.censored.max() > 0 and target.values.min() > 0)
        return log_origin(
            rows, target.values, sides_of(scale, target), recipe, is_lifetime=is_lifetime
        )

    def _typical(self, target: Observations, scale: Scale, recipe: Recipe) -> Array:
        """The values, with those pulled in that the likelihood will take for outliers."""
        values = target.values
        if self.stated.likelihood == "student":
            return without_outliers(values)
        if not self._chooses(recipe) or scale.log or sides_of(scale, target).any():
            return values
        usual = values[~wild_values(values, recipe.wild_gap)]
        return np.clip(values, usual.min(), usual.max())

    def _with_ceiling(
        self, scale: Scale, spread: float, target: Observations, recipe: Recipe
    ) -> Scale:
        """A linear model or a fixed prior keeps its exact posterior."""
        if not scale.log or not self.settings.is_flexible:
            return scale
        values = target.values
        if self.stated.likelihood == "count":
            values = (values + 1) / (1 if target.exposure is None else target.exposure)
        headroom = recipe.log_headroom * max(scale.unit * spread, 1)
        headroom *= CENSORED_HEADROOM if target.censored.max() > 0 else 1
        return replace(scale, ceiling=math.log(values.max() - scale.origin) + headroom)

    def _inner_tie(
        self, target: Observations, scale: Scale, recipe: Recipe
    ) -> tuple[float, float] | None:
        """The commonest value that is fitted as a point, and its share, if that is large."""
        if not (self._inspects(recipe) and isinstance(self.stated.noise, str)):
            return None
        lower, upper = scale.recording.intervals(target.exact)
        ties = find_ties(target.exact[lower == upper], recipe)
        value = max(ties, key=ties.__getitem__, default=None)
        return (
            (value, ties[value]) if value is not None and ties[value] >= recipe.tie_share else None
        )

    def _rounding_sd(self, target: Observations, scale: Scale, recipe: Recipe) -> float:
        """No value is known better than its digits, unless its interval already says so."""
        if not self._inspects(recipe) or scale.recording.name == "grid":
            return 0.0
        return (
            resolution(target.exact) / math.sqrt(12) / float(np.median(scale.slope(target.exact)))
        )

    def _stated_noise(self, sds: list[float], targets: Measurements, recipe: Recipe) -> Noise:
        """Chains that start under a tiny noise freeze, so a learned misfit lets them cool to it."""
        scaled = np.array(sds) / [scale.unit for scale in targets.scales]
        if (scaled > LARGEST_SCALED).any() or ((scaled > 0) & (scaled < 1 / LARGEST_SCALED)).any():
            raise ValueError(
                f"noise is out of all proportion to y, by a factor above {LARGEST_SCALED:g}. "
                "State it in the target's own units."
            )
        if scaled.all() and not self._inspects(recipe):
            return Noise("known", tuple(scaled.tolist()))
        return Noise(
            "constant",
            tuple((recipe.misfit * targets.spread).tolist()),
            tuple(scaled.tolist()),
            is_misfit=True,
        )
