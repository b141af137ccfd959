"""A network whose functions move one way with some inputs, whatever its position.

Even units may depend on those inputs. Their activations rise, and the weights between them are
positive (after Sartor et al., arXiv 2505.02537). Odd units and the noise never hear of them.
"""

from dataclasses import replace

import numpy as np

from credent._models.families import Categorical
from credent._models.model import Model
from credent._types import Array

RISING = ("monotone", "relu", "tanh", "sigmoid", "mixed")  # on the even units
BEND = 0.5  # so that a signed weight's mean is half of a free one's sd


def constrained(model: Model, signs: Array) -> Model:
    """signs: +1, −1 or 0 for each input before the embedding's."""
    network, family, prior = model.network, model.family, model.prior
    if not signs.any():
        return model
    if isinstance(family, Categorical):
        raise ValueError(
            "monotonic needs two classes, or classes with an order. Give ordered=True (--ordered)."
        )
    if not network.is_linear and network.activation not in RISING:
        raise ValueError(
            f"monotonic needs an activation that only rises, and {network.activation!r} does not. "
            f"Leave it out, or give one of {', '.join(map(repr, RISING))}."
        )
    bends = np.array([np.ones(len(prior.sd)), np.zeros(len(prior.sd))])
    of_inputs = sources = np.pad(signs, (0, network.widths[0] - len(signs)))
    for number, (linear, square) in enumerate(layers := network.layers(bends), 1):
        units = np.arange(linear.shape[1])
        is_last = number == len(layers)
        if is_last and network.trend:
            sources = np.r_[sources, of_inputs]
        may_depend = units < family.n_functions if is_last else units % 2 == 0
        linear[:-1][sources != 0] = 0
        square[:-1] = BEND * np.outer(sources, may_depend)
        sources = may_depend.astype(int)
    bends[1] /= prior.sd
    return replace(model, prior=replace(prior, bends=bends))
