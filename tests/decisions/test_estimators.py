"""The Monte Carlo estimators and the box solver, on functions that need no model."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from credent._analysis.display import percent, probabilities
from credent._decisions.box import largest_box
from credent._decisions.counts import unrounded_counts
from credent._decisions.failure import failure_probability
from credent._decisions.sobol import SobolDesign
from credent._design.scores import matched_scores
from credent._models.distributions.shapes import SHAPES


def four_branch(scores):
    a, b = scores.T
    curved, straight = 3 + 0.1 * (a - b) ** 2 - abs(a + b) / 2**0.5, 7 / 2**0.5 - abs(a - b)
    return np.minimum(curved, straight)[None]


def half_space(depth):
    return lambda scores: depth - scores.sum(axis=1)[None] / scores.shape[1] ** 0.5


@pytest.mark.parametrize(
    ("margins", "n_dimensions", "truth"),
    [
        (four_branch, 2, 2.225e-3),
        (half_space(1), 3, stats.norm.sf(1)),
        (half_space(4.75), 7, stats.norm.sf(4.75)),
        (half_space(6.3), 7, stats.norm.sf(6.3)),
        (half_space(4), 30, stats.norm.sf(4)),
    ],
)
def test_small_probabilities_are_found_and_their_intervals_hold(margins, n_dimensions, truth):
    found = [
        failure_probability(margins, n_dimensions, np.random.default_rng(seed))[0]
        for seed in range(20)
    ]
    values, lower, upper = np.transpose(list(map(tuple, found))) / truth
    assert values.std() < 0.1
    assert abs(values.mean() - 1) < 4 * values.std() / 20**0.5
    assert np.sum((lower <= 1) & (upper >= 1)) >= 14  # fewer has a probability of 0.002


def test_each_draw_gets_its_own_probability():
    depths = np.linspace(2, 5, 101)[:, None]
    found = failure_probability(half_space(depths), 4, np.random.default_rng(0))[0]
    expected = stats.norm.sf(depths).mean(), stats.norm.sf(4.925), stats.norm.sf(2.075)
    assert tuple(found) == pytest.approx(expected, rel=0.1)


def test_a_failure_that_is_never_seen_has_a_small_upper_end():
    found = failure_probability(lambda z: 1 + stats.norm.cdf(z.T), 1, np.random.default_rng(0))[0]
    assert found.value == found.lower == 0 < found.upper < 1e-6


def test_sobol_indices_of_ishigami_are_exact_from_few_rows():
    values, rng = np.pi * np.linspace(-1, 1, 8193)[1::2], np.random.default_rng(0)
    design = SobolDesign([pd.DataFrame({name: values}) for name in "abc"], 512, rng)
    a, b, c = design.rows.to_numpy().T
    y = np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2
    indices = next(design.indices([np.tile(y, (50, 1))], rng))
    truth = [[0.3139, 0.4424, 0], [0.5576, 0.4424, 0.2437]]
    assert indices.mean(axis=1) == pytest.approx(np.array(truth), abs=0.004)


def test_sobol_indices_count_what_the_expansion_cannot_hold():
    """A product of three signs has no main effects, and no pairs."""
    rng = np.random.default_rng(0)
    design = SobolDesign([pd.DataFrame({name: ["low", "high"]}) for name in "abc"], 512, rng)
    y = np.where(design.rows == "high", 1, -1).prod(axis=1)
    first, total = next(design.indices([np.tile(y, (50, 1))], rng)).mean(axis=1)
    assert first == pytest.approx(0, abs=0.05) and total == pytest.approx(1, abs=0.05)


def test_matched_scores_have_exact_moments():
    scores = matched_scores(6, 9, np.random.default_rng(0))
    assert scores.T @ scores / len(scores) == pytest.approx(np.eye(9), abs=1e-12)
    assert (scores**3).mean(axis=0) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("name", SHAPES)
def test_noise_at_a_score_is_that_quantile_far_into_the_tail(name):
    scores = np.array([-8, -5, -2, -0.3, 0.0])
    noise = SHAPES[name].at_scores(scores)
    assert np.exp(SHAPES[name].log_tail(-noise)) == pytest.approx(stats.norm.cdf(scores), rel=1e-3)


def test_the_largest_box_under_a_plane_and_on_steps():
    normals, offsets, inside = np.array([[1.0, 2.0]]), np.ones(1), np.array([0.0, 0.1])
    box = largest_box(normals, offsets, inside, [None, None])
    assert np.array(box) == pytest.approx(np.array([[0, 0], [0.5, 0.25]]), abs=2e-3)
    box = largest_box(normals, offsets, inside, [np.linspace(0, 1.2, 4), None])
    assert np.array(box) == pytest.approx(np.array([[0, 0], [0.4, 0.3]]), abs=2e-3)
    box = largest_box(normals, offsets, inside, [np.array([0, 0.52, 0.7, 0.8, 0.9, 1]), None])
    assert np.array(box) == pytest.approx(np.array([[0, 0], [0.52, 0.24]]), abs=2e-3)


def test_a_percentage_never_rounds_to_all_or_nothing():
    shares = 0, 3e-6, 0.00225, 0.027, 0.5, 0.95, 0.9991, 1 - 1e-9, 1
    texts = ["0%", "0.0003%", "0.22%", "2.7%", "50%", "95%", "99.91%", ">99.9999%", "100%"]
    assert list(map(percent, shares)) == texts
    assert percent(2.1e-9) == "2.1e-9"
    assert probabilities(2e-6, 9.9e-7, 3e-5) == ["2.0e-6", "9.9e-7", "3.0e-5"]
    assert probabilities(0.05, 1e-22, 0.27) == ["5%", "under 0.0001%", "27%"]


def test_interpolated_counts_have_the_negative_binomials_distribution():
    rng = np.random.default_rng(0)
    log_means, sizes = rng.uniform(-4, 10, 2000), np.exp(rng.uniform(-2, 12, 2000))
    scores, shares = rng.uniform(-3.5, 3.5, 2000), sizes / (sizes + np.exp(log_means))
    counts = np.floor(unrounded_counts(log_means, sizes, scores) + 0.5)
    low, high = (stats.nbinom.ppf(stats.norm.cdf(scores + x), sizes, shares) for x in (-0.05, 0.05))
    assert np.all((low <= counts) & (counts <= high))
