"""Samplers on modules, through autograd and on the compiled kernel."""

import logging

import numpy as np
import pytest
import torch
from support.modules import Opaque, awkward, mlp, near, rows, seeded
from torch import nn

import credent
from credent import HMC
from credent._inference.sampling.statistics import mcse
from credent._models.reference import JointDensity
from credent.torch._problem import ModuleProblem

BRIEF = {"method": HMC(n_steps=2), "chains": 2, "warmup": 3, "draws": 3}


@pytest.mark.parametrize(("wrap", "engine"), [(lambda m: m, "compiled"), (Opaque, "pytorch")])
def test_a_linear_module_gives_the_conjugate_posterior(wrap, engine):
    X, y = np.c_[[-2, -1.8, -1, 1, 1.8, 2]], [-2, 1.2224, 4, 4, 1.2224, -2]
    settings = {"method": "nuts", "prior": 1.0, "noise": 0.1, "chains": 2, "draws": 200}
    posterior = credent.torch.fit(wrap(mlp(1, 1)), X, y, warmup=100, **settings)
    assert posterior.engine_ == engine
    draws = posterior.trace_.draws
    assert (abs(draws.mean(axis=(0, 1)) - [0, 1.0723461]) < 4 * mcse(draws)).all()
    assert (abs(draws.std(axis=(0, 1)) - [0.0246258, 0.0407909]) < 4 * mcse(draws, "sd")).all()


@pytest.mark.parametrize(
    ("likelihood", "n_outputs", "activation"),
    [
        ("gaussian", 2, nn.GELU),
        ("gaussian", 1, nn.SiLU),
        ("bernoulli", 1, nn.ReLU),
        ("categorical", 3, nn.Sigmoid),
    ],
)
@pytest.mark.parametrize("prior", [2.0, "hierarchical"])
def test_the_kernel_samples_the_modules_own_posterior(likelihood, n_outputs, activation, prior):
    """Each draw's energy, as the kernel reported it, is what the module itself gives there."""
    module, X = mlp(2, 4, 3, n_outputs, activation=activation), rows(10, 2)
    labels = np.arange(10) % max(2, n_outputs)
    y = rows(10, n_outputs, seed=1) if likelihood == "gaussian" else labels
    posterior = credent.torch.fit(module, X, y, likelihood=likelihood, prior=prior, **BRIEF)
    assert posterior.engine_ == "compiled"
    problem, result = posterior._problem, posterior._result
    density = JointDensity(
        result.prior, lambda parameters: problem.log_likelihood(result.family, parameters)
    )
    energy = [-density.logp_and_grad(draw)[0] for draw in result.trace.draws[:, -1]]
    np.testing.assert_allclose(result.trace.stats["potential_energy"][:, -1], energy, rtol=1e-4)


def test_the_kernel_says_so(caplog):
    module = nn.Sequential(nn.Flatten(), mlp(4, 3), nn.Tanh(), nn.Dropout(), mlp(3, 1))
    with caplog.at_level(logging.INFO, "credent"):
        posterior = credent.torch.fit(module, rows(5, 2, 2), rows(5), **BRIEF)
    assert "compiled kernel" in caplog.text
    assert "compiled kernel" in repr(posterior)


def test_any_modules_last_layer_runs_on_the_kernel():
    module, X = awkward().eval(), rows(30, 2)
    y = near(module, X)
    settings = {"parameters": "last-layer", "prior": 1.0, "noise": 0.1}
    sampled = credent.torch.fit(module, X, y, method="nuts", draws=4000, **settings)
    exact = credent.torch.fit(module, X, y, optimise=True, **settings).predict_dist(X)
    assert (sampled.engine_, sampled.parameter_names_) == ("compiled", ["head.weight", "head.bias"])
    draws = sampled.function_draws(X)
    assert (abs(draws.mean(axis=(0, 1)) - exact.mean) < 4.5 * mcse(draws)).all()
    assert (abs(draws.std(axis=(0, 1)) - exact.model_std) < 4.5 * mcse(draws, "sd")).all()


def hooked():
    module = mlp(2, 2, 2)
    module[1].register_forward_hook(lambda layer, inputs, output: 2 * output)
    return module


def tied():
    module = mlp(2, 2, 2)
    module[2].weight = module[0].weight
    return module


def partly_frozen():
    module = mlp(2, 2, 2)
    module[0].bias.requires_grad_(False)
    return module


@pytest.mark.parametrize(
    "build",
    [
        hooked,
        tied,
        partly_frozen,
        awkward,
        lambda: mlp(2, 2, 2, activation=nn.ELU),
        lambda: mlp(2, 2, 2, activation=lambda: nn.GELU("tanh")),
        lambda: nn.Sequential(mlp(2, 2, 2), nn.ReLU(), mlp(2, 2)),
        lambda: nn.Sequential(mlp(2, 2), nn.Softplus()),
        lambda: nn.Sequential(mlp(2, 2), nn.Hardtanh(-100, 100)),
        lambda: nn.Linear(2, 2, bias=False),
    ],
)
def test_other_modules_run_on_autograd(build):
    posterior = credent.torch.fit(seeded(build), rows(6, 2), rows(6, 2, seed=1), **BRIEF)
    assert posterior.engine_ == "pytorch"
    assert np.isfinite(posterior.predict_dist(rows(3, 2)).std).all()


def test_a_given_metric_follows_the_modules_order():
    masses = np.arange(1.0, 10)
    settings = {**BRIEF, "method": HMC(n_steps=2, inverse_mass=masses), "prior": 1, "noise": 1}
    posterior = credent.torch.fit(mlp(2, 2, 1), rows(5, 2), rows(5), **settings)
    np.testing.assert_allclose(posterior.trace_.settings["inverse_mass"], [masses, masses])


def test_mclmc_on_autograd_learns_the_function_and_its_noise():
    X = rows(100, 1)
    y = torch.sin(2 * X[:, 0]) + 0.1 * rows(100, seed=1)
    posterior = credent.torch.fit(
        Opaque(mlp(1, 8, 1)), X, y, method="auto", chains=2, warmup=30, draws=20
    )
    dist = posterior.predict_dist(X)
    assert np.sqrt(np.mean((dist.mean - np.sin(2 * X[:, 0].numpy())) ** 2)) < 0.1
    assert dist.noise_std[0] == pytest.approx(0.1, rel=4 / 200**0.5)
    assert posterior.diagnostics_.ok


def test_an_interrupt_keeps_the_draws(monkeypatch):
    calls, original = iter(range(40)), ModuleProblem.log_likelihood

    def interrupted(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return original(*arguments)

    monkeypatch.setattr(ModuleProblem, "log_likelihood", interrupted)
    with pytest.raises(KeyboardInterrupt) as caught:
        credent.torch.fit(Opaque(mlp(2, 1)), rows(5, 2), rows(5), method="hmc")
    assert caught.value.posterior.trace_.partial
    assert caught.value.posterior.predict(rows(3, 2)).shape == (3,)
