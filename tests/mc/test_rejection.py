import math

import numpy as np
import pytest
from scipy import stats

from credent import mc

pytestmark = pytest.mark.filterwarnings("error")

N = 20_000
NORMAL, UNIFORM = stats.norm(5, 5), stats.uniform(-15, 30)
LAPLACE, CAUCHY = stats.laplace(5, 5), stats.cauchy(2, 3)


def target(x):
    return 0.5 * stats.norm.pdf(x, 0, 1.5) + 0.7 * stats.cauchy.pdf(x, 5, 3)


def mass_below(x):
    return 0.5 * stats.norm.cdf(x, 0, 1.5) + 0.7 * stats.cauchy.cdf(x, 5, 3)


def within_error(value):
    return pytest.approx(value, rel=4 / math.sqrt(N))


def test_a_heavy_tailed_proposal_covers_the_whole_line():
    result = mc.rejection_sample(target, CAUCHY, 10 * N, seed=0)
    assert result.samples.shape == (10 * N,)
    assert result.bound == pytest.approx(2.312, abs=1e-3)
    assert result.acceptance_rate == within_error(0.519)
    assert result.normalizer == within_error(1.2)
    assert stats.kstest(result.samples, lambda x: mass_below(x) / 1.2).pvalue > 1e-3


@pytest.mark.parametrize(
    ("proposal", "bound"), [(NORMAL, 61.06), (UNIFORM, 4.588), (LAPLACE, 4.295)]
)
def test_a_support_makes_light_tails_valid(proposal, bound):
    result = mc.rejection_sample(target, proposal, N, support=(-15, 15), seed=0)
    assert result.bound == pytest.approx(bound, rel=3e-4)
    assert result.normalizer == within_error(1.101883)
    uniforms = (mass_below(result.samples) - mass_below(-15)) / 1.101883
    assert stats.kstest(uniforms, "uniform").pvalue > 1e-3


@pytest.mark.parametrize("proposal", [NORMAL, UNIFORM, LAPLACE])
def test_light_tails_are_refused_with_advice(proposal):
    with pytest.raises(ValueError, match=r"below x = .* above x = .*heavier tails.*support="):
        mc.rejection_sample(target, proposal, 10, seed=0)


@pytest.mark.parametrize(
    ("proposal", "bound", "rate", "message"),
    [
        (NORMAL, 3.35, 0.335, r"below x = -10\.08\d* and above x = 20\.08"),
        (UNIFORM, 4.6, 0.240, r"8\.18% of the target's mass"),
        (UNIFORM, None, 0.240, r"bound 4\.588"),
        (LAPLACE, 4.4, 0.265, "tails are too light"),
    ],
)
def test_a_failing_envelope_may_be_a_warning(proposal, bound, rate, message):
    with pytest.warns(RuntimeWarning, match=message):
        result = mc.rejection_sample(target, proposal, N, bound=bound, on_violation="warn", seed=0)
    assert result.acceptance_rate == within_error(rate)


def test_a_bound_below_the_peak_names_the_point():
    with pytest.raises(ValueError, match=r"reaches 1\.5 at x = 0\.(5|4999)"):
        mc.rejection_sample(stats.beta(2, 2).pdf, stats.uniform(), 10, bound=1.4, seed=0)


def test_an_exact_bound_holds():
    result = mc.rejection_sample(stats.norm.pdf, stats.norm(), 100, bound=1, seed=0)
    assert result.acceptance_rate == 1


def test_a_slightly_light_tail_is_noticed():
    with pytest.raises(ValueError, match="too light"):
        mc.rejection_sample(stats.norm(0, 1.01).pdf, stats.norm(), 10, seed=0)


def test_a_spike_that_the_search_missed_raises_the_bound():
    def spiked(x):
        return 1.0 + 2 * (np.abs(x - 0.61234) < 1e-5)

    options = {"support": (0, 1), "seed": 0}
    assert mc.rejection_sample(spiked, stats.uniform(), 1, **options).bound < 1.01
    assert mc.rejection_sample(spiked, stats.uniform(), 500_000, **options).bound >= 3


def test_a_log_density_may_underflow():
    result = mc.rejection_sample(lambda x: -5000 - x**2 / 2, stats.laplace(), N, log=True, seed=0)
    assert result.log_bound == pytest.approx(-5000 + 0.5 + math.log(2), abs=1e-3)
    assert math.exp(result.log_normalizer + 5000) == within_error(math.sqrt(2 * math.pi))
    assert stats.kstest(result.samples, "norm").pvalue > 1e-3


def test_the_points_tried_lie_under_the_envelope():
    result = mc.rejection_sample(target, CAUCHY, 500, seed=0)
    assert np.array_equal(result.tried[result.accepted], result.samples)
    assert result.accepted.mean() == result.acceptance_rate
    assert np.array_equal(result.heights < target(result.tried), result.accepted)
    assert np.all(result.heights < result.bound * CAUCHY.pdf(result.tried))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"pdf": stats.norm(0, 1e-9).pdf}, "hopeless"),
        ({"bound": 1e12}, "hopeless"),
        ({"pdf": stats.uniform(50).pdf, "proposal": UNIFORM}, "misses the target"),
        ({"proposal": stats.multivariate_normal([0, 0])}, "frozen continuous"),
        ({"proposal": stats.norm(0, -1)}, "valid parameters"),
        ({"support": 3}, "pair"),
        ({"support": (1, 0)}, "low < high"),
        ({"bound": 0}, "above 0"),
        ({"on_violation": "ignore"}, "'warn'"),
        ({"pdf": stats.norm.logpdf}, "log=True"),
    ],
)
def test_hopeless_and_bad_requests_stop_with_a_message(arguments, message):
    with pytest.raises(ValueError, match=message):
        mc.rejection_sample(**{"pdf": target, "proposal": CAUCHY, "n": 100, "seed": 0, **arguments})
