"""Other scales for a target than the model's, on which it may be linear in another target."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from credent._models.distributions.link import LogLink
from credent._models.scale import Scale
from credent._types import Array

# A value that a logarithm cannot take is raised to this share of the least one in the table.
LEAST_SHARE = 0.1
MAX_EXPONENT = 300.0  # so that no value overflows


@dataclass(frozen=True)
class Rescaling:
    """Converts values between the `model`'s scale and an `other`. A y is raised to `least`."""

    model: Scale
    other: Scale
    least: float

    @classmethod
    def of(cls, model: Scale, values: Array, link: LogLink | None) -> Self:
        """Standardise the `values`, which are on the model's scale, under another link."""
        y = _to_y(model, values)
        x, lowest = link.to_x(y) if link else y, model.link.lowest if model.link else -math.inf
        lowest = max(lowest, link.lowest) if link else lowest
        needs_floor = math.isfinite(lowest) and link != model.link
        least = lowest + LEAST_SHARE * (y.min() - lowest) if needs_floor else -math.inf
        other = Scale(float(x.mean()), float(x.std()) if np.ptp(x) else 1.0, link)
        return cls(model, other, least)

    def forward(self, values: Array) -> Array:
        return self.other.encode(np.maximum(_to_y(self.model, values), self.least))

    def backward(self, values: Array) -> Array:
        return self.model.encode(np.maximum(_to_y(self.other, values), self.least))

    def slope(self, values: Array) -> Array:
        """Return the derivative of `forward`."""
        return np.exp(self.model.log_slope(values) - self.other.log_slope(self.forward(values)))


def rescalings(scales: Sequence[Scale], values: Array) -> list[list[Rescaling]]:
    """Rescale targets (row, target) to their own units and, where they can be, to logarithms.

    All but the first are regressors. Below the least value, their logarithm continues as a line,
    since a new value near 0 would otherwise lie absurdly far out.
    """
    in_units, in_logs = [], []
    for place, (scale, x) in enumerate(zip(scales, values.T, strict=True)):
        link, least = scale.link, _to_y(scale, x).min()
        if least > 0:
            link = LogLink(knee=math.log(least)) if place else LogLink()
        in_units.append(Rescaling.of(scale, x, None))
        in_logs.append(Rescaling.of(scale, x, link))
    return [in_units] if in_logs == in_units else [in_units, in_logs]


def standardisations(scales: Sequence[Scale], values: Array) -> list[Rescaling]:
    """Standardise targets (row, target) of screened rows, under the links that they have.

    The first, which was screened, is not given a shifted logarithm: screening itself skews it.
    """
    links = [scale.link for scale in scales]
    if links[0] and math.isinf(links[0].lowest):
        links[0] = None
    return list(map(Rescaling.of, scales, values.T, links))


def _to_y(scale: Scale, values: Array) -> Array:
    """Invert `Scale.encode`. Unlike `decode`, this applies no ceiling and no bounds."""
    x = scale.offset + scale.unit * values
    return scale.link.to_y(np.clip(x, -MAX_EXPONENT, MAX_EXPONENT)) if scale.link else x
