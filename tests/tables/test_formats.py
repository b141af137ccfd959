"""However a table was saved, it gives the same values, or a message with the flag to use."""

import csv
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.tables import alloys

from credent._tables import table as table_module
from credent._tables.source import Hints
from credent._tables.table import Table

CLEAN = alloys()
CSV = CLEAN.to_csv(index=False)
SPACED = CLEAN.to_csv(index=False, sep=" ")
HEADER, BODY = CSV.split("\n", 1)


def text(content, encoding="utf-8"):
    return lambda path: path.write_bytes(content.encode(encoding))


def saved(**options):
    return lambda path: CLEAN.to_csv(path, index=False, **options)


def grouped(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


VARIANTS = {
    "clean.csv": text(CSV),
    "tabs.tsv": saved(sep="\t"),
    "bars.txt": saved(sep="|"),
    "aligned.dat": text(SPACED.replace("S-0", "  S-0").replace("0 ", "0\t ")),
    "german.csv": saved(sep=";", decimal=",", date_format="%d.%m.%Y", encoding="cp1252"),
    "thousands.csv": saved(sep=";", float_format=grouped),
    "quoted-commas.csv": saved(decimal=",", quoting=csv.QUOTE_ALL),
    "american.csv": saved(date_format="%m/%d/%y"),
    "british.csv": saved(date_format="%d/%m/%Y"),
    "month-names.csv": saved(date_format="%d %b %Y"),
    "bom.csv": saved(encoding="utf-8-sig", lineterminator="\r\n"),
    "unicode.txt": saved(encoding="utf-16", sep="\t"),
    "old-mac.csv": text(CSV.replace("\n", "\r")),
    "spaced.csv": text(CSV.replace(",", " , ")),
    "minus.csv": text(CSV.replace(",-", ",−")),
    "title.csv": text(f"Hardness tests,,,,,\nOperator,Kim\nRuns,40\n\n{CSV}"),
    "sep.csv": text("sep=;\n" + CSV.replace(",", ";")),
    "groups.csv": text(f"Batch,Batch,Recipe,Recipe,Recipe,Result\n{CSV}"),
    "units.csv": text(f"{HEADER}\n,,wt%,°C,,HV\n{BODY}"),
    "blank-rows.csv": text(CSV.replace("\n", "\n\n") + ",,,,,\n"),
    "trailing.csv": text(CSV.replace("\n", ",\n")),
    "totals.csv": text(f"{CSV}Total,,80.1,46000,,4700\n"),
    "comments.dat": text(f"# Tests of May\n{SPACED}# S-9 2024-01-01 1 2 oil 3\n"),
    "footnote.csv": text(f"{CSV}Measured by Kim\n"),
    "book.XLSX": lambda path: CLEAN.to_excel(
        path, index=False, startrow=2, startcol=1, engine="openpyxl"
    ),
    "frame.parquet": lambda path: CLEAN.set_axis(CLEAN.index**2).to_parquet(path),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_every_spelling_gives_the_clean_values(name, take, tmp_path):
    VARIANTS[name](tmp_path / name)
    training = take(tmp_path / name, "Hardness")
    assert list(training.account) == list(CLEAN)
    assert training.X.to_dict("list") == CLEAN.iloc[:, 1:-1].to_dict("list")
    assert training.target.tolist() == CLEAN["Hardness"].tolist()


def test_columns_without_a_header_are_numbered(take):
    training = take(BODY, "6")
    assert list(training.X) == ["2", "3", "4", "5"]
    assert training.target.tolist() == CLEAN["Hardness"].tolist()


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("y,400,410,420,430,440", ["y", "400", "410", "420", "430", "440"]),
        ("0,1,2,3,4,5", ["0", "1", "2", "3", "4", "5"]),
        (",a,a,b,c,y", ["1", "a", "a (3)", "b", "c", "y"]),
    ],
)
def test_odd_headers(header, names, tmp_path):
    path = tmp_path / "table.csv"
    np.savetxt(path, np.full((5, 6), 1.5), delimiter=",", header=header, comments="")
    assert Table(path, Hints()).names == names


@pytest.mark.parametrize("separator", [" ", ","])
def test_numpy_savetxt(separator, take, tmp_path):
    values = np.random.default_rng(0).normal(size=(8, 2))
    np.savetxt(tmp_path / "t.txt", values, delimiter=separator, header=f"x{separator}y")
    np.testing.assert_array_equal(take(tmp_path / "t.txt").X["x"], values[:, 0])


@pytest.mark.parametrize(
    ("content", "message", "hints", "expected"),
    [
        ('x,y\n"1,234",5\n"2,500",7\n', "Row 2.*'1,234'.*--decimal", {"decimal": ","}, 1.234),
        ("x;y\n1.234;5\n2.500;7\n", "Row 2.*'1.234'.*--decimal", {"decimal": ","}, 1234),
        (
            "x,y\n01/02/2024,5\n03/04/2024,7\n",
            "Row 2.*--date-order",
            {"date_order": "dmy"},
            pd.Timestamp("2024-02-01"),
        ),
        ("x,7,2\n1,2,3\n2,3,5\n", "--header 1", {"header": 1}, 1),
    ],
)
def test_ambiguity_names_the_flag_that_settles_it(content, message, hints, expected, take):
    with pytest.raises(ValueError, match=message):
        take(content, "2")
    assert take(content, "2", hints=hints).X["x"].iloc[0] == expected


def test_other_encodings_take_a_flag(take, tmp_path):
    text("温度,y\n1.5,2\n2.5,4\n", "cp932")(path := tmp_path / "table.csv")
    assert list(take(path, hints={"encoding": "cp932"}).X) == ["温度"]
    for encoding in ("utf-8", "no-such", "hex"):
        with pytest.raises(ValueError, match="--encoding"):
            take(path, hints={"encoding": encoding})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "no rows"),
        ("t.csv", b"x,y\n", "no rows below its header"),
        ("t.csv", b'x,y\n1,2\n"3,4\n5,6\n', "Row 3.*quotation mark"),
        ("t.csv", b"x,y\n1,2\n3,4,5\n6,7\n8,9\n", "Row 3.*3 cells"),
        ("t.txt", b"x z y\n1 2 3\n4 5\n6 7 8\n9 1 2\n", "Row 3.*2 cells"),
        ("t.csv", b"1," * 600_000, "characters on a line"),
        ("t.csv", b"1," * 6_000, "5,000 columns"),
        ("t.csv.gz", gzip.compress(CSV.encode()), "does not look like text"),
        ("t.xlsx", CSV.encode(), "as a workbook"),
        ("t.parquet", CSV.encode(), "as Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_files(name, content, message, take, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        take(tmp_path / name)


def test_too_many_rows_are_refused_before_any_is_kept(take, monkeypatch):
    monkeypatch.delattr(Table, "blocks")
    with pytest.raises(ValueError, match="more than 10,000,000 rows"):
        take("x,y\n" + "1,2\n" * 10_000_001)


def test_blocks_hold_every_row_once(tmp_path, monkeypatch):
    monkeypatch.setattr(table_module, "BLOCK_CELLS", 1)
    (path := tmp_path / "t.csv").write_text("x\n" + "\n".join(map(str, range(1000))))
    blocks = list(Table(path, Hints()).blocks())
    assert len(blocks) > 2
    assert pd.concat(blocks)["x"].to_dict() == {i + 2: str(i) for i in range(1000)}


def test_sheets_merged_cells_and_numbers_stored_as_text(take, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    rows = [("a", "1,5", 1.234), (None, "2,5", 2.5), ("b", 3.125, 4), (None, "4,125", 5)]
    for row in [("lot", "x", "y"), *rows]:
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    sheet.merge_cells("A4:A5")
    book.save(path := tmp_path / "book.xlsx")
    training = take(path)
    assert training.X.to_dict("list") == {"lot": list("aabb"), "x": [1.5, 2.5, 3.125, 4.125]}
    assert training.target.tolist() == [1.234, 2.5, 4, 5]
    assert "Read sheet 'Data', not 'Sheet' (change with --sheet)." in training.notes
    with pytest.raises(ValueError, match="--sheet can be 'Sheet', 'Data'"):
        take(path, hints={"sheet": "Results"})


def test_a_far_cell_does_not_take_all_memory(take, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path := tmp_path / "book.xlsx")
    with pytest.raises(ValueError, match="as a workbook"):
        take(path)
