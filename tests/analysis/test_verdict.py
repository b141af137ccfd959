"""Faults planted in exact draws, where nothing else is wrong. test_fits.py has real fits."""

import json
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.special import expit
from support.posteriors import LinearDraws, conjugate

from credent._analysis.verdict.diagnostics import Diagnostics, diagnose
from credent._models import Data


def judge(posterior, data, **trace):
    return diagnose(posterior, data, posterior.trace(**trace))


def assert_fault(verdict, words):
    assert not verdict.ok
    assert any(words in problem for problem in verdict.problems), verdict
    assert str(verdict).startswith("Not OK")


@pytest.mark.parametrize("chains", [1, 2, 8])
@pytest.mark.parametrize("n", [1, 6, 150])
def test_exact_draws_pass(n, chains):
    verdict = judge(*conjugate(n, chains=chains, seed=n + chains))
    assert verdict.ok, verdict
    assert verdict.outcome == "not checked"  # since no rows were held out
    assert ("single chain" in str(verdict)) == (chains == 1)


def test_figures_of_independent_draws():
    verdict = judge(*conjugate(400, draws=500))
    assert verdict.rhat == pytest.approx(1, abs=0.01)
    assert verdict.ess == pytest.approx(2000, rel=0.25)
    assert verdict.noise_ratio == pytest.approx((1,), abs=3 * 0.76 / 20)
    assert "The chains mixed" in str(verdict)


def test_chains_that_differ_by_little_pass_but_are_reported_as_unmixed():
    posterior, data = conjugate()
    posterior.weights[:, :, 0, 0] += 0.05 * np.array([[-1], [1], [-1], [1]])
    verdict = judge(posterior, data)
    assert verdict.ok
    assert verdict.rhat > 1.1
    assert "did not mix" in str(verdict)


def test_chains_that_predict_differently():
    posterior, data = conjugate()
    posterior.weights[:, :, 0, 0] += 0.4 * np.array([[-1], [1], [-1], [1]])
    assert_fault(judge(replace(posterior, noise=0.5), data), "not stable")


def test_chains_that_are_still_learning():
    posterior, data = conjugate()
    shrinking = np.linspace(0.7, 0.3, 100)[:, None]
    assert_fault(judge(replace(posterior, noise=shrinking), data), "still learning")


@pytest.mark.parametrize(("chains", "draws"), [(1, 1), (4, 1), (2, 3), (2, 10)])
def test_too_few_draws(chains, draws):
    assert_fault(judge(*conjugate(20, chains=chains, draws=draws)), "Too few draws")


def test_a_chain_that_stands_still():
    posterior, data = conjugate(50)
    posterior.weights[2] = posterior.weights[2, 0]
    assert_fault(judge(posterior, data), "Chain 3 of 4 is stuck")


def test_a_chain_that_explains_the_data_as_noise():
    posterior, data = conjugate(chains=8)
    posterior.weights[1] -= posterior.weights[1].mean(axis=0)
    noise = np.where(np.arange(8) == 1, 1.15, 0.3)[:, None, None]
    assert_fault(judge(replace(posterior, noise=noise), data), "Chain 2 of 8 is stuck")


def test_a_stuck_chain_of_a_classifier():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((200, 1))
    data = Data(x, (rng.random(x.shape) < expit(4 * x)).astype(int))
    posterior = LinearDraws(rng.normal(4, 0.5, (4, 50, 1, 1)))
    assert judge(posterior, data).ok
    posterior.weights[3] -= 4
    assert_fault(judge(posterior, data), "Chain 4 of 4 is stuck")


@pytest.mark.parametrize(("method", "count"), [("nuts", 1), ("mclmc", 40)])
def test_divergences_matter_when_common(method, count):
    posterior, data = conjugate(30)
    stats = {"divergences": np.zeros((4, 100)), "gradients": np.full((4, 100), 50)}
    stats["divergences"][0, :2] = count
    assert judge(posterior, data, method=method, **stats).ok
    stats["divergences"][0, :20] = count
    assert_fault(judge(posterior, data, method=method, **stats), "Chain 1 of 4 is diverging")


@pytest.mark.parametrize(("assumed", "words"), [(0.1, "noise allows"), (1.0, "too wide")])
def test_wrong_noise(assumed, words):
    assert_fault(judge(*conjugate(100, 0.3, assumed=assumed)), words)


def test_an_outlier_spoils_only_a_gaussian_fit():
    posterior, data = conjugate(100, 0.3)
    data.targets[0] += 100
    assert_fault(judge(posterior, data), "noise allows")
    assert judge(replace(posterior, shape_name="student"), data).ok
    too_tight = judge(replace(posterior, shape_name="student", noise=0.1), data)
    assert_fault(too_tight, "noise allows")


def test_known_errors_count_as_noise():
    posterior, data = conjugate(100, 0.3)
    data = replace(data, errors=np.full((100, 1), 0.29))
    assert judge(replace(posterior, noise=0.08), data).ok


def test_each_target_is_judged_and_named_despite_missing_values():
    posterior, data = conjugate(100)
    posterior = LinearDraws(np.repeat(posterior.weights, 2, axis=-1), np.array([0.3, 0.1]))
    targets = np.repeat(data.targets, 2, axis=1)
    targets[::3, 0] = targets[1::3, 1] = np.nan
    data = replace(data, targets=targets)
    verdict = diagnose(posterior, data, posterior.trace(), target_names=["yield", "cost"])
    assert_fault(verdict, "'cost'")
    assert "'yield'" not in str(verdict)


def test_partial_or_overflowing_draws():
    posterior, data = conjugate(20)
    assert_fault(judge(posterior, data, partial=True), "interrupted")
    posterior.weights[0, 0] = np.nan
    assert_fault(judge(posterior, data), "not finite")


def test_a_large_table_is_sampled():
    posterior, data = conjugate(100_000)
    posterior.raw = spy = Mock(wraps=posterior.raw)
    assert judge(posterior, data).ok
    assert sum(len(call.args[0]) for call in spy.call_args_list) < 2000


def test_a_record_is_plain_json():
    verdict = judge(*conjugate(20, chains=2, draws=2))
    text = json.dumps(verdict.to_record(), allow_nan=False)
    assert Diagnostics.from_record(json.loads(text)) == verdict
