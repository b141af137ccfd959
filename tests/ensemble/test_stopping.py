"""The warm-up of an automatic fit ends when its chains' loss stops falling."""

from dataclasses import replace

import numpy as np
import pytest

from credent import MCLMC, BNNClassifier, BNNRegressor
from credent._data.architecture import build_model
from credent._inference.sampling.driver import Options
from credent._inference.sampling.network import sample_network
from credent._inference.sampling.plan import Plan, Workload
from credent._inference.sampling.schedule import AdaptiveSchedule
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


def phases(loss_at, effort=1.0):
    """Follow the schedule for chains whose loss is this function of their steps."""
    schedule, done = AdaptiveSchedule(Workload(927, 400, effort), 40, on_batches=False), []
    while not done or done[-1].kind != "draws":
        phase, start = schedule.after(done), sum(x.length for x in done)
        steps = start + phase.steps * np.arange(1, phase.iterations + 1)
        done.append(replace(phase, losses=loss_at(steps[-phase.late_iterations :])))
    return done


def steps_taken(loss_at, effort=1.0):
    return sum(x.length for x in phases(loss_at, effort))


def test_the_run_lasts_while_the_loss_falls_and_keeps_to_its_budget():
    budget = Workload(927, 400).steps
    flat, slow, fast = (steps_taken(lambda t, x=x: -x * np.log2(t)) for x in (0, 0.08, 1))
    assert flat < budget / 40 and 5 * flat < slow < fast / 2
    assert budget / 1.5 < fast <= budget + 40
    assert 1000 < steps_taken(lambda t: -np.log2(np.minimum(t, 1000))) < 4000


@pytest.mark.parametrize("gain", [0, 0.08, 1])
def test_effort_scales_the_run_both_ways(gain):
    less, usual, more = (steps_taken(lambda t: -gain * np.log2(t), x) for x in (0.3, 1, 3))
    # The rule is read each time that the run has grown by half.
    assert 0.3 / 1.5 <= less / usual < 0.55
    assert 3 / 1.5 <= more / usual <= 3 * 1.5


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
    X, after = table(0.5)[0][:5], AdaptiveSchedule.after
    whole = fit(0.5, n_jobs=2).function_draws(X)

    def interrupt(self, done):
        if len(done) == phases:
            raise KeyboardInterrupt
        return after(self, done)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(AdaptiveSchedule, "after", interrupt)
        fit(0.5, tmp_path / "run")
    assert (tmp_path / "run").exists()
    np.testing.assert_array_equal(fit(0.5, tmp_path / "run").function_draws(X), whole)


def test_the_warm_up_waits_until_the_rows_that_return_are_fitted():
    schedule = AdaptiveSchedule(Workload(927, 400), 40, on_batches=False)
    done = [replace(schedule.after([]), holds_scales=False, losses=[0.0] * 8)] * 2
    for loss, kind in [(None, "closing"), (2, "closing"), (0.5, "closing"), (0.02, "draws")]:
        if loss is not None:
            done[-1] = replace(done[-1], losses=[loss] * 3)
        done.append(schedule.after(done))
        assert done[-1].kind == kind


def test_the_loss_on_coin_tosses_is_log_2(monkeypatch):
    after, seen = AdaptiveSchedule.after, []
    monkeypatch.setattr(AdaptiveSchedule, "after", lambda *x: seen.append(x[1]) or after(*x))
    rng = np.random.default_rng(0)
    BNNClassifier(hidden=[16], random_state=0).fit(rng.random((200, 2)), rng.random(200) < 0.5)
    for phase in seen[-1][1:]:
        assert phase.losses[-1] == pytest.approx(np.log(2), rel=0.03)


@pytest.mark.parametrize(("gain", "held"), [(0.1, 1), (1, 8)])
def test_the_scales_are_held_while_the_loss_falls_fast(gain, held):
    done = phases(lambda t: -gain * np.log2(t))
    assert sum(x.length for x in done if x.holds_scales) == pytest.approx(held * done[0].length)
