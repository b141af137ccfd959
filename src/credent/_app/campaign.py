"""A campaign on the project's table: its goals, the request for a batch, and the batch's rows."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from credent._app.digits import Digits
from credent._app.reading import Reading
from credent._app.space import Plan
from credent._app.state.project import BATCH, REPORT
from credent._app.state.store import Change, Fields, Records, StaleError
from credent._app.table.columns import YES, Column
from credent._app.table.sheet import Sheet
from credent._app.table.typed import number_in
from credent._app.wording import CHOICES, LABELS, count
from credent._io.tables.results_table import FAILED
from credent._messages import Fix, InputError, Note, Option
from credent._workflow.campaign import PREDICTED, results_needed
from credent._workflow.requests import MAX_BATCH, NextRequest

Limits = tuple[float | None, float | None]


class Campaign:
    """Goals and limits are by column. The first target is maximised unless the user says more."""

    def __init__(self, reading: Reading, plan: Plan) -> None:
        self.reading, self.plan = reading, plan

    def aim_of(self, column: Column) -> str:
        return column.aim or ("max" if column == self.reading.targets[0] else "none")

    @cached_property
    def goals(self) -> dict[Column, str | float]:
        goals: dict[Column, str | float] = {}
        for column in self._quantities:
            if (aim := self.aim_of(column)) == "value":
                if (value := self.reading.number(column, "aim_value")) is None:
                    raise InputError(f"Give the value that {column.name} should come close to.")
                goals[column] = value
            elif aim != "none":
                goals[column] = aim
        aims = list(goals.values())
        if ("explore" in aims and len(aims) > 1) or ("boundary" in aims and len({*aims}) > 1):
            label = CHOICES["aim"]["explore" if "explore" in aims else "boundary"]
            raise ValueError(f"“{label}” cannot be combined with another goal.")
        for column in goals:
            if goals[column] == "boundary" and column not in self.limits:
                raise ValueError(f"Give {column.name} a limit, under “At least” or “At most”.")
        return goals

    @cached_property
    def limits(self) -> dict[Column, Limits]:
        limits = {x: limits_of(self.reading, x) for x in self._quantities}
        return {column: ends for column, ends in limits.items() if ends != (None, None)}

    @property
    def _quantities(self) -> list[Column]:
        """What can have a goal. Without a target, nothing can."""
        targets = self.reading.targets
        return [*targets, *self.reading.derived.values()] if targets else []

    @property
    def has_costs(self) -> bool:
        return any(column.cost for column in self.reading.targets)

    @cached_property
    def costs(self) -> dict[Column, float]:
        costs = {x: self.reading.number(x, "cost") for x in self.reading.targets}
        for column, cost in costs.items():
            if cost is not None and cost <= 0:
                text = f"“{LABELS['cost']}” of {column.name} must be above 0."
                raise InputError(text, column=column.name)
        return {column: cost for column, cost in costs.items() if cost}

    @cached_property
    def is_awaited(self) -> pd.DataFrame:
        """(row, target's name): whether a batch asked for that result, and it is still blank."""
        reading = self.reading
        asked = " " + reading.field("measure")[reading.cells.index] + " "
        is_asked = {x.name: asked.str.contains(f" {x.key} ") for x in reading.targets}
        is_open = reading.results.eq("").to_numpy(bool) & ~reading.is_failed.to_numpy()[:, None]
        return pd.DataFrame(is_asked, reading.cells.index, dtype=bool) & is_open

    @cached_property
    def deferred(self) -> list[Column]:
        """Targets with too few results for a model, while some goal has enough to go on with."""
        results = self.reading.results.ne("").sum()
        short = [x for x in self.reading.targets if results[x.name] < self.results_needed]
        return short if self.goals.keys() - set(short) and not self.has_costs else []

    @property
    def results_needed(self) -> int:
        return results_needed(len(self.plan.inputs), has_costs=False)

    @property
    def pursued(self) -> list[Column]:
        return [x for x in {**self.goals, **self.limits} if x not in self.deferred]

    def notes(self) -> Iterator[Note]:
        for column in self.deferred:
            if column in self.goals or column in self.limits:
                yield Note(
                    f"{column.name} needs {self.results_needed} results before a batch can pursue "
                    "it. Until then, batches pursue the other goals."
                )
        for each in self.plan.inputs.values():
            if each.n_blank and each.is_controlled:
                yield Note(
                    f"{each.column.name} is blank in {count(each.n_blank, 'measured row')}, which "
                    "cannot then be the best so far.",
                    Fix("Give the value that it had under {}.", Option("space")),
                )

    @cached_property
    def request(self) -> NextRequest:
        reading, space, inputs = self.reading, self.plan.space, self.plan.inputs.values()
        self._check()
        results = reading.results.ne("").sum()
        further = [x for x in reading.targets if x not in self.pursued]
        if self.has_costs:
            further = [x for x in further if x in self.costs]
        else:
            further = [x for x in further if results[x.name] >= self.results_needed]
        further = [x for x in further if reading.readers[x.id].holds == "number"]
        pursued = [x for x in self.pursued if x.is_target]
        derived = [x.name for x in self.pursued if not x.is_target]
        used = {result for name in derived for result in space._derived.results_in(name)}
        further += [x for x in reading.targets if x.name in used and x not in (*further, *pursued)]
        targets = [*further, *pursued]  # in the order in which the request lists them
        options = reading.options(targets, [each.column for each in inputs])
        options |= {"task": None, "target": [column.name for column in further]}
        table = self._table(targets)
        return NextRequest(
            table=table if len(table) else None,
            space=space,
            goal={x.name: aim for x, aim in self.goals.items() if x in self.pursued},
            limits={x.name: ends for x, ends in self.limits.items() if x in self.pursued},
            n=self._batch_size(),
            costs={x.name: self.costs[x] for x in targets if x in self.costs},
            budget=self._budget(),
            out=Path(BATCH),
            report=Path(REPORT),
            **options,
        )

    def _check(self) -> None:
        if not self.goals:
            raise InputError("No result has a goal.", Fix("Choose one under {}.", Option("goal")))
        for column in (x for x in self.pursued if x.is_target):
            if self.reading.readers[column.id].holds != "number" and column.kind != "ordered":
                fix = Fix("If they are grades, choose {}.", Option("ordered"))
                text = f"{column.name} holds categories, and a campaign pursues numbers."
                raise InputError(text, fix, column=column.name)
            if self.has_costs and column not in self.costs:
                text = f"Other results have a cost, so {column.name} needs one too."
                raise InputError(text, Fix("Give {}.", Option("costs")), column=column.name)
        for each in self.plan.inputs.values():
            if each.is_controlled and 0 < each.n_blank == self.reading.is_measured.sum():
                fix = Fix("Give the value that it had under {}.", Option("space"))
                raise InputError(f"{each.column.name} is blank in every measured row.", fix)

    def _budget(self) -> float | None:
        if not (self.has_costs and (text := self.reading.settings.budget)):
            return None
        if (budget := number_in(text)) is None or budget <= 0:
            raise ValueError(f"“{LABELS['budget']}” must be a number above 0.")
        return budget

    def _batch_size(self) -> int | None:
        if not (text := self.reading.settings.batch_size):
            return None
        size = number_in(text)
        if size is None or size % 1 or not 1 <= size <= MAX_BATCH:
            label = LABELS["batch_size"]
            raise ValueError(f"“{label}” must be a whole number from 1 to {MAX_BATCH}.")
        return int(size)

    def _table(self, targets: list[Column]) -> pd.DataFrame:
        """Return the rows in use, with what was predicted for them, as `next` takes a table."""
        reading = self.reading
        others = ("group", "weight", "exposure", "error_column", "observed")
        columns = [
            x for x in reading.columns.values() if x.role in others or x.id in self.plan.names
        ]
        table = reading.cells[[column.name for column in columns]].copy()
        for column in targets:
            table[column.name] = reading.results[column.name].mask(reading.is_failed, FAILED)
        predicted = {
            column.name + part: reading.field(f"{part[1:]}:{column.id}")[table.index]
            for column in targets
            for part in PREDICTED
        }
        if (
            any(x.ne("").any() for x in predicted.values())
            and not table.columns.isin(predicted).any()
        ):
            table = table.assign(**predicted)
        # A row that is still being filled in is not yet an experiment.
        controlled = [x.column.name for x in self.plan.inputs.values() if x.is_controlled]
        is_complete = table[controlled].ne("").all(axis="columns")
        table = table[reading.is_measured | is_complete]
        # A result that is awaited in a measured row is a pending row of its own.
        awaited = table[(reading.is_measured & self.is_awaited.any(axis="columns"))[table.index]]
        if awaited.empty:
            return table
        awaited = awaited.assign(**{column.name: "" for column in targets})
        return pd.concat([table, awaited.set_axis(awaited.index + table.index.max())])


def limits_of(reading: Reading, column: Column) -> Limits:
    low, high = (reading.number(column, field) for field in ("at_least", "at_most"))
    if low is not None and high is not None and low >= high:
        raise ValueError(f"“At least” must be below “At most” for {column.name}.")
    return low, high


def predictions_of(row: Fields, column: Column) -> list[float | None]:
    """Return the mean, lower and upper end that were predicted for a batch's row, or Nones."""
    parts = [number_in(row.get(f"{part}:{column.id}", "")) for part in ("mean", "lower", "upper")]
    return [None] * 3 if None in parts else parts


def latest_batch(records: Records) -> tuple[int, Fields] | None:
    return next(reversed(records.all("batch").items()), None)


def add_batch(change: Change, run: str, picks: list[dict[str, Any]]) -> None:
    batch = _new_batch(change, run)
    sheet = Sheet(change)
    # A row's measurements share one row of the table, which for a follow-up is there already.
    by_row: dict[str, list[dict[str, Any]]] = {}
    for place, pick in enumerate(picks):
        key = repr(pick["row"] or pick["inputs"] if pick["measure"] else place)
        by_row.setdefault(key, []).append(pick)
    for own in by_row.values():
        pick, measure = own[0], " ".join(each["measure"] for each in own)
        fields = {"batch": str(batch), "why": pick["why"], "measure": measure}
        for id, parts in pick["predicted"].items():
            if not measure or id in measure.split():
                fields |= {f"{part}:{id}": repr(x) for part, x in parts.items() if x is not None}
        if pick["row"] and change.get("row", pick["row"]) is not None:
            change.update("row", pick["row"], fields | {"follow_up": YES})
        else:
            change.add("row", _cells(sheet, pick["inputs"]) | fields)
    change.label = f"Add batch {change.existing('batch', batch)['number']}"


def add_to_batch(change: Change, inputs: dict[str, Any], why: str) -> int:
    """`inputs` are numbers or labels, by the column's key."""
    batch = latest[0] if (latest := latest_batch(change)) else _new_batch(change, "")
    id = change.add("row", _cells(Sheet(change), inputs) | {"batch": str(batch), "why": why})
    change.label = f"Add row {id} to the batch"
    return id


def discard_batch(change: Change, batch: int, rows: list[int], seen: int) -> None:
    """Remove one batch, provided that it has no result. The rows that it follows up stay."""
    number, targets = change.existing("batch", batch).get("number"), Sheet(change).targets
    for id in rows:
        row = change.existing("row", id)
        if has_batch_result(row, targets) or change.is_stale("row", id, seen):
            raise StaleError(f"Row {id} has been filled in, so the batch was kept.")
        if row.get("follow_up"):
            predicted = [f"{part[1:]}:{key}" for key in _asked(row) for part in PREDICTED]
            own = ["batch", "why", "measure", "follow_up", *predicted]
            change.update("row", id, dict.fromkeys(own, ""))
        else:
            change.remove("row", id)
    change.remove("batch", batch)
    change.label = f"Discard batch {number}"


def has_batch_result(row: Fields, targets: list[Column]) -> bool:
    """Whether a batch's row has a result, other than those that it had before a follow-up."""
    keys = _asked(row) if row.get("follow_up") else [column.key for column in targets]
    return any(key in row for key in keys)


def _asked(row: Fields) -> list[str]:
    return row.get("measure", "").split()


def _new_batch(change: Change, run: str) -> int:
    latest = latest_batch(change)
    number = int(number_in(latest[1].get("number", "")) or 0) if latest else 0
    return change.add("batch", {"number": str(number + 1), "run": run})


def _cells(sheet: Sheet, inputs: dict[str, Any]) -> Fields:
    cells = {}
    for column in sheet.columns.values():
        if (value := inputs.get(column.key)) is not None:
            digits = Digits(is_percent=bool(sheet.reader(column).is_percent))
            cells[column.key] = value if isinstance(value, str) else digits.exact(value)
    return cells
