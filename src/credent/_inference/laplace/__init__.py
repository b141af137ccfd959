"""Gaussian posteriors: the exact linear one, the MAP point and Laplace's approximation."""

from credent._inference.laplace.gaussian import LaplaceFit
from credent._inference.laplace.general import laplace

__all__ = ["LaplaceFit", "laplace"]
