"""Network, prior and likelihood as plain data, which every engine reads."""

from credent._model.likelihood import STUDENT_DOF, Likelihood
from credent._model.model import Data, Model
from credent._model.network import ACTIVATIONS, Network
from credent._model.prior import Prior

__all__ = ["ACTIVATIONS", "STUDENT_DOF", "Data", "Likelihood", "Model", "Network", "Prior"]
