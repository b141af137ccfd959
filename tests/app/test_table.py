"""Editing the table, its columns and its file."""

import io

import pandas as pd
import pytest
from openpyxl import load_workbook
from support.app import Tab, upload

RUNS = """run,heat,gas,y
1,100,air,10.5
2,120,argon,472
3,140,air,30.5
4,160,argon,41
5,180,air,52
"""
PAGES = ("data", "columns", "file", "space", "fit", "what-if", "predict", "campaign", "export")


@pytest.fixture
def tab(app):
    return Tab.opening(app, RUNS)


def value_of(tab, page, id):
    return tab.page(page).find(id=id)["value"]


def test_a_typo_is_corrected_and_every_change_can_be_undone(tab):
    before = tab.rows()
    tab.type(3, "y", "47,2")
    tab.do("paste", tab.block("190\tair\t60\r\n200\targon\t61\r\n", [6], ["heat", "gas", "y"]))
    tab.do("columns", name="flow", role="use", kind="number", earlier="2,5")
    tab.state("heat", name="Heat")
    tab.do("remove/row/2")
    tab.do(f"remove/column/{tab.ids['run']}")
    after = tab.rows()
    assert after[3] == {"Heat": "120", "gas": "argon", "y": "47.2", "flow": "2.5"}
    assert after[7] == {"Heat": "200", "gas": "argon", "y": "61", "flow": "2.5"}
    for _ in range(6):
        tab.undo()
    assert tab.rows() == before and tab.steps["undo"] is None
    for _ in range(6):
        tab.undo("redo")
    assert tab.rows() == after


def test_a_cells_keystrokes_are_one_step(tab):
    for text in ("4", "47,", "47,2"):
        tab.do("edit", tab.edit("row", 3, tab.ids["y"], text, gesture="one visit"))
    tab.undo()
    assert tab.rows()[3]["y"] == "472"


def test_a_doubtful_cell_is_saved_and_marked_and_its_message_leads_to_it(tab):
    assert tab.type(4, "y", "7o.5")["problem"] == "This is not a number."
    assert value_of(tab, "data", "row-4-4") == "7o.5"
    assert dict(tab.send("fit")["links"])["Go to row 4"].endswith("row=4#row-4-4")
    tab.type(5, "gas", "Air")
    assert tab.page("data").select_one("#row-5-3-question button")["value"] == "air"


def test_a_stale_tab_changes_only_what_it_saw(app, tab):
    other = Tab(app, tab.key)
    tab.do("remove/row/2")
    tab.state("y", name="Yield")
    tab.type(3, "Yield", "47.2")
    refused = [
        other.send("edit", other.edit("row", 3, 4, "99")),
        other.send("edit", other.edit("row", 2, 4, "99")),
        other.send("paste", other.block("1\n2", [3, 4], ["y"])),
        other.send("remove/row/3"),
    ]
    assert all("error" in answer for answer in refused) and "47.2" in refused[0]["error"]
    assert "error" not in other.send("edit", other.edit("row", 3, 2, "125"))
    assert "error" in tab.send(f"undo/{tab.steps['undo'].number}")
    assert tab.column("Yield") == ["47.2", "30.5", "41", "52"]
    assert tab.rows()[3]["heat"] == "125"


def test_a_block_that_does_not_fit_is_refused_whole(tab):
    before = tab.rows()
    assert "room for 1" in tab.send("paste", tab.block("1\t2", [2], ["y"]))["error"]
    assert "room for 1" in tab.send("paste", tab.block("1\n2", [6], ["y"], False))["error"]
    assert tab.rows() == before


def test_choosing_a_target_replaces_the_guess(tab):
    assert "no longer" in tab.state("heat", role="target")["message"]
    tab.state("y", role="target")
    assert tab.text("campaign", "#goals .entry label").count("Goal") == 2
    tab.do("target", column=tab.ids["y"])
    assert tab.text("data", "#target [selected]") == "y"


def test_the_user_says_which_mark_is_a_run_out(app):
    rows = "".join(f"{100 + 10 * i},{int(i < 2)},{900 - 70 * i}\n" for i in range(10))
    tab = Tab.opening(app, "stress,stopped,life\n" + rows)
    tab.state("stopped", role="observed")
    assert "Say which value" in tab.text("columns", "#column-2 .beside")
    tab.state("stopped", run_out="1")
    assert "8 exact, 0 below a limit, 2 above" in tab.text("columns")


def test_several_marks_can_stand_for_a_missing_value(tab):
    tab.type(2, "heat", "-999")
    tab.type(3, "heat", "n.m.")
    tab.settings(missing="-999; n.m.")
    assert "140 to 180, 2 missing" in tab.text("columns")


def test_a_newer_file_is_merged_with_what_was_typed(tab):
    tab.type(2, "y", "11")
    tab.type(5, "y", "42")
    tab.do("remove/row/6")
    tab.state("heat", name="Heat", low="90")
    tab.do("rows")
    tab.do("paste", tab.block("150\targon", [7], ["Heat", "gas"]))
    before = tab.rows()
    newer = (
        "run,heat,gas,y,note\n7,200,air,60,\n6,150.0,argon,35,hot\n5,180,air,52,\n"
        "4,160,argon,43,\n3,140,air,30.50,\n2,120,argon,47.2,\n1,100,air,10.5,\n"
    )
    said = tab.do("merge", **upload(newer))["message"]
    assert "1 new row, 1 new column" in said and "what you typed in row 5" in said
    assert {id: row["y"] for id, row in tab.rows().items()} == {
        2: "11",
        3: "47.2",
        4: "30.5",
        5: "42",
        7: "35",
        8: "60",
    }
    assert "nothing new" in tab.do("merge", **upload(newer))["message"]
    assert "none of this table's columns" in tab.send("merge", **upload("a,b\n1,2\n"))["error"]
    tab.undo()
    tab.undo()
    assert tab.rows() == before


def test_reading_the_file_another_way_keeps_choices_and_edits(app):
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for sheet, start in (("May", 0), ("June", 100)):
            rows = {"x": [start + 1.5, 2.5, 4], "y": [3.5, 5.5, 6]}
            pd.DataFrame(rows).to_excel(writer, sheet_name=sheet, index=False)
    tab = Tab.opening(app, book.getvalue(), "runs.xlsx")
    tab.state("y", floor="0")
    tab.type(3, "y", "7")
    assert tab.text("file", "#file-1-sheet option") == "Automatic May June"
    assert "no sheet" in tab.send("file", sheet="Juen")["error"]
    tab.do("file", header="1")
    assert tab.column("y") == ["3.5", "7", "6"]
    tab.do("file", sheet="June")
    assert tab.column("x")[0] == "101.5" and value_of(tab, "columns", "column-2-floor") == "0"
    tab.undo()
    assert tab.column("y") == ["3.5", "7", "6"]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "table.csv has no rows"), (b"," * 6000 + b"x\n", "more than 5,000 columns")],
)
def test_a_file_that_cannot_be_read_gets_a_message(app, content, message):
    tab = Tab.opening(app, content)
    assert tab.get("data").location.endswith("/file")
    assert message in tab.text("file") and tab.key not in tab.text("file")
    for page in PAGES[1:]:
        tab.page(page)
    tab.do("merge", **upload(RUNS))
    assert list(tab.rows()) == [2, 3, 4, 5, 6]


def test_a_picture_is_not_taken_for_a_table(app):
    answer = app.test_client().post("/open", data=upload(b"\x89PNG\r\n\x1a\n\0\0", "plot.png"))
    assert "not a table" in answer.json["error"] and not app.config["PROJECTS"].summaries()


@pytest.mark.parametrize(
    "name", ["../../up.csv", "result.json.csv", "-x.csv", "..", "con.csv", "é" * 200]
)
def test_a_files_name_cannot_reach_another(app, name):
    tab = Tab.opening(app, RUNS, name)
    assert len(tab.rows()) == 5
    (copy,) = tab.project.folder.glob("file-*/*")
    assert len(copy.name.encode()) <= 100
    assert tab.get(f"files/{copy.parent.name}/..%2Fproject.sqlite").status_code == 404
    assert tab.get("files/../project.sqlite").status_code == 400


def test_text_stays_text_and_numbers_stay_numbers(app):
    tab = Tab.opening(app, 'dose;gas;y\n1,5;"1,4-dioxane";2,5\n2,5;air;3,5\n3;air;5,874\n')
    tab.state("dose", name='<img src=x onerror="alert(1)">')
    tab.type(3, "gas", "=cmd|'/c calc'!A1")
    tab.type(3, "y", "failed")
    for page in PAGES:
        assert not tab.page(page).select("main img")
    assert value_of(tab, "data", "row-4-3") == "5,874"
    sheet = load_workbook(io.BytesIO(tab.get("export/table.xlsx").data)).active
    assert [cell.value for cell in sheet["C"]] == ["y", 2.5, "failed", 5.874]
    assert sheet["B3"].data_type == "s"
    assert "'=cmd" in tab.get("export/table.csv").text
    for suffix in ("csv", "xlsx"):
        again = Tab.opening(app, tab.get(f"export/table.{suffix}").data, f"again.{suffix}")
        assert again.rows() == tab.rows()
        assert again.text("data", "#target [selected]") == "y"


def test_a_long_table_is_shown_a_page_at_a_time(app):
    tab = Tab.opening(app, "x,y\n" + "".join(f"{i / 4},{i % 17}.5\n" for i in range(450)))
    assert [x["data-row"] for x in tab.page("data?row=333").select("tbody")][::99] == ["302", "401"]
    tab.do("paste", tab.block("1\n2\n3", [101], ["y"]))
    assert [tab.rows()[id]["y"] for id in (101, 102, 103)] == ["1", "2", "3"]
