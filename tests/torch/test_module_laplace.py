"""Laplace on modules, against closed forms and plain autograd."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from scipy.linalg import block_diag
from scipy.special import softmax
from support.modules import awkward, mlp, near, rows, seeded
from torch import nn
from torch.nn.utils import parametrizations, prune

import credent
from credent import BNNRegressor, Laplace

COVARIANCES = ["full", "diagonal", "kronecker", "last-layer"]
pytestmark = pytest.mark.filterwarnings("ignore:The module fits these rows hardly better")


def jacobian(module, X):
    """(row, output, weight) by one backward pass for each value."""
    module = deepcopy(module).eval()
    free = [parameter for parameter in module.parameters() if parameter.requires_grad]
    outputs = module(X.clone())
    slopes = [torch.autograd.grad(value, free, retain_graph=True) for value in outputs.ravel()]
    flat = torch.stack([torch.cat([part.ravel() for part in slope]) for slope in slopes])
    return flat.numpy().reshape(len(X), -1, flat.shape[1])


def precision(module, X, y, covariance, **settings):
    method = Laplace(covariance=covariance)
    return credent.torch.fit(module, X, y, method=method, prior=1.0, **settings).laplace_.precision


@pytest.mark.parametrize("covariance", ["full", "kronecker", "last-layer"])
@pytest.mark.parametrize("scales", [{"prior": 2.0, "noise": 0.3}, {"noise": "constant"}], ids=str)
def test_a_linear_module_gives_the_exact_posterior(covariance, scales):
    X = rows(40, 3)
    y = X @ torch.tensor([1.0, -2.0, 0.5]).double() + 0.3 * rows(40, seed=1)
    exact = BNNRegressor(hidden=[], method="exact", standardize=False, **scales)
    exact.fit(X.numpy(), y.numpy())
    method = Laplace(covariance=covariance)
    posterior = credent.torch.fit(mlp(3, 1)[0], X, y, method=method, optimise=True, **scales)
    tolerance = 1e-6 if "prior" in scales else 1e-3  # Tuning stops after three rounds.
    np.testing.assert_allclose(posterior.laplace_.mean, exact.laplace_.mean, atol=tolerance)
    np.testing.assert_allclose(posterior.laplace_.covariance, exact.laplace_.covariance, tolerance)
    assert posterior.log_evidence_ == pytest.approx(exact.log_evidence_, abs=tolerance)
    ours, theirs = posterior.predict_dist(3 * X), exact.predict_dist(3 * X.numpy())
    np.testing.assert_allclose(ours.model_std, theirs.model_std, rtol=tolerance)


class Recurrent(nn.Module):
    """Neither the recurrent layer nor the branch can be vectorised."""

    def __init__(self):
        super().__init__()
        self.cell, self.head = nn.GRU(1, 2, batch_first=True), nn.Linear(2, 2)

    def forward(self, x):
        states, _ = self.cell(x[..., None])
        return self.head(states[:, -1]) if x.isfinite().all() else x


@pytest.mark.parametrize("module", [awkward(), seeded(Recurrent).double()], ids=type)
def test_awkward_modules_match_plain_autograd(module):
    X = rows(12, 2)
    evaluated = deepcopy(module).eval()
    y, J = near(evaluated, X), jacobian(module, X)
    flat = J.reshape(-1, J.shape[-1])
    expected = flat.T @ flat / 0.1**2 + np.eye(flat.shape[1])
    posterior = credent.torch.fit(module, X, y, prior=1.0, noise=0.1)
    np.testing.assert_allclose(posterior.laplace_.precision, expected, atol=1e-7)
    dist = posterior.predict_dist(X)
    np.testing.assert_allclose(dist.mean, evaluated(X.clone()).detach())
    np.testing.assert_allclose(dist.model_std**2, np.vecdot(J @ np.linalg.inv(expected), J))
    diagonal = precision(module, X, y, "diagonal", noise=0.1)
    np.testing.assert_allclose(diagonal, np.diag(np.diag(expected)))


@pytest.mark.parametrize(
    "reparameterise",
    [parametrizations.weight_norm, lambda layer: prune.l1_unstructured(layer, "weight", 2)],
)
def test_a_last_layer_whose_weights_are_computed(reparameterise):
    module, X = mlp(2, 3, 2), rows(12, 2)
    reparameterise(module[2])
    posterior = credent.torch.fit(module, X, near(module, X), parameters="last-layer")
    assert posterior.parameter_names_ == [name for name, _ in module[2].named_parameters("2")]
    np.testing.assert_allclose(posterior.predict(X), module(X).detach())


def test_attention_has_an_exact_hessian():
    def build():
        attention = nn.TransformerEncoderLayer(4, 2, 3, batch_first=True)
        return nn.Sequential(attention, nn.Flatten(), nn.Linear(8, 1))

    # Without residuals, the Hessian is the Gauss-Newton matrix.
    module, X = seeded(build).double().eval(), rows(5, 2, 4)
    exact, gauss_newton = (
        credent.torch.fit(module, X, near(module, X, 0), method=method, prior=1, noise=1).laplace_
        for method in (Laplace(curvature="hessian"), Laplace())
    )
    np.testing.assert_allclose(exact.precision, gauss_newton.precision, atol=1e-9)


def test_categorical_curvature():
    module, X = mlp(2, 4, 3), rows(20, 2)
    chances, J = softmax(module(X).detach().numpy(), axis=1), jacobian(module, X)
    information = block_diag(*(np.diag(p) - np.outer(p, p) for p in chances))
    flat = J.reshape(60, -1)
    found = precision(module, X, np.arange(20) % 3, "full", likelihood="categorical")
    np.testing.assert_allclose(found, flat.T @ information @ flat + np.eye(27), atol=1e-9)


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_exact_hessian(covariance):
    module, X, y = mlp(2, 4, 1), rows(20, 2), torch.arange(20.0).double() % 2
    names = dict(module.named_parameters())

    def loss(*values):
        logits = torch.func.functional_call(module, dict(zip(names, values, strict=True)), X)
        return nn.functional.binary_cross_entropy_with_logits(logits[:, 0], y, reduction="sum")

    blocks = torch.autograd.functional.hessian(loss, tuple(names.values()))
    sizes = [value.numel() for value in names.values()]
    expected = 100 * np.eye(17) + np.block(
        [[b.reshape(n, -1).numpy() for b in row] for n, row in zip(sizes, blocks, strict=True)]
    )
    method = Laplace(curvature="hessian", covariance=covariance)
    fit = credent.torch.fit(module, X, y, likelihood="bernoulli", method=method, prior=0.1).laplace_
    expected = expected if covariance == "full" else np.diag(np.diag(expected))
    np.testing.assert_allclose(fit.curvature, expected, atol=1e-9)


def test_kronecker_factors_are_exact_within_each_layer_for_one_row():
    def build():
        convolution = nn.Conv2d(2, 3, 3, stride=2, dilation=2, padding=1)
        return nn.Sequential(convolution, nn.ELU(inplace=True), nn.Flatten(), nn.Linear(3, 2))

    # The image is so small that the kernel has one place to be.
    module, X, settings = seeded(build).double(), rows(1, 2, 4, 4), {"likelihood": "categorical"}
    full, factored = (precision(module, X, [1], c, **settings) for c in ("full", "kronecker"))
    np.testing.assert_allclose(factored, block_diag(full[:57, :57], full[57:, 57:]), atol=1e-9)


@pytest.mark.parametrize(
    ("build", "shape"),
    [
        (lambda: nn.Conv2d(2, 2, 3, padding="same"), (2, 3, 4)),
        (lambda: nn.Conv1d(2, 2, 2, stride=2, bias=False), (2, 7)),
        (lambda: nn.Linear(3, 2), (4, 3)),
    ],
)
def test_kronecker_factors_are_exact_for_one_layer_used_at_many_places(build, shape):
    module, X = nn.Sequential(seeded(build), nn.Flatten()).double(), rows(9, *shape)
    full, factored = (precision(module, X, near(module, X), c, noise=1) for c in COVARIANCES[::2])
    np.testing.assert_allclose(factored, full, atol=1e-9)


def test_kronecker_gives_a_diagonal_to_what_does_not_factor():
    module, X = awkward(), rows(12, 2)
    y = near(deepcopy(module).eval(), X)
    full, factored = (precision(module, X, y, c, noise=0.1) for c in ("full", "kronecker"))
    expected = block_diag(full[:8, :8], np.diag(np.diag(full)[8:]))
    np.testing.assert_allclose(factored, expected, atol=1e-7)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_draws_have_the_stated_covariance(covariance):
    module, X = mlp(2, 3, 2), rows(30, 2)
    method = Laplace(covariance=covariance)
    posterior = credent.torch.fit(module, X, near(module, X), method=method, draws=1000)
    fit = posterior.laplace_
    draws = posterior._result.trace.draws[0]  # `trace_` would first compute 4,000 energies
    white = (draws - fit.mean) @ np.linalg.cholesky(fit.precision)
    np.testing.assert_allclose(white.T @ white / 1000, np.eye(len(fit.mean)), atol=5 / 500**0.5)
    sd = posterior.function_draws(X).std(axis=(0, 1))
    np.testing.assert_allclose(sd, posterior.predict_dist(X).model_std, rtol=5 / 8000**0.5)


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_tuned_scales_have_the_greatest_evidence(covariance):
    module, X = mlp(2, 3, 1), rows(60, 2)
    arguments = (module, X, near(module, X, noise=0.2))
    settings = {"method": Laplace(covariance=covariance), "chains": 1, "draws": 1}
    tuned = credent.torch.fit(*arguments, **settings)
    prior, noise = (tuned.trace_.settings[name].item() for name in ("prior_sd", "noise_sd"))
    for a, b in [(1.02, 1), (0.98, 1), (1, 1.02), (1, 0.98)]:
        other = credent.torch.fit(*arguments, prior=a * prior, noise=b * noise, **settings)
        assert other.log_evidence_ < tuned.log_evidence_


def test_each_target_gets_its_own_noise():
    module, X = mlp(2, 2), rows(400, 2)
    y = module(X).detach() + rows(400, 2, seed=1) * torch.tensor([0.01, 10])
    y[::7, 0] = torch.nan
    noise = credent.torch.fit(module, X, y).predict_dist(X[:1]).noise_std[0]
    np.testing.assert_allclose(noise, [0.01, 10], rtol=4 / 680**0.5)


def test_sampled_weights_go_through_the_module():
    module, X = mlp(2, 3, 1), rows(5, 2)
    method = Laplace(predictive="sampled")
    posterior = credent.torch.fit(module, X, near(module, X), method=method, draws=3)
    nn.utils.vector_to_parameters(torch.tensor(posterior.trace_.draws[1, 2]), module.parameters())
    np.testing.assert_allclose(posterior.function_draws(X)[1, 2], module(X).detach())


def test_an_untrained_module_is_pointed_out():
    with pytest.warns(RuntimeWarning, match="Train it first"):
        credent.torch.fit(mlp(2, 3, 1), rows(50, 2), rows(50, seed=1))


def test_a_million_weights_are_refused_and_kronecker_takes_them():
    module, X = mlp(2, 1000, 1000, 1).float(), rows(10, 2).float()
    with pytest.raises(ValueError, match=r"GiB of memory.*kronecker"):
        credent.torch.fit(module, X, near(module, X))
    method = Laplace(covariance="kronecker")
    settings = {"prior": 1.0, "noise": 0.1, "chains": 1, "draws": 2}
    posterior = credent.torch.fit(module, X, near(module, X), method=method, **settings)
    assert (posterior.predict_dist(X[:2]).model_std > 0).all()
