"""The array functions in which log densities are written, so that they also run on tensors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

Operation = Callable[..., Any]


@dataclass(frozen=True)
class Operations:
    """`constant` converts a tuple to an array. `cumsum` and `log_softmax` act on the last axis."""

    constant: Operation
    cumsum: Operation
    exp: Operation
    expm1: Operation
    isnan: Operation
    log: Operation
    log_gamma: Operation
    log_ndtr: Operation
    log_sigmoid: Operation
    log_softmax: Operation
    logaddexp: Operation
    sigmoid: Operation
    tanh: Operation
    where: Operation


NUMPY = Operations(
    constant=np.asarray,
    cumsum=partial(np.cumsum, axis=-1),
    exp=np.exp,
    expm1=np.expm1,
    isnan=np.isnan,
    log=np.log,
    log_gamma=special.gammaln,
    log_ndtr=special.log_ndtr,
    log_sigmoid=special.log_expit,
    log_softmax=partial(special.log_softmax, axis=-1),
    logaddexp=np.logaddexp,
    sigmoid=special.expit,
    tanh=np.tanh,
    where=np.where,
)
