"""Small PyTorch modules and data for the tests of credent.torch."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn


def seeded(build, seed=0):
    """Build a module without touching the global generator."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        return build()


def rows(*shape, seed=0):
    return torch.tensor(np.random.default_rng(seed).normal(size=shape))


def mlp(*widths, activation=nn.Tanh):
    def build():
        layers = [nn.Linear(*pair) for pair in pairwise(widths)]
        return nn.Sequential(*[step for layer in layers for step in (layer, activation())][:-1])

    return seeded(build).double()


def near(module, X, noise=0.01):
    """Targets that make `module` a trained one."""
    with torch.no_grad():
        outputs = module(X.clone())
    return outputs + noise * outputs.std() * rows(*outputs.shape, seed=1).to(outputs.dtype)


class Opaque(nn.Module):
    """The same function, in a form that the compiled kernel cannot recognise."""

    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x):
        return self.inner(x[:, None])[:, 0]


class Awkward(nn.Module):
    """BatchNorm, dropout, a frozen layer, a layer used twice, tied weights and in-place steps."""

    def __init__(self):
        super().__init__()
        self.head = nn.Linear(3, 2)
        self.frozen = nn.Linear(2, 3).requires_grad_(False)
        self.norm, self.dropout = nn.BatchNorm1d(3), nn.Dropout(0.5)
        self.twice, self.tied = nn.Linear(3, 3), nn.Linear(3, 3)
        self.tied.weight = self.twice.weight
        self.norm.running_mean += 0.3

    def forward(self, x):
        x = self.dropout(self.norm(self.frozen(x.mul_(2))))
        x = self.twice(self.twice(x).tanh()).tanh()
        return self.head(self.tied(x).tanh_())


def awkward():
    return seeded(Awkward).double()
