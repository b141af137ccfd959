"""A mixture's components in the user's units, and their moments."""

import numpy as np

from credent._encoding.targets import TargetScale
from credent._inference.posterior import Components
from credent._types import Array


def in_original_units(
    components: Components, scale: TargetScale, errors: Array | None
) -> Components:
    """Components of y, or of log y if `scale.log`, as contiguous (cell, component) arrays.

    Cells run over rows, then targets. `errors` (row, target) add their squares to the variance
    of y and leave its mean alone.
    """
    location, variance, noise_variance = np.broadcast_arrays(*components)
    location = _by_cell(location, scale.scale, scale.offset)
    variance = _by_cell(variance, scale.scale**2)
    noise_variance = _by_cell(noise_variance, scale.scale**2)
    if errors is not None:
        added = errors.reshape(-1, 1) ** 2
        if scale.log:
            added = np.log1p(added * np.exp(-2 * (location + variance + noise_variance)))
            location -= added / 2
        noise_variance += added
    return Components(location, variance, noise_variance)


def moments(components: Components, *, log: bool) -> Array:
    """The mean, the model's variance and the noise's variance, stacked as (3, cell)."""
    mean, variance, noise_variance = components
    if log:
        mean = np.exp(mean + (variance + noise_variance) / 2)
        noise_variance = mean**2 * np.exp(variance) * np.expm1(noise_variance)
        variance = mean**2 * np.expm1(variance)
    model_variance = mean.var(axis=1) + variance.mean(axis=1)
    return np.stack([mean.mean(axis=1), model_variance, noise_variance.mean(axis=1)])


def _by_cell(values: Array, factor: Array, offset: Array | None = None) -> Array:
    """Scale (component, row, target) per target, into a new (row × target, component) array."""
    scaled = np.multiply(np.moveaxis(values, 0, -1), factor[:, None], order="C", dtype=np.float64)
    if offset is not None:
        scaled += offset[:, None]
    return scaled.reshape(-1, len(values))
