"""Predictions for another file, or for the holes in the table."""

import shutil
from pathlib import Path
from typing import Any

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from credent._app.campaign import Limits, limits_of
from credent._app.holes import filled_rows, holes, rows_to_fill
from credent._app.pages.fit import is_stale, model_of, required_fit
from credent._app.pages.shared import changing, done, latest, noting, project, reading, sheet, start
from credent._app.state.project import MODEL
from credent._app.table.columns import ONLY, Column
from credent._app.table.files import check_is_table, file_options, sheets_of
from credent._app.table.typed import number_in
from credent._app.wording import LABELS
from credent._io.tables.table import Table
from credent._options import FileOptions
from credent._workflow.requests import PredictRequest

ROWS_SHOWN = 25
MAX_FILLED_COLUMNS = 8  # of more targets, only those with holes are shown
OUTPUTS = {False: "predictions.csv", True: "predictions.xlsx"}

page = Blueprint("predict", __name__)


@page.get("/predict")
def show() -> ResponseReturnValue:
    content: dict[str, Any] = {"fit": (fit := latest("fit")), "result": latest("predict")}
    with noting(content):
        content["targets"] = _numeric_targets(fit) if fit else []
        content["n_holes"] = int(holes(reading()).sum(axis=None)) if content["targets"] else 0
        content["has_limits"] = bool(fit and _target_limits(fit))
        if address := sheet().fields("predict").get("address"):
            content |= {"path": (path := project().path_of(address)), "sheets": sheets_of(path)}
        if result := content["result"]:
            output = project().path_of(f"{result['run']}/{result['output']}")
            if "rows" in result:
                content["has_changed"] = is_stale(result)
                content["filled"] = list(filled_rows(reading(), output, result))
            else:
                content["cells"] = next(Table(output, FileOptions(header=1)).blocks())[:ROWS_SHOWN]
    return render_template("predict.html", **content)


@page.app_template_filter()
def short(cell: str) -> str:
    """Shorten a long number or text for the preview."""
    if "." not in cell or (value := number_in(cell)) is None:
        return cell[:80]
    return (f"{value:.5g}" if len(cell) > 12 else cell).replace(".", sheet().settings.decimal)


@page.post("/predict")
def start_predicting() -> ResponseReturnValue:
    current, fit = project(), required_fit()
    if (given := request.files.get("file")) and given.filename:
        check_is_table(given.filename)
        address = current.copy_in(given.filename, given.stream)
        with changing() as change:
            change.update("predict", ONLY, {"address": address, "sheet": ""})
    form = sheet().fields("predict")
    if "address" not in form:
        raise ValueError("Choose a file to predict.")
    source, output = current.path_of(form["address"]), OUTPUTS[form.get("format") == "xlsx"]
    is_taken = source.stem.lower() in ("model", "predictions", "result")
    name = f"my-{source.name}" if is_taken else source.name
    options: dict[str, Any] = file_options(form) | {"explain": "explain" in form}
    if "known" in form and len(_numeric_targets(fit)) > 1:
        options["known"] = ["*"]
    if "limits" in form:
        options["limits"] = _target_limits(fit)
    task = PredictRequest(MODEL, name, out=Path(output), above=_limits(fit), **options)
    folder = current.new_subfolder("predict")
    shutil.copyfile(source, folder / name)
    return _start(task, folder, fit, {"source": source.name})


@page.post("/predict/holes")
def fill_holes() -> ResponseReturnValue:
    fit, table = required_fit(), reading()
    rows = rows_to_fill(table, fit["ids"])
    targets = {x: fit["ids"][x] for x in model_of(fit).target_names_ if x in rows}
    known = ("*",) if len(targets) > 1 else ()
    if len(targets) > MAX_FILLED_COLUMNS:
        targets = {name: id for name, id in targets.items() if rows[name].eq("").any()}
    task = PredictRequest(MODEL, rows, out=Path(OUTPUTS[False]), known=known, **table.notation)
    about = {"source": "the table", "rows": rows.index.tolist(), "targets": targets}
    return _start(
        task, project().new_subfolder("predict"), fit, about | {"fingerprint": table.fingerprint}
    )


def _start(
    task: PredictRequest, folder: Path, fit: dict[str, Any], about: dict[str, Any]
) -> ResponseReturnValue:
    current = project()
    # With its own copies, the run can be repeated whatever is fitted later.
    shutil.copyfile(current.path_of(f"{fit['run']}/{MODEL}"), folder / MODEL)
    about = about | {"output": str(task.out), "fit": fit["run"]}
    start(task, lambda run, result: current.keep_as_latest("predict", run, result | about), folder)
    return done()


def _numeric_targets(fit: dict[str, Any]) -> list[Column | None]:
    """List the model's targets, with None for one that the table no longer has."""
    targets = model_of(fit)._fitted.problem.targets
    names = [] if targets.scales is None else targets.names
    return [sheet().columns.get(fit["ids"].get(name)) for name in names]


def _target_limits(fit: dict[str, Any]) -> dict[str, Limits]:
    """Return the limits that are set under What if or Campaign, by the model's names."""
    pairs = zip(model_of(fit).target_names_, _numeric_targets(fit), strict=False)
    limits = {name: limits_of(reading(), column) for name, column in pairs if column}
    return {name: ends for name, ends in limits.items() if ends != (None, None)}


def _limits(fit: dict[str, Any]) -> tuple[float, ...]:
    targets = _numeric_targets(fit)
    given = (reading().number(column, "above") for column in targets if column)
    limits = tuple(limit for limit in given if limit is not None)
    if 0 < len(limits) < len(targets):
        raise ValueError(f"Fill in “{LABELS['above']}” for every target, or for none.")
    return limits
