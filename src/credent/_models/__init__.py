"""The network, prior, likelihood and data, as dataclasses that every engine reads."""

from credent._models.data import Data
from credent._models.families import Bernoulli, Categorical, Continuous, Count, Family, Ordered
from credent._models.model import Model
from credent._models.network import ACTIVATIONS, Network
from credent._models.noise import Noise
from credent._models.prior import Prior

__all__ = [
    "ACTIVATIONS",
    "Bernoulli",
    "Categorical",
    "Continuous",
    "Count",
    "Data",
    "Family",
    "Model",
    "Network",
    "Noise",
    "Ordered",
    "Prior",
]
