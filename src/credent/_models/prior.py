"""Gaussian priors on the parameters, whose scales may themselves be learned."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from credent._types import Array

NO_SCALE = -1


@dataclass(frozen=True, eq=False)
class Prior:
    """A prior in non-centred form, over positions (z, log s).

    Parameter i is z[i] times the scale numbered `group[i]`, with z[i] ~ N(0, sd[i]²). Scale j is
    s[j] ~ half-normal(1) times the scale numbered `parent[j]`, an earlier one. NO_SCALE stands
    for a factor of 1, so without scales a position is simply the parameters.

    bends: optional coefficients (a, b), each (parameter,). Then a·z + b·z² takes the place of z,
        so a = 0 constrains a parameter to the sign of b.
    """

    sd: Array
    group: Array
    parent: Array
    bends: Array | None = None

    @classmethod
    def fixed(cls, sd: Array) -> Self:
        return cls(sd, np.full(len(sd), NO_SCALE), np.empty(0, dtype=np.int64))

    @property
    def dim(self) -> int:
        return len(self.sd) + len(self.parent)

    @cached_property
    def lineage(self) -> Array:
        """Which s are factors of each scale, as (scale + 1, scale). The last row is NO_SCALE's."""
        lineage = np.eye(len(self.parent) + 1, len(self.parent))
        for scale, parent in enumerate(self.parent):
            lineage[scale] += lineage[parent]
        return lineage

    def parameters(self, positions: Array) -> Array:
        """Map positions (..., dim) to parameters (..., n_parameters)."""
        n_parameters = len(self.sd)
        # The extra last column is the one that NO_SCALE indexes.
        log_scales = np.zeros((*positions.shape[:-1], len(self.parent) + 1))
        for scale, parent in enumerate(self.parent):
            log_scales[..., scale] = positions[..., n_parameters + scale] + log_scales[..., parent]
        return self.bent(positions[..., :n_parameters])[0] * np.exp(log_scales)[..., self.group]

    def bent(self, z: Array) -> tuple[Array, Array | float]:
        """Return a·z + b·z² and its derivative in z."""
        if self.bends is None:
            return z, 1.0
        linear, square = self.bends
        return z * (linear + square * z), linear + 2 * square * z

    def log_density(self, positions: Array) -> Array:
        """Return the log density of positions (..., dim)."""
        z, log_scales = np.split(positions, [len(self.sd)], axis=-1)
        of_scales = np.sum(log_scales - np.exp(2 * log_scales) / 2 + np.log(2), axis=-1)
        of_z = -np.sum((z / self.sd) ** 2 / 2 + np.log(self.sd), axis=-1)
        return of_scales + of_z - self.dim * np.log(2 * np.pi) / 2

    def sample(self, rng: np.random.Generator, n: int) -> Array:
        """Draw positions (n, dim)."""
        positions = rng.standard_normal((n, self.dim))
        positions[:, : len(self.sd)] *= self.sd
        positions[:, len(self.sd) :] = np.log(np.abs(positions[:, len(self.sd) :]))
        return positions
