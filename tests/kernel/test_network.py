"""Every build of the kernel against the float64 reference."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.networks import FAMILIES, model_of, name_of, random_data

from credent._data.architecture import build_model
from credent._models import ACTIVATIONS, Bernoulli, Count, Data, Network, Noise, reference
from credent._models.compiled.core import instruction_set, load_core, supported_instruction_sets
from credent._models.compiled.density import NetworkDensity, forward

examples = settings(max_examples=120, deadline=None, derandomize=True, database=None)

# Around the edges of a vector, a register block, a tile and a shard.
row_counts = st.integers(1, 300) | st.sampled_from([15, 16, 17, 127, 128, 129, 4096, 4097, 8300])
hidden_widths = st.lists(st.integers(1, 21), max_size=3)
seeds = st.integers(0, 2**32 - 1)


def random_problem(seed, rows, inputs, hidden, activation, family, prior):
    rng = np.random.default_rng(seed)
    model = model_of(inputs, family, hidden, activation, prior, trend=seed % 3 == 0)
    position = 0.3 * rng.normal(size=model.prior.dim)
    position[len(model.prior.sd) :] -= 0.3
    return model, random_data(rng, rows, inputs, family, plain=seed % 2), position


@examples
@given(
    seeds,
    row_counts,
    st.integers(1, 11),
    hidden_widths,
    st.sampled_from(ACTIVATIONS),
    st.sampled_from(FAMILIES),
    st.sampled_from(["hierarchical", 0.7]),
)
def test_log_density_and_gradient(seed, rows, inputs, hidden, activation, family, prior):
    if activation == "relu":
        rows = min(rows, 300)  # among thousands, a row falls within rounding of a kink
    model, data, position = random_problem(seed, rows, inputs, hidden, activation, family, prior)
    logp, gradient = NetworkDensity(model, data).logp_and_grad(position)
    true_logp, true_gradient = reference.ReferenceDensity(model, data).logp_and_grad(position)
    assert logp == pytest.approx(true_logp, rel=1e-5, abs=1e-6 * rows)
    np.testing.assert_allclose(gradient, true_gradient, atol=2e-5 * np.abs(true_gradient).max())


@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
@pytest.mark.parametrize("distance", [0.3, 4, 30])
def test_each_family_holds_far_into_its_tails(family, distance):
    """Row by row, so that no large term can hide the error of a small one."""
    rng, model = np.random.default_rng(0), model_of(1, family, [], prior=1e6)
    data = random_data(rng, 24, 1, family)
    for row in range(len(data)):
        position = rng.normal(size=model.prior.dim)
        model.network.layers(position)[0][:, : family.n_functions] *= distance / 3
        one = data[row : row + 1]
        logp, gradient = NetworkDensity(model, one).logp_and_grad(position)
        true_logp, true_gradient = reference.ReferenceDensity(model, one).logp_and_grad(position)
        assert logp == pytest.approx(true_logp, rel=1e-5, abs=1e-4)
        # A class's gradient is 1 − p, which float32 resolves no finer than its own epsilon.
        tolerance = 1e-4 * np.abs(true_gradient).max() + np.finfo(np.float32).eps
        np.testing.assert_allclose(gradient, true_gradient, atol=tolerance)


@pytest.mark.parametrize("count", [0, 1, 7, 300, 2**20])
@pytest.mark.parametrize("noise_level", [-9, -3, 0, 5])
def test_counts_hold_from_nearly_poisson_to_very_dispersed(count, noise_level):
    model = model_of(1, Count(Noise("constant", (1.0,))), [], prior=1e3)
    data = Data(np.zeros((1, 1)), np.full((1, 1), float(count)))
    position = np.float32([0, np.log(count + 1 + count**0.5), noise_level]).astype(float)
    logp, gradient = NetworkDensity(model, data).logp_and_grad(position)
    true_logp, true_gradient = reference.ReferenceDensity(model, data).logp_and_grad(position)
    assert logp == pytest.approx(true_logp, abs=1e-5)
    np.testing.assert_allclose(gradient, true_gradient, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_whole_blocks_and_partial_ones_give_the_same_bits(activation):
    rng, network = np.random.default_rng(0), Network((3, 8, 11, 1), activation)
    weights, x = rng.normal(size=(2, network.n_weights)), rng.normal(size=(144, 3))
    np.testing.assert_array_equal(
        forward(network, weights, x)[:, :4], forward(network, weights, x[:4])
    )


@pytest.mark.parametrize("rows", [9, 300, 8300])
def test_inputs_read_in_place_give_the_same_gradient(rows, monkeypatch):
    model, data, position = random_problem(0, rows, 3, [5], "mixed", FAMILIES[2], "hierarchical")
    copied = NetworkDensity(model, data).logp_and_grad(position)
    monkeypatch.setattr("credent._models.compiled.density.MAX_COPIED_ROWS", 0)
    evaluator = NetworkDensity(model, data).evaluator(threads=2)  # it outlives its density
    np.testing.assert_equal(evaluator.logp_and_grad(position), copied)


@examples
@given(seeds, st.sampled_from([250, 289, 5000]), hidden_widths, st.sampled_from(FAMILIES))
def test_categories_that_are_looked_up_give_the_same_gradient(seed, rows, hidden, family):
    rng, pools = np.random.default_rng(seed), [9, 1, 3, 20, 8][: 1 + seed % 5]
    model = build_model(pools, hidden, "mixed", family, "hierarchical", bool(hidden and seed % 3))
    blocks = [np.eye(size)[rng.permutation(rows) % size] - rng.random(size) for size in pools]
    blocks[-1] += rng.normal(size=(rows, 1)) * (len(pools) == 5)  # an ARD group, not one-hot
    data = replace(random_data(rng, rows, 1, family), inputs=np.hstack(blocks))
    density, position = NetworkDensity(model, data), 0.3 * rng.normal(size=model.prior.dim)
    assert density._lookups.chosen.sum() == 9 + 20 * (len(pools) > 3)
    logp, gradient = density.evaluator(threads=2).logp_and_grad(position)
    true_logp, true_gradient = reference.ReferenceDensity(model, data).logp_and_grad(position)
    assert logp == pytest.approx(true_logp, rel=1e-5, abs=1e-6 * rows)
    np.testing.assert_allclose(gradient, true_gradient, atol=2e-5 * np.abs(true_gradient).max())


@examples
@given(seeds, st.integers(1, 11), hidden_widths, st.sampled_from(ACTIVATIONS))
def test_a_single_row_has_the_same_outputs_to_the_last_bit(seed, inputs, hidden, activation):
    model, data, position = random_problem(seed, 2, inputs, hidden, activation, FAMILIES[2], 0.7)
    draws = np.stack([position, -3 * position])
    alone, together = (forward(model.network, draws, data.inputs[:n]) for n in (1, 2))
    np.testing.assert_array_equal(alone, together[:, :1])


@pytest.mark.parametrize("rows", [9, 300, 8300])
def test_a_weighting_leaves_rows_out(rows):
    model, data, position = random_problem(0, rows, 3, [5], "mixed", FAMILIES[2], "hierarchical")
    weightings = (np.arange(rows)[:, None] + [0, 1]) % 3 > 0
    density = NetworkDensity(model, replace(data, weightings=weightings))
    logp, gradient = density.weighted_logp_and_grad(position, 1)
    reweighted = replace(data, weights=data.fields.get("weights", 1) * weightings[:, 1:])
    true_logp, true_gradient = NetworkDensity(model, reweighted).logp_and_grad(position)
    assert (
        density.logp_and_grad(position)[0] == NetworkDensity(model, data).logp_and_grad(position)[0]
    )
    assert logp == pytest.approx(true_logp, rel=1e-5)
    np.testing.assert_allclose(gradient, true_gradient, atol=2e-5 * np.abs(true_gradient).max())


@examples
@given(seeds, row_counts, st.integers(1, 11), hidden_widths, st.sampled_from(ACTIVATIONS))
def test_forward_pass(seed, rows, inputs, hidden, activation):
    rng = np.random.default_rng(seed)
    network = Network(
        (inputs, *hidden, int(rng.integers(1, 7))), activation, bool(hidden and seed % 2)
    )
    weights, x = 0.4 * rng.normal(size=(3, network.n_weights)), rng.normal(size=(rows, inputs))
    outputs, expected = forward(network, weights, x), reference.forward(network, weights, x)
    np.testing.assert_allclose(outputs, expected, atol=1e-5 * max(1, np.abs(expected).max()))
    np.testing.assert_array_equal(forward(network, weights, x[-1:]), outputs[:, -1:])


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_activations_hold_far_from_zero_and_pass_on_nan(activation):
    network, identity = Network((1, 1, 1), activation), np.array([[1.0, 0.0, 1.0, 0.0]])
    magnitudes = np.geomspace(1e-6, 1e18, 400)
    z = np.concatenate([-magnitudes, [0.0, np.nan], magnitudes])[:, None]
    with np.errstate(all="ignore"):
        expected = reference.forward(network, identity, z)
    np.testing.assert_allclose(forward(network, identity, z), expected, rtol=1e-6, atol=1e-6)


def test_threads_change_no_bit():
    model, data, position = random_problem(0, 21_000, 3, [5], "tanh", FAMILIES[2], "hierarchical")
    density = NetworkDensity(model, data)
    logp, gradient = density.logp_and_grad(position)
    for threads in (2, 4, 50):
        split_logp, split_gradient = density.evaluator(threads).logp_and_grad(position)
        assert split_logp == logp
        np.testing.assert_array_equal(split_gradient, gradient)


def test_wrong_shapes_are_errors_not_crashes():
    network = Network((3, 4, 1), "tanh")
    with pytest.raises(ValueError, match="do not fit"):
        forward(network, np.zeros((2, network.n_weights - 1)), np.zeros((5, 3)))
    with pytest.raises(ValueError, match="do not fit"):
        forward(network, np.zeros((2, network.n_weights)), np.zeros((5, 2)))
    model, data, position = random_problem(0, 9, 3, [4], "tanh", Bernoulli(), 1.0)
    with pytest.raises(ValueError, match="differ in shape"):
        NetworkDensity(model, Data(data.inputs[:, :2], data.targets)).logp_and_grad(position)


def test_the_environment_chooses_the_build(build, monkeypatch):
    assert load_core().__name__.endswith(build)
    monkeypatch.delenv("CREDENT_ISA")
    assert instruction_set() == supported_instruction_sets()[0]
    monkeypatch.setenv("CREDENT_ISA", "mmx")
    with pytest.raises(ValueError, match=r"CREDENT_ISA must be one of .*baseline"):
        load_core()
