"""A Gaussian process on what a network's draws leave unexplained, or in their place."""

from credent._models.gaussian_process.evidence import (
    draw_kernels,
    fit_alone,
    fit_to_residuals,
    refit,
)
from credent._models.gaussian_process.kernel import Kernel
from credent._models.gaussian_process.posterior import ProcessMixture, ProcessPosterior
from credent._models.gaussian_process.residuals import Residuals

__all__ = [
    "Kernel",
    "ProcessMixture",
    "ProcessPosterior",
    "Residuals",
    "draw_kernels",
    "fit_alone",
    "fit_to_residuals",
    "refit",
]
