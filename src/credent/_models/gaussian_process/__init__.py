"""Gaussian processes: a standalone model, and a correction to a network's residuals."""

from credent._models.gaussian_process.kernel import Kernel
from credent._models.gaussian_process.observations import Observations
from credent._models.gaussian_process.posterior import ProcessPosterior
from credent._models.gaussian_process.residual import ResidualSearch
from credent._models.gaussian_process.standalone import StandaloneSearch, ZeroMean

__all__ = [
    "Kernel",
    "Observations",
    "ProcessPosterior",
    "ResidualSearch",
    "StandaloneSearch",
    "ZeroMean",
]
