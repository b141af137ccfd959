"""Projects as wholes: their list, their one file, and the work folders of earlier releases."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from support.app import Tab, upload

from credent._app.state import archive

FIXTURES = Path(__file__).parents[1] / "fixtures"
OLD = FIXTURES / "80e20af" / "projects"
EXPORTED = FIXTURES / "format2.credent-project"
PAGES = ("data", "columns", "file", "space", "fit", "what-if", "predict", "campaign", "export")


def listed(tab):
    return [link.text for link in tab.page("/start").select("#projects a")]


def test_projects_are_named_duplicated_deleted_and_restored(app):
    tab = Tab.opening(app, content := "x,y\n1,2.5\n2,3.5\n4,4\n", "runs.csv")
    tab.type(2, "y", "9")
    assert Tab.opening(app, content, "runs.csv").key == tab.key
    tab.do(f"/projects/{tab.key}/rename", name="Week 12")
    tab.do(f"/projects/{tab.key}/duplicate")
    (copy,) = (Tab(app, x.key) for x in app.config["PROJECTS"].summaries() if x.key != tab.key)
    copy.type(3, "y", "8")
    assert (tab.column("y"), copy.column("y")) == (["9", "3.5", "4"], ["9", "8", "4"])

    tab.send(f"/projects/{tab.key}/erase")  # it has to be deleted first
    deleted = tab.send(f"/projects/{tab.key}/delete")
    assert listed(tab) == ["Week 12 (copy)"] and tab.get("data").status_code == 404
    tab.do(deleted["undo"])
    assert tab.column("y") == ["9", "3.5", "4"]
    folder = copy.project.folder
    for verb in ("delete", "erase"):
        copy.send(f"/projects/{copy.key}/{verb}")
    assert not folder.exists()
    for _ in range(31):
        Tab.blank(app)
    assert len(listed(tab)) == 32


def test_the_work_folders_of_80e20af_open_with_every_typed_result(app):
    shutil.copytree(OLD, folder := app.config["PROJECTS"].folder)
    assert "A new campaign" in app.test_client().get("/start").text
    with_table, without = Tab(app, "4cb3c2534fe08bdf"), Tab(app, "13b857ebb17345bb")
    assert with_table.column("Yield")[10:] == ["75.6", "70.5", "79.25", "failed", ""]
    assert with_table.column("Dose (g)")[11:] == ["9.0", "6", "6.5", "6.25"]
    assert list(with_table.ids) == ["Run", "Dose (g)", "Gas", "Yield"]
    assert "Expected 80,5 (78,2 to 82,6)" in with_table.text("campaign", "#batch")
    assert "Typical error 2,34" in with_table.text("fit", ".figures dt, .figures .value")
    assert "Yield_p_above" in with_table.text("predict")
    assert with_table.page("columns").find(id="column-4-ceiling")["value"] == "100"
    assert 'Gas = ["air", "argon"]' in with_table.get("export/space").text

    assert without.column("hardness") == ["41.5", "57", "", ""]
    assert without.column("cost") == ["3", "", "6.5", ""]
    assert "a + b == 100" in without.get("export/space").text
    assert without.page("campaign").find(id=f"column-{without.ids['cost']}-at_most")["value"] == "5"
    for tab in (with_table, without):
        assert tab.steps["undo"] is None
        assert not [page for page in PAGES if tab.page(page).select(".notice.bad")]
    for path in OLD.glob("*/*"):
        assert (folder / path.relative_to(OLD)).read_bytes() == path.read_bytes()


def test_an_exported_project_of_format_2_opens_whole(app):
    tab = Tab.opening(app, EXPORTED.read_bytes(), "renamed by a mail program.zip")
    assert tab.page("data").find(id="project-1-name")["value"] == "Week 12"
    assert tab.column("Yield")[11:] == ["70.5", "79.25", ""]
    assert "Typical error" in tab.text("fit") and "Batch 1" in tab.text("campaign")
    assert json.loads(tab.page("what-if").find(id="what-if")["data-view"])["locked"] == ["Gas"]
    assert tab.undo()["message"] == "Undone: Change Yield in row 14."
    assert "Dose (g) <= 8.5" in tab.get("export/space").text
    for page in PAGES:
        tab.page(page)


def altered(name, change):
    """Return the fixture with one member changed, added or, if `change` gives None, left out."""
    with zipfile.ZipFile(EXPORTED) as source, zipfile.ZipFile(file := io.BytesIO(), "w") as target:
        members = {x: source.read(x) for x in source.namelist()}
        name = next((x for x in members if x.endswith(name)), name)
        for member, content in (members | {name: change(members.get(name))}).items():
            if content is not None:
                target.writestr(member, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (archive.MANIFEST, lambda _: '{"format": 3}', "newer Credent"),
        (archive.MANIFEST, lambda _: "[" * 100_000, "damaged"),
        ("records.jsonl", lambda _: None, "damaged"),
        ("records.jsonl", lambda x: x[: len(x) // 2], "damaged"),
        ("records.jsonl", lambda x: x + b'["row", 3, "{\\"1\\": 5}"]\n', "damaged"),
        ("records.jsonl", lambda x: x + b'["row", 999, "{}"]\n', "damaged"),
        ("edits.jsonl", lambda x: x + b'[1, 1, "", "table", 1, null, "{}"]\n', "damaged"),
        ("notes.jsonl", lambda x: x + b'["fit", "../.."]\n', "damaged"),
        ("result.json", lambda _: '{"verdict": 1}', "damaged"),
        ("../outside.txt", lambda _: "x", "has no file"),
        ("file-0123456789ab/../../outside.txt", lambda _: "x", "has no file"),
    ],
)
def test_a_bad_project_file_is_refused_and_leaves_nothing(app, tmp_path, name, change, message):
    answer = app.test_client().post(
        "/open", data=upload(altered(name, change), "a.credent-project")
    )
    assert message in answer.json["error"]
    assert [path.name for path in tmp_path.rglob("*")] == ["projects"]


def test_a_truncated_or_huge_project_file_is_refused(app, monkeypatch):
    def refusal(content):
        return (
            app.test_client().post("/open", data=upload(content, "a.credent-project")).json["error"]
        )

    assert "damaged" in refusal(EXPORTED.read_bytes()[:5000])
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 10_000)
    assert "too large" in refusal(EXPORTED.read_bytes())
