"""The rules by which the core tunes a chain."""

import numpy as np
import pytest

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
