from itertools import product

import numpy as np
import pandas as pd
import pytest
from support.estimators import TINY, alloys, automatic, classifier, regressor

import credent
from credent._analysis.effects.terms import MAX_INTERACTIONS, MAX_MAIN_EFFECTS

NUMBERS = ["effect", "lower", "upper"]


def corners(names):
    return pd.DataFrame(product([-1.0, 1.0], repeat=len(names)), columns=list(names))


def with_centre(X, n=3):
    return pd.concat([X, 0 * X[:n]], ignore_index=True)


def noise(X, sd):
    return np.random.default_rng(0).normal(0, sd, len(X))


def effects_of(model, X, y, **fields):
    return model.fit(X, y, **fields).effects().droplevel("target")


def linear():
    return regressor(hidden=[], method="exact", noise=0.1, chains=1)


def aliases_in(X):
    table = effects_of(linear(), X, noise(X, 1))
    assert table.aliased.equals(table.aliased_with != "")
    return table.aliased_with[table.aliased].to_dict()


def test_on_a_factorial_effects_are_the_classical_contrasts():
    X = pd.concat([corners("abc")] * 2, ignore_index=True)
    y = 3 * X.a - X.b + 1.5 * X.a * X.c + noise(X, 0.3)
    in_units = X.assign(a=150 + 50 * X.a, c=X.c.map({-1: "low", 1: "high"}))
    table = effects_of(automatic(effort=1), in_units, y)
    for term in ["a", "b", "c", "a:b", "a:c", "b:c"]:
        classical = 2 * np.mean(y * X[term.split(":")].prod(axis=1))
        assert table.effect[term] == pytest.approx(classical, abs=0.15)  # a standard error
        assert table.lower[term] < classical < table.upper[term] < table.lower[term] + 1
    assert table.change[["a", "c", "a:c"]].tolist() == ["100 to 200", "low to high", ""]
    assert table.aliased_with[table.aliased].to_dict() == dict.fromkeys(["a^2", "b^2"], "the mean")


def test_a_lopsided_design_mixes_no_interaction_into_a_main_effect():
    X = pd.DataFrame(np.random.default_rng(1).uniform(size=(40, 3)), columns=list("abc"))
    X["b"] **= 1.3
    X = 2 * (X - X.min()) / (X.max() - X.min()) - 1
    assert 2 * 5 * abs(X.b.mean()) > 0.3  # what a plain average over the rows would add to a
    table = effects_of(automatic(), X, X.a + 5 * X.a * X.b - 2 * X.c**2 + noise(X, 0.03))
    assert table.effect[["a", "a:b", "c^2"]].tolist() == pytest.approx([2, 10, -2], abs=0.15)
    assert not table.aliased.any()


def test_terms_that_a_design_cannot_separate_are_marked_with_their_partners():
    half = corners("abc").assign(d=lambda x: x.a * x.b * x.c)
    found = aliases_in(with_centre(half))
    assert (found["a:b"], found["a^2"]) == ("c:d", "b^2, c^2, d^2")
    assert not found.keys() & set("abcd")
    assert aliases_in(corners("abc").assign(d=lambda x: -x.a * x.b))["d"] == "a:b"

    axial = pd.DataFrame(np.vstack([np.eye(3), -np.eye(3)]), columns=list("abc"))
    assert aliases_in(with_centre(pd.concat([corners("abc"), axial]))) == {}

    blend = pd.DataFrame(np.random.default_rng(0).dirichlet([1, 1, 1], 40), columns=list("abc"))
    found = aliases_in(blend.assign(heat=np.arange(40) % 7))
    assert found["a"] == "b, c"
    assert {"a:b", "a:heat"} <= found.keys()
    assert not {"heat", "heat^2"} & found.keys()


def test_aliased_intervals_leave_room_for_either_term():
    X = pd.concat([corners("abc").assign(d=lambda x: x.a * x.b * x.c)] * 3, ignore_index=True)
    table = effects_of(automatic(), X, 2 * X.a + 2 * X.b + X.c * X.d + noise(X, 0.1))
    assert table.effect[["a:b", "c:d"]].sum() == pytest.approx(2, abs=0.4)
    widths = table.upper - table.lower
    assert widths["c:d"] > 1


def test_every_kind_of_column_and_a_skewed_target_keep_their_units(tmp_path):
    X, strength = alloys(120)
    model = automatic(monotonic={"day": 1}).fit(X.assign(batch=1), np.exp(strength / 20))
    table = model.effects().loc["strength"]
    at = {x: model.predict(X.assign(batch=1, metal=x)).mean() for x in ["copper", "tin", "zinc"]}
    zinc = at["zinc"] - (at["copper"] + at["tin"]) / 2
    assert table.effect["metal[zinc]"] == pytest.approx(zinc, rel=0.2)
    assert table.lower["heat:metal[zinc]"] > 0  # on this scale their effects multiply
    assert table.lower["day"] >= 0
    assert table.change["day"].startswith("2024-01-")
    assert "batch" not in table.index
    model.save(tmp_path / "model.credent")
    pd.testing.assert_frame_equal(
        credent.load(tmp_path / "model.credent").effects(), model.effects()
    )


def test_a_chosen_model_is_taken_as_it_is():
    X = with_centre(corners("ab"))
    model = linear()
    table = effects_of(model, X, 3 * X.a + X.a * X.b)
    change = np.diff(model.predict(X[:2].assign(a=[-1, 1], b=0)))[0]
    assert table.effect["a"] == pytest.approx(change, abs=0.03)
    assert table.loc["a:b", NUMBERS].tolist() == pytest.approx([0, 0, 0], abs=1e-5)


def test_a_classifier_has_effects_on_its_probabilities():
    X, strength = alloys(80)
    table = classifier().fit(X, pd.qcut(strength, 3, labels=["a", "b", "c"])).effects()
    heat = table.effect.xs("heat", level="term")
    assert heat["strength_p_a"] < -0.5 < 0.5 < heat["strength_p_c"] <= 1


def test_a_wide_table_lists_its_strongest_columns_and_a_constant_one_none():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 100))).add_prefix("x")
    table = effects_of(linear(), X, X.x70 + 2 * X.x90)
    assert len(table) == 2 * MAX_MAIN_EFFECTS + MAX_INTERACTIONS
    assert table.effect.abs().nlargest(2).index.tolist() == ["x90", "x70"]
    empty = regressor(**TINY).fit(np.ones((5, 1)), np.arange(5.0)).effects()
    assert empty.empty
    assert empty.columns[:4].tolist() == [*NUMBERS, "aliased"]


def test_fit_writes_the_table_and_a_report_shows_it(tmp_path):
    runs = corners("abc").assign(d=lambda x: x.a * x.b * x.c, y=lambda x: 3.1 * x.a * x.b + x.c)
    paths = {"effects": tmp_path / "effects.csv", "report": tmp_path / "fit.html"}
    model = credent.fit(runs, target="y", task="regression", effort=0.1, seed=0, **paths)
    written = pd.read_csv(paths["effects"], index_col=["target", "term"])
    pd.testing.assert_frame_equal(written[NUMBERS], model.effects()[NUMBERS], rtol=1e-5)
    page = paths["report"].read_text("utf-8")
    assert "aliased with c:d" in page
    credited = written.effect["y"][["a:b", "c:d"]].idxmax()  # the runs cannot tell which it is
    assert f'alt="The interaction {credited}"' in page
