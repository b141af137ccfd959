"""Network, prior, likelihood and data as plain records, which every engine reads."""

from credent._model.data import Data
from credent._model.families import Bernoulli, Categorical, Continuous, Count, Family, Ordered
from credent._model.model import Model
from credent._model.network import ACTIVATIONS, Network
from credent._model.noise import Noise
from credent._model.prior import Prior
from credent._model.recipe import Recipe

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
    "Recipe",
]
