"""The scale on which a target is modelled, and the conversion to and from the target's units."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from credent._models.distributions import Recording, recording_from_record
from credent._models.distributions.link import LogLink
from credent._types import Array


@dataclass(frozen=True)
class Scale:
    """A model's value maps to x = offset + unit · value. The target y is x, or else its `link`.

    ceiling: a log value well above the data, beyond which y grows linearly with the value.
    mean_cap: how far a draw's log mean may exceed the median draw's when means are computed.
    recording: how a true value becomes the recorded one, such as by rounding.
    """

    offset: float = 0.0
    unit: float = 1.0
    link: LogLink | None = None
    ceiling: float = math.inf
    mean_cap: float = math.inf
    recording: Recording = field(default_factory=Recording)

    @property
    def log(self) -> bool:
        return self.link is not None

    @property
    def is_plain(self) -> bool:
        """Whether the recorded target is a linear function of the model's value."""
        return not self.log and type(self.recording) is Recording

    def encode(self, y: Array) -> Array:
        return ((self.link.to_x(y) if self.link else y) - self.offset) / self.unit

    def unscale(self, values: Array) -> Array:
        """Convert the model's values to x, which is y or, if `log`, its logarithm."""
        x = self.offset + self.unit * values
        if not np.any(x > self.ceiling):
            return x
        return np.minimum(x, self.ceiling) + np.log1p(np.maximum(x - self.ceiling, 0))

    def decode(self, values: Array) -> Array:
        """Convert noise-free values to the target's units, clipped to its bounds."""
        return np.clip(self.true_values(values), self.recording.low, self.recording.high)

    def true_values(self, values: Array) -> Array:
        """Convert values to the target's units, before they are bounded or rounded."""
        x = self.unscale(values)
        return self.link.to_y(x) if self.link else x

    def decoding_slope(self, values: Array) -> Array:
        """Return the derivative of `decode`, which is zero beyond a bound."""
        beyond = np.maximum(self.offset + self.unit * values - self.ceiling, 0)
        slope = self.slope(self.decode(values)) / (1 + beyond)
        return np.where(self.within_bounds(values) == values, slope, 0)

    def within_bounds(self, values: Array) -> Array:
        return np.clip(values, *self.encode(np.array([self.recording.low, self.recording.high])))

    def slope(self, y: Array) -> Array:
        """Return the derivative of y with respect to the model's value, at y."""
        return self.unit * (self.link.slope(self.link.to_x(y)) if self.link else np.ones_like(y))

    def log_slope(self, values: Array) -> Array:
        """Return the log of that derivative, at values on the model's scale."""
        x = self.offset + self.unit * values
        return math.log(self.unit) + (self.link.log_slope(x) if self.link else 0 * x)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        link, recording = record["link"], recording_from_record(record["recording"])
        return cls(**{**record, "link": link and LogLink(**link), "recording": recording})


@dataclass(frozen=True)
class Scales:
    """A scale for each target. Its methods map arrays (..., target)."""

    each: tuple[Scale, ...]

    @classmethod
    def identity(cls, n_targets: int) -> Self:
        return cls((Scale(),) * n_targets)

    def __iter__(self) -> Iterator[Scale]:
        return iter(self.each)

    def __getitem__(self, target: int) -> Scale:
        return self.each[target]

    def encode(self, y: Array) -> Array:
        return self.map(Scale.encode, y)

    def decode(self, values: Array) -> Array:
        return self.map(Scale.decode, values)

    def map(self, method: Callable[[Scale, Array], Any], values: Array) -> Array:
        return np.stack([method(scale, values[..., i]) for i, scale in enumerate(self)], axis=-1)

    def to_record(self) -> list[dict[str, Any]]:
        return [{**asdict(scale), "recording": scale.recording.to_record()} for scale in self]

    @classmethod
    def from_record(cls, record: list[dict[str, Any]]) -> Self:
        return cls(tuple(map(Scale.from_record, record)))
