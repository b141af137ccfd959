import math

import numpy as np
import pytest
from scipy import integrate, stats

from credent import mc

pytestmark = pytest.mark.filterwarnings("error")

ROOT_2PI = math.sqrt(2 * math.pi)
INF = math.inf


def bell(x):
    return np.exp(-(x**2) / 2)


def bells(x):
    return bell(x).prod(axis=1)


@pytest.mark.parametrize("a", [0.01, 0.02, 0.05, 0.1, 0.5, 1, 2, 3, 5])
def test_agrees_with_quadrature_on_the_same_range(a):
    result = mc.integrate(bell, -a, a, n=1000, seed=0)
    assert result.value == pytest.approx(integrate.quad(bell, -a, a)[0], abs=4 * result.stderr)


def test_error_falls_as_the_root_of_n_and_faster_with_sobol_points():
    exact_sd = math.sqrt(8 * math.sqrt(math.pi) - 2 * math.pi)
    for n in (1000, 100_000):
        result = mc.integrate(bell, -4, 4, n=n, seed=0)
        assert result.stderr == pytest.approx(exact_sd / math.sqrt(n), rel=0.1)
    assert mc.integrate(bell, -4, 4, n=1000, method="sobol", seed=0).stderr < result.stderr


CASES = {
    "finite": (np.exp, 0, 1, {}, math.e - 1),
    "line": (bell, -INF, INF, {}, ROOT_2PI),
    "above": (lambda x: np.exp(-x), 1, INF, {}, 1 / math.e),
    "below": (np.exp, -INF, 1, {}, math.e),
    "mixed": (bells, [0, -INF, -INF], [INF, 0, INF], {}, ROOT_2PI**3 / 4),
    "disc": (lambda x: (x**2).sum(axis=1) < 1, [-1, -1], 1, {}, math.pi),
    "tiny": (lambda x: 1e-200 * x, 0, 1, {}, 5e-201),
    "sobol": (bells, [-INF, 0], INF, {"method": "sobol"}, math.pi),
    "importance": (bell, 0, INF, {"proposal": stats.t(3)}, ROOT_2PI / 2),
    "per axis": (bells, [-INF] * 2, INF, {"proposal": stats.norm(0, [2, 3])}, 2 * math.pi),
    "joint": (bells, [-INF] * 2, INF, {"proposal": stats.multivariate_t([0, 0])}, 2 * math.pi),
    "both": (bell, -INF, INF, {"proposal": stats.cauchy(), "method": "sobol"}, ROOT_2PI),
}


@pytest.mark.parametrize(("f", "low", "high", "options", "exact"), CASES.values(), ids=CASES)
def test_standard_errors_match_the_actual_errors(f, low, high, options, exact):
    results = [mc.integrate(f, low, high, n=2000, seed=seed, **options) for seed in range(50)]
    errors = np.array([result.value / exact - 1 for result in results])
    claimed = math.sqrt(np.mean([(result.stderr / exact) ** 2 for result in results]))
    assert abs(errors.mean()) < 4 * claimed / math.sqrt(50)
    assert errors.std() == pytest.approx(claimed, rel=4 / math.sqrt(2 * 50))


@pytest.mark.parametrize("n", [2, 10, 1000, 1024, 1025])
def test_sobol_rounds_n_up_by_at_most_an_eighth(n):
    assert n <= mc.integrate(bell, 0, 1, n=n, method="sobol", seed=0).n <= n * 9 / 8


def test_a_seed_fixes_the_result():
    first, again, other = (mc.integrate(bell, 0, 1, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_a_perfect_proposal_gives_no_error_and_no_warning():
    result = mc.integrate(bell, -INF, INF, proposal=stats.norm(), seed=0)
    assert result.value == pytest.approx(ROOT_2PI, rel=1e-12)


@pytest.mark.parametrize(
    ("f", "low", "high", "proposal", "message"),
    [
        (bell, -INF, INF, stats.norm(0, 0.3), "too heavy"),
        (lambda x: 1 / x, 0, 1, None, "too heavy"),
        (bell, -1e5, 1e5, None, "too heavy"),
        (lambda x: bell(x - 1e9), -INF, INF, None, "0 at every point"),
    ],
)
def test_warns_when_the_estimate_cannot_be_trusted(f, low, high, proposal, message):
    with pytest.warns(RuntimeWarning, match=message):
        mc.integrate(f, low, high, proposal=proposal, seed=0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"low": 2}, "low < high"),
        ({"low": math.nan}, "low < high"),
        ({"low": [0, 0], "high": [1, 1, 1]}, "one length"),
        ({"n": 1}, "at least 2"),
        ({"method": "halton"}, "sobol"),
        ({"f": np.sum}, "one real number for each point"),
        ({"f": lambda x: x + 1j}, "one real number for each point"),
        ({"f": np.log, "low": -1}, "f is nan at -0"),
        ({"proposal": stats.uniform(0, 0.5)}, "miss part"),
        ({"proposal": stats.poisson(3)}, "continuous"),
        ({"proposal": stats.norm([0, 0])}, "2 dimensions"),
        ({"proposal": stats.multivariate_normal([0, 0])}, "2 dimensions"),
        ({"proposal": stats.multivariate_normal([0]), "method": "sobol"}, "quantile function"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        mc.integrate(**{"f": bell, "low": 0, "high": 1, "seed": 0, **arguments})
