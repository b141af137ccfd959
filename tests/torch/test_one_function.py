"""A module whose gradients are not its outputs' gets the right posterior, or a clear refusal."""

from functools import partial

import numpy as np
import pytest
import torch
from support.modules import mlp, near, rows, seeded
from torch import nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

import credent

pytestmark = pytest.mark.filterwarnings("ignore:None of the inputs have requires_grad")
X = rows(40, 2)
TOKENS = torch.tensor(np.random.default_rng(0).integers(1, 5, (40, 4)))
TOKENS[::2, 2:] = 0


def fit(module, X=X, **settings):
    settings = {"prior": 1.0, "noise": 0.1, "chains": 2, "draws": 5, **settings}
    return credent.torch.fit(module, X, near(module, X), **settings)


class Through(nn.Module):
    """`route(trunk, x)` stands between the inputs and the head."""

    def __init__(self, route):
        super().__init__()
        self.trunk, self.head, self.route = mlp(2, 3, 3), mlp(3, 1), route

    def forward(self, x):
        return self.head(self.route(self.trunk, x).tanh())


def straight_through(trunk, x):
    hidden = trunk(x)
    return hidden + (hidden.sign() - hidden).detach()


ROUTES = {
    "checkpoint": partial(checkpoint, use_reentrant=False),
    "reentrant checkpoint": partial(checkpoint, use_reentrant=True),
    "detach": lambda trunk, x: trunk(x).detach(),
    "no_grad": torch.no_grad()(lambda trunk, x: trunk(x)),
    "straight-through": straight_through,
}


@pytest.mark.parametrize("method", ["laplace", "nuts"])
@pytest.mark.parametrize("route", ROUTES)
def test_a_broken_gradient_is_refused_with_its_causes(route, method):
    with pytest.raises(ValueError, match=r"checkpoint.*`parameters`"):
        fit(Through(ROUTES[route]), method=method)


@pytest.mark.parametrize("route", list(ROUTES)[:4])
def test_the_layers_after_it_get_the_right_posterior(route):
    found, expected = (
        fit(Through(each), parameters="last-layer").predict_dist(X).model_std
        for each in (ROUTES[route], lambda trunk, x: trunk(x))
    )
    np.testing.assert_allclose(found, expected)


def test_outputs_that_depend_on_autograd_are_refused():
    with pytest.raises(ValueError, match="other outputs with gradients"):
        fit(Through(lambda trunk, x: (h := trunk(x)) + h.requires_grad))


@pytest.mark.parametrize("settings", [{"padding_idx": 0}, {"max_norm": 0.1}], ids=str)
def test_a_functional_embedding_is_checked_too(settings):
    class Functional(nn.Embedding):
        def forward(self, tokens):
            return functional.embedding(tokens, self.weight, **settings).sum(1)

    with pytest.raises(ValueError, match=r"padding_idx|max_norm"):
        fit(seeded(lambda: Functional(5, 1)), TOKENS)


def test_gradients_are_not_scaled_by_frequency():
    def spread(scaled):
        table = seeded(lambda: nn.EmbeddingBag(5, 1, scale_grad_by_freq=scaled))
        return fit(table, TOKENS).predict_dist(TOKENS).model_std

    np.testing.assert_allclose(spread(True), spread(False))


class Padded(nn.Module):
    """It pools over padded places too, which PyTorch's path for inference sets to zero."""

    def __init__(self):
        super().__init__()
        self.table, self.head = nn.Embedding(5, 4), nn.Linear(4, 1)
        self.encoder = nn.TransformerEncoder(
            nn.TransformerEncoderLayer(4, 2, 4, 0, batch_first=True), 1
        )

    def forward(self, tokens):
        hidden = self.encoder(self.table(tokens), src_key_padding_mask=tokens == 0)
        return self.head(hidden.mean(1))[:, 0]


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
@pytest.mark.parametrize("parameters", ["all", "last-layer"])
def test_a_padded_transformer_predicts_as_it_was_trained(parameters):
    module = seeded(Padded)
    trained = module(TOKENS).detach()
    with torch.no_grad():
        assert (module.eval()(TOKENS) - trained).abs().max() > 0.05
    posterior = credent.torch.fit(module, TOKENS, trained, parameters=parameters, noise=0.1)
    np.testing.assert_allclose(posterior.predict(TOKENS), trained, atol=1e-5)


@pytest.mark.parametrize("size", [1e-4, 1.0, 1e4])
@pytest.mark.parametrize("activation", [nn.ReLU, nn.Tanh, nn.Hardtanh])
def test_kinks_saturation_and_float32_raise_no_alarm(activation, size):
    module, inputs = mlp(2, 16, 16, 16, 1, activation=activation).float(), size * X.float()
    method = credent.Laplace(covariance="diagonal")
    assert len(fit(module, inputs, method=method).parameter_names_) == 8
