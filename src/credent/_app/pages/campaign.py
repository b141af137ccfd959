"""A campaign: its goals, its batches as rows of the table, and its progress."""

from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from credent._app import campaign
from credent._app.campaign import Campaign
from credent._app.pages.shared import (
    changing,
    done,
    done_and_undoable,
    message,
    noting,
    project,
    reading,
    sheet,
    start,
)
from credent._app.progress import Progress
from credent._app.results import for_json
from credent._app.space import plan_of
from credent._app.state.store import StaleError
from credent._app.table import edits
from credent._app.table.columns import Column
from credent._data.curves import find_curves

MAX_WAITING_ROWS = 100  # beside the latest batch's
COLUMNS_IN_SIGHT = 9

page = Blueprint("campaign", __name__)


@page.get("/campaign")
def show() -> ResponseReturnValue:
    table, current, result = reading(), _campaign(), latest_round()
    batch_id, batch = campaign.latest_batch(sheet().records) or (0, {})
    is_pending = (~table.is_measured & ~table.is_failed) | current.is_awaited.any(axis="columns")
    own_rows = {id: sheet().fields("row", id) for id in _rows_of(batch_id)}
    # A row stays on the page that is open, even once its result has been typed.
    since = request.headers.get("X-Opened-At", sheet().records.revision, type=int) % 2**53
    edited = sheet().records.changed_since("row", since) & set(table.rows.index)
    waiting = sorted({*is_pending.index[is_pending], *edited} - set(own_rows))[-MAX_WAITING_ROWS:]
    content: dict[str, Any] = {
        "campaign": current,
        "curves": [
            (curve, [table.targets[i] for i in curve.targets])
            for curve in find_curves([column.name for column in table.targets])
        ],
        "batch": batch and batch | {"id": batch_id},
        "result": result,
        "rows": own_rows,
        "waiting": {id: sheet().fields("row", int(id)) for id in waiting},
        "columns": _columns(current),
        "can_discard": not any(
            campaign.has_batch_result(x, table.targets) for x in own_rows.values()
        ),
        "counts": [int(x.sum()) for x in (table.is_measured, is_pending, table.is_failed)],
    }
    with noting(content):
        content["notes"] = list(map(message, current.notes()))
        if current.goals:
            content |= _progress(Progress(current), result)
        _ = current.request
    return render_template("campaign.html", **content, **_inspected(result))


@page.post("/campaign")
def start_round() -> ResponseReturnValue:
    current = project()

    def on_result(run: str, result: dict[str, Any]) -> None:
        picks = result.pop("picks")
        current.save_result(run, result)
        with current.store.changing() as change:
            campaign.add_batch(change, run, picks)

    start(_campaign().request, on_result)
    return done()


@page.post("/campaign/curve")
def match_curve() -> ResponseReturnValue:
    ids = [int(id) for id in request.args["columns"].split(",")]
    with changing() as change:
        edits.aim_for_curve(change, ids, request.form["values"])
    return done_and_undoable(change, "The goal is now to match that curve.")


@page.post("/batches/<int:id>/discard")
def discard(id: int) -> ResponseReturnValue:
    rows = _rows_of(id)
    with changing() as change:
        campaign.discard_batch(change, id, rows, int(request.form["seen"]))
    return done_and_undoable(change, "Discarded the batch.")


@page.post("/rounds/<run>/choices/<int:place>")
def add_choice(run: str, place: int) -> ResponseReturnValue:
    choices = (project().result_of(run) or {}).get("choices", [])
    if place >= len(choices):
        raise StaleError("That point is no longer on the front, so nothing was added.")
    chosen = choices[place]
    with changing() as change:
        id = campaign.add_to_batch(change, chosen["inputs"], "You chose it from the front.")
    return done_and_undoable(change, f"Added to the batch, as row {id}.")


@page.post("/rows/<int:id>/repeat")
def repeat(id: int) -> ResponseReturnValue:
    keys = [str(key) for key, each in plan_of(reading()).inputs.items() if each.is_controlled]
    with changing() as change:
        row = change.existing("row", id)
        inputs = {key: row[key] for key in keys if key in row}
        added = campaign.add_to_batch(change, inputs, f"A repeat of row {id}.")
    return done_and_undoable(change, f"Added to the batch, as row {added}.")


def latest_round() -> dict[str, Any] | None:
    _, batch = campaign.latest_batch(sheet().records) or (0, {})
    return project().result_of(batch.get("run", ""))


def _campaign() -> Campaign:
    return Campaign(reading(), plan_of(reading()))


def _columns(current: Campaign) -> list[Column]:
    """Where the table is too wide to see whole, the results come first, unless they fill it."""
    columns = [
        column
        for column in sheet().columns.values()
        if column.id in current.plan.inputs or column.role not in ("", "ignore")
    ]
    is_wide = len(columns) > COLUMNS_IN_SIGHT > 2 * sum(column.is_target for column in columns)
    return sorted(columns, key=lambda column: is_wide and not column.is_target)


def _rows_of(batch: int) -> list[int]:
    batches = reading().field("batch")
    return batches.index[batches == str(batch)].tolist()


def _progress(progress: Progress, result: dict[str, Any] | None) -> dict[str, Any]:
    has_results = not progress.values.empty
    choices = result["choices"] if result else []
    return {
        "bests": list(progress.bests()),
        "derived_values": progress.derived_values(),
        "n_outside": progress.n_outside,
        "goals": progress.goals,
        "histories": for_json(list(progress.histories())) if has_results else [],
        "fronts": for_json(list(progress.fronts(choices))) if has_results else [],
    }


def _inspected(result: dict[str, Any] | None) -> dict[str, Any]:
    """Return the point that the user has chosen on a plot: a measured row, or an untried one."""
    place, id = (request.args.get(name, -1, type=int) for name in ("choice", "row"))
    if result and request.args.get("run") == result["run"] and 0 <= place < len(result["choices"]):
        address = url_for("campaign.add_choice", run=result["run"], place=place)
        return {"inspected": result["choices"][place] | {"add": address}}
    if 0 <= id < 2**53 and (row := sheet().records.get("row", id)):
        return {"inspected": {"id": id, "row": row, "add": url_for("campaign.repeat", id=id)}}
    return {}
