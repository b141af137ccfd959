"""However a table was saved, it gives the same values, or a message with the flag to use."""

import csv
import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from odf import table as odf
from odf.opendocument import OpenDocumentSpreadsheet
from support.tables import alloys

from credent._io.tables import table as table_module
from credent._io.tables.table import Table
from credent._options import FileOptions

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
    "book.ods": lambda path: CLEAN.to_excel(path, index=False, startrow=2, startcol=1),
    "frame.parquet": lambda path: CLEAN.set_axis(CLEAN.index**2).to_parquet(path),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_every_spelling_gives_the_clean_values(name, take, tmp_path):
    VARIANTS[name](tmp_path / name)
    training = take(tmp_path / name, "Hardness")
    assert list(training.summaries) == list(CLEAN)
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
    assert Table(path, FileOptions()).names == names


@pytest.mark.parametrize("separator", [" ", ","])
def test_numpy_savetxt(separator, take, tmp_path):
    values = np.random.default_rng(0).normal(size=(8, 2))
    np.savetxt(tmp_path / "t.txt", values, delimiter=separator, header=f"x{separator}y")
    np.testing.assert_array_equal(take(tmp_path / "t.txt").X["x"], values[:, 0])


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ('x,y\n"1,234",5\n"2,500",7\n', "Row 2.*'1,234'.*`decimal=", {"decimal": ","}, 1.234),
        ("x;y\n1.234;5\n2.500;7\n", "Row 2.*'1.234'.*`decimal=", {"decimal": ","}, 1234),
        (
            "x,y\n01/02/2024,5\n03/04/2024,7\n",
            "Row 2.*`date_order`",
            {"date_order": "dmy"},
            pd.Timestamp("2024-02-01"),
        ),
        ("x,7,2\n1,2,3\n2,3,5\n", "`header=1`", {"header": 1}, 1),
    ],
)
def test_ambiguity_names_the_flag_that_settles_it(content, message, options, expected, take):
    with pytest.raises(ValueError, match=message):
        take(content, "2")
    assert take(content, "2", options=options).X["x"].iloc[0] == expected


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_encoding_is_judged_by_the_whole_file(encoding, tmp_path):
    lines = f"{'a' * 2000},1.5\n" * 9000
    text(f"note,y\n{lines}5 µm,2.5\n", encoding)(path := tmp_path / "table.csv")
    assert Table(path, FileOptions()).read()["note"].iloc[-1] == "5 µm"


@pytest.mark.parametrize("gap", ["  ", "\u00a0", " \t "])
@pytest.mark.parametrize(
    "cell", ["3-2{}-2025 14:10:52", "2025-03-2{} 2:10 PM", "2{} Mar 2025", "{} days", "1 23{}.5"]
)
def test_a_run_of_spaces_reads_as_one(cell, gap, take):
    cells = [cell.format(i) for i in range(8)]
    rows = "".join(f'"{each}",{i}.5\n' for i, each in enumerate(cells))
    plain, spaced = (take("x,y\n" + rows.replace(" ", space)) for space in (" ", gap))
    assert "categories" not in spaced.summaries["x"].text
    assert spaced.X["x"].tolist() == plain.X["x"].tolist()
    assert spaced.X["x"].nunique() == 8


def test_other_encodings_take_a_flag(take, tmp_path):
    text("温度,y\n1.5,2\n2.5,4\n", "cp932")(path := tmp_path / "table.csv")
    assert list(take(path, options={"encoding": "cp932"}).X) == ["温度"]
    for encoding in ("utf-8", "no-such", "hex"):
        with pytest.raises(ValueError, match="`encoding`"):
            take(path, options={"encoding": encoding})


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
    blocks = list(Table(path, FileOptions()).blocks())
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
    assert "Sheet 'Data' was read, not 'Sheet'. To change that, use `sheet`." in training.notes
    with pytest.raises(ValueError, match="`sheet` to one of 'Sheet', 'Data'"):
        take(path, options={"sheet": "Results"})


def test_merged_cells_and_long_durations_of_opendocument(take, tmp_path):
    book = OpenDocumentSpreadsheet()
    book.spreadsheet.addElement(sheet := odf.Table(name="Data"))
    sheet.addElement(gap := odf.TableRow(numberrowsrepeated=2))
    gap.addElement(odf.TableCell())

    def word(text, **more):
        return odf.TableCell(valuetype="string", stringvalue=text, **more)

    rows = [[word("lot"), word("held"), word("y")]]
    for lot, hours in [("a", 1), (None, 36), ("b", 136), (None, 2)]:
        first = word(lot, numberrowsspanned=2) if lot else odf.CoveredTableCell()
        held = odf.TableCell(valuetype="time", timevalue=f"PT{hours:02}H30M00S")
        rows.append([first, held, odf.TableCell(valuetype="float", value=hours / 8)])
    for cells in rows:
        sheet.addElement(row := odf.TableRow())
        for cell in [odf.TableCell(numbercolumnsrepeated=2), *cells]:
            row.addElement(cell)
    book.save(path := tmp_path / "book.ods")
    X = take(path).X
    assert X["lot"].to_dict() == {4: "a", 5: "a", 6: "b", 7: "b"}
    assert (X["held"] / pd.Timedelta(hours=1)).tolist() == [1.5, 36.5, 136.5, 2.5]


def test_a_far_cell_does_not_take_all_memory(take, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(path := tmp_path / "book.xlsx")
    with pytest.raises(ValueError, match="as a workbook"):
        take(path)


def test_a_row_of_units_may_have_dashes_for_columns_without_one(take):
    training = take("price,count,y\n$,-,-\n1.5,7,2\n2.5,3,4.5\n3.5,9,1\n")
    assert training.X["price"].tolist() == [1.5, 2.5, 3.5]
