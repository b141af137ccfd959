"""Gaussian posteriors: the exact linear one, the MAP point and Laplace's approximation."""

from credent._inference.laplace.closed_form import ClosedForm, fit_closed_form
from credent._inference.laplace.gaussian import LaplaceFit
from credent._inference.laplace.general import laplace

__all__ = ["ClosedForm", "LaplaceFit", "fit_closed_form", "laplace"]
