"""An output has the format that its name says, and the user's cells come through unharmed."""

from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support.tables import alloys

from credent import load
from credent._io.tables import table as table_module
from credent._io.tables import typed
from credent._workflow.predictions import TablePredictor

LINEAR = "--hidden none --method exact --noise constant"
READERS = {
    "p.tsv": partial(pd.read_csv, sep="\t", parse_dates=["Cast"]),
    "p.XLSX": partial(pd.read_excel, engine="openpyxl"),
    "p.parquet": lambda path: pd.read_parquet(path).astype({"Cast": "datetime64[us]"}),
    "tmp.x7Gq": partial(pd.read_csv, parse_dates=["Cast"]),
}


@pytest.fixture
def model(credent):
    credent(f"fit alloys.csv --target Hardness --out model {LINEAR}")


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize(
    "command",
    [
        "predict model alloys.csv",
        "suggest model new.csv --n 2",
        f"next alloys.csv --candidates new.csv --goal Hardness=max --n 2 {LINEAR}",
    ],
    ids=lambda command: command.split()[0],
)
def test_every_format_holds_what_the_csv_does(command, name, credent):
    alloys(seed=1).drop(columns="Hardness").to_csv("new.csv", index=False)
    credent(f"{command} --out p.csv")
    credent(f"{command} --out {name}")
    written, expected = READERS[name](name), pd.read_csv("p.csv", parse_dates=["Cast"])
    assert list(written) == list(expected)
    filled = expected.columns[expected.notna().any()]
    assert_frame_equal(written[filled], expected[filled], check_dtype=False)
    assert written["Cu (%)"].dtype == float
    assert "Wrote" in credent(f"predict model {name} --out again.csv").out


@pytest.mark.parametrize("suffix", [".ods", ".xls", ".json", ".csv.gz", ".html"])
def test_other_formats_are_refused_before_any_work(suffix, credent):
    error = credent(f"predict no-model alloys.csv --out p{suffix}", code=2).err
    assert "cannot write" in error and ".csv, .tsv, .xlsx or .parquet" in error


@pytest.mark.usefixtures("model")
def test_text_stays_text_in_a_workbook(credent):
    texts = {"=name": "=1+1", "code": "007", "well": "1E5", "serial": "1234567890123456"}
    texts |= {"sign": "+N", "link": "@A1", "day": "2024-02-31", "error": "#N/A"}
    alloys(1).assign(**texts, bell="a\ab").to_csv("new.csv", index=False)
    credent("predict model new.csv --header 1 --out p.xlsx")
    header, row = openpyxl.load_workbook("p.xlsx").active.rows
    cells = {name.value: cell for name, cell in zip(header, row, strict=True)}
    assert {name: cells[name].value for name in texts} == texts
    assert {cell.data_type for cell in [*header, *map(cells.get, texts)]} == {"s"}
    assert cells["=name"].quotePrefix
    assert isinstance(cells["Cast"].value, datetime)
    assert pd.read_excel("p.xlsx", engine="calamine")["bell"][0] == "a\ab"


@pytest.mark.usefixtures("model")
def test_the_last_block_has_a_say_in_a_columns_type(credent, monkeypatch):
    monkeypatch.setattr(table_module, "BLOCK_CELLS", 1)
    more = {"lot": ["1"] * 699 + ["A"], "dose": ["1"] * 698 + ["NA", "0.5"]}
    alloys(700).assign(**more).to_csv("new.csv", index=False)
    credent("predict model new.csv --out p.parquet")
    written = pd.read_parquet("p.parquet")
    assert written["lot"].tolist() == more["lot"]
    np.testing.assert_array_equal(written["dose"], [1] * 698 + [np.nan, 0.5])


@pytest.mark.usefixtures("model")
def test_what_a_workbook_cannot_hold_is_refused(credent, monkeypatch):
    alloys().assign(essay="a" * 40_000).to_csv("new.csv", index=False)
    assert "32,767 characters" in credent("predict model new.csv --out p.xlsx", code=2).err
    monkeypatch.setattr(typed, "SHEET_ROWS", 40)
    monkeypatch.delattr(TablePredictor, "predict")
    assert "holds 40 rows" in credent("predict model alloys.csv --out p.xlsx", code=2).err
    assert not Path("p.xlsx").exists()


def test_the_median_stands_beside_the_mean_and_is_no_input(credent):
    rng = np.random.default_rng(0)
    runs = pd.DataFrame({"x": rng.random(40).round(3)})
    runs.assign(y=np.exp(runs.x + rng.normal(0, 1, 40))).to_csv("t.csv", index=False)
    fit = f"--target y --out model --likelihood lognormal {LINEAR}"
    credent(f"fit t.csv {fit}")
    credent("predict model t.csv --out p.csv")
    written = pd.read_csv("p.csv")
    assert list(written)[2:4] == ["y_mean", "y_median"]
    assert load("model").predict_dist(runs).cdf(written.y_median) == pytest.approx(0.5, abs=1e-6)
    credent("predict model p.csv --out twice.csv")
    credent(f"fit twice.csv {fit}")
    assert load("model").feature_names_in_.tolist() == ["x"]
