"""Local detail: a Gaussian process for the structure that a network leaves in its residuals."""

from credent._gaussian_process.evidence import (
    find_detail,
    hidden_detail,
    refit_detail,
    whole_process,
)
from credent._gaussian_process.kernel import Detail
from credent._gaussian_process.posterior import DetailedPosterior
from credent._gaussian_process.residuals import Residuals

__all__ = [
    "Detail",
    "DetailedPosterior",
    "Residuals",
    "find_detail",
    "hidden_detail",
    "refit_detail",
    "whole_process",
]
