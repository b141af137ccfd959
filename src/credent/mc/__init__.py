"""The Monte Carlo toolbox: integration, inverse-CDF sampling and rejection sampling."""

from credent.mc._integration import Integral, integrate
from credent.mc._inversion import Inverse, inverse_cdf_sample, invert
from credent.mc._rejection import RejectionSample, rejection_sample

__all__ = [
    "Integral",
    "Inverse",
    "RejectionSample",
    "integrate",
    "inverse_cdf_sample",
    "invert",
    "rejection_sample",
]
