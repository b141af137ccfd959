import pytest
import torch
from torch import nn

import credent


class Summed(nn.Module):
    def __init__(self, **settings):
        super().__init__()
        self.table = nn.Embedding(4, 1, **settings)

    def forward(self, tokens):
        return self.table(tokens).sum(1)


def fit(**settings):
    torch.manual_seed(0)
    module, X = Summed(**settings), torch.randint(4, (50, 3))
    method = credent.Laplace(predictive="sampled")
    return credent.torch.fit(module, X, module(X).detach(), method=method, prior=1.0, noise=0.1)


@pytest.mark.parametrize("sparse", [False, True])
def test_the_padding_row_stays_fixed(sparse):
    dist = fit(padding_idx=0, sparse=sparse).predict_dist(torch.tensor([[0, 0, 0], [1, 0, 0]]))
    assert dist.model_std.ravel() == pytest.approx([0, 0.015], abs=0.005)


def test_one_that_rewrites_its_weights_is_refused():
    with pytest.raises(ValueError, match="max_norm"):
        fit(max_norm=1.0)
