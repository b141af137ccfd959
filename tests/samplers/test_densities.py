"""Users' own densities, the awkward ones included."""

import numpy as np
import pytest
from support.harness import SAMPLERS, check_draws

import credent
from credent import Density

NAMES = [sampler.name for sampler in SAMPLERS]
GRADIENT_NAMES = [name for name in NAMES if name != "random-walk"]
MEAN, SD = np.array([1.0, -2.0]), np.array([0.5, 3.0])
EXACT = np.random.default_rng(0).normal(MEAN, SD, (100_000, 2))


def normal(q):
    z = (q - MEAN) / SD
    return -(z @ z) / 2, -z / SD


def from_torch():
    torch = pytest.importorskip("torch")
    mean, sd = torch.from_numpy(MEAN), torch.from_numpy(SD)
    return Density.from_torch(lambda q: -(((q - mean) / sd) ** 2).sum() / 2)


def from_jax():
    pytest.importorskip("jax")
    return Density.from_jax(lambda q: -(((q - MEAN) / SD) ** 2).sum() / 2)


@pytest.mark.parametrize("build", [from_torch, from_jax])
def test_a_derived_gradient_gives_the_same_draws_in_float64(build):
    method = credent.NUTS(step_size=0.3)
    derived, by_hand = (
        credent.sample(density, MEAN, method=method, chains=2, warmup=0, draws=30).draws
        for density in (build(), normal)
    )
    assert derived.std() > 0.5
    assert derived == pytest.approx(by_hand, abs=1e-9)


def test_a_density_without_a_gradient_serves_only_the_random_walk():
    density = Density.from_logp(lambda q: normal(q)[0])
    check_draws(credent.sample(density, MEAN, method="random-walk", chains=16).draws, EXACT)
    with pytest.raises(ValueError, match=r"needs a gradient.*random-walk"):
        credent.sample(density, MEAN)


@pytest.mark.parametrize("outside", [np.nan, -np.inf])
@pytest.mark.parametrize("method", NAMES)
def test_steps_out_of_a_box_are_rejected_and_counted(method, outside):
    def box(q):
        return (-(q @ q) / 2, -q) if np.abs(q).max() < 1 else (outside, np.full(2, np.nan))

    trace = credent.sample(box, np.zeros(2), method=method, chains=12, warmup=100, draws=150)
    assert np.abs(trace.draws).max() < 1
    assert trace.stats["divergences"].sum() > 0
    strides = trace.settings["step_size"][:, None] * np.sqrt(trace.settings["inverse_mass"])
    assert strides.max() < 2 * 2
    normals = (EXACT - MEAN) / SD
    check_draws(trace.draws, normals[np.abs(normals).max(axis=1) < 1])


@pytest.mark.parametrize("method", GRADIENT_NAMES)
def test_a_start_on_a_cusp_is_refused_at_once(method):
    calls = []

    def cusp(q):
        calls.append(q)
        with np.errstate(all="ignore"):
            return -np.sqrt(np.abs(q)).sum(), -np.sign(q) / (2 * np.sqrt(np.abs(q)))

    with pytest.raises(ValueError, match="gradient is not finite"):
        credent.sample(cusp, np.zeros(2), method=method)
    assert len(calls) < 20


@pytest.mark.parametrize("factor", [-1, 2, 0, np.array([1, 10])])
def test_a_wrong_gradient_is_pointed_out(factor):
    with pytest.warns(RuntimeWarning, match="gradient looks wrong"):
        credent.sample(lambda q: (normal(q)[0], factor * normal(q)[1]), MEAN, warmup=0, draws=1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "density",
    [
        lambda q: (-np.abs(q).sum(), -np.sign(q)),
        lambda q: (np.float32(normal(q)[0] - 1000), normal(q)[1]),
        lambda q: (-1e12 * (q @ q) / 2, -1e12 * q),
    ],
    ids=["kink", "float32", "narrow"],
)
def test_a_right_gradient_raises_no_alarm(density):
    assert credent.sample(density, np.zeros(2), warmup=0, draws=1).draws.shape == (4, 1, 2)


@pytest.mark.parametrize(
    ("density", "message"),
    [
        (lambda q: (0.0, np.zeros(3)), r"gradient has shape \(3,\)"),
        (lambda q: (0.0, np.zeros((2, 1))), r"gradient has shape \(2, 1\)"),
        (lambda q: (-(q**2), -q), "one number"),
        (lambda q: -(q @ q), "pair"),
        (lambda q: (-np.inf, -q), "log density is not finite"),
        ("normal", "function"),
    ],
)
def test_a_malformed_density_is_named(density, message):
    with pytest.raises(ValueError, match=message):
        credent.sample(density, MEAN)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("method", NAMES)
def test_an_exception_reaches_the_caller_as_itself(method, n_jobs):
    error = ZeroDivisionError("mine")

    def fragile(q):
        if q[0] > 1.5:
            raise error
        return normal(q)

    with pytest.raises(ZeroDivisionError) as caught:
        credent.sample(fragile, MEAN, method=method, n_jobs=n_jobs)
    assert caught.value is error


@pytest.mark.parametrize("method", NAMES)
def test_a_log_density_near_minus_a_billion_keeps_its_step_size(method):
    def stride(offset):
        def density(q):
            return normal(q)[0] + offset, normal(q)[1]

        settings = credent.sample(density, MEAN, method=method, warmup=300, draws=1).settings
        return np.mean(settings["step_size"][:, None] * np.sqrt(settings["inverse_mass"]) / SD)

    assert 0.5 < stride(-1e9) / stride(0) < 2


def test_a_density_may_overwrite_its_argument():
    def careless(q):
        result = normal(q)
        q[:] = 99
        return result

    first, second = (credent.sample(d, MEAN, warmup=20, draws=20).draws for d in (careless, normal))
    assert np.array_equal(first, second)


@pytest.mark.parametrize(
    "result", [(None, [0, 0]), (1j, [0, 0]), ((0, [0, 0]), [0, 0]), (0, [None, 0]), (0, [1j, 0])]
)
def test_a_result_that_is_not_real_numbers_is_refused(result):
    with pytest.raises(ValueError, match="must be real and numeric"):
        Density(lambda q: result).logp_and_grad([0, 0])


@pytest.mark.parametrize("wrap", [Density.from_logp, Density.from_torch, Density.from_jax])
def test_only_a_function_can_be_wrapped(wrap):
    with pytest.raises(ValueError, match="a function q -> logp"):
        wrap(3)
