"""The model in plain float64 NumPy: a yardstick for the kernel, and curvature for Laplace."""

from credent._models.reference.density import ReferenceDensity
from credent._models.reference.joint import JointDensity
from credent._models.reference.network import Pass, forward, row_chunks

__all__ = ["JointDensity", "Pass", "ReferenceDensity", "forward", "row_chunks"]
