"""`suggest` and `propose` on real fits."""

import numpy as np
import pandas as pd
import pytest

from credent import BNNClassifier, BNNRegressor, Space, load, next_batch
from credent._estimators.surrogate import FitSurrogate

QUICK = {"effort": 0.25, "random_state": 0, "n_jobs": 1, "progress": False}
SPACE = Space(
    {"a": (0, 1), "b": (0, 1), "heat": range(100, 201, 20), "gas": ["air", "argon"]},
    ["a + b == 1"],
)


def measure(rows):
    peak = np.exp(-(((rows.a - 0.7) / 0.4) ** 2) - ((rows.heat - 160) / 60) ** 2)
    return pd.DataFrame({"yield": 80 * peak + 10 * (rows.gas == "argon"), "cost": 1 + rows.a})


@pytest.fixture(scope="module")
def model():
    X, rng = SPACE.sample(40), np.random.default_rng(0)
    y = measure(X) + rng.normal(0, [1, 0.01], (40, 2))
    return BNNRegressor(**QUICK).fit(X, y.mask(rng.random((40, 2)) < [0, 0.3]))


def test_a_proposal_is_feasible_and_heads_for_the_best_under_a_limit(model):
    free = model.propose(SPACE, 4, {"yield": "max"})
    limited = model.propose(SPACE, 4, limits={"cost": (None, 1.4)})
    for rows in (free, limited):
        assert list(rows) == ["a", "b", "heat", "gas"]
        assert (rows.a + rows.b).to_numpy() == pytest.approx(1, abs=1e-9)
        assert (rows.heat % 20 == 0).all()
        assert not rows.duplicated().any()
    assert measure(free)["yield"].max() > 87
    assert limited.a.max() < 1.03 * 0.4
    assert measure(limited)["yield"].max() > 52
    assert free[:2].equals(model.propose(SPACE, 2, {"yield": "max"}))


def test_two_goals_spread_along_the_front(model):
    picks = model.propose(SPACE, 5, {"yield": "max", "cost": "min"})
    assert np.ptp(picks.a) > 0.25
    assert picks.a.max() < 0.8
    assert picks.heat.between(140, 180).all()


def test_a_value_is_hit(model):
    assert model.propose(SPACE, 1, {"cost": 1.234}).a.item() == pytest.approx(0.234, abs=0.02)


def test_gradients_find_a_corner_that_no_sample_holds():
    space = Space({f"x{i}": (0, 1) for i in range(12)})
    X, signs = np.random.default_rng(0).random((60, 12)), np.resize([1, -1], 12)
    linear = BNNRegressor(hidden=[], method="exact", noise=0.01, random_state=0).fit(X, X @ signs)
    assert linear.propose(space, 1).to_numpy()[0] == pytest.approx(1.0 * (signs > 0), abs=1e-3)


def test_an_untried_category_is_proposed():
    X = Space({"x": (0, 1), "metal": list("ABC")}).sample(30)
    y = X.metal.map({"A": 0, "B": 3, "C": 6}) - (X.x - 0.5) ** 2
    fitted = BNNRegressor(**QUICK).fit(X, y + np.random.default_rng(0).normal(0, 0.05, 30))
    assert "D" in set(fitted.propose(Space({"x": (0, 1), "metal": list("ABCD")}), 3).metal)


def test_a_region_where_experiments_failed_is_avoided():
    X = pd.DataFrame(np.random.default_rng(0).random((50, 2)), columns=["u", "v"])
    works, space = X.u < 0.6, Space({"u": (0, 1), "v": (0, 1)})
    fitted = BNNRegressor(**QUICK).fit(X[works], (X.u + X.v)[works])
    assert fitted.propose(space, 1).u.item() > 0.9
    assert fitted.propose(space, 3, failed=X[~works]).u.max() < 0.7


def test_a_loaded_model_knows_its_measured_rows_of_every_kind(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": np.append(rng.lognormal(0, 3, 28), [np.nan, -999]), "empty": np.nan})
    X["when"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 900, 30), "D")
    X["soak"], X["kind"] = pd.to_timedelta(rng.integers(1, 9, 30), "h"), ["p", "q", None] * 10
    BNNRegressor(**QUICK).fit(X[5:], rng.normal(size=25)).save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert sorted(loaded.suggest(X, failed=None)) == [0, 1, 2, 3, 4]
    assert sorted(loaded.suggest(X, n=3, pending=X[:1], failed=X[1:2])) == [2, 3, 4]
    assert loaded.suggest(X, n=10, repeats=True).max() >= 5


def test_bounded_and_censored_targets_are_pursued():
    X = np.random.default_rng(0).random((40, 1))
    y = np.clip(np.hstack([200 * X - 120, 300 * X]), 0, [100, 200])
    fitted = BNNRegressor(bounds=(0, None), **QUICK).fit(X, y, censored=y == 200)
    candidates = np.linspace(0, 1.1, 12)[:, None]
    assert fitted.suggest(candidates, n=1, goal={"y0": "max", "y1": "max"}).item() == 11


@pytest.mark.parametrize("ordered", [False, True])
def test_classes_are_pursued_by_their_probabilities(ordered):
    x = np.random.default_rng(0).uniform(-3, 3, (90, 1))
    fitted = BNNClassifier(ordered=ordered, **QUICK).fit(x, np.digitize(x[:, 0], [-1, 1]))
    assert abs(fitted.propose(Space({"x": (-3, 3)}), 1, {1: "max"}).x.item()) < 0.7
    assert fitted.suggest([[-2.5], [1.0], [2.5]], n=1, target=2, goal=0.5).item() == 1
    with pytest.raises(ValueError, match="a probability"):
        fitted.suggest(x, target=1, goal=3)
    surrogate = FitSurrogate(fitted._fitted, [2, 1])
    rows = pd.DataFrame({"x0": [0.9]})
    near, far = (surrogate.values(rows + h) - surrogate.values(rows - h) for h in (1e-3, 2e-3))
    differences = (8 * near - far) / 12e-3
    assert surrogate.slopes(rows)[..., 0] == pytest.approx(differences, rel=0.02, abs=0.01)


@pytest.mark.parametrize("names", [["<r>", "fines <10um"], ["max", "a=b"], [600, 0]])
def test_any_name_can_be_a_goal_or_have_a_limit(names):
    x = np.linspace(0, 1, 8)[:, None]
    fitted = BNNRegressor(hidden=[], method="exact", noise=0.01, random_state=0)
    fitted.fit(x, pd.DataFrame(np.hstack([x, x]), columns=names))
    aims = {"goal": {names[0]: "max"}, "limits": {names[1]: (None, 0.6)}}
    assert fitted.suggest([[0.1], [0.5], [0.9]], n=1, **aims).item() == 1


@pytest.mark.parametrize(("scale", "n_inside"), [(1, 4), (10, 12), (100, 4)])
def test_related_rows_on_another_scale_do_not_inflate_the_gain(scale, n_inside):
    """The peak is 10 high, so no gain can exceed that. On the same scale, related rows help."""
    rng = np.random.default_rng(0)
    runs = pd.DataFrame(rng.random((30 + n_inside, 2)), columns=["a", "b"])
    runs["substrate"] = ["mine"] * n_inside + ["other"] * 30
    truth = 10 * np.exp(-((runs.a - 0.7) ** 2 + (runs.b - 0.4) ** 2) / 0.15)
    runs["y"] = rng.normal(truth, 0.2) * np.where(runs.substrate == "mine", 1, scale)
    space = Space({"a": (0, 1), "b": (0, 1), "substrate": "mine"})
    step = next_batch(runs, space, goal={"y": "max"}, n=1, effort=0.25, jobs=1)
    left = 10 - truth[:n_inside].max()
    assert step.expected_gain == pytest.approx(left, abs=0.5 if scale == 1 else 10 - left)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"goal": "max"}, "target must be one of 'yield', 'cost'"),
        ({"goal": {"purity": "max"}}, "In goal, each target must be one of"),
        ({"goal": {"yield": "best"}}, "goal must be"),
        ({"goal": {"yield": np.nan}}, "goal must be"),
        ({"goal": {}}, "at least one target"),
        ({"limits": {"price": (0, 1)}}, "has no target 'price'"),
        ({"limits": {"cost": (2, 1)}}, "low at most high"),
        ({"limits": {"cost": (1, 1)}}, "low below high"),
        ({"limits": {"cost": 1}}, "The limit on 'cost' must be"),
        ({"limits": "cost<=1"}, "limits must be a dict"),
        ({"n": 0}, "n must be"),
        ({"pending": pd.DataFrame({"a": [1]})}, "Cannot use `pending`"),
        ({"space": Space({"a": (0, 1)})}, "but it lacks 'b'"),
        ({"space": {"a": (0, 1)}}, "needs a credent.Space"),
    ],
)
def test_bad_arguments(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model.propose(**{"space": SPACE, "goal": {"yield": "max"}} | arguments)
