"""Tensor operations for the likelihood families, so that autograd can differentiate them."""

from functools import cache, partial

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from credent._models.operations import Operations


def operations_on(device: torch.device) -> Operations:
    @cache
    def constant(values: tuple[float, ...]) -> Tensor:
        return torch.tensor(values, dtype=torch.float64, device=device)

    def where(condition: Tensor, *choices: Tensor | float) -> Tensor:
        """Like `torch.where`, which would create a host tensor from a plain number."""
        first, second = (x if isinstance(x, Tensor) else constant((x,)) for x in choices)
        return torch.where(condition, first, second)

    return Operations(
        constant=constant,
        cumsum=partial(torch.cumsum, dim=-1),
        exp=torch.exp,
        expm1=torch.expm1,
        isnan=torch.isnan,
        log=torch.log,
        log_gamma=torch.lgamma,
        log_ndtr=torch.special.log_ndtr,
        log_sigmoid=logsigmoid,
        log_softmax=partial(torch.log_softmax, dim=-1),
        logaddexp=torch.logaddexp,
        sigmoid=torch.sigmoid,
        tanh=torch.tanh,
        where=where,
    )
