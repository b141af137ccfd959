"""How targets scatter around a network's outputs."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from credent._types import Array

# cpp/likelihood.hpp holds the same three numbers.
STUDENT_DOF = 4.0
NOISE_FLOOR = 1e-4
NOISE_CEILING = 10.0


@dataclass(frozen=True)
class Likelihood:
    """A family with its noise.

    family: "gaussian", "student", "bernoulli" or "categorical".
    n_functions: the targets of a regression, 1 for "bernoulli", the classes for "categorical".
    noise: "known", "constant" (a parameter per target, after the network's weights), "varying"
        (an output per target, after the functions), or "none" for classes.
    noise_unit: per target, the known sd, or the unit in which a learned sd is measured.

    Noise is always stated as a standard deviation, so Student's t is scaled to have that sd.
    """

    family: str
    n_functions: int
    noise: str = "none"
    noise_unit: tuple[float, ...] = ()

    @property
    def is_regression(self) -> bool:
        return self.noise != "none"

    @property
    def n_outputs(self) -> int:
        return self.n_functions * (2 if self.noise == "varying" else 1)

    @property
    def n_parameters(self) -> int:
        return self.n_functions if self.noise == "constant" else 0

    def learned_sd(self, raw: Array) -> Array:
        """The sd for raw values (..., target): close to unit·exp(raw), but smoothly bounded."""
        bounded = NOISE_FLOOR + NOISE_CEILING * expit(raw - math.log(NOISE_CEILING))
        return np.asarray(self.noise_unit) * bounded
