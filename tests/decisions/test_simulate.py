import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.decisions import SQUARE, plane, quick_fit

from credent import BNNClassifier, BNNRegressor, Space

SCATTERED = Space({"a": (0, 1), "b": stats.norm(0.5, 0.1)}, scatter={"a": 0.1})
SD = np.sqrt(0.1**2 + 0.2**2 + 0.1**2)  # of y in that space, with its noise


@pytest.mark.parametrize("depth", [1, 3, 5])
def test_failures_count_the_variation_and_the_noise(depth):
    study = plane().simulate(SCATTERED, {"a": 0.5}, {"y": (None, 1.5 + depth * SD)})
    value, lower, upper = study.failure_probability
    assert value == pytest.approx(stats.norm.sf(depth), rel=0.06)
    assert 0.8 * value < lower < stats.norm.sf(depth) < upper < 1.25 * value
    assert study.summary.loc["y", "out_of_limits"] == pytest.approx(value)


def test_the_samples_the_summary_and_the_indices():
    study = plane().simulate(SCATTERED, at={"a": 0.5})
    assert list(study.samples) == ["a", "b", "y"] and study.failure_probability is None
    assert study.samples.std().tolist() == pytest.approx([0.1, 0.1, SD], rel=0.02)
    expected = 1.5, SD, 1.5 - 1.645 * SD, 1.5 + 1.645 * SD
    assert study.summary.loc["y", ["mean", "std", "lower", "upper"]].tolist() == pytest.approx(
        expected, abs=0.01
    )
    assert study.sobol.loc["y", ["first", "total"]].to_numpy() == pytest.approx(
        np.array([[0.2] * 2, [0.8] * 2]), abs=0.003
    )


def test_the_share_of_the_inputs_leaves_out_the_noise():
    summary = plane().simulate(SCATTERED, at={"a": 0.5}).summary
    assert summary.loc["y", "input_share"] == pytest.approx(5 / 6, abs=0.01)


def test_known_errors_count_as_noise():
    X = pd.DataFrame({"x": np.linspace(0, 1, 200)})
    y = (X["x"] + np.random.default_rng(0).normal(0, 0.1, 200)).rename("y")
    model = BNNRegressor(effort=0.3, random_state=0).fit(X, y, y_err=0.1)
    study = model.simulate(Space({"x": 0.5}))
    assert study.summary.loc["y", "std"] == pytest.approx(0.1, rel=0.1)


def test_it_says_when_the_runs_lie_in_a_gap_or_the_model_has_no_uncertainty():
    X = pd.DataFrame({"a": np.linspace(0, 1, 40), "b": np.linspace(0, 1, 40)})
    y = X["a"] + np.random.default_rng(0).normal(0, 0.1, 40)
    model = BNNRegressor(hidden=[], method="map", noise=0.1).fit(X, y)
    with pytest.warns(UserWarning) as caught:
        model.simulate(Space(SQUARE), at={"a": 0.1, "b": 0.9})
    first, second = (str(each.message) for each in caught)
    assert "point estimate" in first and "further from the data" in second


def test_a_model_of_few_rows_gives_a_wide_interval_around_the_truth():
    study = plane(n_rows=6).simulate(SCATTERED, {"a": 0.5}, {"y": (None, 1.5 + 3 * SD)})
    _, lower, upper = study.failure_probability
    assert lower < stats.norm.sf(3) / 1.5 and upper > 1.5 * stats.norm.sf(3)


def test_derived_quantities_have_limits_and_indices():
    derived = {"area": "a * b", "excess": "y - a - 2 * b", "root": "sqrt(a - 0.25)"}
    space = Space(SQUARE, derived=derived)
    with pytest.warns(UserWarning, match="root is undefined in 25"):
        study = plane().simulate(space, limits={"area": (None, 0.5), "excess": (-0.2, 0.2)})
    own = [0.5 + 0.5 * np.log(0.5), 2 * stats.norm.sf(2)]
    assert study.summary["out_of_limits"].dropna().tolist() == pytest.approx(own, rel=0.06)
    assert study.failure_probability.value == pytest.approx(
        1 - np.prod(1 - np.array(own)), rel=0.04
    )
    assert study.sobol.loc["area", "a"][["first", "total"]].tolist() == pytest.approx(
        [3 / 7, 4 / 7], abs=0.003
    )
    assert np.allclose(study.samples["area"], study.samples["a"] * study.samples["b"])


def test_constrained_inputs_share_one_index():
    space = Space({**SQUARE, "c": (0, 1), "d": (0, 1)}, ["a + b + c == 1"])
    model = plane(a=1, b=2, c=3, d=1)
    study = model.simulate(space, at={"c": 0.5})
    assert np.allclose(study.samples["a"] + study.samples["b"], 0.5)
    assert study.sobol.loc["y", "total"].to_dict() == pytest.approx(
        {"d": 0.8, "a, b": 0.2}, abs=0.02
    )
    with pytest.raises(ValueError, match="break the space's constraints"):
        model.simulate(space, at={"a": 0.6, "c": 0.5})
    with pytest.raises(ValueError, match="break the space's constraints"):
        model.simulate(space, at={"a": 0.1, "b": 0.1, "c": 0.5})


def test_it_says_when_the_runs_or_just_the_failures_lie_beyond_the_data():
    def at_mean(mean, limits=None):
        return plane().simulate(Space({"a": 0.5, "b": stats.norm(mean, 0.3)}), limits=limits)

    assert not at_mean(1, {"y": (None, 3)}).notes
    with pytest.warns(UserWarning, match=r"beyond the data: b \(measured from .*\) in 31% of runs"):
        at_mean(2)
    with pytest.warns(UserWarning, match=r"\) in 100% of failures"):
        at_mean(1, {"y": (None, 5.5)})


def test_values_below_an_input_that_spans_decades_lie_beyond_the_data():
    X = pd.DataFrame({"x": np.geomspace(1e-3, 10, 30)})
    model = quick_fit(X, np.log(X.x).rename("y") + np.random.default_rng(0).normal(0, 0.1, 30))
    with pytest.warns(UserWarning, match=r"beyond the data: x \(measured from 0.001 to 10\)"):
        model.simulate(Space({"x": 1e-5}))


def test_a_tight_tolerance_is_written_with_enough_digits():
    X = pd.DataFrame({"x": np.linspace(25, 25.002, 30)})
    model = quick_fit(X, X.x.rename("y") + np.random.default_rng(0).normal(0, 1e-4, 30))
    with pytest.warns(UserWarning, match="measured from 25 to 25.002"):
        text = repr(model.simulate(Space({"x": (25, 25.003)}), limits={"y": (25.00005, None)}))
    assert "at least 25.00005" in text and " 25.001" in text


def kinds_of_target(rng, x):
    truth = 1 + 2 * x + rng.normal(0, 0.4, len(x))
    return {
        "log scale": (np.exp(truth), {"likelihood": "lognormal"}, (3, 12)),
        "counts": (rng.poisson(np.exp(2 * x)), {"likelihood": "count"}, (1, 4)),
        "ratings": (np.round(truth), {}, (2, None)),
        "floor": (np.maximum(truth - 2, 0), {"bounds": (0, None)}, (0, 0)),
    }


@pytest.mark.parametrize("kind", ["log scale", "counts", "ratings", "floor"])
def test_it_agrees_with_the_predictive_distribution_for_every_kind_of_target(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(120)})
    y, options, ends = kinds_of_target(rng, X["x"])[kind]
    model, limits = quick_fit(X, pd.Series(y, name="y"), **options), {"y": ends}
    study = model.simulate(Space({"x": (0.1, 0.9)}), limits=limits)
    dist = model.predict_dist(study.samples[["x"]][:256])
    assert study.failure_probability.value == pytest.approx(
        1 - dist.probability(limits).mean(), abs=0.02
    )
    assert study.summary.loc["y", "mean"] == pytest.approx(dist.mean.mean(), rel=0.04)
    assert study.samples["y"].mod(1).eq(0).all() == (kind in ("counts", "ratings"))


@pytest.mark.parametrize("kind", ["counts", "ratings"])
def test_a_formula_reads_a_result_as_it_is_recorded(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.random(120)})
    y, options, _ = kinds_of_target(rng, X["x"])[kind]
    model = quick_fit(X, pd.Series(y, name="y"), **options)
    space = Space({"x": (0.1, 0.9)}, derived={"cost": "10 * y"})
    own, derived = (
        model.simulate(space, limits={name: (None, end)}).failure_probability.value
        for name, end in (("y", 2), ("cost", 20))
    )
    assert derived == pytest.approx(own, abs=0.01)


def test_correlated_results_fail_together():
    rng = np.random.default_rng(0)
    X, shared = pd.DataFrame({"x": rng.random(150)}), rng.normal(size=150)
    y = pd.DataFrame({name: X["x"] + shared + rng.normal(0, 0.1, 150) for name in ("u", "v")})
    limits = {"u": (0.5, None), "v": (0.5, None)}
    study = quick_fit(X, y).simulate(Space({"x": 0.5}), limits=limits)
    assert study.failure_probability.value < study.summary["out_of_limits"].max() + 0.05
    assert study.samples[["u", "v"]].corr().iloc[0, 1] > 0.95


def test_a_classifier_gives_the_share_of_each_class():
    X = pd.DataFrame({"x": np.linspace(0, 1, 60), "gas": ["air", "argon"] * 30})
    model = BNNClassifier(effort=0.1, random_state=0).fit(X, np.where(X["x"] > 0.7, "bad", "good"))
    study = model.simulate(Space({"x": (0, 1), "gas": ["air", "argon"]}))
    assert study.summary["mean"].to_dict() == pytest.approx({"bad": 0.3, "good": 0.7}, abs=0.04)
    assert study.sobol.loc["bad", "first"].idxmax() == "x"


def test_nothing_need_vary():
    study = plane().simulate(Space(SQUARE, derived={"c": "a"}), {"a": 1, "b": 0}, {"c": (2, None)})
    assert tuple(study.failure_probability) == pytest.approx((1, 1, 1)) and study.sobol.empty
    assert study.samples["y"].std() == pytest.approx(0.1, rel=0.02)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"at": {"b": 1}}, "'b' has a distribution"),
        ({"at": {"z": 1}}, "no input 'z'. Those that can be set are: 'a'"),
        ({"at": {"a": "hot"}}, "'a' must be set to a finite number"),
        ({"at": [0.5]}, "must be a dict"),
        ({"limits": {"z": (0, 1)}}, "no result 'z'"),
        ({"limits": {"a": (0, 1)}}, "'a' is an input, not a result"),
        ({"limits": {"y": (2, 1)}}, "low at most high"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        plane().simulate(SCATTERED, **arguments)


def test_an_uncertain_slope_widens_the_interval_for_limits_on_both_sides():
    space, X = Space({"a": stats.norm(0, 1)}), pd.DataFrame({"a": np.linspace(-2.5, 2.5, 8)})
    model = BNNRegressor(hidden=[], method="exact", noise=0.5, prior=10.0, random_state=0)
    model.fit(X, X["a"].rename("y"))
    _, lower, upper = model.simulate(space, limits={"y": (-2, 2)}).failure_probability
    slopes = 1 + 1.645 * 0.5 / np.linalg.norm(X) * np.array([-1, 1])
    at_least, at_most = 2 * stats.norm.sf(2 / np.hypot(slopes, 0.5))
    assert at_least / 2 < lower < at_least and at_most < upper < 2 * at_most


def test_the_interval_of_a_rare_failure_spans_normal_and_long_tailed_noise():
    X = pd.DataFrame({"x": np.linspace(0, 1, 200)})
    errors = np.random.default_rng(0).permutation(stats.norm.ppf((np.arange(200) + 0.5) / 200))
    model = quick_fit(X, (X["x"] + 0.1 * errors).rename("y"))
    limits = {"y": (None, 0.5 + 0.1 * stats.norm.isf(1e-6))}
    _, lower, upper = model.simulate(Space({"x": 0.5}), limits=limits).failure_probability
    assert lower < 1e-6 and 1e-4 < upper < 1e-3


def test_counts_with_an_exposure_are_rates_that_scatter_as_a_typical_run_does():
    X = pd.DataFrame({"x": np.linspace(0, 1, 200)})
    defects = pd.Series(np.random.default_rng(0).poisson(20, 200), name="defects")
    model = BNNRegressor(likelihood="count", effort=0.3, random_state=0)
    model.fit(X, defects, exposure=np.full(200, 1000.0))
    with pytest.warns(UserWarning, match="per unit of exposure.*1000"):
        study = model.simulate(Space({"x": 0.5}), limits={"defects": (None, 0.022)})
    expected = stats.poisson.sf(22, defects.mean())
    assert study.failure_probability.value == pytest.approx(expected, abs=0.05)
    assert study.samples["defects"].std() == pytest.approx(20**0.5 / 1000, rel=0.15)


def test_a_mixture_that_scatters_keeps_its_sum_and_has_one_index():
    inputs = {"a": (0, 1), "b": (0, 1), "c": stats.norm(0.5, 0.1)}
    space = Space(inputs, constraints=["a + b == 1"], scatter={"a": 0.05, "b": 0.05})
    study = plane(a=1, b=2, c=1).simulate(space, at={"a": 0.02, "b": 0.98})
    parts = study.samples[["a", "b"]]
    assert parts.sum(axis="columns").to_numpy() == pytest.approx(1)
    assert parts["a"].min() >= 0 and parts["a"].std() > 0.02
    assert study.sobol.loc["y"].index.tolist() == ["c", "a, b"]


def test_an_input_may_appear_only_in_a_formula():
    space = Space(SQUARE | {"price": stats.norm(10, 1)}, derived={"cost": "price * a"})
    study = plane().simulate(space, at={"a": 0.5, "b": 0.5})
    assert study.summary.loc["cost", ["mean", "std"]].tolist() == pytest.approx([5, 0.5], rel=0.01)
    assert plane().operating_window(space, {"cost": (None, 6)}).high["a"] < 0.52
    with pytest.raises(ValueError, match="also has 'price'"):
        plane().simulate(Space(SQUARE | {"price": (1, 2)}))
