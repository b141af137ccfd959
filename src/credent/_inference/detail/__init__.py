"""Local detail: a Gaussian process for the structure that a network leaves in its residuals."""

from credent._inference.detail.evidence import (
    find_detail,
    hidden_detail,
    refit_detail,
    whole_process,
)
from credent._inference.detail.kernel import Detail
from credent._inference.detail.posterior import DetailedPosterior
from credent._inference.detail.residuals import Residuals

__all__ = [
    "Detail",
    "DetailedPosterior",
    "Residuals",
    "find_detail",
    "hidden_detail",
    "refit_detail",
    "whole_process",
]
