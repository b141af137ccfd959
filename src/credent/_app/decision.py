"""A project's operating point, limits and goals, as requests to simulate and to optimise."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from credent._app.campaign import Campaign, Limits, limits_of
from credent._app.reading import SEED, Reading
from credent._app.space import Input, plan_of
from credent._app.state.project import MODEL, REPORT, SAMPLES
from credent._app.table.columns import Column
from credent._app.table.typed import number_in
from credent._data.classes import Classes
from credent._design.space import Space
from credent._fitting.fit import Fit
from credent._messages import Fix, InputError, Option
from credent._workflow.requests import DecisionRequest, OptimizeRequest, SimulateRequest

USUAL_PROBABILITY = 0.95


class Decision:
    """The requests use the model's names, for which `ids` gives the columns.

    point: a row of the model's inputs. Any that the space lacks, such as a date, is held there.
    """

    def __init__(
        self, reading: Reading, fit: Fit, ids: Mapping[str, int], point: pd.Series
    ) -> None:
        self.reading, self._ids, self._point = reading, ids, point
        self._plan, targets = plan_of(reading), fit.problem.targets
        self.classes = list(map(str, targets.labels)) if isinstance(targets, Classes) else []
        self.inputs: dict[str, Input] = {
            name: each
            for name, value in point.items()
            if (each := self._plan.inputs.get(ids.get(name, -1)))
            if each.is_numeric == pd.api.types.is_number(value)
        }
        self._targets: dict[str, Column] = {
            name: column
            for name in ([] if self.classes else targets.names)
            if (column := reading.columns.get(ids.get(name, -1)))
        }

    @cached_property
    def results(self) -> dict[str, Column]:
        """What can have limits and a goal: the targets, and the quantities that the model gives."""
        formulas = self._usable._derived.formulas if self._usable else {}
        derived = {x.name: x for x in self.reading.derived.values() if x.name in formulas}
        return self._targets | derived

    @property
    def held(self) -> dict[str, Any]:
        others = self._point.drop(list(self.inputs)).items()
        return {x: y if pd.api.types.is_number(y) else str(y) for x, y in others}

    @property
    def settable(self) -> dict[str, Input]:
        return {name: each for name, each in self.inputs.items() if each.is_controlled}

    @property
    def has_scatter(self) -> bool:
        return any("scatter" in (each.declaration or {}) for each in self.inputs.values())

    @property
    def wanted_class(self) -> str:
        """By default the last, which is usually "yes"."""
        wanted = self.reading.settings.wanted_class
        return wanted if wanted in self.classes else self.classes[-1]

    def aim_of(self, column: Column) -> str:
        """A campaign's goal of learning is no goal for an optimum."""
        aim = Campaign(self.reading, self._plan).aim_of(column) if column.is_target else column.aim
        return aim if aim in ("max", "min", "value") else "none"

    def request(self, kind: str) -> DecisionRequest:
        """`kind` is "simulate", "optimize" or "window"."""
        shared: dict[str, Any] = {"limits": self._limits, "seed": SEED, "report": Path(REPORT)}
        probability = number_in(self.reading.settings.probability) or USUAL_PROBABILITY
        if kind == "simulate":
            return SimulateRequest(MODEL, self._space(), at=self._at, out=Path(SAMPLES), **shared)
        if kind == "window":
            if not self._limits:
                raise InputError("A window needs a limit.", Fix("Set {}.", Option("limits")))
            return OptimizeRequest(MODEL, self._space(), window=probability, **shared)
        space = self._space(for_optimum=True)
        return OptimizeRequest(
            MODEL,
            space,
            goal=self._goals,
            probability=probability if self._limits else None,
            **shared,
        )

    def fingerprint(self, kind: str) -> str:
        """Equal for revisions that would ask the same of a model."""
        given = self.request(kind).given()
        options = [(x.name, y._to_toml() if isinstance(y, Space) else y) for x, y in given]
        return hashlib.sha256(repr(options).encode()).hexdigest()

    @cached_property
    def _usable(self) -> Space | None:
        return self._plan.usable({self._ids[x]: x for x in (*self.inputs, *self._targets)})[0]

    def _space(self, for_optimum: bool = False) -> Space:
        """A step that was only inferred suits a setting, but would coarsen a window or a spread."""
        _ = self._plan.space  # a rule or a range with a problem must not be silently left out
        if (space := self._usable) is None:
            raise InputError(
                "The model has no input of the space.", Fix("See {}.", Option("space"))
            )
        inputs: dict[str, Any] = {name: dict(each) for name, each in space._inputs.items()}
        for name, declaration in inputs.items():
            if for_optimum and self.reading.settings.ignores_scatter:
                declaration.pop("scatter", None)
            if not for_optimum and self.inputs[name].has_inferred_step:
                declaration.pop("step", None)
        inputs |= {name: [value] for name, value in self.held.items()}
        return Space(inputs, space._texts, derived=space._derived.formulas)

    @property
    def _at(self) -> dict[str, Any]:
        at = {}
        for name, each in self.settable.items():
            if text := each.column.at:
                at[name] = number_in(text) if each.is_numeric else text
                if at[name] is None:
                    fix = Fix("Correct {}.", Option("at"))
                    problem = f"{each.column.name} is not set to a number."
                    raise InputError(problem, fix, column=each.column.name)
        return at

    @cached_property
    def _limits(self) -> dict[str, Limits]:
        limits = {name: limits_of(self.reading, x) for name, x in self.results.items()}
        if self.classes:
            limits[self.wanted_class] = number_in(self.reading.settings.least_chance), None
        return {name: ends for name, ends in limits.items() if ends != (None, None)}

    @property
    def _goals(self) -> dict[str, Any]:
        goals: dict[str, Any] = {self.wanted_class: "max"} if self.classes else {}
        for name, column in self.results.items():
            if (aim := self.aim_of(column)) != "none":
                goals[name] = self.reading.number(column, "aim_value") if aim == "value" else aim
            if goals.get(name, "") is None:
                raise InputError(f"Give the value that {column.name} should come close to.")
        if not goals:
            raise InputError("No result has a goal.", Fix("Choose {}.", Option("goal")))
        return goals
