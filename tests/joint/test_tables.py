"""Known results and limits in `credent.predict` and on the command line."""

import numpy as np
import pandas as pd
import pytest
from support.tables import assays

import credent
from credent._cli.parser import app as command_line


@pytest.fixture(scope="module")
def model():
    return credent.fit(assays(), target=["quick", "slow"], effort=0.1, seed=0, jobs=1)


def test_results_in_the_table_are_used_only_when_named(model):
    new = assays(40, seed=1)
    plain = credent.predict(model, new)
    assert plain["slow_mean"].equals(credent.predict(model, new[["heat"]])["slow_mean"])
    informed = credent.predict(model, new, known="quick")
    hidden = credent.predict(model, new.drop(columns="slow"), known="quick")
    assert informed["slow_mean"].equals(hidden["slow_mean"])
    assert informed["slow_mean"].to_numpy() == pytest.approx(
        model.predict_dist(new[["heat"]], known=new[["quick"]]).mean[:, 1]
    )
    errors = [(x["slow_mean"] - new["slow"]).std() for x in (plain, informed)]
    assert errors[1] < 0.6 * errors[0]


def test_known_cells_are_read_as_people_write_them(model):
    cells = ["", "failed", "9", "9 ± 5", "<6", "8.9-9.1", ">9"]
    new = pd.DataFrame({"heat": 150, "Quick": cells})
    rows = credent.predict(model, new, known="quick", limits={"quick": (None, 6)})
    blank, failed, exact, rough, below, between, above = rows["slow_mean"]
    assert failed == pytest.approx(blank)
    assert below < blank < rough < exact < above + 0.1
    assert between == pytest.approx(exact, abs=0.1)
    assert rows["p_in_limits"][[2, 4, 5, 6]].tolist() == [0, 1, 0, 0]
    assert 0 < rows["p_in_limits"][3] <= rows["p_in_limits"][0] + 0.01
    assert rows["quick_upper"][4] <= 6 and rows["quick_lower"][6] >= 9


def test_the_command_adds_the_probability_of_all_the_limits(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model.credent")
    (new := assays(5, seed=1).assign(quick=[7, np.nan, 8, 9, np.nan])).to_csv(
        "new.csv", index=False
    )
    flags = ["--known", "quick", "--limit", "slow>=14", "--limit", "quick<=8", "--out", "out.csv"]
    command_line(["predict", "model.credent", "new.csv", *flags], standalone_mode=False)
    dist = model.predict_dist(new[["heat"]], known=new[["quick"]])
    expected = dist.probability({"slow": (14, None), "quick": (None, 8)})
    assert pd.read_csv("out.csv")["p_in_limits"].to_numpy() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"known": "heat"}, "no target 'heat'"),
        ({"known": "slow"}, "has no column 'slow'"),
        ({"known": "quick"}, "'high'"),
        ({"known": "quick", "explain": True}, "inputs alone"),
        ({"limits": "cost<3"}, "no target 'cost'"),
    ],
)
def test_mistakes_are_named(model, options, message):
    with pytest.raises(ValueError, match=message):
        credent.predict(model, pd.DataFrame({"heat": [150], "quick": ["high"]}), **options)
