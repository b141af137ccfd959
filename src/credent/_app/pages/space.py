"""The inputs' ranges and steps, and the rules between them."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from credent._app.pages.shared import changing, done, reading
from credent._app.space import plan_of
from credent._app.table import edits, rules
from credent._app.table.sheet import Sheet
from credent._app.table.typed import Reader, split_list
from credent._design.distributions import FAMILIES

SIGNS = {"=": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">"}

page = Blueprint("space", __name__)


@page.get("/space")
def show() -> ResponseReturnValue:
    plan = plan_of(reading())
    listed = {id: split_list(each.column.values) for id, each in plan.inputs.items()}
    return render_template("space.html", plan=plan, listed=listed, signs=SIGNS, families=FAMILIES)


@page.post("/rules/<any(text, sum, count, forbidden):kind>")
def add_rule(kind: str) -> ResponseReturnValue:
    with changing() as change:
        if not (stored := _composed(kind, Sheet(change))):
            raise ValueError("Fill in the rule first.")
        edits.add_rule(change, stored)
    return done()


@page.post("/derived")
def add_derived() -> ResponseReturnValue:
    with changing() as change:
        edits.add_derived(change, request.form["name"], request.form["text"])
    return done()


def _composed(kind: str, sheet: Sheet) -> str:
    form = request.form
    if kind == "text":
        return rules.stored_rule(form["text"], sheet.names, sheet.settings.decimal)
    columns = [sheet.column(id) for id in form.getlist("column")]
    signs, values = form.getlist("sign"), form.getlist("value")
    if not columns or not set(signs) <= SIGNS.keys():
        return ""
    ids = [column.id for column in columns]
    if kind == "sum":
        return rules.sum_rule(ids, form["sign"], _number(sheet.reader(columns[0]), form["value"]))
    if kind == "count":
        return rules.count_rule(ids, _number(Reader(sheet.settings.decimal), form["value"]))
    conditions = []
    for column, sign, typed in zip(columns, signs, values, strict=True):
        if (reader := sheet.reader(column)).holds == "number" and typed.strip():
            conditions.append((column.id, sign, _number(reader, typed)))
        elif typed.strip():
            conditions.append((column.id, sign, rules.quoted_label(reader.stored(typed))))
    return rules.forbidden_rule(conditions) if conditions else ""


def _number(reader: Reader, typed: str) -> str:
    if problem := reader.number(stored := reader.stored(typed)).problem:
        raise ValueError(f"Cannot use “{typed}”. {problem}")
    if not stored:
        raise ValueError("Give the rule its number.")
    return stored
