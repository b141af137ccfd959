"""A campaign: its space, rules and goals; a batch; its results; and the next."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from credent._app import commands
from credent._app.ledger import Ledger, batch_key
from credent._app.pages.shared import noting, project, start, step
from credent._app.plan import CampaignForm, composed_rule
from credent._app.reading import read
from credent._cli.options import FileOptions
from credent._cli.space_file import parse_space

FOUND, MOST_OPEN = "step-next.json", 500

page = Blueprint("campaign", __name__)


@page.get("/campaign")
def show(**content: Any) -> ResponseReturnValue:
    content |= step("next") | {"plan": CampaignForm(), "state": project().state}
    with noting(content):
        plan = content["plan"] = current_plan()
        if plan.targets:
            sheet = ledger(plan)
            content["sheet"] = sheet.cells.loc[sheet.open_rows()[-MOST_OPEN:]]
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
    """It keeps every cell, even one that it then has a doubt about."""
    plan, given = current_plan(), request.get_json()["cells"]
    sheet = ledger(plan)
    with project().editing() as state:
        for number, name, text in given:
            if number not in sheet.keys:
                raise ValueError(f"Row {number} is gone. Reload the page.")
            state.typed.setdefault(sheet.keys[number], {})[name] = str(text)
    with noting(doubt := dict[str, str]()):
        for text in (text for _, name, text in given if name not in labels(plan)):
            sheet.dialect.retyped(str(text).strip())
    return {"doubt": doubt.get("error")}


@page.post("/campaign/discard")
def discard() -> ResponseReturnValue:
    """The last rows in which nothing was typed. No other row's number changes."""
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


def ledger(plan: CampaignForm) -> Ledger:
    return Ledger(project(), plan.names, plan.targets)


def labels(plan: CampaignForm) -> list[str]:
    return [each.get("name", "") for each in plan.inputs if each["kind"] == "labels"]


def _check(plan: CampaignForm) -> None:
    parse_space(plan.space_file())
    list(plan.flags())


def _start_round(plan: CampaignForm) -> None:
    _check(plan)
    own, sheet = project(), ledger(plan)
    number = own.state.rounds + 1
    table, space, batch = f"round-{number}.csv", f"round-{number}.toml", f"batch-{number}.csv"
    (own.folder / space).write_text(plan.space_file(), "utf-8")
    sheet.save(own.folder / table, labels(plan))
    files = [table, space] if len(sheet.cells) else [space]
    words = ["next", *files[:-1], "--space", space]
    words += [word for pair in plan.flags() for word in commands.flag(*pair)]
    words += [*commands.flags(*_options(plan, sheet)), "--out", batch]

    def keep(found: dict[str, Any]) -> None:
        rows = sheet.read_batch(own.folder / batch)
        with own.editing() as state:
            first = len(state.rows)
            state.rows, state.rounds = state.rows + rows, number
        own.save(FOUND, found | {"first": first, "number": number, "files": files})

    start(words, keep)


def _options(plan: CampaignForm, sheet: Ledger) -> list[Any]:
    """What the data page states, as far as it applies to the sheet."""
    state = project().state
    form = read(project()).form if state.table else {}
    settings = commands.model_options(form, plan.targets)
    if state.table is None:
        return [settings]
    columns = commands.column_options(form, read(project()).table.names)
    stated = commands.file_options(form)
    reading = FileOptions(date_order=stated.date_order, missing=stated.missing)
    reading.decimal = "," if sheet.dialect.decimal == "," else None
    for role in ("use", "categorical", "molecule", "formula", "rising", "falling"):
        setattr(columns, role, [x for x in getattr(columns, role) or () if x in plan.names])
    account, used = dict[str, str](), {*plan.names, *plan.targets}
    with suppress(ValueError):  # the table may have no results yet
        account = read(project()).training.account
    aside = [x for x, how in account.items() if how.startswith("set aside") and x not in used]
    return [replace(columns, target=[], ignore=aside), settings, reading]
