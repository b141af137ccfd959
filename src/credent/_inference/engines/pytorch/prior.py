"""The non-centred prior that credent._models.Prior defines, for positions (chain, dim)."""

import math
from functools import partial

import numpy as np
import torch
from torch import Tensor

from credent._inference.engines.pytorch.dynamics import BatchDensity
from credent._models import Prior
from credent._types import Array

_BUNDLE_SIZE = 32  # parameters whose gradients are summed in one row of `_bundles`


class BatchPrior:
    def __init__(self, prior: Prior, device: torch.device) -> None:
        tensor, n_scales = partial(torch.tensor, device=device), len(prior.parent)
        self._sizes = [len(prior.sd), n_scales]
        self._precisions = tensor(prior.sd**-2.0, dtype=torch.float64)
        self._constant = float(
            n_scales * math.log(2 / math.pi) / 2 - np.log(prior.sd * math.sqrt(math.tau)).sum()
        )
        self._bends = None if prior.bends is None else tensor(prior.bends)
        lineage, bundles = prior.lineage, _bundles(prior)
        self._lineage, self._group = tensor(lineage), tensor(prior.group % len(lineage))
        self._bundles, self._filled = tensor(bundles.clip(0)), tensor(bundles >= 0)
        self._bundle_lineage = tensor(lineage[prior.group[bundles[:, 0]]])

    def posterior(self, likelihood: BatchDensity, positions: Tensor) -> tuple[Tensor, Tensor]:
        """The log density and its gradient, given a likelihood of the parameters."""
        z, log_scales = positions.split(self._sizes, dim=1)
        factors = torch.exp(log_scales @ self._lineage.T)[:, self._group]
        parameters = z * factors
        if self._bends is not None:
            linear, square = self._bends
            parameters, factors = (
                parameters * (linear + square * z),
                factors * (linear + 2 * square * z),
            )
        log_likelihood, cotangent = likelihood(parameters)
        restoring, squared_scales = z * self._precisions, torch.exp(2 * log_scales)
        terms = torch.cat([-z * restoring / 2, log_scales - squared_scales / 2], dim=1)
        # A scatter would add in no fixed order on a GPU, and the draws would not repeat.
        by_bundle = ((cotangent * parameters)[:, self._bundles] * self._filled).sum(dim=2)
        on_scales = by_bundle @ self._bundle_lineage + 1 - squared_scales
        return (
            log_likelihood + self._constant + terms.sum(dim=1, keepdim=True),
            torch.cat([cotangent * factors - restoring, on_scales], dim=1),
        )


def _bundles(prior: Prior) -> Array:
    """Return indices (bundle, member) of parameters that share a scale, padded with −1."""
    groups = (np.flatnonzero(prior.group == group) for group in np.unique(prior.group))
    padded = [np.pad(g, (0, -len(g) % _BUNDLE_SIZE), constant_values=-1) for g in groups]
    return np.concatenate(padded).reshape(-1, _BUNDLE_SIZE)
