"""The PyTorch engine against the compiled one."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import stats
from support.harness import FALSE_ALARM_RATE
from support.networks import FAMILIES, name_of, problem

from credent._inference.engines.chain import STATISTICS, Chain, Tuning
from credent._inference.engines.compiled import CompiledEngine
from credent._inference.engines.pytorch import density as torch_density
from credent._inference.engines.pytorch import open_engine
from credent._inference.engines.pytorch.random import uniform
from credent._inference.engines.pytorch.transitions import TRANSITIONS
from credent._models import ACTIVATIONS, Data, Prior
from credent._models.compiled.density import NetworkDensity


def check_density(model, data, device):
    engine = open_engine(model, data, "mclmc", device)
    positions = np.random.default_rng(1).normal(0, 0.5, (3, model.prior.dim))
    results = engine.batch_density(torch.tensor(positions, device=engine.device))
    compiled = NetworkDensity(model, data)
    for position, logp, gradient in zip(
        positions, *(r.cpu().numpy() for r in results), strict=True
    ):
        expected_logp, expected = compiled.logp_and_grad(position)
        # Both round to float32, at about 1e-7 an operation.
        np.testing.assert_allclose(logp, expected_logp, rtol=1e-5)
        np.testing.assert_allclose(gradient, expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("hidden", [(), (4, 3)])
@pytest.mark.parametrize("likelihood", FAMILIES, ids=name_of)
def test_density_for_each_likelihood(device, likelihood, hidden):
    check_density(*problem(likelihood, "tanh", hidden)[:2], device)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_density_for_each_activation_under_a_fixed_prior(device, activation):
    model, data, _ = problem(FAMILIES[2], activation)
    check_density(replace(model, prior=Prior.fixed(model.prior.sd)), data, device)


def test_density_with_a_trend(device):
    check_density(*problem(FAMILIES[2], "mixed", trend=True)[:2], device)


def test_density_over_many_tiles_and_passes(device, monkeypatch):
    monkeypatch.setattr(torch_density, "_ACTIVATIONS_AT_ONCE", 200_000)
    model, _, _ = problem(FAMILIES[2], "silu", hidden=(12, 12))
    check_density(model, Data(*np.random.default_rng(0).normal(size=(2, 5001, 2))), device)


def test_an_outlying_target_with_a_huge_error(device):
    model, data, _ = problem(FAMILIES[2], "tanh", plain=True)
    data.targets[0, 0], data.errors[0, 0] = 1e12, 1e12
    check_density(model, data, device)


def new_chains(engine, position, tunings):
    rng, (logp, gradient) = np.random.default_rng(0), engine.density.logp_and_grad(position)
    chain = Chain(position, logp, gradient, np.eye(len(position))[0], None, None)
    return [
        replace(deepcopy(chain), random_state=rng.integers(2**64, size=4, dtype="u8"), tuning=each)
        for each in tunings
    ]


@pytest.mark.parametrize("sampler", TRANSITIONS)
def test_an_iteration_has_the_compiled_distribution_including_divergences(device, sampler):
    model, data, position = problem(FAMILIES[9], "tanh", plain=True)
    step_size = {"hmc": 0.15, "mams": 1.5, "mclmc": 1.1}[sampler]
    tuning = Tuning(np.ones(len(position)), step_size, 6.5, sampler != "mclmc", 10, 7.0, 1.0)
    if sampler == "mclmc":
        tuning.gradient_samples = 3
    compiled = CompiledEngine(NetworkDensity(model, data), len(position))
    samples = []
    for engine in (compiled, open_engine(model, data, sampler, device)):
        chains = new_chains(engine, position, [tuning] * 1500)
        blocks = engine.start(sampler, 1, lambda: None)(chains, 1)
        rows = [
            [*b.stats[0], *b.gradients.sum(axis=1), np.linalg.norm(b.draws - position)]
            for b in blocks
        ]
        samples.append(np.round(rows, 9))
        assert 0.05 < np.mean(samples[-1][:, STATISTICS.index("divergences")] > 0) < 0.95
    chances = stats.ks_2samp(*samples, method="asymp").pvalue
    assert chances.min() > FALSE_ALARM_RATE / len(chances), chances


@pytest.mark.parametrize("sampler", TRANSITIONS)
def test_a_chain_ignores_its_neighbours_and_how_the_run_is_cut(device, sampler):
    model, data, position = problem(FAMILIES[2], "tanh")
    engine = open_engine(model, data, sampler, device)
    advance = engine.start(sampler, 1, lambda: None)
    calm = Tuning(np.ones(len(position)), 0.05, 3.0, jitter=sampler != "mclmc")
    whole, _ = advance(new_chains(engine, position, [calm, calm]), 4)
    chains = new_chains(engine, position, [calm, replace(calm, step_size=1e30, n_steps=9.0)])
    (early, _), (late, wild) = advance(chains, 1), advance(chains, 3)
    np.testing.assert_array_equal(np.concatenate([early.draws, late.draws]), whole.draws)
    assert wild.last("divergences") > 0
    np.testing.assert_array_equal(chains[1].position, position)
    assert np.isfinite(chains[1].velocity).all()


@pytest.mark.parametrize("n_steps", [3, 11])
def test_a_noiseless_path_along_rotated_axes_is_the_compiled_one(device, n_steps):
    model, data, position = problem(FAMILIES[1], "tanh")
    rng, dim = np.random.default_rng(0), len(position)
    tuning = Tuning(rng.uniform(0.5, 2, dim), 0.2, n_steps, memory_steps=1e18, gradient_samples=4)
    tuning.axes = [
        tuple(np.ascontiguousarray(stats.ortho_group.rvs(n, random_state=rng)) for n in layer.shape)
        for layer in model.network.layers(position)
    ]

    def path(engine):
        return engine.start("mclmc", 1, lambda: None)(new_chains(engine, position, [tuning]), 1)[0]

    compiled = CompiledEngine(NetworkDensity(model, data), dim)
    tuning.energy_limit = 4 * path(compiled).last("energy_error")  # low enough to work the brake
    expected, block = path(compiled), path(open_engine(model, data, "mclmc", device))
    assert expected.last("divergences") == 0
    assert expected.last("energy_error") > tuning.energy_limit / 10
    for actual, wanted in zip(block, expected, strict=True):
        np.testing.assert_allclose(actual, wanted, atol=1e-5 * np.abs(wanted).max())


def test_the_stream_is_splitmix64():
    def next_number(state):
        for places, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            state = (state ^ state >> places) * multiplier % 2**64
        return ((state >> 12) + 0.5) / 2**52

    streams = torch.tensor([[-5]])
    drawn = torch.cat([uniform(streams, 3), uniform(streams, 4)], dim=1)[0].tolist()
    assert drawn == [next_number((i * 0x9E3779B97F4A7C15 - 5) % 2**64) for i in range(1, 8)]
