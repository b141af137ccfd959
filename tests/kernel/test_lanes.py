"""Chains that run together in SIMD lanes must move as each would alone."""

from dataclasses import replace

import numpy as np
import pytest
from support.networks import FAMILIES, model_of, name_of, random_data

from credent._inference.engines.chain import Chain, Tuning
from credent._inference.engines.compiled import CompiledEngine
from credent._models.compiled.core import load_core
from credent._models.compiled.density import NetworkDensity

N_CHAINS = 19


def problem(family, rows=41):
    rng = np.random.default_rng(0)
    model = model_of(3, family, [5, 4], "monotone", "hierarchical", trend=True)
    data = replace(
        random_data(rng, rows, 3, family), weightings=rng.random((rows, 3)) < [1, 0.8, 0.4]
    )
    return NetworkDensity(model, data)


def chains_of(density, step_size=0.02):
    rng, chains = np.random.default_rng(1), []
    for i in range(N_CHAINS):
        position, velocity = 0.3 * rng.normal(size=(2, density.dim))
        tuning = Tuning(rng.uniform(0.5, 2, density.dim), step_size, 7, memory_steps=12)
        tuning.weighting, tuning.gradient_samples = i % 4 - 1, 3
        point = position, *density.weighted_logp_and_grad(position, tuning.weighting)
        state = rng.integers(2**64, size=4, dtype=np.uint64)
        chains.append(Chain(*point, velocity / np.linalg.norm(velocity), state, tuning))
    return chains


def advance(density, in_lanes, *arguments):
    engine = CompiledEngine(density, density.dim, in_lanes)
    return engine.start("mclmc", 1, lambda: None)(*arguments)


@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
def test_they_follow_the_same_paths_under_their_own_weightings(family):
    density = problem(family)
    together, alone = (advance(density, x, chains_of(density), 2) for x in (True, False))
    for found, expected in zip(together, alone, strict=True):
        np.testing.assert_allclose(found.draws, expected.draws, atol=2e-5)
        np.testing.assert_allclose(found.stats, expected.stats, rtol=1e-4, atol=2e-3)
        tolerance = 1e-3 * np.abs(expected.gradients).max()
        np.testing.assert_allclose(found.gradients, expected.gradients, atol=tolerance)


def test_a_chain_ignores_its_neighbours_and_how_a_tuned_run_is_cut():
    density, tuner = problem(FAMILIES[2]), load_core().PhaseTuner()
    tuner.n_blocks, tuner.last_block, tuner.n_moving = 2, 12, density.dim
    tuner.tunes_step = tuner.tunes_metric = True
    whole = advance(density, True, chains_of(density), 6, tuner)[3]
    chains = chains_of(density)[3:6]
    chains[1].tuning.step_size, parts = 1e30, []
    for count in (1, 3, 2):
        parts.append(advance(density, True, chains, count, tuner))
        for chain in chains:
            chain.iteration += count
    np.testing.assert_array_equal(np.vstack([part[0].draws for part in parts]), whole.draws)
    assert parts[0][1].last("divergences") > 0
    assert np.isfinite(parts[0][1].draws).all()


def test_a_lane_may_have_more_tiles_than_its_neighbours():
    density = problem(FAMILIES[2], rows=200)
    together, alone = (advance(density, x, chains_of(density, 0.005), 1) for x in (True, False))
    for found, expected in zip(together, alone, strict=True):
        np.testing.assert_allclose(found.draws, expected.draws, atol=2e-5)
        np.testing.assert_allclose(found.stats, expected.stats, rtol=1e-4, atol=2e-3)


def test_chains_with_different_lengths_are_refused():
    chains = chains_of(density := problem(FAMILIES[2]))
    chains[1].tuning.n_steps += 1
    with pytest.raises(ValueError, match="cannot share the lanes"):
        advance(density, True, chains, 1)
