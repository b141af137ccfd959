"""The app's server, through requests made in this process."""

import io
import json
import shlex
import shutil
import time
from contextlib import closing
from html import unescape
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import credent
from credent import load
from credent._app.jobs import Jobs
from credent._app.projects import Projects
from credent._app.server import create_app
from credent._cli.parser import app as command_line

PORT, TOKEN = 8765, "secret"
COATING = (files("credent._app") / "examples" / "coating.csv").read_bytes()
PARTS = ["Resin (%)", "Hardener (%)", "Filler (%)"]


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with closing(Jobs()) as jobs:
        app = create_app(Projects(tmp_path_factory.mktemp("projects")), jobs, PORT, TOKEN, None)
        app.config["SERVER_NAME"] = f"127.0.0.1:{PORT}"
        yield app


class Visitor:
    def __init__(self, app, content, name="table.csv"):
        self.client = app.test_client()
        self.client.get(f"/?token={TOKEN}")
        sent = self.client.post("/upload", data={"file": (io.BytesIO(content), name)})
        self.root = sent.location.removesuffix("data")
        self.folder = app.config["PROJECTS"].folder / self.root.strip("/")

    def page(self, name):
        return unescape(self.client.get(self.root + name).text)

    def send(self, name, **how):
        return self.client.post(self.root + name, follow_redirects=True, **how)

    def run(self, name, data):
        answer = self.send(name, data=data)
        while not self.client.get(self.root + "job").json["is_over"]:
            time.sleep(0.01)
        return answer

    def ask(self, what, point, **more):
        question = {
            "point": point,
            "locked": [],
            "output": 0,
            "moved": [],
            "shown": list(point),
        }
        return self.send(f"what-if/{what}", json=question | more).json

    def repeat(self, step, folder, monkeypatch):
        """Run the command that the page shows, in another folder."""
        words = shlex.split(self.page(step).rpartition("<code>credent ")[2].partition("</code>")[0])
        for name in words[:-1]:
            if (self.folder / name).is_file():
                (folder / name).write_bytes(self.client.get(f"{self.root}files/{name}").data)
        monkeypatch.chdir(folder)
        command_line(words, standalone_mode=False)
        return folder / words[-1]


@pytest.fixture(scope="module")
def coating(app):
    visitor = Visitor(app, COATING)
    visitor.run("data", {"role:Hardness (MPa)": "target", "effort": "0.3", "then": "fit"})
    return visitor


@pytest.mark.parametrize("path", ["/", "/start", "/static/app.js", "/plotly.js", "/0a/files/x"])
@pytest.mark.parametrize(
    ("query", "headers"),
    [
        ("", {}),
        ("?token=wrong", {}),
        ("?token=%C3%A9", {}),
        (f"?token={TOKEN}", {"Host": f"example.test:{PORT}"}),
        (f"?token={TOKEN}", {"Origin": "http://example.test"}),
        (f"?token={TOKEN}", {"Origin": f"http://127.0.0.1:{PORT + 1}"}),
        (f"?token={TOKEN}", {"Origin": "null"}),
    ],
)
def test_strangers_are_refused(app, path, query, headers):
    answer = app.test_client().get(path + query, headers=headers)
    assert answer.status_code == 403
    assert "Set-Cookie" not in answer.headers


@pytest.mark.parametrize("name", ["../../up.csv", "model.credent", "project.json", "-x.csv", ".."])
def test_a_files_name_cannot_reach_or_replace_another(app, name):
    visitor = Visitor(app, b"a,b\n1,2\n3,5\n4,4\n", name)
    (copy,) = {path.name for path in visitor.folder.iterdir()} - {"project.json"}
    assert copy not in ("model.credent", name)
    assert "3 rows and 2 columns" in visitor.page("data")
    assert visitor.client.get(visitor.root + "files/..%2Fup.csv").status_code == 404


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "table.csv has no rows"),
        (b"a,y\n1,2\n2,3\nlots,4\n3,5\n4,4\n", "Row 4 of column 'a' holds 'lots'"),
        (b"," * 6000 + b"x\n", "more than 5,000 columns"),
    ],
)
def test_a_bad_file_gets_a_message_and_loses_nothing(app, coating, content, message):
    visitor = Visitor(app, content)
    assert message in visitor.page("data")
    assert str(visitor.folder) not in visitor.page("data")
    for name in ("fit", "what-if", "predict", "campaign", "export"):
        assert visitor.client.get(visitor.root + name).status_code == 200
    assert 'id="verdict"' in coating.page("fit")


def test_a_message_names_the_control_that_fixes_it(app):
    page = Visitor(app, b"a,y\n1,2\n2,3\nlots,4\n3,5\n4,4\n").page("data")
    assert "set “Missing value mark” to lots" in page
    assert "set the kind of 'a' to “Categories” or the role of 'a' to “Leave out”" in page
    assert "--" not in page


def test_the_form_becomes_the_commands_flags(app):
    rows = pd.DataFrame({"stress": range(100, 220, 10), "lot": [1, 2, 3] * 4, "code": [7, 9] * 6})
    rows = rows.assign(end=["broke"] * 10 + ["ran"] * 2, life=np.geomspace(900, 20, 12))
    visitor = Visitor(app, rows.to_csv(index=False).encode())
    form = {"role:life": "target", "low:life": "0", "way:stress": "falling", "role:lot": "group"}
    form |= {"kind:code": "categorical", "role:end": "observed", "word:end": "broke"}
    page = unescape(visitor.send("data", data=form).text)
    flags = "--target life --categorical code --falling stress --observed end=broke --group lot"
    assert f"credent fit table.csv {flags} --bounds 0, --seed 0" in page
    assert "10 exact, 0 below a limit, 2 above" in page


def test_the_commands_that_are_shown_give_the_same_results(coating, tmp_path, monkeypatch):
    X = pd.read_csv(io.BytesIO(COATING))
    again = load(coating.repeat("fit", tmp_path, monkeypatch))
    assert (again.predict(X) == load(coating.folder / "model.credent").predict(X)).all()
    coating.run("predict", {"file": (io.BytesIO(COATING), "new.csv"), "above": "80"})
    again = coating.repeat("predict", tmp_path, monkeypatch)
    assert again.read_bytes() == coating.client.get(coating.root + "files/predictions.csv").data
    assert "Hardness (MPa)_p_above" in pd.read_csv(again)
    call = coating.page("predict").rpartition("<code>credent.")[2].partition("</code>")[0]
    written = again.read_bytes()
    again.unlink()
    eval(f"credent.{call}", {"credent": credent})
    assert again.read_bytes() == written
    assert "Which columns matter" in coating.page("report")


def test_what_if_is_the_models_prediction_and_a_mixture_keeps_its_sum(coating):
    start = dict(zip([*PARTS, "Cure (°C)"], [60, 15, 25, 130], strict=True))
    answer = coating.ask("curves", start | {PARTS[2]: 10}, moved=[PARTS[2]])
    assert [answer["point"][name] for name in PARTS] == pytest.approx([72, 18, 10])
    answer = coating.ask("curves", answer["point"], limit=90)
    dist = load(coating.folder / "model.credent").predict_dist(pd.DataFrame([answer["point"]]))
    told = [answer["prediction"][part] for part in ("mean", "lower", "upper")]
    assert told == pytest.approx(np.ravel([dist.mean, *dist.interval()]))
    assert answer["above"] == pytest.approx(1 - dist.cdf(90)[0])
    assert sum(answer["prediction"]["chances"]) == pytest.approx(1, abs=0.02)
    heats, *band = answer["curves"]["Cure (°C)"]
    at_setting = [np.interp(130, heats, line) for line in band]
    assert at_setting == pytest.approx(told, abs=0.15 * (told[2] - told[1]))
    why = coating.ask("why", answer["point"])
    assert why["base"] + sum(why["values"]) == pytest.approx(told[0])

    held = coating.ask("curves", start | {PARTS[2]: 99}, moved=[PARTS[2]], locked=[PARTS[1]])
    assert [held["point"][name] for name in PARTS] == pytest.approx([0, 15, 85])
    assert (answer["beyond"], held["beyond"]) == ([], [PARTS[0], PARTS[2]])


def test_optimising_keeps_what_is_locked(coating):
    start = dict(zip([*PARTS, "Cure (°C)"], [60, 30, 10, 90], strict=True))
    best = coating.ask("optimise", start, locked=[PARTS[2]], aim="max")["point"]
    assert (best[PARTS[2]], sum(best[name] for name in PARTS)) == pytest.approx((10, 100))
    assert best[PARTS[1]] / best[PARTS[0]] == pytest.approx(0.27, abs=0.06)  # as it was simulated
    assert 135 < best["Cure (°C)"] < 170
    assert "Unlock" in coating.ask("optimise", start, locked=list(start), aim="max")["error"]


def test_a_cancelled_fit_leaves_the_earlier_model(coating):
    model, form = (coating.folder / "model.credent").read_bytes(), {"role:Hardness (MPa)": "target"}
    assert (
        "Fitting the model" in coating.send("data", data=form | {"effort": 500, "then": "fit"}).text
    )
    assert "still at work" in coating.send("fit").text
    coating.send("cancel")
    assert "Cancelled" in coating.page("fit")
    assert (coating.folder / "model.credent").read_bytes() == model


def test_typed_results_take_the_tables_decimal_mark(app, tmp_path, monkeypatch):
    visitor = Visitor(app, b"dose;y\n1,5;2,5\n2,5;3,5\n")
    plan = {"inputs": 0, "inputs-0-name": "dose", "inputs-0-kind": "range", "inputs-0-low": 1}
    plan |= {"inputs-0-high": 9, "goals": 0, "goals-0-name": "y", "goals-0-aim": "max", "n": 3}
    visitor.run("campaign", plan | {"then": "next"})
    ambiguity = visitor.send("campaign/cells", json={"cells": [[4, "y", "5.874"]]}).json[
        "ambiguity"
    ]
    assert "decimals or for thousands" in ambiguity
    assert "Row 4 of column 'y'" in unescape(visitor.run("campaign", plan | {"then": "next"}).text)
    visitor.send("campaign/cells", json={"cells": [[4, "y", "5,874"], [5, "y", "6.5"]]})
    sheet = pd.read_csv(io.StringIO(visitor.page("results.csv")), sep=";", decimal=",")
    assert sheet.y.tolist()[:4] == [2.5, 3.5, 5.874, 6.5]

    visitor.run("campaign", plan | {"then": "next"})
    assert "4 measured, 1 pending" in visitor.page("campaign")
    again = visitor.repeat("campaign", tmp_path, monkeypatch)
    assert again.read_bytes() == (visitor.folder / "batch-2.csv").read_bytes()
    visitor.send("data", data={"header": 2})  # the table loses a row, and the batches keep theirs
    assert "5,874" in visitor.page("results.csv").splitlines()[2]
    visitor.send("campaign/discard")
    assert len(json.loads((visitor.folder / "project.json").read_text())["rows"]) == 2


def test_the_work_folders_of_an_earlier_release_open_whole(app):
    released = Path(__file__).parents[1] / "fixtures/80e20af/projects"
    shutil.copytree(released, app.config["PROJECTS"].folder, dirs_exist_ok=True)
    with_table, without = (Visitor(app, COATING) for _ in range(2))
    with_table.root, without.root = "/4cb3c2534fe08bdf/", "/13b857ebb17345bb/"
    for visitor in (with_table, without):
        for name in ("data", "fit", "what-if", "predict", "campaign", "export"):
            assert visitor.client.get(visitor.root + name).status_code == 200
    assert 'id="verdict"' in with_table.page("fit")
    assert "has changed since" not in with_table.page("fit")
    assert "Yield_p_above" in with_table.page("predict")
    assert "Which columns matter" in with_table.page("report")
    rows = pd.read_csv(io.StringIO(with_table.page("results.csv")), sep=";", dtype=str)
    assert rows["Yield"].tolist()[11:14] == ["70,5", "79,25", "failed"]
    assert rows["Dose (g)"][14] == "6,25"
    rows = pd.read_csv(io.StringIO(without.page("results.csv"))).fillna(0)
    assert (rows.hardness.tolist(), rows.cost.tolist()) == ([41.5, 57, 0, 0], [3, 0, 6.5, 0])
