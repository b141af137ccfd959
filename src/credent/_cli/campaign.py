"""The state of a campaign, from its sheet and the flags of `credent next`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from credent._cli.aims import read_goals, read_limits
from credent._cli.menus import Menu, as_set, read_inputs
from credent._cli.options import CampaignOptions, ColumnOptions, FileOptions, ModelOptions
from credent._cli.training import take_training
from credent._design.goals import Goals
from credent._io.tables.dialect import Dialect
from credent._io.tables.knowledge import recognise, split_path
from credent._io.tables.names import list_names, match_columns
from credent._io.tables.notation import unescaped
from credent._io.tables.outcomes import split_word
from credent._io.tables.roles import predictions_among
from credent._io.tables.sheet import Sheet
from credent._io.tables.source import Hints, NoRowsError
from credent._io.tables.targets import holds_labels
from credent._io.tables.training import INPUT_ROLES, Choices, Training

# A model needs two results more than it has inputs, within these bounds.
FEWEST_RESULTS = (4, 8)
PREDICTED = ("_mean", "_std", "_lower", "_upper")
ONLY_NUMBERS = "`credent next` pursues numbers. For grades, give their order with --ordered A,B,C."


class Campaign:
    """`sheet` is None before there is one. `inputs` are those of all its rows, by row number.

    A sheet that lists every candidate has rows that nobody has begun, and those are not among them.
    """

    def __init__(
        self,
        path: Path | None,
        menu: Menu,
        options: CampaignOptions,
        columns: ColumnOptions,
        reading: FileOptions,
    ) -> None:
        self.sheet, self.targets, self._menu = None, list[str](), menu
        if path is not None:
            with suppress(NoRowsError):
                self.sheet = Sheet(path, Hints(**vars(reading)), menu.names)
        named = [self._target(name, "--target") for name in columns.target or ()]
        self.goals = read_goals(options.goal, named, self._target)
        self.limits = read_limits(options.limit or (), self._target)
        Goals.of(dict(enumerate(self.goals.values())), {})
        self._stated = self._by_name(columns)
        self._columns = replace(columns, target=self.targets, ignore=list(self._stated.ignore))
        taken = self._named(replace(self._columns, group=None)) | predictions_among(self.header)
        cells = pd.DataFrame(columns=self.header, dtype="string")
        cells = (cells if self.sheet is None else self.sheet.cells[self.header]).drop(
            columns=list(taken), errors="ignore"
        )
        self.kinds = menu.input_kinds(cells, self._stated)
        self._unused = [x for x in cells if x not in (*menu.names, *self.kinds) and any(cells[x])]
        self._reading, self.inputs = Hints(**vars(reading)), pd.DataFrame(columns=list(self.kinds))
        if self.sheet is not None and len(self.sheet.cells):
            self.inputs = self._read_inputs(self.sheet, self.sheet.cells)
            if menu.is_within(self.inputs):
                is_listed = ~self.inputs.duplicated() & ~self.inputs.index.isin(
                    self.predicted.index
                )
                self.inputs = self.inputs[~(self.sheet.is_pending & is_listed)]

    @property
    def header(self) -> list[str]:
        """The columns that a batch begins with, so that it can be pasted under the sheet."""
        if self.sheet is None:
            return list(dict.fromkeys([*self._menu.names, *self.targets]))
        names = list(self.sheet.names)
        while names[-1] == str(len(names)) and names[-1] not in (*self._menu.names, *self.targets):
            names.pop()
        return names

    @property
    def pending(self) -> pd.DataFrame:
        return self.inputs if self.sheet is None else self.inputs.loc[self.sheet.is_pending]

    @property
    def failed(self) -> pd.DataFrame:
        return self.inputs if self.sheet is None else self.inputs.loc[self.sheet.is_failed]

    @property
    def predicted(self) -> pd.DataFrame:
        """For the rows that came with their batch's predictions, those by name."""
        assert self.sheet is not None
        sheet, names = self.sheet, [name + part for name in self.targets for part in PREDICTED]
        if set(names) <= set(sheet.names):
            cells = sheet.cells[names]
        else:
            overflow = pd.DataFrame.from_dict(sheet.overflow, "index")
            beyond = sheet.cells.iloc[:, len(self.header) :].join(overflow).iloc[:, : len(names)]
            cells = beyond.set_axis(names[: beyond.shape[1]], axis=1).reindex(columns=names)
        cells = cells.astype("string[pyarrow]").fillna("")
        numbers = replace(sheet.notation, decimal=self.dialect.decimal).numbers
        return pd.DataFrame({name: numbers(cells[name]) for name in names}).dropna()

    @property
    def dialect(self) -> Dialect:
        if self.sheet is None:
            return Dialect.stated(self._reading)
        return Dialect.of(self.sheet, self.sheet.cells)

    def disagreements(self) -> Iterator[str]:
        """Between the sheet and the menu."""
        if self._unused:
            yield (
                f"Not in {self._menu.noun}, and so not used: {list_names(self._unused)}. Add any "
                "column that affects the results; a single value fixes it."
            )
        if (sheet := self.sheet) is None:
            return
        for name in self.kinds:
            for cell, label in sheet.notation.known_among(sheet.cells[name]).items():
                if unescaped(cell) != label:
                    yield f"In column {name!r}, took {cell!r} for {label!r}."

    @property
    def tally(self) -> str:
        finished = len(self.inputs) - len(self.pending) - len(self.failed)
        return (
            f"{finished:,} measured, {len(self.pending):,} pending and {len(self.failed):,} failed"
        )

    def lack(self) -> str | None:
        """Why no model can be fitted yet, if none can."""
        if self.sheet is None or (cells := self.sheet.read()).empty:
            return "There are no results yet"
        needed = int(np.clip(len(self.kinds) + 2, *FEWEST_RESULTS))
        for name in self.targets:
            values = cells[name][~self.sheet.notation.gaps(cells[name])]
            if len(values) < needed:
                return f"A model needs {needed} results for {name}, and there are {len(values)}"
        if all(self.sheet.notation.labels(cells[name]).nunique() < 2 for name in self.targets):
            return "The results so far are all the same"
        return None

    def training(self, settings: ModelOptions) -> Training:
        assert self.sheet is not None
        sheet, kinds, columns = self.sheet, self.kinds, self._columns
        has_words = any(holds_labels(sheet, sheet.read()[x]) for x in self.targets)
        if not settings.ordered and (settings.task == "classification" or has_words):
            raise ValueError(ONLY_NUMBERS)
        others = [name for name in sheet.names if name not in {*self._named(columns), *kinds}]
        stated = self._stated
        # The menu has all the levels, and so tells better than a sheet's few rows what they are.
        found = {
            name: recognise(labels) or "categorical"
            for name, labels in self._menu.labels.items()
            if name in kinds and name not in stated.labelled
        }
        labelled: dict[str, Any] = {
            role: [*getattr(stated, role), *(name for name in found if found[name] == role)]
            for role in ("categorical", "molecule", "formula")
        }
        columns = replace(columns, use=list(kinds), ignore=[*stated.ignore, *others], **labelled)
        training = take_training(
            sheet, columns, replace(settings, task=None if settings.ordered else "regression")
        )
        if settings.ordered:
            grades = training.y.iloc[:, 0].cat
            training.y = (grades.codes + 1.0).to_frame(self.targets[0])
            training.notes.append(f"Grades count as 1 to {len(grades.categories)}, in their order.")
        training.X, training.task = self.inputs.loc[training.y.index], "regression"
        training.account = {k: how for k, how in training.account.items() if k not in others}
        return training

    def check_keeps_results(self, out: Path) -> None:
        """People type their results into the batch, which the next one would replace."""
        try:
            earlier = Sheet(out, Hints(), [*self.kinds, *self.targets])
            earlier.targets = self.targets
            done = self._read_inputs(earlier, earlier.cells[~earlier.is_pending])
        except (ValueError, KeyError):
            return  # it is no batch of this campaign
        if as_set(done) - as_set(self.inputs.drop(self.pending.index)):
            raise ValueError(
                f"--out {out} holds results that are not in the table. Copy them there first, or "
                "choose another name."
            )

    def _read_inputs(self, sheet: Sheet, cells: pd.DataFrame) -> pd.DataFrame:
        known = {name: set(map(str, x.dropna().unique())) for name, x in self._menu.labels.items()}
        sheet.notation = replace(sheet.notation, known=known)
        return read_inputs(sheet, cells, self.kinds)

    def _target(self, wanted: str, flag: str) -> str:
        if self.sheet is not None:
            name = self.sheet.add_target(wanted, flag)
        else:
            name = match_columns([wanted], [*self._menu.names, *self.targets]).get(wanted, wanted)
        self.targets += [name] * (name not in self.targets)
        return name

    def _by_name(self, columns: ColumnOptions) -> Choices:
        """What the flags say of the inputs, by the columns' exact names."""
        names = list(dict.fromkeys([*self.header, *self._menu.names]))
        roles = {role: getattr(columns, role) or () for role in ("ignore", *INPUT_ROLES)}
        roles["descriptors"] = [split_path(x, names)[0] for x in roles["descriptors"]]
        return Choices((), **roles).resolve(names)

    def _named(self, columns: ColumnOptions) -> set[str]:
        """The columns that have some role other than an input's."""
        observed = [split_word(argument, self.header)[0] for argument in columns.observed or ()]
        roles = (vars(columns) | dict.fromkeys(INPUT_ROLES) | {"observed": observed}).values()
        return {x for role in roles for x in ([role] if isinstance(role, str) else role or ())}
