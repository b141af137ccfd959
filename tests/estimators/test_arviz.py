"""ArviZ's own functions, of either major version, give the right answers on what we export."""

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import credent
from credent import BNNClassifier, BNNRegressor, Trace

az = pytest.importorskip("arviz")
pytestmark = pytest.mark.filterwarnings("ignore:Estimated shape parameter")

rng = np.random.default_rng(0)
X = rng.uniform(0, 2, (60, 1))
LINE = X[:, 0] + rng.normal(0, 0.3, 60)
HOURS = rng.uniform(1, 30, 60)
TWO = pd.DataFrame({"mg/L": 100 * LINE, "row": np.where(HOURS > 8, HOURS + X[:, 0], np.nan)})
GRADES = pd.cut(LINE, 3, labels=["poor", "fair", "good"])
EXACT = {"method": "exact", "noise": "constant"}
KINDS = {
    "exact": (BNNRegressor, EXACT, 500 + 100 * LINE, {}),
    "lognormal": (BNNRegressor, {"likelihood": "lognormal"}, 50 * np.exp(LINE), {"y_err": 5}),
    "counts": (
        BNNRegressor,
        {"likelihood": "count"},
        rng.poisson(HOURS * np.exp(X[:, 0])),
        {"exposure": HOURS},
    ),
    "two targets": (BNNRegressor, EXACT, TWO, {}),
    "classes": (BNNClassifier, {"method": "laplace"}, 3 + 4 * (LINE > 0.7), {}),
    "grades": (BNNClassifier, {"ordered": True}, GRADES, {}),
}


def left_out(data):
    scores = az.loo(data, pointwise=True)
    return np.asarray(scores.loo_i if az.__version__.startswith("0.") else scores.elpd_i)


def bfmi(trace):
    found = az.bfmi(trace.to_arviz())
    return np.asarray(found if isinstance(found, np.ndarray) else found["energy"])


@pytest.mark.parametrize("kind", KINDS)
def test_loo_and_predictive_checks_are_in_the_users_units(kind):
    build, settings, y, fields = KINDS[kind]
    model = build(hidden=[], effort=0.1, n_jobs=1, random_state=0, **settings).fit(X, y, **fields)
    data = model.trace_.to_arviz()
    assert left_out(data).mean() == pytest.approx(model.loo().log_likelihood, abs=0.03)

    given = pd.DataFrame(getattr(y, "codes", y))
    for name, (_, values) in zip(data.observed_data.data_vars, given.items(), strict=True):
        assert_allclose(data.observed_data[name], values)
        simulated = data.posterior_predictive[name].values
        assert simulated.shape == (*model.trace_.draws.shape[:2], len(X))
        assert np.nanmean(simulated) == pytest.approx(values.mean(), abs=0.15 * values.std())
        assert np.nanstd(simulated) == pytest.approx(values.std(), rel=0.15)

    matplotlib.use("agg")
    if az.__version__.startswith("0."):
        az.plot_ppc(data, num_pp_samples=5, random_seed=0)
    else:
        az.plot_ppc_dist(data, num_samples=5, kind="ecdf", backend="matplotlib")
    plt.close("all")


def test_a_draw_simulates_its_own_function():
    model = BNNRegressor(hidden=[], method="exact", noise=0.3, random_state=0).fit(X[:8], LINE[:8])
    simulated = model.trace_.to_arviz().posterior_predictive["y"].values
    assert np.std(simulated - model.function_draws(X[:8])) == pytest.approx(0.3, rel=0.03)


def test_rows_keep_their_positions_and_weights():
    weights = np.resize([1, 0, 2], 60)
    model = BNNRegressor(hidden=[], method="exact", noise=30, random_state=0)
    data = model.fit(X, 100 * LINE, sample_weight=weights).trace_.to_arviz()
    assert_array_equal(data.observed_data["row"], used := np.flatnonzero(weights))
    z = (100 * LINE[used] - model.function_draws(X[used])) / 30
    expected = weights[used] * (-(z**2) / 2 - np.log(30 * np.sqrt(2 * np.pi)))
    assert_allclose(data.log_likelihood["y"], expected, atol=1e-3)


def test_an_automatic_fit_has_all_three():
    wiggle = np.sin(9 * X[:, 0]) + 0.1 * (LINE - X[:, 0])
    model = BNNRegressor(effort=0.1, n_jobs=1, random_state=0).fit(X, wiggle)
    data = model.trace_.to_arviz()
    assert left_out(data).mean() == pytest.approx(model.loo().log_likelihood, abs=0.3)
    assert "posterior_predictive" in data and (bfmi(model.trace_) > 0).all()


def plain_hmc(potential, slope, dim, step, n_steps):
    """A chain that keeps its true energy, as a trace and that energy."""
    rng = np.random.default_rng(0)
    q, kept = rng.normal(size=dim), []
    for _ in range(3000):
        new, p = q, rng.normal(size=dim)
        energy, size = potential(q) + p @ p / 2, step * rng.uniform(0.5, 1.5)
        for _ in range(n_steps):
            p = p - size / 2 * slope(new)
            new = new + size * p
            p = p - size / 2 * slope(new)
        if np.log(rng.random()) < energy - (end := potential(new) + p @ p / 2):
            q, energy = new, end
        kept.append((potential(q), energy))
    potentials, energies = np.transpose(kept)
    return Trace(np.zeros((1, 3000, dim)), {"potential_energy": potentials[None]}, "hmc"), energies


@pytest.mark.parametrize(
    ("potential", "slope", "n_steps"),
    [
        (lambda q: q @ q / 2, lambda q: q, 2),
        (lambda q: q @ q / 2, lambda q: q, 8),
        (lambda q: 17 * np.log1p(q @ q / 4), lambda q: 34 * q / (4 + q @ q), 8),
    ],
    ids=["short paths", "long paths", "heavy tails"],
)
def test_bfmi_is_that_of_the_true_energy(potential, slope, n_steps):
    trace, energy = plain_hmc(potential, slope, 30, 0.2, n_steps)
    # The mean of 3,000 squared changes is good to 3%, in each of the two.
    assert bfmi(trace)[0] == pytest.approx(np.mean(np.diff(energy) ** 2) / energy.var(), rel=0.12)


def test_a_gaussian_has_a_bfmi_of_one_and_a_random_walk_none():
    def sample(method):
        return credent.sample(
            lambda q: (-q @ q / 2, -q), np.ones(10), method=method, chains=2, draws=1000, seed=0
        )

    assert bfmi(sample("nuts")).mean() == pytest.approx(1, abs=0.2)
    assert "energy" not in sample("random-walk").to_arviz().sample_stats
