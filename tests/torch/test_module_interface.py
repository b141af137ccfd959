"""What `credent.torch` accepts, what it refuses, and what it leaves alone."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from support.modules import awkward, mlp, near, rows, seeded
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import credent
from credent import HMC, Laplace

METHODS = [
    Laplace(),
    Laplace(covariance="kronecker"),
    Laplace(covariance="diagonal", predictive="sampled"),
    HMC(n_steps=2),
]
X = rows(12, 2)
Y = near(awkward().eval(), X)


def fit(module, X=X, y=Y, **settings):
    return credent.torch.fit(module, X, y, **{"chains": 2, "warmup": 3, "draws": 5, **settings})


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_the_module_the_data_and_the_global_generator_are_unchanged(method):
    module, inputs = awkward(), X.clone()
    state, random_state = deepcopy(module.state_dict()), torch.get_rng_state()
    flags = [parameter.requires_grad for parameter in module.parameters()]
    posterior = fit(module, inputs, method=method)
    first = posterior.function_draws(inputs)
    torch.testing.assert_close(module.state_dict(), state, rtol=0, atol=0)
    assert all(layer.training and not layer._forward_hooks for layer in module.modules())
    assert [parameter.requires_grad for parameter in module.parameters()] == flags
    assert all(parameter.grad is None for parameter in module.parameters())
    assert torch.equal(inputs, X)
    assert torch.equal(torch.get_rng_state(), random_state)

    module.frozen.weight.zero_()
    np.testing.assert_array_equal(posterior.function_draws(X), first)
    np.testing.assert_allclose(posterior.function_draws(X[3:4]), first[:, :, 3:4])


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_a_saved_posterior_loads_against_a_fresh_module(method, tmp_path):
    posterior = fit(awkward(), method=method)
    posterior.save(tmp_path / "posterior")
    loaded = credent.torch.load(tmp_path / "posterior", seeded(type(awkward()), seed=5))
    np.testing.assert_array_equal(loaded.function_draws(X), posterior.function_draws(X))
    np.testing.assert_array_equal(loaded.predict_dist(X).std, posterior.predict_dist(X).std)
    assert str(loaded.diagnostics_) == str(posterior.diagnostics_)
    assert repr(loaded) == repr(posterior)


def test_another_module_or_a_damaged_file_is_refused(tmp_path):
    path, module = tmp_path / "posterior", mlp(2, 3, 2)
    fit(module, y=near(module, X)).save(path)
    for other in (mlp(2, 4, 2), mlp(2, 3, 2, 2), mlp(2, 3, 2, activation=nn.ReLU)):
        with pytest.raises(ValueError, match="another module"):
            credent.torch.load(path, other)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match="damaged"):
        credent.torch.load(path, module)


@pytest.mark.parametrize(
    ("choice", "names"),
    [
        ("last-layer", ["head.weight", "head.bias"]),
        ("norm", ["norm.weight", "norm.bias"]),
        (["tied.weight", "head.bias"], ["head.bias", "twice.weight"]),
    ],
)
def test_choosing_parameters(choice, names):
    assert fit(awkward(), parameters=choice).parameter_names_ == names


def test_loaders_arrays_and_column_targets_give_the_same_fit():
    module = mlp(2, 3, 1)
    y = near(module, X)
    expected = fit(module, y=y[:, 0]).predict_dist(X).std
    assert expected.shape == (12,)
    loader = DataLoader(TensorDataset(X, y), 5, shuffle=True, generator=torch.Generator())
    for data in ((X, y), (X.tolist(), y.numpy()), (loader, None)):
        np.testing.assert_allclose(fit(module, *data).predict_dist(X).std, expected[:, None], 1e-5)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("method", METHODS[1::2], ids=str)
def test_it_works_where_gradients_are_off(mode, method):
    expected, module = fit(awkward(), method=method).predict_dist(X).std, awkward()
    with mode():
        found = fit(module, X.clone(), method=method).predict_dist(X.clone()).std
    np.testing.assert_array_equal(found, expected)


def test_embeddings_half_precision_and_squeezed_outputs():
    class Tokens(nn.Sequential):
        def forward(self, x):
            return super().forward(x).squeeze()

    module = seeded(lambda: Tokens(nn.Embedding(5, 2), nn.Flatten(), nn.Linear(6, 1))).bfloat16()
    tokens = np.arange(36).reshape(12, 3) % 5
    y = near(module, torch.tensor(tokens))
    assert (fit(module, tokens, y).predict_dist(tokens[:1]).model_std > 0).all()


@pytest.mark.parametrize(("likelihood", "n_outputs"), [("bernoulli", 1), ("categorical", 3)])
def test_classes_with_the_estimators_plots(likelihood, n_outputs):
    points, n_classes = 3 * rows(60, 2), max(2, n_outputs)
    labels = np.argsort(np.argsort(points[:, 0].numpy())) * n_classes // 60
    module = mlp(2, n_outputs).float()
    posterior = fit(module, points, labels, likelihood=likelihood, optimise=True, draws=50)
    assert posterior.predict_proba(points).sum(axis=1) == pytest.approx(1)
    assert np.mean(posterior.predict(points) == labels) > 0.9
    assert posterior.diagnostics_.ok
    axes = Figure().subplots(3)
    assert credent.plots.decision_surface(
        posterior, points, labels, resolution=5, ax=axes[0]
    ).images
    assert credent.plots.uncertainty_surface(posterior, points, resolution=5, ax=axes[1]).images
    assert len(credent.plots.potential_energy(posterior, ax=axes[2]).lines) == 2
    with pytest.raises(ValueError, match="predict_proba"):
        posterior.predict_dist(points)


class Noisy(nn.Linear):
    def forward(self, x):
        return nn.functional.dropout(super().forward(x).repeat(1, 20)).mean(dim=1)


@pytest.mark.parametrize(
    ("module", "arguments", "message"),
    [
        (mlp(2, 2), {"y": Y[:, 0]}, r"shape \(12, 2\)"),
        (mlp(2, 1), {"y": Y}, r"shape \(12, 1\) or \(12,\)"),
        (mlp(2, 2), {"y": Y[:5]}, "shape"),
        (mlp(2, 2), {"y": None}, "y is missing"),
        (mlp(2, 2), {"y": Y / 0}, "infinite"),
        (mlp(2, 2), {"X": X / 0}, "infinite"),
        (mlp(2, 2), {"X": X[:0]}, "no rows"),
        (mlp(2, 2), {"X": [["a", "b"]]}, "numbers"),
        (mlp(2, 2), {"X": DataLoader(X), "y": None}, "pairs"),
        (mlp(3, 2), {}, "cannot take X"),
        (mlp(2, 2), {"X": X[:, None]}, "must return a tensor"),
        (mlp(2, 2), {"likelihood": "poisson"}, "likelihood"),
        (mlp(2, 2), {"likelihood": "bernoulli"}, "one logit"),
        (mlp(2, 1), {"likelihood": "categorical"}, "each class"),
        (mlp(2, 2), {"likelihood": "categorical", "y": np.arange(12)}, "from 0 to 1; row 2"),
        (mlp(2, 1), {"likelihood": "bernoulli", "y": np.ones(12), "noise": 1}, "no noise"),
        (nn.Sequential(mlp(2, 1), nn.Sigmoid()), {"likelihood": "bernoulli"}, "logits"),
        (nn.Sequential(mlp(2, 2), nn.Softmax(1)), {"likelihood": "categorical"}, "logits"),
        (Noisy(2, 1), {"y": Y[:, 0]}, "random"),
        (mlp(2, 2).requires_grad_(False), {}, "nothing uncertain"),
        (awkward(), {"parameters": ["frozen"]}, "frozen"),
        (awkward(), {"parameters": ["hea"]}, "none called 'hea'"),
        (mlp(2, 2), {"prior": -1}, "prior"),
        (mlp(2, 2), {"noise": "varying"}, "noise"),
        (mlp(2, 2), {"noise": [1, 2, 3]}, "noise"),
        (mlp(2, 2), {"method": "exact"}, "method"),
        (mlp(2, 2), {"method": "nuts", "optimise": True}, "optimise"),
        (mlp(2, 2), {"method": Laplace(curvature="hessian", covariance="kronecker")}, "Kronecker"),
        (mlp(2, 2), {"draws": 10**9}, "limit"),
        (nn.LazyLinear(2), {}, "lazy"),
        (np.tanh, {}, "torch.nn.Module"),
    ],
)
def test_bad_input_is_refused(module, arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(module, **arguments)


@pytest.mark.parametrize("inputs", [X[0], X[:, :1], X[:, None]], ids=lambda x: str(x.shape))
def test_rows_of_another_shape_are_refused_in_prediction(inputs):
    with pytest.raises(ValueError, match="shape"):
        fit(awkward()).predict(inputs)
