"""The project's one space, which What if, Optimise and the campaign all obey.

A blank field stands for what the table shows: its range, its last digit, its labels.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from credent._app.reading import Reading
from credent._app.table import rules
from credent._app.table.columns import INPUT_ROLES, Column
from credent._app.table.typed import number_in, split_list
from credent._app.wording import LABELS
from credent._design.axes import ROUND_OFF
from credent._design.distributions import FAMILIES
from credent._design.inputs import Declaration, declare
from credent._design.mixtures import ConstantSum
from credent._design.space import Space
from credent._io.tables import limits
from credent._io.tables.roles import reason_to_leave_out
from credent._messages import Fix, InputError, Option, error_note

# How many steps a range gets, unless the user states one.
MAX_STEPS_OF_TABLE = 5000
MIN_STEPS = 50
UNSURE_NUMBER = "could mean decimals or thousands. Write it another way."


@dataclass
class Input:
    """
    observed: its values in the rows in use, with NaN for a blank or unreadable cell.
    defaults: by field, what a blank stands for.
    declaration: as `Space` takes it, or None if there is a `problem`.
    n_blank: how many measured rows lack a value.
    """

    column: Column
    observed: pd.Series
    is_numeric: bool
    n_blank: int
    defaults: dict[str, Any] = field(default_factory=dict)
    declaration: Declaration | None = None
    problem: str = ""

    @property
    def is_controlled(self) -> bool:
        return not (self.is_numeric and self.column.distribution)

    @property
    def has_inferred_step(self) -> bool:
        return "step" in (self.declaration or {}) and not self.column.step


class Plan:
    """The space's inputs and rules by their ids, each with any problem."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.rules = {id: text for id, text in reading.rules.items() if text}
        self.inputs = {column.id: self._input(column) for column in self._input_columns()}
        self.names = {id: each.column.name for id, each in self.inputs.items()}
        for each in self.inputs.values():
            self._infer_step(each)
        self._share_steps()
        for each in self.inputs.values():
            self._round_ends(each)
            try:
                each.declaration = self._declare(each)
            except ValueError as error:
                each.problem = str(error)

    @cached_property
    def rule_problems(self) -> dict[int, str]:
        problems = {id: x for id, text in self.rules.items() if (x := self._cannot_use(text))}
        usable = {
            id: text for id, text in self._applicable(self.names).items() if id not in problems
        }
        if usable and isinstance(self._build(self.names, list(usable.values())), str):
            accepted: list[str] = []
            for id, text in usable.items():
                if isinstance(outcome := self._build(self.names, [*accepted, text]), str):
                    problems[id] = outcome
                else:
                    accepted.append(text)
        return problems

    @cached_property
    def derived_problems(self) -> dict[int, str]:
        names = self.names | {column.id: column.name for column in self._reading.targets}
        return self._formulas(names)[1]

    @property
    def varies(self) -> bool:
        declarations = (each.declaration or {} for each in self.inputs.values())
        return any("scatter" in each or "distribution" in each for each in declarations)

    @property
    def space(self) -> Space:
        """The whole space. It is an error if any part has a problem."""
        if not self.inputs:
            raise InputError("There are no inputs yet.", Fix("Add them under {}.", Option("space")))
        problems = [f"{x.column.name}: {x.problem}" for x in self.inputs.values() if x.problem]
        problems += [*self.rule_problems.values(), *self.derived_problems.values()]
        if problems:
            raise InputError(problems[0], Fix("Correct it under {}.", Option("space")))
        space, _ = self.usable({id: x.name for id, x in self._reading.columns.items()})
        assert space is not None
        return space

    def usable(self, names: Mapping[int, str]) -> tuple[Space | None, list[ConstantSum]]:
        """Return the space of these inputs under these names, without what has a problem.

        It has the derived quantities whose inputs and targets are all among the `names`.
        """
        texts = [x for id, x in self._applicable(names).items() if id not in self.rule_problems]
        space = self._build(names, texts, self._formulas(names)[0])
        if isinstance(space, str):
            return None, []
        mixtures, parts = [], set[str]()
        for mixture in filter(None, (rules.mixture_of(text, names) for text in texts)):
            if parts.isdisjoint(mixture.parts):
                mixtures.append(mixture)
                parts.update(mixture.parts)
        return space, mixtures

    def _formulas(self, names: Mapping[int, str]) -> tuple[dict[str, str], dict[int, str]]:
        """Return the usable formulas by name, and the problems of the others by id."""
        targets = {x.id: names[x.id] for x in self._reading.targets if x.id in names}
        known = {*targets, *(id for id, x in self.inputs.items() if x.declaration and id in names)}
        # A space knows its inputs' names, but not where a result's name ends.
        written = {**names, **{id: f"`{x}`" for id, x in targets.items() if not x.isidentifier()}}
        formulas, problems = dict[str, str](), {}
        for id, each in self._reading.derived.items():
            try:
                if rules.is_unsure(each.text):
                    raise ValueError(f"A number in the formula of {each.name} {UNSURE_NUMBER}")
                if not set(rules.columns_of(each.text)) <= known:
                    raise ValueError(f"The formula of {each.name} may use only inputs and targets.")
                added = formulas | {each.name: rules.as_constraint(each.text, written)}
                if isinstance(space := self._build(names, [], added), str):
                    raise ValueError(space)
                space._derived.check(list(targets.values()))
                formulas = added
            except ValueError as error:
                problems[id] = error_note(error).text
        return formulas, problems

    def _input_columns(self) -> list[Column]:
        reading, training = self._reading, self._reading.training_if_any
        chosen = []
        for column in reading.columns.values():
            holds = reading.readers[column.id].holds
            if column.role not in INPUT_ROLES or holds not in ("number", "category"):
                continue
            if column.role == "use":
                is_input = True
            elif training is not None:
                is_input = column.name in training.X
            else:
                is_input = not reason_to_leave_out(self._observed(column), holds)
            if is_input:
                chosen.append(column)
        return chosen

    def _observed(self, column: Column) -> pd.Series:
        notation, cells = self._reading.table.notation, self._reading.cells[column.name]
        if self._reading.readers[column.id].holds == "category":
            return notation.labels(cells)
        values = notation.numbers(limits.without_marks(cells))
        return values.mask(~np.isfinite(values) | values.isin(notation.missing_numbers))

    def _input(self, column: Column) -> Input:
        observed = self._observed(column)
        n_blank = int((self._reading.cells[column.name].eq("") & self._reading.is_measured).sum())
        each = Input(column, observed, observed.dtype != "category", n_blank)
        if not each.is_numeric:
            each.defaults["values"] = list(map(str, observed.value_counts().index))
        elif observed.notna().any():
            each.defaults |= {"low": float(observed.min()), "high": float(observed.max())}
        if each.is_numeric and observed.nunique() > 1:
            # To the second digit of the sd, or whole numbers.
            sd = float(observed.std())
            decimals = max(1 - math.floor(math.log10(sd)), 0) if 0 < sd < math.inf else 0
            stats = {"mean": observed.mean(), "sd": sd, "mode": observed.median()}
            each.defaults |= {name: round(float(x), decimals) for name, x in stats.items()}
        return each

    def _infer_step(self, each: Input) -> None:
        """Take the last digit that the table shows, since the lab could evidently set that."""
        low, high = (self._end(each, name) for name in ("low", "high"))
        if not each.is_numeric or each.column.log or low is None or high is None or low >= high:
            return
        if not math.isfinite(width := high - low):
            return
        # Rows that Credent proposed say nothing of what the lab can set.
        own = each.observed[self._reading.field("batch")[each.observed.index] == ""].dropna()
        step = 10.0 ** math.floor(math.log10(width / MIN_STEPS))
        if own.nunique() > 1:
            values = np.append(own.to_numpy(), [low, high])
            for decimals in range(-math.floor(math.log10(width / MAX_STEPS_OF_TABLE))):
                if np.allclose(values.round(decimals), values, rtol=1e-12, atol=0):
                    step = 10.0**-decimals
                    break
        each.defaults["step"] = float(f"{step:.1g}")

    def _share_steps(self) -> None:
        """The parts of a mixture need one step, or they could rarely make up its total."""
        for text in self.rules.values():
            ids = rules.columns_of(text)
            if set(ids) <= self.inputs.keys() and rules.mixture_of(text, self.names):
                parts = [self.inputs[id].defaults for id in ids]
                steps = [defaults["step"] for defaults in parts if "step" in defaults]
                for defaults in (defaults for defaults in parts if "step" in defaults):
                    defaults["step"] = min(steps)

    def _round_ends(self, each: Input) -> None:
        """Widen the table's range to whole steps, since rounding inwards would leave out rows."""
        low, high, step = (self._end(each, name) for name in ("low", "high", "step"))
        if low is None or high is None or not step or step < 0 or low >= high:
            return
        if not math.isfinite((high - low) / step + high / step):
            return
        first = low if each.column.low else math.floor(low / step + ROUND_OFF) * step
        if low and not first:  # an input that was never 0 may not work there
            if not each.column.step:
                del each.defaults["step"]
                return
            first = min(step, high)
        last = first + math.ceil((high - first) / step - ROUND_OFF) * step
        for name, end in (("low", first), ("high", last)):
            if not getattr(each.column, name):
                each.defaults[name] = float(f"{end:.12g}")

    def _end(self, each: Input, name: str) -> float | None:
        text = getattr(each.column, name)
        return number_in(text) if text else each.defaults.get(name)

    def _declare(self, each: Input) -> Declaration:
        column, listed = each.column, split_list(each.column.values)
        if not each.is_numeric:
            if not (labels := listed or each.defaults["values"]):
                raise ValueError("List its values, with semicolons between them.")
            return declare(column.name, labels, log=False)
        if not each.is_controlled:
            fields = {x: self._number(each, x) for x in FAMILIES[column.distribution].parameters}
            return declare(column.name, {"distribution": column.distribution, **fields}, log=False)
        scatter = self._number(each, "scatter") if column.scatter else None
        if listed:
            if None in (numbers := list(map(number_in, listed))):
                raise ValueError("One of its values is not a number.")
            return declare(column.name, numbers, bool(column.log), scatter)
        low, high, step = (self._end(each, name) for name in ("low", "high", "step"))
        if low is None or high is None or (column.step and step is None):
            raise ValueError("Give numbers for where its range begins and ends.")
        if low > high:
            raise ValueError("“From” is above “To”.")
        if step and step < 0:
            raise ValueError("The step cannot be negative. For any value, give 0.")
        steps = {"step": step} if step and low < high else {}
        return declare(column.name, {"low": low, "high": high, **steps}, bool(column.log), scatter)

    def _number(self, each: Input, name: str) -> float:
        if (value := self._end(each, name)) is None:
            raise ValueError(f"Give a number for “{LABELS[name]}”.")
        return value

    def _cannot_use(self, rule: str) -> str:
        if rules.is_unsure(rule):
            return f"A number in this rule {UNSURE_NUMBER}"
        if not set(rules.columns_of(rule)) <= self.inputs.keys():
            return "This rule names a column that is not an input."
        return ""

    def _applicable(self, names: Mapping[int, str]) -> dict[int, str]:
        ready = {id for id, each in self.inputs.items() if each.declaration and id in names}
        return {id: x for id, x in self.rules.items() if set(rules.columns_of(x)) <= ready}

    def _build(
        self, names: Mapping[int, str], texts: list[str], derived: Mapping[str, str] | None = None
    ) -> Space | str:
        """Return the space, or why there is none. Inferred steps never stand in a rule's way."""
        inputs = {names[id]: x for id, x in self.inputs.items() if x.declaration and id in names}
        constraints = [rules.as_constraint(text, names) for text in texts]
        shared = [
            name for name, each in inputs.items() if each.column.shared and each.is_controlled
        ]
        declared: dict[str, Any] = {name: each.declaration for name, each in inputs.items()}
        arguments = [declared, constraints, [], shared, None, derived]
        if isinstance(space := _space(json.dumps(arguments)), Space):
            return space
        for id in {id for text in texts for id in rules.columns_of(text)}:
            if self.inputs[id].has_inferred_step:
                declared[names[id]] = {x: y for x, y in declared[names[id]].items() if x != "step"}
        return _space(json.dumps(arguments))


@lru_cache(2)
def plan_of(reading: Reading) -> Plan:
    return Plan(reading)


@lru_cache(32)
def _space(arguments: str) -> Space | str:
    try:
        return Space(*json.loads(arguments))
    except ValueError as error:
        return str(error)
