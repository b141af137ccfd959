"""The app as a user starts it, and as its pages use it."""

import io
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib.resources import files
from itertools import count

from bs4 import BeautifulSoup

COATING = (files("credent._app") / "examples" / "coating.csv").read_bytes()
QUICK = "0.3"
_authors = count()


@contextmanager
def running_app(folder, *arguments):
    """Gives the address that it prints, and ends by killing it."""
    command = [sys.executable, "-m", "credent", "app", "--no-browser", "--folder", folder]
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def upload(content, name="table.csv"):
    content = content.encode() if isinstance(content, str) else content
    return {"file": (io.BytesIO(content), name)}


class Tab:
    """One project in one tab. It knows only what it saw when it last looked."""

    def __init__(self, app, key):
        self.app, self.key, self.client = app, key, app.test_client()
        self.client.environ_base["HTTP_X_AUTHOR"] = f"tab {next(_authors)}"
        self.look()

    @classmethod
    def opening(cls, app, content, name="table.csv"):
        answer = app.test_client().post("/open", data=upload(content, name)).json
        return cls(app, answer["go"].split("/")[1])

    @classmethod
    def blank(cls, app, decimal="."):
        answer = app.test_client().post("/blank", data={"decimal": decimal}).json
        return cls(app, answer["go"].split("/")[1])

    @property
    def project(self):
        return self.app.config["PROJECTS"].find(self.key)

    def look(self):
        with self.project.store.reading() as records:
            self.seen = records.revision
            self.steps = {"undo": records.step_to_undo(), "redo": records.step_to_redo()}
            self.ids = {x["name"]: id for id, x in records.all("column").items()}
        return self

    def get(self, path):
        return self.client.get(path if path.startswith("/") else f"/{self.key}/{path}")

    def page(self, path):
        answer = self.get(path)
        assert answer.status_code == 200, answer.text
        return BeautifulSoup(answer.text, "html.parser")

    def text(self, path, selector="main"):
        return " ".join(" ".join(x.text for x in self.page(path).select(selector)).split())

    def send(self, path, json=None, **form):
        """Post without looking again, and return the answer even if it is a refusal."""
        content = {"data": {"seen": self.seen} | form} if json is None else {"json": json}
        answer = self.client.post(
            path if path.startswith("/") else f"/{self.key}/{path}", **content
        )
        assert answer.status_code != 500
        return answer.json

    def do(self, path, json=None, **form):
        answer = self.send(path, json, **form)
        assert "error" not in answer, answer
        self.look()
        return answer

    def edit(self, kind, id, field, text, **more):
        return {"kind": kind, "id": id, "field": str(field), "text": text, "seen": self.seen} | more

    def type(self, row, column, text):
        return self.do("edit", self.edit("row", row, self.ids[column], text))

    def state(self, column, **fields):
        id = self.ids[column]
        return [self.do("edit", self.edit("column", id, *each)) for each in fields.items()][-1]

    def settings(self, **fields):
        return [self.do("edit", self.edit("project", 1, *each)) for each in fields.items()][-1]

    def block(self, text, rows, columns, can_extend=True):
        ids = [self.ids[name] for name in columns]
        return {
            "text": text,
            "rows": rows,
            "columns": ids,
            "seen": self.seen,
            "can_extend": can_extend,
        }

    def undo(self, verb="undo"):
        return self.do(f"{verb}/{self.steps[verb].number}")

    def run(self, path, **form):
        """Start a job, and wait for it to succeed."""
        self.do(path, **form)
        self.wait()
        jobs = self.app.config["JOBS"].of(self.project).values()
        assert [job.error for job in jobs if job.error] == []

    def wait(self):
        while self.get("state").json["shares"]:
            time.sleep(0.05)
        self.look()

    def rows(self):
        """The cells as they are stored, by row id and column name."""
        with self.project.store.reading() as records:
            names = {str(id): x["name"] for id, x in records.all("column").items()}
            return {
                id: {name: row.get(key, "") for key, name in names.items()}
                for id, row in records.all("row").items()
            }

    def column(self, name):
        return [row[name] for row in self.rows().values()]


def fitted(app, table, **columns):
    tab = Tab.opening(app, table if isinstance(table, bytes) else table.to_csv(index=False))
    for name, fields in columns.items():
        tab.state(name, **fields)
    tab.settings(effort=QUICK)
    tab.run("fit")
    return tab


class WhatIf:
    def __init__(self, tab):
        page = tab.page("what-if").find(id="what-if")
        self.tab, self.model = tab, json.loads(page["data-model"])
        self.view = json.loads(page["data-view"])

    def ask(self, what, **more):
        return self.tab.send(
            f"what-if/{what}", self.view | {"version": self.model["version"]} | more
        )

    def move(self, changes, **more):
        answer = self.ask("point", changes=changes, **more)
        self.view["point"] = answer["point"]
        return answer
