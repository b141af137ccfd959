"""What a trace records, and what it says of convergence."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from support.harness import SAMPLERS
from support.targets import correlated_regression

import credent
from credent import HMC, NUTS, Density, Trace


def run(method="nuts", **options):
    target = correlated_regression()
    options = {"warmup": 300, "draws": 200, **options}
    return credent.sample(target.density, target.exact[:3], method=method, **options)


def summarise(draws):
    return Trace(draws, {}, "nuts").summary()


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize("method", [sampler.name for sampler in SAMPLERS])
def test_statistics_belong_to_their_draws(method):
    trace, density = run(method), correlated_regression().density
    assert trace.draws.shape == (3, 200, 4)
    assert trace.warmup_draws.shape == (3, 300, 4)
    for name in ("potential_energy", "acceptance", "divergences", "gradients"):
        assert trace.stats[name].shape == (3, 200)
    energies = [-density.logp_and_grad(q)[0] for q in trace.draws[1]]
    assert trace.stats["potential_energy"][1] == pytest.approx(energies, abs=1e-3)


def test_fixed_settings_are_used_as_given_and_gradients_are_counted():
    calls = []

    def density(q):
        calls.append(q)
        return -(q @ q) / 2, -q

    def count(draws):
        calls.clear()
        trace = credent.sample(Density(density), [0, 0], method=method, warmup=30, draws=draws)
        return trace, len(calls)

    method = HMC(step_size=0.1, n_steps=7, inverse_mass=[4, 9])
    (_, fewer), (trace, more) = count(1), count(11)
    assert more - fewer == trace.stats["gradients"][:, 1:].sum() == 4 * 10 * 7
    first_chain = [trace.settings[name][0] for name in ("step_size", "n_steps", "inverse_mass")]
    assert np.hstack(first_chain) == pytest.approx([0.1, 7, 4, 9])


@pytest.mark.parametrize("method", ["hmc", "mams"])
def test_tuned_lengths_are_jittered(method):
    assert len(np.unique(run(method).stats["gradients"][0])) > 2


@pytest.mark.parametrize("method", ["random-walk", "hmc", "mams"])
def test_acceptance_is_the_chance_of_moving(method):
    trace = run(method, draws=3000)
    moved = np.diff(trace.draws, axis=1).any(axis=-1)
    error = 0.5 / np.sqrt(moved.size)
    assert moved.mean() == pytest.approx(trace.stats["acceptance"].mean(), abs=4 * error)


def test_a_dense_metric_learns_the_covariance_and_shortens_trajectories():
    dense, diagonal = run(NUTS(metric="dense")), run(NUTS(metric="diagonal"))
    covariance = np.cov(correlated_regression().exact, rowvar=False)
    ratios = np.linalg.eigvals(np.linalg.solve(covariance, dense.settings["inverse_mass"]))
    assert ratios == pytest.approx(np.ones((3, 4)), rel=0.1)
    assert dense.stats["gradients"].mean() < diagonal.stats["gradients"].mean() / 2


def test_tuning_ends_with_warm_up():
    short, long = run("hmc", draws=1), run("hmc", draws=100)
    for name, values in short.settings.items():
        assert np.array_equal(values, long.settings[name])


def test_the_summary_matches_an_autoregression_s_known_values():
    correlation, shape = 0.6, (4, 20_000, 1)
    draws = 5 + lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise(*shape), axis=1)
    ess = draws.size * (1 - correlation) / (1 + correlation)
    row = summarise(draws).iloc[0]
    assert [row["mean"], row["sd"]] == pytest.approx([5, 1], abs=4 / np.sqrt(ess))
    assert [row["ess_bulk"], row["mcse_mean"]] == pytest.approx([ess, ess**-0.5], rel=0.1)
    assert row["converged"]


def test_chains_that_differ_in_place_in_spread_or_over_time_are_flagged():
    draws = noise(4, 1000, 4)
    draws[0, :, 0] += 1
    draws[0, :, 1] *= 3
    draws[:, :, 2] += np.linspace(0, 2, 1000)
    assert list(summarise(draws)["r_hat"] > 1.01) == [True, True, True, False]
    assert list(summarise(draws)["converged"]) == [False, False, False, True]


@pytest.mark.filterwarnings("error")
def test_a_constant_quantity_raises_no_alarm():
    draws = noise(4, 500, 2)
    draws[..., 0] = 3
    assert summarise(draws)["converged"].all()


def test_chains_that_never_left_their_start_have_not_converged():
    method = HMC(step_size=100.0, n_steps=5)
    trace = credent.sample(lambda q: (-(q @ q) / 2, -q), [1, 1], method=method, warmup=0)
    assert np.all(trace.draws == 1)
    assert not trace.summary()["converged"].any()


def test_too_few_draws_have_not_converged():
    assert not summarise(noise(4, 3, 2))["converged"].any()


def test_arviz_sees_the_same_chains_and_statistics():
    arviz = pytest.importorskip("arviz")
    trace = run()
    data = trace.to_arviz()
    assert data.posterior["q"].dims[:2] == ("chain", "draw")
    assert np.array_equal(data.posterior["q"], trace.draws)
    assert np.array_equal(data.sample_stats["lp"], -trace.stats["potential_energy"])
    assert np.array_equal(data.sample_stats["diverging"], trace.stats["divergences"] > 0)
    assert arviz.rhat(data)["q"].values == pytest.approx(trace.summary()["r_hat"].values, rel=1e-3)


def test_targets_may_share_their_names_with_the_sampler_statistics():
    pytest.importorskip("arviz")
    names = ["energy", "lp", "diverging", "n_steps", "acceptance_rate", "q"]
    X, y = noise(20, 1), pd.DataFrame(noise(20, len(names)), columns=names)
    model = credent.BNNRegressor(hidden=[], chains=2, warmup=10, draws=5, random_state=0)
    data = model.fit(X, y).trace_.to_arviz()
    assert data.sample_stats["energy"].dims == ("chain", "draw")
    assert data.posterior_predictive["energy"].dims == ("chain", "draw", "row")
    assert data.observed_data["energy"].values == pytest.approx(y["energy"].to_numpy())
