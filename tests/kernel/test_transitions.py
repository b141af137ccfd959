"""The parts of a transition that the statistical harness cannot see."""

from functools import partial

import numpy as np
import pytest

from credent import BNNRegressor, Density
from credent._inference.engines.chain import Chain, Tuning
from credent._inference.engines.compiled import CompiledEngine
from credent._inference.sampling.methods import SAMPLERS
from credent._models import Network


def advance(density, sampler, tuning, start, iterations=1):
    rng = np.random.default_rng(0)
    velocity = np.full(len(start), len(start) ** -0.5)
    random_state = rng.integers(2**64, size=4, dtype=np.uint64)
    chain = Chain(start.copy(), *density.logp_and_grad(start), velocity, random_state, tuning)
    step = CompiledEngine(density, len(start)).start(sampler, 1, lambda: None)
    return chain, [step([chain], count)[0] for count in np.atleast_1d(iterations)]


def turn(network, factors, vector):
    result = vector.copy()
    for layer, (left, right) in zip(network.layers(result), factors, strict=True):
        layer[:] = left @ layer @ right.T
    return result


def wave_density(rows):
    x = np.linspace(-2, 2, rows)[:, None]
    density = BNNRegressor(hidden=[7], activation="tanh", noise=0.1).density(x, np.sin(2 * x[:, 0]))
    return density, 0.3 * np.random.default_rng(1).normal(size=density.dim)


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_cutting_a_run_into_calls_changes_no_draw(sampler, dense):
    density, start = wave_density(40)
    scale = np.eye(len(start)) if dense else np.ones(len(start))
    tuning = Tuning(scale, 0.002, n_steps=5, jitter=sampler != "mclmc", max_depth=4, memory_steps=9)
    _, (whole,) = advance(density, sampler, tuning, start, 12)
    _, parts = advance(density, sampler, tuning, start, [1, 7, 4])
    np.testing.assert_array_equal(np.concatenate([part.draws for part in parts]), whole.draws)
    assert not np.array_equal(whole.draws[-1], start)


@pytest.mark.parametrize("widths", [(1, 1), (3, 5, 2), (17, 33, 1), (128, 128, 3)])
def test_axes_equal_the_dense_change_of_coordinates(widths):
    rng, network = np.random.default_rng(2), Network(widths, "tanh")
    dim = network.n_weights + 2
    axes = [
        [np.linalg.qr(rng.normal(size=(n, n)))[0].copy() for n in x.shape] for x in network.blocks
    ]
    from_axes = partial(turn, network, axes)
    onto_axes = partial(turn, network, [(left.T, right.T) for left, right in axes])
    scale, precision = rng.uniform(0.5, 2, size=(2, dim))

    def original(q):
        return -0.5 * precision @ q**2, -precision * q

    def along_axes(coordinates):
        logp, gradient = original(from_axes(coordinates))
        return logp, onto_axes(gradient)

    start, settings = rng.normal(size=dim), {"step_size": 0.3, "n_steps": 6, "memory_steps": 9}
    turned, _ = advance(Density(original), "mclmc", Tuning(scale, axes=axes, **settings), start)
    plain_start = onto_axes(start)
    plain, _ = advance(Density(along_axes), "mclmc", Tuning(scale, **settings), plain_start)
    np.testing.assert_allclose(turned.position, from_axes(plain.position), atol=1e-5)


@pytest.mark.parametrize("n_steps", [1, 3, 8, 21])
def test_gradient_samples_end_with_the_last_step(n_steps):
    density, start = wave_density(40)
    tuning = Tuning(np.ones(len(start)), 0.002, n_steps, gradient_samples=8)
    chain, (block,) = advance(density, "mclmc", tuning, start)
    np.testing.assert_array_equal(block.gradients[-1], chain.gradient)
    assert len(np.unique(block.gradients, axis=0)) == min(n_steps, 8)


def test_the_brake_frees_a_chain_whose_step_is_far_too_long():
    stiff = Density(lambda q: (-5e5 * q @ q, -1e6 * q))
    tuning = Tuning(np.ones(20), 1.0, n_steps=200, memory_steps=200, energy_limit=20)
    _, (block,) = advance(stiff, "mclmc", tuning, np.full(20, 1e-3))
    assert 0 < block.last("divergences") < 20


def test_mini_batch_steps_cost_part_of_a_gradient_and_hold_coordinates_with_zero_scale():
    density, start = wave_density(2304)
    scale = np.r_[np.ones(len(start) - 1), 0]
    tuning = Tuning(scale, 0.02, 1440, memory_steps=16, energy_limit=0.3, mini_batch=True)
    chain, (block,) = advance(density, "mclmc", tuning, start)
    assert density.logp_and_grad(chain.position)[0] > 0 > density.logp_and_grad(start)[0]
    assert chain.position[-1] == start[-1]
    assert round(block.last("gradients")) in (80, 90)  # by the size of the build's tiles
