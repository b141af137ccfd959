"""`sample` says when its draws cannot be trusted, and is otherwise quiet."""

import numpy as np
import pytest
from support.harness import SAMPLERS

import credent
from credent import HMC, NUTS, Trace
from credent._inference.sampling.problems import sampling_problems


def normal(q):
    return -(q @ q) / 2, -q


def two_modes(drop):
    def density(q):
        offset = q - np.copysign(20, q[0])
        return -(offset @ offset) / 2 - drop * (q[0] < 0), -offset

    return density


def funnel(q):
    with np.errstate(all="ignore"):
        precision = np.exp(-q[0])
        logp = -(q[0] ** 2) / 18 - precision * q[1] ** 2 / 2 - q[0] / 2
        return logp, np.array([-q[0] / 9 + precision * q[1] ** 2 / 2 - 0.5, -precision * q[1]])


APART = [[20, 20], [20, 20], [-20, -20]]


@pytest.mark.parametrize(
    ("density", "init", "settings", "message"),
    [
        (two_modes(0), APART, {}, r"^The chains have not converged: R-hat is .* separate modes"),
        (two_modes(500), APART, {}, r"^Chain 2 got trapped.*start again near trace.draws\[[01], "),
        (funnel, [0, 0], {"method": NUTS(target_acceptance=0.5)}, "Divergences.*non-centred"),
        (normal, [0, 0], {"draws": 80}, "(ESS|R-hat).*more (warmup and )?draws"),
        (
            normal,
            [1, 1],
            {"method": HMC(step_size=99.0, n_steps=5)},
            "Chains 0, 1, 2, 3 never moved",
        ),
    ],
)
def test_a_bad_run_gets_one_warning_with_its_cause_and_a_remedy(density, init, settings, message):
    with pytest.warns(RuntimeWarning, match=message) as caught:
        credent.sample(density, init, **{"warmup": 200, "draws": 300, **settings})
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sampler", SAMPLERS, ids=lambda x: x.name)
def test_a_healthy_run_is_quiet(sampler):
    dim, draws = (2, 3000) if sampler.name == "random-walk" else (80, 600)
    trace = credent.sample(normal, np.ones(dim), sampler.name, warmup=200, draws=draws)
    assert trace.draws.std() == pytest.approx(1, abs=0.05)


def problems_of(draws):
    stats = {"potential_energy": draws[..., 0] ** 2, "divergences": np.zeros(draws.shape[:2])}
    return " ".join(sampling_problems(Trace(draws, stats, "nuts"), NUTS(), by_coordinate=True))


def test_one_bad_coordinate_is_found_among_many():
    healthy = np.random.default_rng(0).normal(size=(4, 500, 1000))
    assert not problems_of(healthy)
    shifted, wide, sticky = healthy.copy(), healthy.copy(), healthy.copy()
    shifted[0, :, 700] += 1
    wide[0, :, 800] *= 3
    sticky[..., 900] = np.repeat(healthy[:, :50, 900], 10, axis=1)
    assert "for q[700]" in problems_of(shifted)
    assert "for q[800]" in problems_of(wide)
    assert "for q[900]" in problems_of(sticky)


def test_chains_that_agree_but_are_short_have_too_low_an_ess():
    draws = np.tile(np.random.default_rng(0).normal(size=(1, 30, 1)), (4, 2, 1))
    assert problems_of(draws).startswith("The effective sample size (ESS) is only")


@pytest.mark.filterwarnings("error")
def test_hidden_units_that_swap_signs_raise_no_alarm():
    X = np.linspace(-2, 2, 30)[:, None]
    model = credent.BNNRegressor(hidden=[1], activation="tanh", prior=1.0, noise=0.1)
    init = np.outer([1, -1], [1, 0, 1, 0])
    trace = credent.sample(model.density(X, np.tanh(X[:, 0])), init)
    assert trace.summary()["r_hat"].max() > 1.5
