"""A campaign's sheet goes round: what `next` writes reads back the same, and nothing is unsaid."""

import itertools
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

LINEAR = "--goal y=max --hidden none --method exact --noise constant"
ROUND = f"next runs.csv --space space.toml {LINEAR} --n 3 --out batch.csv"
HEAT = "heat = {low = 20, high = 100}\n"


def write(space, runs, **how):
    Path("space.toml").write_text("[inputs]\n" + space, "utf-8")
    runs.to_csv("runs.csv", index=False, **how)


def heats(n=12, low=20, high=100, offset=0.0):
    rng = np.random.default_rng(n)
    heat = rng.uniform(low, high, n).round(1)
    return pd.DataFrame({"heat": heat, "y": (offset + heat / 2 + rng.normal(0, 1, n)).round(2)})


def paste(encoding="utf-8"):
    lines = Path("batch.csv").read_text(encoding).splitlines(keepends=True)
    with Path("runs.csv").open("a", encoding=encoding) as file:
        file.writelines(lines[1:])


@pytest.mark.parametrize(
    ("sep", "decimal", "encoding"),
    [(";", ",", "cp1252"), ("\t", ".", "utf-16"), (",", ".", "utf-8")],
)
def test_a_batch_is_written_as_the_sheet_is(credent, sep, decimal, encoding):
    how = {"sep": sep, "decimal": decimal, "encoding": encoding}
    doses = [1.125, 2.375, 5.874]
    runs = heats().assign(dose=doses[:2] * 5 + [2.5, 1.5], gas=["Ar", "NA", "µ,2"] * 4)
    write(f'{HEAT}dose = {doses}\ngas = ["Ar", "NA", "µ,2"]', runs, **how)
    said = credent(ROUND).out
    batch = pd.read_csv("batch.csv", keep_default_na=False, **how)
    assert set(batch.dose) <= set(doses) and set(batch.gas) <= set(runs.gas)
    assert "first try" not in said and "Outside" not in said
    done = pd.concat([runs, batch[list(runs)].assign(y=50.5)])
    done.to_csv("runs.csv", index=False, **how)
    assert "Outside" not in credent(ROUND).out


def test_whole_numbers_between_semicolons_get_decimal_commas_that_cannot_be_thousands(credent):
    write("x = [1.125, 5.874]\nz = [1, 2]", pd.DataFrame({"x": [1], "z": [1], "y": [3]}), sep=";")
    credent(ROUND)
    assert set(pd.read_csv("batch.csv", sep=";", dtype=str).x) == {"1,1250", "5,8740"}
    paste()
    assert "1 measured, 3 pending" in credent(ROUND.replace("--n 3", "--n 1")).out


def test_dates_and_percentages_come_back_as_the_sheet_has_them(credent):
    pool = pd.DataFrame({"share": np.arange(1, 13) / 40, "made": "2024-03-04"})
    pool.to_csv("pool.csv", index=False)
    Path("runs.csv").write_text("share;made;y\n2,5%;25.02.24;1,5\n")
    credent(ROUND.replace("--space space.toml", "--candidates pool.csv --ignore made"))
    batch = pd.read_csv("batch.csv", sep=";", dtype=str)
    assert set(batch.made) == {"04.03.24"}
    assert set(batch.share) <= {f"{2.5 * k:g}%".replace(".", ",") for k in range(2, 13)}


def test_a_batch_can_be_a_workbook(credent):
    write(HEAT, heats(), sep=";", decimal=",")
    credent(ROUND.replace("batch.csv", "batch.xlsx"))
    assert pd.read_excel("batch.xlsx", engine="calamine").heat[0] == 100


def test_rows_outside_the_space_set_no_record_and_are_counted(credent):
    mine, easy = heats(10, high=55), heats(30, offset=40)
    runs = pd.concat([mine.assign(substrate="mine"), easy.assign(substrate="easy")])
    write(HEAT + 'substrate = "mine"', runs)
    said = credent(ROUND).out
    assert "30 of the 40 measured rows (substrate easy)" in said
    assert f"best result so far is {mine.y.max()}, in row {mine.y.argmax() + 2}: heat" in said
    left = float(re.search(r"about (\S+) in y", said)[1])
    assert left == pytest.approx((100 - mine.heat.max()) / 2, abs=2)


def test_related_rows_replace_the_first_design(credent):
    write(HEAT + 'substrate = "mine"', heats(20).assign(substrate="easy"))
    assert "rests on the related rows" in credent(ROUND).out
    assert pd.read_csv("batch.csv").heat[0] == 100


def test_a_list_of_candidates_fixes_what_it_holds_constant(credent):
    heats(20).assign(substrate="easy").to_csv("runs.csv", index=False)
    pd.DataFrame({"heat": [20, 50, 100], "substrate": "mine"}).to_csv("pool.csv", index=False)
    said = credent(ROUND.replace("--space space.toml", "--candidates pool.csv")).out
    assert "20 of the 20 measured rows (substrate easy)" in said


def test_what_the_sheet_and_the_space_disagree_on_is_named(credent):
    runs = heats().assign(ratio=["01:02", "1:1", "01:01:00"] * 4, stirrer=["a", "b"] * 6)
    write(HEAT + 'ratio = ["1:1", "1:2"]', runs)
    said = credent(ROUND).out
    assert "not used: 'stirrer'" in said
    assert "'01:02' was read as '1:2'" in said
    assert "Outside" not in said and "first try" not in said


def test_a_value_that_was_reached_stands_for_its_step(credent):
    runs = pd.DataFrame({"T": [40.3, 80.1, 99.8, 100.2, 119.9], "y": [1, 3, 4, 4.1, 5]})
    write("T = {low = 40, high = 120, step = 20}", runs)
    credent(ROUND.replace("--n 3", "--n 1"))
    assert pd.read_csv("batch.csv")["T"].tolist() == [60]


def test_one_sheet_may_list_all_the_candidates(credent):
    sheet = pd.DataFrame(itertools.product("ABCD", [0.1, 0.2, 0.3, 0.4]), columns=["ligand", "c"])
    sheet["y"] = (10 * sheet.c + sheet.index % 3).astype(str).mask(sheet.index % 3 == 0, "PENDING")
    sheet.to_csv("runs.csv", index=False)
    line, untried = ROUND.replace("--space space.toml", "--candidates runs.csv"), []
    for pending in (0, 3):
        assert f"10 measured, {pending} pending" in credent(line).out
        untried.append(pd.read_csv("batch.csv")[["ligand", "c"]].merge(sheet))
        paste()
    assert sorted(pd.concat(untried).itertuples(index=False)) == list(
        sheet[sheet.y == "PENDING"].itertuples(index=False)
    )


@pytest.mark.parametrize("how", ["lines", "by name", "saved by a spreadsheet"])
@pytest.mark.parametrize(("miss", "held"), [(0, 3), (-30, 0)])
def test_it_says_how_the_last_batch_fared(credent, how, miss, held):
    write(HEAT, runs := heats())
    credent(ROUND)
    done = pd.read_csv("batch.csv").eval(f"y = y_mean + {miss}")
    if how == "lines":
        done.to_csv("runs.csv", index=False, mode="a", header=False)
    else:
        names = ["heat", "y", *[""] * 5] if how != "by name" else True
        pd.concat([runs, done]).to_csv("runs.csv", index=False, header=names)
    said = credent(ROUND).out
    assert f"Of the last 3 results that had a prediction, {held} fell within" in said
    assert ("too sure" in said) == (not held)


def test_each_pick_has_a_reason_of_its_own_and_impossible_values_a_hint(credent):
    runs = heats().eval("y = abs(y - 12)").assign(gas=["air", "argon"] * 6)
    write(HEAT + 'gas = ["air", "argon", "neon"]', runs)
    said = credent(ROUND.replace("y=max", "y=min")).out
    why = pd.read_csv("batch.csv").why
    assert why.nunique() == 3
    assert why.str.contains(r"Nearest to row \d+ \(y [\d.]+\), with").all()
    assert "--bounds 0," in said


def test_picks_keep_every_kind_of_rule(credent):
    rules = [
        "a + b + c == 1",
        "nonzero(a, b, c) <= 2",
        "a * heat <= 40",
        "gas == 'Ar' or heat < 60",
    ]
    inputs = "".join(f"{x} = {{low = 0, high = 1}}\n" for x in "abc") + HEAT + 'gas = ["air", "Ar"]'
    rng = np.random.default_rng(0)
    runs = heats(20).assign(gas=["air", "Ar"] * 10)
    runs[["a", "b", "c"]] = rng.dirichlet([1, 1, 1], 20)
    runs.eval("y = y + 30 * a + 12 * b").to_csv("runs.csv", index=False)
    Path("space.toml").write_text(f"constraints = {rules}\nshared = ['heat']\n[inputs]\n{inputs}")
    credent(ROUND.replace("--n 3", "--n 6"))
    batch = pd.read_csv("batch.csv")
    assert batch.heat.unique().tolist() == pytest.approx([100], abs=0.1)
    assert set(batch.gas) == {"Ar"}
    assert (batch.a + batch.b + batch.c).tolist() == pytest.approx([1] * 6, abs=1e-12)
    assert (batch[["a", "b", "c"]] == 0).any(axis=1).all() and (batch.a * batch.heat <= 40).all()
    assert (batch.a[0], batch.b[0]) == pytest.approx((0.4, 0.6), abs=0.01)


def test_an_untried_level_is_picked_for_its_likeness_to_good_ones(credent):
    sizes = dict(zip("ABCDEFGH", [1, 2, 3, 4, 5, 6, 0.5, 7], strict=True))
    pd.Series(sizes, name="size").rename_axis("ligand").to_csv("ligands.csv")
    runs = pd.DataFrame({"ligand": list("ABCDEF") * 2}).eval("y = ligand.map(@sizes) + index / 50")
    write(f"ligand = {list(sizes)}", runs)
    line = "next runs.csv --space space.toml --goal y=max --n 1 --effort 0.3 --out batch.csv"
    credent(f"{line} --descriptors ligand=ligands.csv")
    assert pd.read_csv("batch.csv").ligand.tolist() == ["H"]


def test_a_molecule_in_the_space_is_the_sheets_however_it_is_spelt(credent):
    pytest.importorskip("rdkit")
    chains = ["C" * n + "O" for n in range(2, 11)]
    runs = pd.DataFrame({"alcohol": [x[::-1] for x in chains[1:7]], "y": [3, 4, 5, 6, 7, 8.1]})
    write(f"alcohol = {chains}", runs)
    said = credent("next runs.csv --space space.toml --goal y=max --n 2 --out batch.csv").out
    assert "Outside" not in said
    assert set(pd.read_csv("batch.csv").alcohol) == set(chains[7:])
