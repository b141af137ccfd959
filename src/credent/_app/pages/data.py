"""The table, how each column was read, and what the user knows of it."""

from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from credent._app.pages import fit
from credent._app.pages.shared import noting, project
from credent._app.reading import read
from credent._workflow.equivalents import equivalents

ROWS_SHOWN = 25

page = Blueprint("data", __name__)


@page.get("/data")
def show() -> ResponseReturnValue:
    first = max(request.args.get("from", 0, type=int), 0)
    content: dict[str, Any] = {"form": project().state.forms.get("data", {}), "first": first}
    with noting(content):
        reading = read(project())
        content |= {
            "n_rows": len(reading.cells),
            "cells": reading.cells[first : first + ROWS_SHOWN],
        }
        content |= {"form": reading.form, "notes": reading.table.notes}
        content |= {"summaries": reading.training.summaries, "notes": reading.training.notes}
        content |= {"used": reading.training.y.index, "repeat": equivalents(reading.request)}
    return render_template("data.html", per_page=ROWS_SHOWN, **content)


@page.post("/data")
def change() -> ResponseReturnValue:
    with project().editing() as state:
        state.forms["data"] = {name: x for name, x in request.form.items() if name != "then"}
    if request.form.get("then") == "fit":
        with noting({}):  # the data page will say why not
            return fit.start_fit()
    return redirect(url_for("data.show"), 303)
