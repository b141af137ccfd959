"""The rules by which the core tunes a chain."""

import numpy as np
import pytest
from scipy.stats import kstest

from credent import Density
from credent._inference.engines.chain import STATISTICS, Chain, Tuning
from credent._inference.engines.compiled import CompiledEngine
from credent._models.compiled.core import load_core


def new_chain(dim, **tuning):
    position, velocity = np.random.default_rng(0).normal(size=(2, dim))
    point, state = (position, -position @ position / 2, -position), np.arange(1, 5, dtype=np.uint64)
    return Chain(*point, velocity / np.linalg.norm(velocity), state, Tuning(np.ones(dim), **tuning))


def tuned(sampler, tuner, statistic):
    engine = CompiledEngine(Density(lambda q: (-q @ q / 2, -q)), 20)
    chain = new_chain(20, step_size=0.3, n_steps=6, memory_steps=6, jitter=sampler == "hmc")
    (block,) = engine.start(sampler, 1, lambda: None)([chain], 1200, tuner)
    return block.stats[400:, STATISTICS.index(statistic)]


@pytest.mark.parametrize("target", [0.6, 0.9])
def test_the_step_size_reaches_the_target_acceptance(target):
    acceptances = tuned("hmc", load_core().AcceptanceTuner(target, 100, True), "acceptance")
    assert acceptances.mean() == pytest.approx(target, abs=0.02)


@pytest.mark.parametrize("target", [0.01, 0.1])
def test_the_step_size_reaches_the_target_energy_error(target):
    errors = tuned("mclmc", load_core().EnergyTuner(target), "energy_error")
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(target, rel=0.15)


def test_the_metric_finds_the_axes_and_curvatures_of_a_layer():
    rng, sds = np.random.default_rng(1), (np.geomspace(3, 30, 6), np.geomspace(1, 6, 4))
    left, right = (np.linalg.qr(rng.normal(size=(len(x), len(x))))[0] for x in sds)
    chain = new_chain(25, step_size=1.0, axes=[(np.eye(6), np.eye(4))])
    tuner, start = load_core().PhaseTuner(), chain.velocity
    tuner.tunes_metric, tuner.last_block, tuner.n_moving = True, 200, 24
    for done in range(1, 201):
        assert done < 3 or chain.tuning.scale[-1] == 0
        layers = left @ (np.outer(*sds) * rng.normal(size=(2, 6, 4))) @ right.T
        gradients = np.c_[layers.reshape(2, -1), rng.normal(0, 50, 2)]
        tuner.update(chain, np.zeros(len(STATISTICS)), gradients, done)
    ((found_left, found_right),) = chain.tuning.axes
    rows, columns = np.abs(left.T @ found_left), np.abs(right.T @ found_right)
    assert min(rows.max(axis=1).min(), columns.max(axis=1).min()) > 0.97
    expected = np.r_[np.outer(sds[0][rows.argmax(0)], sds[1][columns.argmax(0)]).ravel(), 50]
    np.testing.assert_allclose(chain.tuning.scale, (1 + expected**2) ** -0.3, rtol=0.2)
    turned_back = found_left @ chain.velocity[:-1].reshape(6, 4) @ found_right.T
    np.testing.assert_allclose(turned_back.ravel(), start[:-1], atol=1e-5)


def test_a_wide_layer_with_few_gradients_keeps_orthogonal_axes():
    """Most of its eigenvalues are 0, and its gradients' squares overflow float32."""
    rng, tuner = np.random.default_rng(2), load_core().PhaseTuner()
    chain = new_chain(90, step_size=1.0, axes=[(np.eye(45), np.eye(2))])
    tuner.tunes_metric, tuner.last_block, tuner.n_moving = True, 300, 90
    directions = np.linalg.qr(rng.normal(size=(45, 3)))[0]
    for done in range(1, 301):
        layers = directions @ ([[9e20], [3e20], [1e20]] * rng.normal(size=(2, 3, 2)))
        tuner.update(chain, np.zeros(len(STATISTICS)), layers.reshape(2, -1), done)
    ((left, _),) = chain.tuning.axes
    np.testing.assert_allclose(left.T @ left, np.eye(45), atol=1e-5)
    assert np.abs(directions.T @ left).max(axis=1).min() > 0.99


def test_mclmc_refreshes_its_velocity_with_independent_normal_noise():
    dim = 20_001
    chain = new_chain(dim, step_size=1.0, n_steps=1, memory_steps=0.1)
    chain.gradient, chain.logp, before = np.zeros(dim), 0.0, chain.velocity
    engine = CompiledEngine(Density(lambda q: (0.0, 0 * q)), dim)
    engine.start("mclmc", 1, lambda: None)([chain], 1)
    noise = chain.velocity * np.sqrt(dim)
    assert kstest(noise, "norm").pvalue > 1e-3
    first, second = noise[: dim // 2], noise[dim // 2 + 1 :]  # each pair shares a random word
    for a, b in ((noise, before), (first, second), (first**2, second**2)):
        assert abs(np.corrcoef(a, b)[0, 1]) < 4 / np.sqrt(len(a))
