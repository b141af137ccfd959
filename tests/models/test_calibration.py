"""Simulation-based calibration of each family: NUTS, a fixed prior, and no scaling.

The data are simulated with SciPy and NumPy, so a family cannot agree with them by sharing a fault.
"""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, softmax
from support.harness import check_uniform
from support.networks import drawn, model_of

from credent import NUTS
from credent._inference.sampling.driver import Options
from credent._inference.sampling.network import sample_network
from credent._inference.sampling.plan import Plan
from credent._models import Bernoulli, Categorical, Continuous, Count, Data, Noise, Ordered

INPUTS = np.linspace(-2, 2, 12)[:, None]
PLAN, REPEATS = Plan(NUTS(max_depth=6), 1, 100, 150), 100
CONSTANT, VARYING = Noise("constant", (0.5,)), Noise("varying", (0.5,), swing=np.log(3))


def measured(rng, family, raw):
    student = stats.t(4, scale=np.sqrt(0.5)).rvs((len(raw), 1), rng)
    in_tail = rng.random(student.shape) < {"student": 1, "long-tailed": 0.05}.get(family.name, 0)
    noise = np.where(in_tail, student, rng.standard_normal(student.shape))
    return Data(INPUTS, raw[:, :1] + np.sqrt(family.noise.variance(raw[:, 1:])) * noise)


def censored(rng, family, raw):
    y = measured(rng, family, raw).targets.clip(-1, 0.5)
    return Data(INPUTS, y, lower=np.where(y == -1, -np.inf, y), upper=np.where(y == 0.5, np.inf, y))


def rounded(rng, family, raw):
    y = measured(rng, family, raw).targets.round()
    return Data(INPUTS, y, lower=y - 0.5, upper=y + 0.5)


def averaged(rng, family, raw):
    """Under known Gaussian noise, the mean of n values is one value of weight n."""
    weights = np.resize([1.0, 4.0, 9.0], (len(raw), 1))
    return Data(INPUTS, rng.normal(raw, family.noise.unit / np.sqrt(weights)), weights=weights)


def counted(rng, family, raw):
    exposure, size = np.resize([0.5, 6.0], (len(raw), 1)), 1 / family.noise.variance(raw[:, 1:])
    counts = rng.negative_binomial(size, size / (size + exposure * np.exp(raw[:, :1])))
    return Data(INPUTS, counts.astype(float), exposure=exposure)


def rated(rng, family, raw):
    gaps = 4 / family.n_classes * np.exp(raw[0, 1:])
    cutpoints = np.cumsum([0, *gaps]) - gaps.sum() / 2
    return Data(INPUTS, np.searchsorted(cutpoints, rng.logistic(raw[:, :1])).astype(float))


def classified(rng, family, raw):
    probabilities = softmax(raw, axis=1) if raw.shape[1] > 1 else expit(raw * [-1, 1])
    return Data(INPUTS, rng.multinomial(1, probabilities).argmax(axis=1)[:, None].astype(float))


def check_calibration(family, simulate, spoil=lambda data: data):
    rng, ranks, model = np.random.default_rng(0), [], model_of(1, family, [2], prior=1.0)
    for seed in range(REPEATS):
        truth = drawn(model, model.prior.sample(rng, 1)[None]).raw(INPUTS)
        data = simulate(rng, family, truth[0])
        trace = sample_network(model, spoil(data), PLAN, Options(seed, n_jobs=1, progress=False))
        raw = np.concatenate([truth, drawn(model, trace.draws).raw(INPUTS)])
        # The likelihood exposes a sampler that merely returns the prior.
        fit = family.log_likelihood(raw, data).sum(axis=1)
        quantities = np.column_stack([raw[:, 0, 0], raw[:, -1, 0], raw[:, 5, -1], fit])
        ranks.append(((quantities[1:] < quantities[0]).sum(axis=0) + rng.random()) / len(raw))
    check_uniform(ranks)


@pytest.mark.parametrize(
    ("family", "simulate"),
    [
        (Continuous(VARYING), measured),
        (Continuous(CONSTANT, "student"), measured),
        (Continuous(CONSTANT, "long-tailed"), measured),
        (Continuous(CONSTANT), censored),
        (Continuous(CONSTANT, "student"), censored),
        (Continuous(CONSTANT, "long-tailed"), censored),
        (Continuous(CONSTANT), rounded),
        (Continuous(Noise("known", (0.7,))), averaged),
        (Count(CONSTANT), counted),
        (Count(VARYING), counted),
        (Ordered(4), rated),
        (Bernoulli(), classified),
        (Categorical(3), classified),
    ],
    ids=lambda x: getattr(x, "__name__", None) or x.name,
)
def test_each_family_is_calibrated(family, simulate):
    check_calibration(family, simulate)


@pytest.mark.parametrize(
    ("family", "simulate", "ignored"),
    [
        (Continuous(CONSTANT), censored, {"lower": None, "upper": None}),
        (Continuous(Noise("known", (0.7,))), averaged, {"weights": None}),
        (Count(CONSTANT), counted, {"exposure": None}),
    ],
    ids=["censoring", "weights", "exposure"],
)
def test_ignoring_a_field_is_caught(family, simulate, ignored):
    with pytest.raises(AssertionError, match="Miscalibrated"):
        check_calibration(family, simulate, lambda data: replace(data, **ignored))
