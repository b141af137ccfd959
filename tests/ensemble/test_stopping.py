"""The warm-up of an automatic fit ends when its chains' mean log likelihood stops improving."""

from dataclasses import replace

import numpy as np
import pytest

from credent import MCLMC, BNNRegressor
from credent._data.architecture import build_model
from credent._inference.sampling.driver import Options
from credent._inference.sampling.network import sample_network
from credent._inference.sampling.plan import Plan, Workload
from credent._inference.sampling.schedule import DoublingSchedule
from credent._models import Continuous, Data, Noise


def table(noise):
    rng = np.random.default_rng(0)
    X = rng.random((120, 2))
    return X, np.sin(4 * X[:, 0]) * X[:, 1] + rng.normal(0, noise, 120)


def fit(noise, checkpoint=None, **settings):
    model = BNNRegressor(**{"effort": 0.3, "random_state": 0, "n_jobs": 1} | settings)
    return model.fit(*table(noise), checkpoint=checkpoint)


def test_a_noisy_table_finishes_early_and_a_precise_one_runs_on():
    noisy, precise = (fit(x, effort=1).trace_.settings["n_steps"].mean() for x in (0.5, 0.005))
    assert noisy < precise / 3


@pytest.mark.parametrize(
    ("fits", "rounds"), [([0, 0.01], 2), ([0, 1, 1.5, 1.4], 4), (range(99), 7)]
)
def test_rounds_double_until_the_fit_no_longer_improves(fits, rounds):
    schedule, done, fits = (
        DoublingSchedule(Workload(927, 400), 40, opens_on_batches=False),
        [],
        iter(fits),
    )
    while (phase := schedule.after(done)).kind == "round":
        done.append(replace(phase, fit=next(fits)))
    assert [x.steps / done[0].steps for x in done] == [2**i for i in range(rounds)]


def test_rows_that_every_chain_holds_out_change_nothing_until_they_return():
    (X, y), weightings = table(0.1), (np.arange(120) % 8 > 0)[:, None]
    model = build_model([1, 1], [8], "silu", Continuous(Noise("constant", (1.0,))), "hierarchical")
    one, other = (
        sample_network(
            model,
            Data(X, (y + shift * ~weightings[:, 0])[:, None], weightings=weightings),
            Plan(MCLMC(), chains=2, warmup=0, draws=5),
            Options(0, 1, False),
            workload=Workload(120, model.prior.dim, effort=0.1),
            until_settled=True,
        )
        for shift in (0, 3)
    )
    np.testing.assert_array_equal(one.warmup_draws, other.warmup_draws)
    assert (one.stats["potential_energy"] < other.stats["potential_energy"] - 20).all()


@pytest.mark.parametrize("phases", [1, 2, 3])
def test_it_gives_the_same_draws_on_threads_and_after_a_resume(phases, tmp_path, monkeypatch):
    X, after = table(0.5)[0][:5], DoublingSchedule.after
    whole = fit(0.5, n_jobs=2).function_draws(X)

    def interrupt(self, done):
        if len(done) == phases:
            raise KeyboardInterrupt
        return after(self, done)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(DoublingSchedule, "after", interrupt)
        fit(0.5, tmp_path / "run")
    assert (tmp_path / "run").exists()
    np.testing.assert_array_equal(fit(0.5, tmp_path / "run").function_draws(X), whole)
