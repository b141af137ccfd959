"""Filling a new project from what `_io/formats/projects.py` has read of an old work folder."""

import shutil
from contextlib import suppress

from credent._app import results
from credent._app.reading import Reading
from credent._app.state.project import MODEL, REPORT, Project
from credent._app.state.store import Change, Fields
from credent._app.table import importing
from credent._app.table.columns import ONLY
from credent._app.table.rules import stored_rule
from credent._app.table.sheet import LIST_FIELDS, NUMBER_FIELDS, Sheet
from credent._app.table.typed import Reader
from credent._estimators.loading import load
from credent._io.formats.projects import OldProject
from credent._io.tables.names import match_columns
from credent._io.tables.notation import normalize_text
from credent._io.tables.run_outs import read_observed
from credent._messages import BAD_INPUT


def migrate(old: OldProject, project: Project) -> None:
    with project.store.changing() as change:
        change.update("project", ONLY, old.settings)
        _read_table(old, project, change)
        _state_columns(change, old.known)
        _state_run_outs(old, project, change)
    # The model knew the file as it was, before any result was typed.
    with suppress(*BAD_INPUT):
        _keep_model(old, project)
    with project.store.changing() as change:
        _state_columns(change, old.planned)
        _add_rules(change, old)
        _add_rows(old, project, change)


def _read_table(old: OldProject, project: Project, change: Change) -> None:
    if old.table is None:
        return
    with old.table.open("rb") as content:
        address = project.copy_in(old.table.name, content)
    change.update("file", ONLY, {"address": address})
    for options in (old.file_options, {}):
        with suppress(*BAD_INPUT):
            importing.read_with(project, change, address, options)
            return


def _column_id(change: Change, name: str) -> int:
    ids = {own: id for id, own in Sheet(change).names.items()}
    if own := match_columns([name], list(ids)).get(name):
        return ids[own]
    return change.add("column", {"name": normalize_text(name)})


def _state_columns(change: Change, stated: dict[str, Fields]) -> None:
    if any(fields.get("role") == "target" for fields in stated.values()):
        for column in Sheet(change).targets:
            if column.guessed:
                change.update("column", column.id, {"role": "", "guessed": ""})
    for name, fields in stated.items():
        column = Sheet(change).column(id := _column_id(change, name))
        fields = {x: text for x, text in fields.items() if text}
        is_labelled = Sheet(change).reader(column).holds == "category"
        if fields.get("role") == "use" and (column.kind or is_labelled):
            fields.pop("kind", None)  # molecules and formulas stay what they were
        change.update("column", id, fields)
        # These fields took a decimal point, and 0.72 for 72%.
        reader = Reader(holds=Sheet(change).reader(Sheet(change).column(id)).holds)
        lists = {x: reader.stored_list(fields[x]) for x in LIST_FIELDS if x in fields}
        numbers = {x: Reader().stored(fields[x]) for x in NUMBER_FIELDS if x in fields}
        change.update("column", id, lists | numbers)


def _state_run_outs(old: OldProject, project: Project, change: Change) -> None:
    sheet = Sheet(change)
    for column in sheet.columns.values():
        if column.role == "observed":
            reading = Reading(project, sheet)
            cells = reading.cells[column.name][reading.is_measured]
            with suppress(ValueError, IndexError):
                is_exact = read_observed(reading.table, cells, old.exact_words.get(column.name))
                run_out = reading.table.notation.labels(cells[~is_exact]).iloc[0]
                change.update("column", column.id, {"run_out": run_out})


def _keep_model(old: OldProject, project: Project) -> None:
    if old.model is None:
        return
    with project.store.reading() as records:
        reading = Reading(project, Sheet(records))
    model, training = load(old.model), reading.training
    if [column.name for column in model._fitted.problem.inputs.columns] != list(training.X):
        return
    shutil.copyfile(old.model, (folder := project.new_subfolder("fit")) / MODEL)
    result = results.of_fit(model, training, reading.ids, folder)
    result |= results.with_inputs(reading.fit_request, folder)
    result |= {"ids": reading.ids, "fingerprint": reading.fingerprint, "warnings": []}
    project.keep_as_latest("fit", folder.name, result)
    if old.predicted is not None:
        source, output = old.predicted
        with source.open("rb") as content, project.store.changing() as change:
            change.update("predict", ONLY, {"address": project.copy_in(source.name, content)})
        shutil.copyfile(output, (run := project.new_subfolder("predict")) / output.name)
        about = {"source": source.name, "output": output.name, "fit": folder.name}
        project.keep_as_latest("predict", run.name, about | {"notes": [], "warnings": []})


def _add_rules(change: Change, old: OldProject) -> None:
    if old.planned:  # in place of those that were inferred from the table
        for id in change.ids("rule"):
            change.remove("rule", id)
    for text in old.rules:
        change.add("rule", {"text": stored_rule(text, Sheet(change).names, ".")})


def _add_rows(old: OldProject, project: Project, change: Change) -> None:
    typed = [*old.typed.values(), *(row.cells for row in old.proposed)]
    names = dict.fromkeys(name for cells in typed for name, text in cells.items() if text)
    ids = {name: _column_id(change, name) for name in names}
    sheet = Sheet(change)
    readers = {name: sheet.reader(sheet.column(id)) for name, id in ids.items()}

    def stored(cells: Fields) -> Fields:
        return {str(ids[x]): readers[x].stored(text) for x, text in cells.items() if x in ids}

    lines = set(change.ids("row"))
    for line, cells in old.typed.items():
        change.update("row", line if line in lines else change.add("row", {}), stored(cells))
    if not old.proposed:
        return
    batch = {"number": str(old.n_batches)}
    if old.round_report is not None:
        shutil.copyfile(old.round_report, (run := project.new_subfolder("next")) / REPORT)
        project.save_result(run.name, results.EMPTY_ROUND)
        batch["run"] = run.name
    batch_id = change.add("batch", batch)
    for row in old.proposed:
        fields = {"why": row.why, "batch": str(batch_id) * row.is_in_last_batch}
        for name, parts in row.predicted.items():
            id = _column_id(change, name)
            fields |= {f"{part}:{id}": x.replace(",", ".") for part, x in parts.items()}
        change.add("row", stored(row.cells) | fields)
