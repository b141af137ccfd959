"""Distributions, scatter and derived quantities in a space."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from credent import Space

PROCESS = Space(
    {"heat": (100, 200), "gas": ["air", "argon"], "humidity": stats.norm(45, 8), "dose": [0.1, 1]},
    constraints=["heat * dose < 150"],
    log=["dose"],
    scatter={"heat": 2, "dose": 0.2},
    derived={"cost": "0.002 * heat + (gas == 'argon')", "worth": "`yield (%)` / cost"},
)


def values_at(distribution, scores):
    variation = Space({"x": distribution})._variation
    return variation.apply(pd.DataFrame(), np.array(scores, dtype=float)[:, None]).x.to_numpy()


@pytest.mark.parametrize(
    ("stated", "frozen"),
    [
        ({"distribution": "normal", "mean": 45, "sd": 8}, stats.norm(45, scale=8)),
        ({"distribution": "uniform", "low": 2, "high": 5}, stats.uniform(2, 3)),
        ({"distribution": "triangular", "low": 1, "mode": 2, "high": 5}, stats.triang(0.25, 1, 4)),
        ({"distribution": "weibull", "shape": 2, "scale": 7}, stats.weibull_min(2, scale=7)),
        ({"distribution": "gamma", "a": 3, "loc": 0, "scale": 2}, stats.gamma(3, scale=2)),
    ],
)
def test_a_stated_distribution_is_scipys(stated, frozen):
    assert Space({"x": stated}) == Space({"x": frozen})
    assert values_at(stated, [-2, 0, 1]) == pytest.approx(frozen.ppf(stats.norm.cdf([-2, 0, 1])))


def test_a_lognormal_is_stated_by_its_own_mean_and_sd():
    frozen = Space({"x": {"distribution": "lognormal", "mean": 10, "sd": 4}})._axes[0].frozen
    assert (frozen.mean(), frozen.std()) == pytest.approx((10, 4))


def test_quantiles_hold_far_into_both_tails():
    scores = np.array([-8, -6, 6, 8])
    assert values_at(stats.lognorm(0.5, scale=3), scores) == pytest.approx(3 * np.exp(scores / 2))


def test_scatter_has_the_stated_mean_and_sd_and_keeps_a_log_scale_positive():
    normals = np.random.default_rng(0).standard_normal((200_000, 3))
    settings = pd.DataFrame({"heat": 200, "gas": "air", "dose": 0.1}, range(len(normals)))
    rows = PROCESS._variation.apply(settings, normals)
    assert list(rows) == ["heat", "gas", "humidity", "dose"]
    numbers = rows.drop(columns="gas")
    assert numbers.mean().tolist() == pytest.approx([200, 45, 0.1], rel=0.02)
    assert numbers.std().tolist() == pytest.approx([2, 8, 0.2], rel=0.1)
    assert rows.dose.min() > 0


def test_a_first_design_covers_the_quantiles():
    design = PROCESS.sample(40)
    assert list(design) == ["heat", "gas", "humidity", "dose"]
    assert stats.kstest(design.humidity, stats.norm(45, 8).cdf).statistic < 0.1


def test_the_controlled_inputs_make_a_plain_space():
    inputs = {"heat": (100, 200), "gas": ["air", "argon"], "dose": [0.1, 1]}
    assert PROCESS._controlled == Space(inputs, ["heat * dose < 150"], log=["dose"])
    assert Space({"x": stats.norm()})._controlled is None


def test_a_space_survives_a_file_and_a_pickle(tmp_path):
    PROCESS.write(tmp_path / "space.toml")
    assert Space.read(tmp_path / "space.toml") == PROCESS == pickle.loads(pickle.dumps(PROCESS))
    assert Space({"a": (0, 1)}, derived={"b": "a"}) != Space({"a": (0, 1)}, derived={"b": "-a"})
    assert "normal, mean 45, sd 8" in PROCESS._repr_html_()


def test_a_histogram_can_be_used_but_not_written(tmp_path):
    space = Space({"x": stats.rv_histogram(([1, 3], [0, 1, 2]))()})
    assert pickle.loads(pickle.dumps(space)) == space
    assert (space.sample(20).x > 1).mean() == pytest.approx(0.75, abs=0.1)
    with pytest.raises(ValueError, match="a file cannot hold it"):
        space.write(tmp_path / "space.toml")


def test_derived_quantities_broadcast_over_inputs_and_results():
    values = {"heat": np.array([100, 200]), "gas": ["air", "argon"], "yield (%)": [[2], [7]]}
    found = PROCESS._derived.evaluate(values, ["worth"])
    assert found.keys() == {"worth"}
    assert found["worth"] == pytest.approx(np.array([[2], [7]]) / [0.2, 1.4])
    assert PROCESS._derived.results_in("worth") == ["yield (%)"]
    with pytest.raises(ValueError, match=r"uses 'yield \(%\)', which is no input"):
        PROCESS._derived.check(["purity"])
    with pytest.raises(ValueError, match="'cost' is both a target and derived"):
        PROCESS._derived.check(["yield (%)", "cost"])


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("-a^2 + 10 - 1 - 2", -9),
        ("max(a, 1, 5) / sqrt(a) ** 2", 1.25),
        ("log(exp(a)) * abs(-2)", 8),
        ("+".join(["a"] * 1000), 4000),
    ],
    ids=range(4),
)
def test_formulas_follow_arithmetic(formula, expected):
    derived = Space({"a": (0, 9)}, derived={"b": formula})._derived
    assert derived.evaluate({"a": 4})["b"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"inputs": {"a": {"distribution": "normal", "mean": 1}}}, "takes `mean` and `sd`"),
        ({"inputs": {"a": {"distribution": "normal", "mean": 1, "sd": 0}}}, "`sd` above 0"),
        ({"inputs": {"a": {"distribution": "lognormal", "mean": 0, "sd": 1}}}, "above 0"),
        ({"inputs": {"a": {"distribution": "lognormal", "mean": 1, "sd": -1}}}, "above 0"),
        ({"inputs": {"a": {"distribution": "bell"}}}, "one of normal, uniform"),
        ({"inputs": {"a": stats.poisson(3)}}, "discrete"),
        ({"inputs": {"a": stats.norm}}, "frozen distribution"),
        ({"inputs": {"a": stats.norm()}, "scatter": {"a": 1}}, "cannot also have"),
        ({"inputs": {"a": stats.norm()}, "constraints": ["a < 1"]}, "cannot be set"),
        ({"scatter": {"gas": 1}}, "holds categories"),
        ({"scatter": {"a": -1}}, "0 or more"),
        ({"scatter": {"b": 1}}, "Each of scatter"),
        ({"derived": {"a": "2 * a"}}, "both an input and derived"),
        ({"derived": {"b": "c", "c": "a"}}, "'c' must be derived before"),
        ({"derived": {"b": "2 a"}}, "not a formula"),
        ({"derived": {"b": "a.real"}}, "not a formula"),
        ({"derived": {"b": "open(a)"}}, "none of the functions"),
        ({"derived": {"b": "min(a)"}}, "two or more"),
        ({"derived": {"b": "2 * gas"}}, "holds categories"),
        ({"derived": {"b": "gas == 'neon'"}}, "no label"),
        ({"derived": {"b": 3}}, "formulas in quotes"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(ValueError, match=message):
        Space(**{"inputs": {"a": (0, 1), "gas": ["air", "argon"]}} | changes)
