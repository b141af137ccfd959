"""A campaign: its space, rules and goals; a batch; its results; and the next."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from credent._app import forms
from credent._app.pages.shared import noting, project, start, step
from credent._app.plan import CampaignForm, composed_rule
from credent._app.reading import read
from credent._app.results_table import CampaignTable, batch_key
from credent._design.space import Space
from credent._io.tables.column_roles import INPUT_ROLES
from credent._workflow.requests import NextRequest

MAX_OPEN_ROWS = 500  # shown with fields for their results

page = Blueprint("campaign", __name__)


@page.get("/campaign")
def show(**content: Any) -> ResponseReturnValue:
    content |= step("next") | {"plan": CampaignForm()}
    with noting(content):
        plan = content["plan"] = current_plan()
        if plan.targets:
            sheet = results_table(plan)
            content["sheet"] = sheet.cells.loc[sheet.open_rows()[-MAX_OPEN_ROWS:]]
            content["first"] = sheet.number_of((content["done"] or {}).get("first", 0))
        if "campaign" in project().state.forms or project().state.table:
            _check(plan)
    return render_template("campaign_page.html", **content)


@page.post("/campaign")
def change() -> ResponseReturnValue:
    plan = CampaignForm.of_form(request.form)
    verb, _, what = request.form.get("then", "").partition(" ")
    match verb, what.split():
        case "add", ["inputs"]:
            plan.inputs.append({"kind": "range"})
        case "add", ["goals"]:
            plan.goals.append({"aim": "max"})
        case "add", ["rules", *kind]:
            plan.rules.append(composed_rule(kind[0], request.form) if kind else "")
        case "remove", ["inputs" | "rules" | "goals" as group, place]:
            del getattr(plan, group)[int(place) : int(place) + 1]
    with project().editing() as state:
        state.forms["campaign"] = asdict(plan)
    if verb == "next":
        with noting(refusal := dict[str, str]()):
            _start_round(plan)
        if refusal:
            return show(**refusal)
    return redirect(url_for("campaign.show", _anchor=next(iter(what.split()), None)), 303)


@page.post("/campaign/cells")
def type_in() -> ResponseReturnValue:
    """Save every typed cell, and then say if one of them is ambiguous."""
    plan, given = current_plan(), request.get_json()["cells"]
    sheet = results_table(plan)
    with project().editing() as state:
        for number, name, text in given:
            if number not in sheet.keys:
                raise ValueError(f"Row {number} is gone. Reload the page.")
            state.typed.setdefault(sheet.keys[number], {})[name] = str(text)
    with noting(problem := dict[str, str]()):
        for text in (text for _, name, text in given if name not in labels(plan)):
            sheet.dialect.with_own_decimal_mark(str(text).strip())
    return {"ambiguity": problem.get("error")}


@page.post("/campaign/discard")
def discard() -> ResponseReturnValue:
    """Remove the last rows in which nothing was typed. No other row's number changes."""
    with project().editing() as state:
        while state.rows and not any(state.typed.get(batch_key(len(state.rows) - 1), {}).values()):
            state.rows.pop()
            state.typed.pop(batch_key(len(state.rows)), None)
    return redirect(url_for("campaign.show"), 303)


def current_plan() -> CampaignForm:
    state = project().state
    if "campaign" in state.forms:
        return CampaignForm(**state.forms["campaign"])
    return CampaignForm.of_training(read(project()).training) if state.table else CampaignForm()


def results_table(plan: CampaignForm) -> CampaignTable:
    return CampaignTable(project(), plan.names, plan.targets)


def labels(plan: CampaignForm) -> list[str]:
    return [each.get("name", "") for each in plan.inputs if each["kind"] == "labels"]


def _check(plan: CampaignForm) -> None:
    Space._from_toml(plan.space_file())
    NextRequest(**plan.options())


def _start_round(plan: CampaignForm) -> None:
    _check(plan)
    current, sheet = project(), results_table(plan)
    number = current.state.rounds + 1
    table, space, batch = f"round-{number}.csv", f"round-{number}.toml", f"batch-{number}.csv"
    (current.folder / space).write_text(plan.space_file(), "utf-8")
    sheet.save(current.folder / table, labels(plan))
    task = NextRequest(
        table if len(sheet.cells) else None,
        space,
        out=Path(batch),
        report=Path(f"round-{number}.html"),
        **_data_page_options(plan, sheet) | plan.options(),
    )

    def on_result(result: dict[str, Any]) -> None:
        rows = sheet.read_batch(current.folder / batch)
        with current.editing() as state:
            first = len(state.rows)
            state.rows, state.rounds = state.rows + rows, number
        current.save_step(task, result | {"first": first, "number": number})

    start(task, on_result)


def _data_page_options(plan: CampaignForm, sheet: CampaignTable) -> dict[str, Any]:
    """Return what the Data page states, as far as it applies to the campaign's table."""
    if project().state.table is None:
        return forms.model_options({}, plan.targets)
    reading = read(project())
    options = forms.column_options(reading.form, reading.table.names)
    for role in options.keys() & set(INPUT_ROLES):
        options[role] = [name for name in options[role] if name in plan.names]
    left_out = []
    with suppress(ValueError):  # the table may have no results yet
        left_out = reading.training.left_out
    options["ignore"] = [name for name in left_out if name not in (*plan.names, *plan.targets)]
    notation = reading.table.options.for_another_file()
    options |= {"date_order": notation.date_order, "missing": notation.missing}
    options["decimal"] = "," if sheet.dialect.decimal == "," else None
    return options | forms.model_options(reading.form, plan.targets)
