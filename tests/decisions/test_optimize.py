import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.decisions import SQUARE, plane, quick_fit

import credent
from credent import BNNRegressor, Space

Z90, Z95 = stats.norm.ppf([0.9, 0.95])


@pytest.fixture(scope="module")
def two_peaks():
    X = pd.DataFrame({"x": np.linspace(0, 1, 80)})
    y = np.exp(-(((X["x"] - 0.2) / 0.05) ** 2)) + 0.8 * np.exp(-(((X["x"] - 0.7) / 0.2) ** 2))
    return quick_fit(X, y.rename("y"), noise=0)


def test_scatter_moves_the_optimum_to_the_broad_peak(two_peaks):
    exact = two_peaks.optimize(Space({"x": (0, 1)}), {"y": "max"})
    assert list(exact) == ["x", "y_mean", "y_lower", "y_upper"]
    assert exact["x"][0] == pytest.approx(0.2, abs=0.005)
    assert exact["y_mean"][0] == pytest.approx(two_peaks.predict(exact[["x"]])[0])
    robust = two_peaks.optimize(Space({"x": (0, 1)}, scatter={"x": 0.05}))
    assert robust["x"][0] == pytest.approx(0.7, abs=0.01)
    assert robust["y_mean"][0] == pytest.approx(0.8 / np.sqrt(1 + 2 * 0.25**2), abs=0.01)


def test_the_window_lies_on_the_broad_peak(two_peaks):
    window = two_peaks.operating_window(Space({"x": (0, 1)}), {"y": (0.5, None)})
    half = 0.2 * np.sqrt(np.log(0.8 / 0.5))
    assert window.loc["x"].tolist() == pytest.approx([0.7 - half, 0.7 + half], abs=0.01)


@pytest.mark.parametrize("probability", [0.5, 0.9, 0.999])
def test_the_optimum_keeps_the_margin_that_the_probability_needs(probability):
    space = Space({"a": (0, 1), "b": stats.norm(0.5, 0.1)}, scatter={"a": 0.1})
    best = plane().optimize(space, {"y": "max"}, {"y": (None, 1.9)}, probability).iloc[0]
    assert "b" not in best and probability <= best["p_in_limits"]
    sd = np.sqrt(0.06)
    assert best["a"] == pytest.approx(0.9 - stats.norm.ppf(probability) * sd, abs=0.1 * sd)


def test_six_inputs_under_an_exact_limit():
    slopes = dict(zip("abcdef", range(1, 7), strict=True))
    size = " + ".join(f"{name}**2" for name in slopes)
    space = Space(dict.fromkeys(slopes, (0, 1)), derived={"size": size})
    best = plane(**slopes).optimize(space, {"y": "max"}, {"size": (None, 1)}).iloc[0]
    assert best["size_mean"] <= 1 and best["y_mean"] > 0.98 * np.sqrt(91)


def test_a_step_on_an_exact_limit_meets_it():
    space = Space({"a": {"low": 0, "high": 1, "step": 0.1}, "b": 0}, derived={"cost": "3 * a"})
    assert plane().optimize(space, "max", {"cost": (None, 0.3)})["a"][0] == 0.1


def test_values_derived_goals_and_several_goals():
    space = Space({"a": (0, 1), "b": 0.5}, derived={"profit": "y - 2 * a**2", "cost": "a"})
    for goal, a in [(1.3, 0.3), ({"profit": "max"}, 0.25), ({"y": "max", "cost": "min"}, 0.5)]:
        assert plane().optimize(space, goal)["a"][0] == pytest.approx(a, abs=0.01)


def test_limits_that_cannot_be_met_give_the_safest_setting_and_no_window():
    limits = {"y": (2.9, None)}
    with pytest.warns(UserWarning, match="No setting meets the limits .* 90%. .* at 84%"):
        best = plane().optimize(Space(SQUARE), "min", limits)
    assert best[["a", "b"]].iloc[0].tolist() == pytest.approx([1, 1], abs=0.003)
    with pytest.warns(UserWarning, match="There is no window"):
        window = plane().operating_window(Space(SQUARE), limits)
    assert window.empty and list(window) == ["low", "high"]


def test_a_limit_far_out_of_reach_gives_the_nearest_setting_and_not_the_most_uncertain():
    space = Space({"heat": (300, 500), "power": (2, 9)}, scatter={"heat": 4})
    X, noise = space.sample(50), np.random.default_rng(0).normal(0, 0.1, 50)
    y = np.exp(3 + ((X.heat - 420) / 80) ** 2 + (9 - X.power) / 10 + noise).rename("y")
    with pytest.warns(UserWarning, match="comes nearest, at 0%"):
        best = quick_fit(X, y).optimize(space, "max", {"y": (None, 5)})
    assert best["y_mean"][0] < 25  # the least is 20, and the most 380


def test_an_input_that_is_true_or_false_can_be_optimised():
    space = Space({"feed": (1, 3), "coolant": [True, False]})
    X = space.sample(20)
    y = X.feed + X.coolant.astype(float) + np.random.default_rng(0).normal(0, 0.1, 20)
    assert quick_fit(X, y.rename("y")).optimize(space, "max")["coolant"].tolist() == [True]


def test_every_decision_says_when_it_rests_on_the_middle_of_a_two_level_design():
    X = pd.DataFrame(4 * [[150, 1], [150, 3], [200, 1], [200, 3]], columns=["heat", "time"])
    y = X.heat / 50 + X.time + np.random.default_rng(0).normal(0, 0.1, 16)
    model, space = quick_fit(X, y.rename("y")), Space({"heat": (150, 200), "time": [1, 3]})
    for decide in (
        lambda: model.simulate(space, {"heat": 175}),
        lambda: model.optimize(space, {"y": 6.5}),
        lambda: model.operating_window(space, {"y": (5, None)}),
    ):
        with pytest.warns(UserWarning, match=r"No measured run has heat between 150 and 200\. "):
            decide()
    assert not any("between" in x for x in model.simulate(space, {"heat": 200}).notes)


@pytest.mark.parametrize("scatter", [0, 0.05])
def test_the_window_under_a_plane_is_the_largest(scatter):
    space = Space(SQUARE, scatter={"b": scatter} if scatter else None)
    window = plane().operating_window(space, {"y": (None, 1.5)})
    room = 1.5 - Z95 * np.hypot(0.1, 2 * scatter)
    assert window["low"].tolist() == [0, 0]
    assert window["high"].tolist() == pytest.approx([room / 2, room / 4], rel=0.02)
    at_corner = stats.norm.cdf(1.5, window["high"] @ [1, 2], np.hypot(0.1, 2 * scatter))
    assert at_corner == pytest.approx(0.95, abs=np.sqrt(0.95 * 0.05 / 256))


def test_confidence_narrows_the_window_of_an_uncertain_model():
    space, limits, model = Space({"a": (0, 1), "b": 0}), {"y": (None, 0.8)}, plane(n_rows=6)
    ends = [
        model.operating_window(space, limits, confidence=x).loc["a", "high"] for x in (0.5, 0.9)
    ]
    sd = model.predict_dist(pd.DataFrame({"a": ends[1:], "b": 0})).model_std[0]
    assert ends[0] - ends[1] == pytest.approx(Z90 * sd, rel=0.3)


@pytest.mark.parametrize("n", [2, 6, 12])
def test_the_window_in_a_ball_is_its_cube(n):
    names = [f"x{i}" for i in range(n)]
    radius = "sqrt(" + " + ".join(f"({name} - 0.5)**2" for name in names) + ")"
    space = Space(dict.fromkeys(names, (0, 1)), derived={"radius": radius})
    window = plane(**dict.fromkeys(names, 1)).operating_window(space, {"radius": (None, 0.4)})
    assert np.linalg.norm((window - 0.5).abs().max(axis=1)) <= 0.4
    assert stats.gmean(window["high"] - window["low"]) > 0.95 * 0.8 / np.sqrt(n)


def test_the_window_avoids_a_hole_that_no_corner_touches():
    space = Space(SQUARE, derived={"distance": "sqrt((a - 0.3)**2 + (b - 0.5)**2)"})
    window = plane().operating_window(space, {"distance": (0.1, None)})
    gaps = np.maximum(window["low"] - [0.3, 0.5], [0.3, 0.5] - window["high"]).clip(0)
    assert np.linalg.norm(gaps) >= 0.1 - 1e-3
    assert (window["high"] - window["low"]).prod() > 0.85 * 0.6


def test_the_window_obeys_constraints_steps_and_mixtures():
    loose = {"y": (None, 100)}
    assert plane().operating_window(Space(SQUARE), loose).to_numpy().tolist() == [[0, 1], [0, 1]]
    stepped = {"a": {"low": 0, "high": 1, "step": 0.2}, "b": (0, 1)}
    window = plane().operating_window(Space(stepped, ["a + b <= 1"]), loose)
    assert window["high"].sum() <= 1 and window["high"].prod() == pytest.approx(0.24, abs=0.002)

    window = plane().operating_window(Space(SQUARE, ["nonzero(a, b) <= 1"]), loose)
    assert sorted(window["high"] - window["low"]) == [0, 1]

    mixture = Space({"a": (0, 0.5), "b": (0, 0.5), "c": (0, 1)}, ["a + b + c == 1"])
    window = plane(a=1, b=2, c=0).operating_window(mixture, {"y": (None, 0.6 + Z95 * 0.1)})
    expected = [[0, 0.3], [0, 0.15], [0.55, 1]]
    assert window.to_numpy() == pytest.approx(np.array(expected), abs=0.01)


def test_a_category_gets_the_label_with_the_widest_window():
    X = Space({"x": (1, 100), "gas": ["air", "argon"]}, log=["x"]).sample(30)
    model = quick_fit(X, (np.log10(X["x"]) + (X["gas"] == "air")).rename("y"), noise=0.02)
    space = Space({"x": (1, 100), "gas": ["air", "argon"]}, log=["x"])
    window = model.operating_window(space, {"y": (None, 1.5)})
    assert window.loc["gas"].tolist() == ["argon", "argon"]
    assert window.loc["x"].tolist() == pytest.approx([1, 10 ** (1.5 - Z95 * 0.02)], rel=0.08)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: x.optimize(Space(SQUARE), "explore"), "needs a goal of 'max'"),
        (lambda x: x.optimize(Space(SQUARE), {"z": "max"}), "no result 'z'"),
        (lambda x: x.optimize(Space(SQUARE), probability=95), "between 0 and 1"),
        (lambda x: x.optimize(Space(dict.fromkeys("ab", stats.norm()))), "nothing to set"),
        (lambda x: x.operating_window(Space(SQUARE), {}), "needs limits"),
        (lambda x: x.operating_window(Space(SQUARE), {"y": (0, 1)}, 0.99999), "at most 0.999"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(plane())


def test_a_value_is_hit_by_the_mean_of_a_lognormal_result():
    X = pd.DataFrame({"a": np.linspace(0, 1, 80)})
    life = np.exp(4 + 4 * X["a"] + np.random.default_rng(0).normal(0, 0.7, 80)).rename("life")
    best = quick_fit(X, life, likelihood="lognormal").optimize(Space({"a": (0, 1)}), 500)
    assert best["life_mean"][0] == pytest.approx(500, rel=0.03)


def test_of_the_settings_that_hit_a_value_the_steadiest_is_chosen():
    inputs = {"a": (0, 1), "b": (0, 1), "draught": stats.norm()}
    space = Space(inputs, derived={"z": "y + draught * (b - 0.3)"})
    best = plane().optimize(space, {"z": 1.2}).iloc[0]
    assert best[["z_mean", "b"]].tolist() == pytest.approx([1.2, 0.3], abs=0.02)


def test_a_value_out_of_reach_gets_a_warning():
    with pytest.warns(UserWarning, match="No setting brings y to 50. The nearest mean is 3"):
        plane().optimize(Space(SQUARE), 50)


def test_a_window_in_a_gap_of_the_data_gets_a_warning():
    X = pd.DataFrame({"a": np.linspace(0, 1, 40), "b": np.linspace(0, 1, 40)})
    y = (X["a"] + np.random.default_rng(0).normal(0, 0.1, 40)).rename("y")
    model = BNNRegressor(hidden=[], method="exact", noise=0.1, random_state=0).fit(X, y)
    with pytest.warns(UserWarning, match="Most of the window's edge lies further from the data"):
        model.operating_window(Space({"a": (0, 0.2), "b": (0.8, 1)}), {"y": (None, 10)})


def test_without_a_window_the_file_has_its_columns_and_blank_ends(tmp_path):
    path = tmp_path / "window.csv"
    credent.optimize(plane(), Space(SQUARE), limits="y>=9", window=0.95, out=path)
    assert path.read_text(encoding="utf-8-sig").split() == ["a_low,a_high,b_low,b_high", ",,,"]
