"""The encoding of a regression's targets: their scales, how they were recorded, and the noise."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from credent._data.architecture import MANY_TARGETS
from credent._data.curve_holes import with_holes_interpolated
from credent._data.curves import find_curves
from credent._data.findings import CENSORED, MAX_EXAMPLES, MISSING, Finding
from credent._data.log_scale import Skew, find_skew
from credent._data.measurements import Measurements, fit_scale, scale_of_rates, sides_of
from credent._data.observations import Observations
from credent._data.recordings import find_grid, find_ties, resolution, with_point_masses
from credent._data.scaling import MAX_SCALED, outlying_values, without_outliers
from credent._data.settings import ModelSettings
from credent._data.statement import Statement
from credent._messages import Fix, InputError, Option
from credent._models import Continuous, Count, Family, Noise
from credent._models.distributions import Grid, PointMasses, Recording
from credent._models.distributions.link import LogLink
from credent._models.scale import Scale, Scales
from credent._types import Array

# Priors on the noise

# The typical relative sd of a count's rate.
OVERDISPERSION = 0.5
# The model's typical error on top of a stated noise, in sds of the target.
MISFIT = 0.1
# The log of the largest factor by which the noise varies with the inputs.
NOISE_RANGE = math.log(10)
# The same on a log scale, which already makes the noise grow with the target.
NOISE_RANGE_ON_LOG = math.log(3)
# A varying noise would shrink to zero on ties, so it is constant if this share has one value.
MAX_TIE_SHARE = 0.1

# Curves

# If this share of a curve's points take a log scale, they all do, or its band would be ragged.
MIN_LOG_SHARE = 0.1
# Numbered targets whose neighbours are less alike than this are separate results.
MIN_NEIGHBOUR_CORRELATION = 0.8

# Extrapolation on a log scale

# Growth turns from exponential to linear this many sds of log y above the largest value.
CEILING_MARGIN = 1.0
# The same if some values are right-censored, and so may lie far above the largest one recorded.
CENSORED_CEILING_MARGIN = 4.0
# The log of the largest ratio of mean to median. It keeps a wide prediction's mean sensible.
MEAN_CAP = math.log(4)


@dataclass(frozen=True)
class Regression:
    settings: ModelSettings
    stated: Statement

    def originals(self, inputs: Array, observed: Observations) -> Array:
        if self._inspects and observed.weights is None:
            return self.settings.find_duplicates(inputs, observed)
        return np.arange(len(inputs))

    def completed(self, observed: Observations) -> tuple[Observations, list[Finding]]:
        if self._inspects and self.settings.interpolates_curves:
            return with_holes_interpolated(observed)
        return observed, []

    def learn_targets(
        self, inputs: Array, observed: Observations, earlier: Measurements | None
    ) -> Measurements:
        scales, spreads, are_counts = [], [], self.stated.likelihood == "count"
        unfitted = [] if are_counts else self._unfitted_scales(inputs, observed, earlier)
        for i in range(len(observed.names)):
            target, spread = observed.of_target(i), 1.0
            if are_counts:
                scale = scale_of_rates(target, self.settings.standardize)
            else:
                scale = unfitted[i]
                typical = self._typical(target, scale)
                scale, spread = fit_scale(scale, target, typical, self.settings.standardize)
            scales.append(self._with_ceiling(scale, spread, target))
            spreads.append(spread)
        return Measurements(
            observed.names, observed.flat, Scales(tuple(scales)), np.array(spreads), are_counts
        )

    def choose_family(self, targets: Measurements, observed: Observations) -> Family:
        if targets.are_counts:
            units = (OVERDISPERSION,) * len(targets.names)
            return Count(Noise(str(self.stated.noise), units, swing=NOISE_RANGE_ON_LOG))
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
                swing=NOISE_RANGE_ON_LOG if on_log else NOISE_RANGE,
            )
        else:
            noise = self._stated_noise(kind, targets)
        if self.stated.likelihood == "student":
            return Continuous(noise, "student")
        # Long tails would treat values near a point mass as outliers. On a log scale they have an
        # infinite mean.
        is_plain = not (tied or any(s.log or sides_of(s, target).any() for target, s in pairs))
        return Continuous(noise, "long-tailed" if self._chooses and is_plain else "gaussian")

    def findings(self, targets: Measurements, observed: Observations) -> Iterator[Finding]:
        if not self._inspects:
            return
        for i, (name, scale) in enumerate(zip(targets.names, targets.scales, strict=True)):
            target = observed.of_target(i)
            yield from _recording_findings(target, scale.recording)
            if tie := self._inner_tie(target, scale):
                yield Finding("tie", target=name, value=tie[0], share=tie[1])
            if not self._chooses:
                continue
            if scale.link:
                yield Finding("log scale", target=name, shift=-scale.link.origin)
                if not scale.link.origin:
                    yield from _examples("not positive", target, target.values <= 0)
            has_floor = scale.recording.bounds[0] > self.stated.bounds_of(name)[0]
            if has_floor and scale.link != LogLink():
                yield Finding("positive", target=name)
            is_outlying = self._typical(target, scale) != target.values
            yield from _examples("outlying targets", target, is_outlying)

    def unseen(self) -> tuple[Measurements, Family]:
        scales = Scales(
            (Scale(link=LogLink() if self.stated.likelihood in ("lognormal", "count") else None),)
        )
        return Measurements(["y"], True, scales, np.ones(1)), Continuous(Noise("known", (1.0,)))

    @property
    def _inspects(self) -> bool:
        """Whether the fit looks for duplicates, rounding and ties."""
        is_continuous = self.stated.likelihood != "count"
        return self.settings.is_automatic and is_continuous

    @property
    def _chooses(self) -> bool:
        """Whether the fit also chooses the likelihood: point masses, a log scale or long tails."""
        return self._inspects and self.stated.likelihood == "auto"

    def _noise_is_unknown(self, target: Observations) -> bool:
        return isinstance(self.stated.noise, str) and target.errors is None

    def _unfitted_scales(
        self, inputs: Array, observed: Observations, earlier: Measurements | None
    ) -> list[Scale]:
        """Choose how each target was recorded, and its link."""
        targets, scales, skews = [], [], []
        for i, name in enumerate(observed.names):
            targets.append(target := observed.of_target(i))
            self._refuse_codes(target)
            scales.append(Scale(recording=self._recording(target, self.stated.bounds_of(name))))
            skews.append(self._skew(inputs, observed, i, scales[i], earlier))
        for curve in find_curves(observed.names) if earlier is None else ():
            is_log = [skews[i].link == LogLink() for i in curve.targets]
            if _is_one_log_curve(observed.values[:, curve.targets], is_log):
                for i in curve.targets:
                    if scales[i].recording.name != "grid" and self._noise_is_unknown(targets[i]):
                        skews[i] = Skew(LogLink())
        return list(map(self._with_skew, scales, skews, targets))

    def _recording(self, target: Observations, bounds: tuple[float, float]) -> Recording:
        is_bounded = any(map(math.isfinite, bounds))
        declared = PointMasses(*bounds) if is_bounded else Recording()
        if not self._inspects:
            return declared
        may_round = self._noise_is_unknown(target) and not (is_bounded or not target.is_exact.all())
        if may_round and (grid := find_grid(target.values)):
            return grid
        if not self._chooses:
            return declared
        # Only exact values can tie, but the limits of censored ones count towards the range.
        return with_point_masses(declared, target.values, find_ties(target.exact))

    def _refuse_codes(self, target: Observations) -> None:
        """Refuse a repeated value far from all others, such as −999, unless it is 0 or a bound."""
        if not self._chooses or target.errors is not None:
            return
        is_suspect = outlying_values(target.values) & target.is_exact & (target.values != 0)
        for value, count in zip(
            *np.unique(target.values[is_suspect], return_counts=True), strict=True
        ):
            if count > 1 and value not in self.stated.bounds_of(target.names[0]):
                raise InputError(
                    f"Target {target.names[0]!r} is exactly {value:.10g} in {count:,} rows, far "
                    "from all its other values.",
                    Fix(
                        "If that is a code for a missing result, mark it with {}, so that those "
                        "rows can be left out.",
                        replace(MISSING, value=[f"{value:.10g}"]),
                    ),
                    Fix("If it is a limit, say so with {}.", CENSORED),
                    Fix("If it is real, set {}.", Option("likelihood", "student")),
                    column=target.names[0],
                )

    def _skew(
        self,
        inputs: Array,
        observed: Observations,
        index: int,
        scale: Scale,
        earlier: Measurements | None,
    ) -> Skew:
        if self.stated.likelihood == "lognormal":
            return Skew(LogLink())
        target = observed.of_target(index)
        if not (self._chooses and self._noise_is_unknown(target)):
            return Skew(None)
        if earlier is not None and earlier.names == observed.names:
            old, lowest = earlier.scales[index], target.values.min()
            link = old.link if old.link and old.link.lowest < lowest else None
            return Skew(link, old.recording.bounds[0] == 0 < lowest)
        if scale.recording.name == "grid":
            return Skew(None)
        seen = ~np.isnan(observed.values[:, index])
        rows = inputs if seen.all() else inputs[seen]  # avoids copying a huge table
        return find_skew(
            rows,
            target.values,
            sides_of(scale, target),
            ran_out=target.censored.max() > 0,
            keeps_positive=self.settings.keeps_positive,
        )

    def _with_skew(self, scale: Scale, skew: Skew, target: Observations) -> Scale:
        """Add the link, and a bound at zero if a positive target could otherwise pass it."""
        low, high = self.stated.bounds_of(target.names[0])
        is_log = skew.link == LogLink()
        # The spread of a point mass is not on the log scale.
        needs_floor = math.isfinite(scale.recording.low) if is_log else skew.needs_floor
        may_add_floor = self.settings.keeps_positive and scale.recording.name != "grid"
        if needs_floor and may_add_floor and math.isinf(low):
            return Scale(link=skew.link, recording=self._recording(target, (0.0, high)))
        return replace(scale, link=skew.link)

    def _typical(self, target: Observations, scale: Scale) -> Array:
        """Return the values, with those that the likelihood will treat as outliers clipped."""
        values = target.values
        if self.stated.likelihood == "student":
            return without_outliers(values)
        if not self._chooses or scale.log or sides_of(scale, target).any():
            return values
        usual = values[~outlying_values(values)]
        return np.clip(values, usual.min(), usual.max())

    def _with_ceiling(self, scale: Scale, spread: float, target: Observations) -> Scale:
        """Limit extrapolation on a log scale, unless the user stated a linear model or a prior."""
        if not scale.link or not self.settings.is_flexible:
            return scale
        values = target.values
        if self.stated.likelihood == "count":
            values = (values + 1) / (1 if target.exposure is None else target.exposure)
        margin = CENSORED_CEILING_MARGIN if target.censored.max() > 0 else CEILING_MARGIN
        ceiling = float(scale.link.to_x(values.max())) + margin * max(scale.unit * spread, 1)
        return replace(scale, ceiling=ceiling, mean_cap=MEAN_CAP)

    def _inner_tie(self, target: Observations, scale: Scale) -> tuple[float, float] | None:
        """Return the commonest exact value and its share of the rows, if that share is large."""
        if not (self._inspects and isinstance(self.stated.noise, str)):
            return None
        lower, upper = scale.recording.intervals(target.exact)
        ties = find_ties(target.exact[lower == upper])
        value = max(ties, key=ties.__getitem__, default=None)
        return (value, ties[value]) if value is not None and ties[value] >= MAX_TIE_SHARE else None

    def _rounding_sd(self, target: Observations, scale: Scale) -> float:
        """Return the sd of rounding to the last digit, or 0 if intervals already allow for it."""
        if (
            not self._inspects
            or scale.recording.name == "grid"
            or not (step := resolution(target.exact))
        ):
            return 0.0
        return step / math.sqrt(12) / float(np.median(scale.slope(target.exact)))

    def _stated_noise(self, sds: list[float], targets: Measurements) -> Noise:
        """Add a learned misfit to a stated noise, since chains stall under a tiny noise."""
        scaled = np.array(sds) / [scale.unit for scale in targets.scales]
        if (scaled > MAX_SCALED).any() or ((scaled > 0) & (scaled < 1 / MAX_SCALED)).any():
            raise InputError(
                "The stated noise is out of all proportion to the target, by a factor above "
                f"{MAX_SCALED:g}.",
                Fix("Give {} in the target's own units.", Option("noise")),
            )
        if scaled.all() and not self._inspects:
            return Noise("known", tuple(scaled.tolist()))
        return Noise(
            "constant",
            tuple((MISFIT * targets.spread).tolist()),
            tuple(scaled.tolist()),
            is_misfit=True,
        )


def _is_one_log_curve(values: Array, is_log: list[bool]) -> bool:
    """Whether all the points (row, point) of a curve should follow those that took a log scale."""
    if np.mean(is_log) < MIN_LOG_SHARE or np.nanmin(values) <= 0:
        return False
    ranks = pd.DataFrame(values).rank()
    with np.errstate(all="ignore"):  # a point may be constant
        return ranks.corrwith(ranks.shift(axis="columns")).median() >= MIN_NEIGHBOUR_CORRELATION


def _recording_findings(target: Observations, recording: Recording) -> Iterator[Finding]:
    values = target.exact
    could_be_counts = bool((values >= 0).all() and not (values % 1).any())
    facts = {"target": target.names[0], "could_be_counts": could_be_counts}
    if isinstance(recording, Grid):
        yield Finding("rounded", n_levels=len(np.unique(values)), step=recording.step, **facts)
    for mass in recording if isinstance(recording, PointMasses) else ():
        if mass.width:  # otherwise it is a bound that the user stated
            value, share = float(mass.value), np.mean(values == mass.value)
            yield Finding("point mass", value=value, share=share, is_floor=mass.side < 0, **facts)


def _examples(kind: str, target: Observations, is_found: Array) -> Iterator[Finding]:
    """Yield a finding that lists some of a target's values, if there are any."""
    if len(values := target.values[is_found]):
        examples = values[:MAX_EXAMPLES].tolist()
        yield Finding(kind, target=target.names[0], values=examples, count=len(values))
