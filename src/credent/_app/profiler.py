"""What if, in the terms of a project: today's names, its digits and limits, and the saved view."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from credent._app.campaign import Limits, limits_of
from credent._app.digits import Digits, percent
from credent._app.reading import Reading
from credent._app.state.store import StaleError
from credent._app.table.columns import Column
from credent._app.table.typed import Reader, number_in
from credent._data.curves import LOG_SPAN, Curve, find_curves
from credent._workflow.what_if import DesignPoint, WhatIf

MAX_CURVES = 12
MAX_OUTPUTS_LISTED = 8
MAX_PLOTS = 3  # of curves that the targets form
CHANGED = "The model or the space has changed, and this page has caught up. Try again."


@dataclass
class View:
    """What the user has set on the page. Inputs go by their names in the model."""

    point: DesignPoint
    output: int
    locked: list[str] = field(default_factory=list)
    shown: list[str] = field(default_factory=list)
    across: str = ""
    up: str = ""


class Profiler:
    """`ids` gives the column for each of the model's names."""

    def __init__(self, what_if: WhatIf, reading: Reading, ids: Mapping[str, int]) -> None:
        self.what_if, self._reading, self._ids = what_if, reading, ids
        # An input that only flags another's limits has no column.
        self.inputs = [name for name in what_if.ranges if name in ids]

    @cached_property
    def ranked_by_effect(self) -> list[str]:
        return self.what_if.by_effect(self.what_if.typical(), self.inputs, self._first_output())

    @cached_property
    def curves(self) -> list[Curve]:
        """The curves that the targets form."""
        return [] if self.what_if.is_of_classes else find_curves(self.what_if.outputs)[:MAX_PLOTS]

    @cached_property
    def all_limits(self) -> dict[int, Limits]:
        limits = {output: self.limits(output) for output in range(len(self.what_if.outputs))}
        return {output: ends for output, ends in limits.items() if ends != (None, None)}

    def column(self, name: str) -> Column | None:
        return self._reading.columns.get(self._ids.get(name, -1))

    def title(self, name: str) -> str:
        return column.name if (column := self.column(name)) else name

    def digits(self, name: str) -> Digits:
        column = self.column(name)
        return self._reading.digits(column) if column else Digits(self._reading.settings.decimal)

    def output_column(self, output: int) -> Column | None:
        return None if self.what_if.is_of_classes else self.column(self.what_if.outputs[output])

    def output_title(self, output: int) -> str:
        name, problem = self.what_if.outputs[output], self.what_if.fit.problem
        if self.what_if.is_of_classes:
            return f"Chance of {self.title(problem.targets.names[0])} = {name}"
        return self.title(name) + self._reading.per_exposure

    def limits(self, output: int) -> Limits:
        """A limit that cannot be read is marked beside its field, and ignored here."""
        if column := self.output_column(output):
            with suppress(ValueError):
                return limits_of(self._reading, column)
        return None, None

    def text_of(self, name: str, value: float) -> str:
        if not (levels := self.what_if.ranges[name].levels):
            return self.digits(name).exact(value)
        level = levels[int(value)]
        return "(blank)" if pd.isna(level) else str(level).removesuffix(" 00:00:00")

    def value_of(self, name: str, given: Any) -> float:
        """Read a number from a slider, or the text from a box."""
        if isinstance(given, str):
            return self.typed_number(given, self.digits(name))
        if not isinstance(given, int | float) or not math.isfinite(given):
            raise StaleError(CHANGED)
        return float(given)

    def typed_number(self, typed: str, digits: Digits) -> float:
        reader = Reader(digits.decimal, is_percent=digits.is_percent)
        entry = reader.number(stored := reader.stored(typed))
        if entry.problem or (value := number_in(stored)) is None:
            either = f" Type {' or '.join(entry.suggestions)}." * bool(entry.suggestions)
            raise ValueError(f"Cannot use “{typed}”. {entry.problem or 'It is blank.'}{either}")
        return value

    def description(self) -> dict[str, Any]:
        """Return what the page needs in order to lay out its controls and axes."""
        what_if = self.what_if
        inputs = [
            {
                **{part: getattr(each, part) for part in ("name", "low", "high", "is_log")},
                "title": self.title(name),
                "is_percent": self.digits(name).is_percent,
                "levels": [self.text_of(name, place) for place in range(len(each.levels))],
                "n_steps": each.steps and each.steps.size,
            }
            for name, each in what_if.ranges.items()
            if name in self.inputs
        ]
        outputs = [
            {
                "title": self.output_title(output),
                "span": what_if.span(output),
                "aim": "min" if getattr(self.output_column(output), "aim", "") == "min" else "max",
                "is_log": what_if.is_log(output),
                "is_percent": what_if.is_of_classes or self.digits(name).is_percent,
            }
            for output, name in enumerate(what_if.outputs)
        ]
        curves = [self._describe(curve) for curve in self.curves]
        return {"inputs": inputs, "outputs": outputs, "curves": curves}

    def answer(self, view: View, is_draft: bool) -> dict[str, Any]:
        what_if = self.what_if.as_draft() if is_draft else self.what_if
        point, output, limits = view.point, view.output, self.limits(view.output)
        predictions = what_if.prediction(point)
        curves = what_if.curves(point, view.shown, output, view.locked)
        beyond, is_far = what_if.extrapolation(point)
        others = np.argsort(-predictions[0]) if what_if.is_of_classes else self._off_curves
        answer: dict[str, Any] = {
            "point": point,
            "texts": {
                x: self._card_text(x, point[x], curve, output) for x, curve in curves.items()
            },
            "curves": curves,
            "prediction": predictions[:, output],
            "headline": self.prediction_texts(output, predictions[:, output]),
            "others": [
                [self.title(what_if.outputs[x]), *self.prediction_texts(x, predictions[:, x])]
                for x in [x for x in others if x != output][:MAX_OUTPUTS_LISTED]
            ],
            "cautions": self._cautions(point, beyond, is_far),
            "limits": limits,
        }
        if not what_if.is_of_classes:
            answer["histogram"] = what_if.histogram(point, output, *predictions[1:, output])
        if limits != (None, None):
            answer["chance"] = percent(what_if.chance_within(point, {output: limits}))
        if len(self.all_limits) > 1:
            chance = percent(what_if.chance_within(point, self.all_limits))
            answer["others"].insert(
                0, ["Within all limits", chance, f"{len(self.all_limits)} results"]
            )
        if self.curves:
            answer["target_curves"] = [predictions[:, curve.targets] for curve in self.curves]
        return answer

    def prediction_texts(self, output: int, prediction: Any) -> tuple[str, str]:
        mean, lower, upper = prediction
        if self.what_if.is_of_classes:
            return percent(mean), f"{percent(lower)} to {percent(upper)}"
        digits = self.digits(self.what_if.outputs[output])
        return digits.rounded(mean, upper - lower), digits.interval(lower, upper)

    def checked_view(self, given: Mapping[str, Any]) -> View:
        """Read the view that a page sends."""
        point, output = given.get("point"), given.get("output")
        is_known = isinstance(point, dict) and point.keys() == self.what_if.ranges.keys()
        if (
            not is_known
            or type(output) is not int
            or output not in range(len(self.what_if.outputs))
        ):
            raise StaleError(CHANGED)
        assert isinstance(point, dict)
        view = View({name: self.value_of(name, x) for name, x in point.items()}, output)
        view.point = self.what_if.moved(view.point, {}, self._names(given.get("locked")))
        return self._completed(view, given)

    def saved_view(self, saved: str, ranked: list[str]) -> View:
        """Restore what still applies of a view, which may date from another model or space."""
        what_if, stored = self.what_if, dict[str, Any]()
        with suppress(ValueError, TypeError):
            stored = dict(json.loads(saved))
        ranked = [name for name in ranked if name in self.inputs]
        view = View(what_if.typical(), self._first_output(), shown=ranked[:MAX_CURVES])
        numbers_first = sorted(view.shown, key=lambda name: bool(what_if.ranges[name].levels))
        view.across, view.up = [*numbers_first, "", ""][:2]
        if stored.get("output") in what_if.outputs:
            view.output = what_if.outputs.index(stored["output"])
        values = stored["values"] if isinstance(stored.get("values"), dict) else {}
        for name in values.keys() & set(self.inputs):
            labels = [self.text_of(name, x) for x in range(len(what_if.ranges[name].levels))]
            with suppress(ValueError):
                value = values[name]
                view.point[name] = labels.index(value) if labels else self.value_of(name, value)
        view.point = what_if.moved(view.point, {}, self._names(stored.get("locked")))
        return self._completed(view, stored)

    def to_save(self, view: View) -> str:
        """Levels are saved as labels, since their positions may change."""
        ranges = self.what_if.ranges
        values = {x: self.text_of(x, y) if ranges[x].levels else y for x, y in view.point.items()}
        output = self.what_if.outputs[view.output]
        return json.dumps(vars(view) | {"point": None, "values": values, "output": output})

    @cached_property
    def _off_curves(self) -> list[int]:
        """The outputs to list, which are those that are not points of a long curve."""
        drawn = {i for x in self.curves if x.is_long for i in x.targets}
        return [output for output in range(len(self.what_if.outputs)) if output not in drawn]

    def _describe(self, curve: Curve) -> dict[str, Any]:
        spans = np.array([self.what_if.span(output) for output in curve.targets])
        low, high = spans.min(), spans.max()
        is_percent = self.digits(self.what_if.outputs[curve.targets[0]]).is_percent
        return {
            "outputs": curve.targets,
            "x": {"title": curve.unit, "is_log": curve.is_logarithmic, "values": curve.axis},
            "y": {
                "title": curve.name,
                "is_log": 0 < LOG_SPAN * low < high,
                "is_percent": is_percent,
            },
            "span": [low, high],
        }

    def _card_text(self, name: str, value: float, curve: Any, output: int) -> str | list[str]:
        if not self.what_if.ranges[name].levels:
            return self.text_of(name, value)
        width = np.max(curve[3] - curve[2])  # so that all have the same digits
        return [self.prediction_texts(output, (mean, 0, width))[0] for mean in curve[1]]

    def _first_output(self) -> int:
        """Start on the last class, which is usually "yes", or on a target to maximise."""
        if self.what_if.is_of_classes:
            return len(self.what_if.outputs) - 1
        aims = [x and x.aim for x in map(self.output_column, range(len(self.what_if.outputs)))]
        return aims.index("max") if "max" in aims else 0

    def _completed(self, view: View, given: Mapping[str, Any]) -> View:
        view.locked = self._names(given.get("locked"))
        shown = dict.fromkeys([*self._names(given.get("shown")), *view.shown])
        view.shown = [name for name in self.inputs if name in list(shown)[:MAX_CURVES]]
        view.across = next(iter(self._names([given.get("across")])), view.across)
        view.up = next(iter(self._names([given.get("up")])), view.up)
        return view

    def _names(self, given: Any) -> list[str]:
        return [name for name in given if name in self.inputs] if isinstance(given, list) else []

    def _cautions(self, point: DesignPoint, beyond: list[str], is_far: bool) -> list[str]:
        cautions = [f"Against the rule {rule}." for rule in self.what_if.broken_rules(point)]
        if beyond:
            return [*cautions, f"Outside the data: {', '.join(map(self.title, beyond))}."]
        return cautions + ["Outside the data: no row is like this."] * is_far
