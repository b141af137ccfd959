"""The model in float64 NumPy, for testing the compiled kernel and for Laplace's method."""

from credent._models.reference.density import ReferenceDensity
from credent._models.reference.joint import JointDensity
from credent._models.reference.network import Pass, forward, row_chunks

__all__ = ["JointDensity", "Pass", "ReferenceDensity", "forward", "row_chunks"]
