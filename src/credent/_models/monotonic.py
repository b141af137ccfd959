"""Monotonic constraints, built into a network so that they hold for all parameter values.

Only even-numbered units depend on the constrained inputs. Their activations are increasing, and the
weights between them are positive (after Sartor et al., arXiv 2505.02537). The odd-numbered units
do not depend on those inputs. The noise reads every unit freely, so only the median is constrained.
"""

from dataclasses import replace

import numpy as np

from credent._messages import Fix, InputError, Option
from credent._models.families import Categorical
from credent._models.model import Model
from credent._types import Array

INCREASING_ACTIVATIONS = ("monotone", "relu", "tanh", "sigmoid", "mixed")  # on the even units
SQUARE_COEFFICIENT = 0.5  # a constrained weight's mean is half of a free weight's sd


def constrained(model: Model, signs: Array) -> Model:
    """Constrain the model to increase (+1) or decrease (−1) in the inputs with nonzero `signs`."""
    network, family, prior = model.network, model.family, model.prior
    if not signs.any():
        return model
    if isinstance(family, Categorical):
        raise InputError(
            "A monotonic constraint needs two classes, or classes with an order.",
            Fix("If they have an order, use {}.", Option("ordered", True)),
        )
    if not network.is_linear and network.activation not in INCREASING_ACTIVATIONS:
        raise InputError(
            "A monotonic constraint needs an activation that only rises, "
            f"and {network.activation!r} does not.",
            Fix(
                "Leave out {}, or give one of {}.",
                Option("activation"),
                ", ".join(INCREASING_ACTIVATIONS),
            ),
        )
    bends = np.array([np.ones(len(prior.sd)), np.zeros(len(prior.sd))])
    of_inputs = sources = np.pad(signs, (0, network.widths[0] - len(signs)))
    for number, (linear, square) in enumerate(layers := network.layers(bends), 1):
        units = np.arange(linear.shape[1])
        is_last = number == len(layers)
        if is_last and network.trend:
            sources = np.r_[sources, of_inputs]
        may_depend = units < family.n_functions if is_last else units % 2 == 0
        linear[:-1][sources != 0] = is_last & ~may_depend
        square[:-1] = SQUARE_COEFFICIENT * np.outer(sources, may_depend)
        sources = may_depend.astype(int)
    bends[1] /= prior.sd
    return replace(model, prior=replace(prior, bends=bends))
