"""How a regression's targets are taken: their scales, their recording and their family."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from credent._data import remarks, repeats
from credent._data.architecture import MANY_TARGETS
from credent._data.log_scale import choose_link
from credent._data.measurements import Measurements, fit_scale, scale_of_rates, sides_of
from credent._data.observations import Observations
from credent._data.recordings import find_grid, find_ties, resolution, with_piles
from credent._data.scaling import LARGEST_SCALED, wild_values, without_outliers
from credent._data.settings import ModelSettings
from credent._data.statement import Statement
from credent._models import Continuous, Count, Family, Noise
from credent._models.distributions import Piles, Recording
from credent._models.distributions.link import LogLink
from credent._models.scale import Scale, Scales
from credent._types import Array

# The typical relative sd of a count's rate, under the prior.
OVERDISPERSION = 0.5
# Above the data, where a log scale's growth turns linear: in sds of log y, and more if a limit
# hides how far the values reach.
HEADROOM, CENSORED_HEADROOM = 1.0, 4.0
MEAN_CAP = math.log(4)
SWING, SWING_ON_LOG = math.log(10), math.log(3)
TIE_SHARE = 0.1  # so many at one value inside the range make the noise constant
MISFIT = 0.1  # sds; the function's typical error beside a stated noise, under the prior


@dataclass(frozen=True)
class Regression:
    settings: ModelSettings
    stated: Statement

    def originals(self, inputs: Array, observed: Observations) -> Array:
        if self._inspects and observed.weights is None:
            return repeats.originals(inputs, observed)
        return np.arange(len(inputs))

    def learn_targets(
        self, inputs: Array, observed: Observations, earlier: Measurements | None
    ) -> Measurements:
        scales, spreads = [], []
        for i, name in enumerate(observed.names):
            target, spread = observed.of_target(i), 1.0
            if self.stated.likelihood == "count":
                scale = scale_of_rates(target, self.settings.standardize)
            else:
                self._refuse_codes(target)
                scale = Scale(recording=self._recording(target, self.stated.bounds_of(name)))
                scale = replace(scale, link=self._link(inputs, observed, i, scale, earlier))
                typical = self._typical(target, scale)
                scale, spread = fit_scale(scale, target, typical, self.settings.standardize)
            scales.append(self._with_ceiling(scale, spread, target))
            spreads.append(spread)
        are_counts = self.stated.likelihood == "count"
        return Measurements(
            observed.names, observed.flat, Scales(tuple(scales)), np.array(spreads), are_counts
        )

    def choose_family(self, targets: Measurements, observed: Observations) -> Family:
        if targets.are_counts:
            units = (OVERDISPERSION,) * len(targets.names)
            return Count(Noise(str(self.stated.noise), units, swing=SWING_ON_LOG))
        pairs = [(observed.of_target(i), scale) for i, scale in enumerate(targets.scales)]
        tied = any(self._inner_tie(target, scale) for target, scale in pairs)
        if isinstance(kind := self.stated.noise, str):
            on_log = any(scale.log for scale in targets.scales)
            if tied or (self._inspects and len(pairs) >= MANY_TARGETS):
                kind = "constant"
            noise = Noise(
                kind,
                tuple(targets.spread.tolist()),
                floor=tuple(self._rounding_sd(target, scale) for target, scale in pairs),
                swing=SWING_ON_LOG if on_log else SWING,
            )
        else:
            noise = self._stated_noise(kind, targets)
        if self.stated.likelihood == "student":
            return Continuous(noise, "student")
        # Long tails would take the values beside a pile for outliers, and have no mean under exp.
        is_plain = not (tied or any(s.log or sides_of(s, target).any() for target, s in pairs))
        return Continuous(noise, "long-tailed" if self._chooses and is_plain else "gaussian")

    def notes(self, targets: Measurements, observed: Observations) -> Iterator[str]:
        if not self._inspects:
            return
        for i, (name, scale) in enumerate(zip(targets.names, targets.scales, strict=True)):
            target = observed.of_target(i)
            yield from remarks.recording_notes(target, scale)
            if tie := self._inner_tie(target, scale):
                yield remarks.tie_note(name, *tie)
            if scale.link and self._chooses:
                yield from remarks.log_notes(target, scale.link)
            wild = target.values[self._typical(target, scale) != target.values]
            if len(wild) and self._chooses:
                yield remarks.wild_targets_note(name, wild.tolist())

    def unseen(self) -> tuple[Measurements, Family]:
        scales = Scales(
            (Scale(link=LogLink() if self.stated.likelihood in ("lognormal", "count") else None),)
        )
        return Measurements(["y"], True, scales, np.ones(1)), Continuous(Noise("known", (1.0,)))

    @property
    def _inspects(self) -> bool:
        """Whether the fit looks at how the values were recorded."""
        is_continuous = self.stated.likelihood != "count"
        return self.settings.is_automatic and is_continuous

    @property
    def _chooses(self) -> bool:
        """Whether it also chooses the likelihood."""
        return self._inspects and self.stated.likelihood == "auto"

    def _noise_is_unknown(self, target: Observations) -> bool:
        return isinstance(self.stated.noise, str) and target.errors is None

    def _recording(self, target: Observations, bounds: tuple[float, float]) -> Recording:
        is_bounded = any(map(math.isfinite, bounds))
        declared = Piles(*bounds) if is_bounded else Recording()
        if not self._inspects:
            return declared
        may_round = self._noise_is_unknown(target) and not (is_bounded or not target.is_exact.all())
        if may_round and (grid := find_grid(target.values)):
            return grid
        if not self._chooses:
            return declared
        # Where values are censored, their limits stand for the end of the range.
        return with_piles(declared, target.values, find_ties(target.exact))

    def _refuse_codes(self, target: Observations) -> None:
        """A repeated value far from all others may be a gap, a limit or real. Zero is no code."""
        if not self._chooses or target.errors is not None:
            return
        wild = target.values[wild_values(target.values) & target.is_exact & (target.values != 0)]
        for value, count in zip(*np.unique(wild, return_counts=True), strict=True):
            if count > 1 and value not in self.stated.bounds_of(target.names[0]):
                raise ValueError(remarks.code_error(target.names[0], value, count))

    def _link(
        self,
        inputs: Array,
        observed: Observations,
        index: int,
        scale: Scale,
        earlier: Measurements | None,
    ) -> LogLink | None:
        if self.stated.likelihood == "lognormal":
            return LogLink()
        target = observed.of_target(index)
        if not (self._chooses and self._noise_is_unknown(target)):
            return None
        if earlier is not None and earlier.names == observed.names:
            link = earlier.scales[index].link
            return link if link and link.lowest < target.values.min() else None
        if scale.recording.name == "grid":
            return None
        seen = ~np.isnan(observed.values[:, index])
        rows = inputs if seen.all() else inputs[seen]  # a huge table is spared the copy
        return choose_link(
            rows, target.values, sides_of(scale, target), ran_out=target.censored.max() > 0
        )

    def _typical(self, target: Observations, scale: Scale) -> Array:
        """The values, with those pulled in that the likelihood will take for outliers."""
        values = target.values
        if self.stated.likelihood == "student":
            return without_outliers(values)
        if not self._chooses or scale.log or sides_of(scale, target).any():
            return values
        usual = values[~wild_values(values)]
        return np.clip(values, usual.min(), usual.max())

    def _with_ceiling(self, scale: Scale, spread: float, target: Observations) -> Scale:
        """A linear model or a fixed prior keeps its exact posterior."""
        if not scale.link or not self.settings.is_flexible:
            return scale
        values = target.values
        if self.stated.likelihood == "count":
            values = (values + 1) / (1 if target.exposure is None else target.exposure)
        headroom = (CENSORED_HEADROOM if target.censored.max() > 0 else HEADROOM) * max(
            scale.unit * spread, 1
        )
        return replace(
            scale, ceiling=float(scale.link.to_x(values.max())) + headroom, mean_cap=MEAN_CAP
        )

    def _inner_tie(self, target: Observations, scale: Scale) -> tuple[float, float] | None:
        """The commonest value that is fitted as a point, and its share, if that is large."""
        if not (self._inspects and isinstance(self.stated.noise, str)):
            return None
        lower, upper = scale.recording.intervals(target.exact)
        ties = find_ties(target.exact[lower == upper])
        value = max(ties, key=ties.__getitem__, default=None)
        return (value, ties[value]) if value is not None and ties[value] >= TIE_SHARE else None

    def _rounding_sd(self, target: Observations, scale: Scale) -> float:
        """No value is known better than its digits, unless its interval already says so."""
        if (
            not self._inspects
            or scale.recording.name == "grid"
            or not (step := resolution(target.exact))
        ):
            return 0.0
        return step / math.sqrt(12) / float(np.median(scale.slope(target.exact)))

    def _stated_noise(self, sds: list[float], targets: Measurements) -> Noise:
        """Chains that start under a tiny noise freeze, so a learned misfit lets them cool to it."""
        scaled = np.array(sds) / [scale.unit for scale in targets.scales]
        if (scaled > LARGEST_SCALED).any() or ((scaled > 0) & (scaled < 1 / LARGEST_SCALED)).any():
            raise ValueError(
                f"noise is out of all proportion to y, by a factor above {LARGEST_SCALED:g}. "
                "State it in the target's own units."
            )
        if scaled.all() and not self._inspects:
            return Noise("known", tuple(scaled.tolist()))
        return Noise(
            "constant",
            tuple((MISFIT * targets.spread).tolist()),
            tuple(scaled.tolist()),
            is_misfit=True,
        )
