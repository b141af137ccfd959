"""Where a campaign stands, from the table as it is now. It needs no model, so it is always live."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations, islice
from typing import Any

import numpy as np
import pandas as pd

from credent._app.campaign import Campaign
from credent._app.table.columns import Column
from credent._app.table.typed import split_list
from credent._design.acquisition import front_of
from credent._design.goals import Goals
from credent._design.matching import joined_goals
from credent._design.scope import match_space
from credent._io.tables import limits
from credent._io.tables.notation import PLUS_OR_MINUS

MAX_POINTS = 2000  # the latest results, in a plot
MAX_PLOTS = 4  # of each kind


class Progress:
    """
    values: the measured rows' results, with a column for each target that has a goal or a limit.
        The distance from a curve to match replaces its points, as a column with a negative id.
        A derived quantity has such an id too.
    counts: whether each of those rows lies in the space and within the limits.
    """

    def __init__(self, campaign: Campaign) -> None:
        self._campaign, self._reading = campaign, campaign.reading
        measured = self._reading.results.index[self._reading.is_measured]
        pursued = {x.name: x for x in campaign.pursued}
        results = pd.DataFrame({name: self._numbers(x)[measured] for name, x in pursued.items()})
        goals, matches = joined_goals(
            {x.name: aim for x, aim in campaign.goals.items() if x.name in pursued}
        )
        limits = {x.name: ends for x, ends in campaign.limits.items() if x.name in pursued}
        results = pd.concat([results, *(x.of_rows(results) for x in matches)], axis="columns")
        extra = [
            *(Column(0, x.name) for x in matches),
            *(x for x in pursued.values() if not x.is_target),
        ]
        pursued |= {x.name: replace(x, id=-place) for place, x in enumerate(extra, 1)}
        self._limits = limits
        names = list({**goals, **limits})
        self.columns = [pursued[name] for name in names]
        self.values = results[names].set_axis([x.id for x in self.columns], axis="columns")
        self.goals = Goals.of(
            dict(enumerate(goals.values())), {names.index(x): ends for x, ends in limits.items()}
        )
        values = self.values.to_numpy(dtype=float)
        self._utilities = self.goals.utilities(values)
        is_known = ~np.isnan(self._utilities).any(axis=1)
        is_inside = self._are_inside()
        self.counts = is_inside & self.goals.are_met(values) & is_known
        self.n_outside = int(np.sum(~is_inside))

    @cached_property
    def front(self) -> pd.Index:
        """The rows that count, and that no other beats on every goal."""
        if self.goals.explores or not self.counts.any():
            return self.values.index[:0]
        return self.values.index[front_of(self._utilities, self.counts)]

    def bests(self) -> Iterator[tuple[Column, int, float]]:
        """Yield each goal's column, with the row and the value that are best for it."""
        if len(self.front):
            for place, column in enumerate(self.columns[: len(self.goals.aims)]):
                best = np.where(self.counts, self._utilities[:, place], -np.inf).argmax()
                yield column, int(self.values.index[best]), self.values[column.id].iloc[best]

    def histories(self) -> Iterator[dict[str, Any]]:
        """Yield a plot of each target's results in order, and of the pending rows' predictions."""
        reading, shown = self._reading, slice(-MAX_POINTS, None)
        is_pending = ~reading.is_measured & ~reading.is_failed
        for place, column in enumerate(self.columns[:MAX_PLOTS]):
            values, best = self.values[column.id].to_numpy(), np.full(len(self.values), np.nan)
            if place < len(self.goals.aims) and len(self.front):
                utilities = np.where(self.counts, self._utilities[:, place], -np.inf)
                is_best = self.counts & (utilities >= np.maximum.accumulate(utilities))
                best = pd.Series(values).where(is_best).ffill().to_numpy()
            pending = reading.cells.index[
                is_pending | self._campaign.is_awaited.get(column.name, False)
            ]
            predicted = {
                part: reading.table.notation.numbers(reading.field(f"{part}:{column.id}")[pending])
                for part in ("mean", "lower", "upper")
            }
            known = pd.DataFrame(predicted).dropna()
            yield {
                "axis": self._axis(column),
                "rows": self.values.index.to_numpy()[shown],
                "values": values[shown],
                "counts": self.counts[shown],
                "best": best[shown],
                "pending": {"rows": known.index.to_numpy(), **known.to_dict("list")},
            }

    def fronts(self, choices: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        """Yield a plot for each pair of targets, with a round's untried `choices`."""
        is_on_front = self.values.index.isin(self.front)
        shown = is_on_front | (np.arange(len(self.values)) >= len(self.values) - MAX_POINTS)
        for up, across in islice(combinations(self.columns, 2), MAX_PLOTS):
            pair = {"x": across, "y": up}
            yield {
                "axes": {axis: self._axis(column) for axis, column in pair.items()},
                "rows": self.values.index.to_numpy()[shown],
                "is_on_front": is_on_front[shown],
                **{axis: self.values[x.id].to_numpy()[shown] for axis, x in pair.items()},
                "choices": [
                    {"place": place, **{axis: each["predicted"][x.key] for axis, x in pair.items()}}
                    for place, each in enumerate(choices)
                    if {up.key, across.key} <= each["predicted"].keys()
                ],
            }

    def _axis(self, column: Column) -> dict[str, Any]:
        values = self.values[column.id]
        return {
            "title": column.name + self._reading.per_exposure,
            "is_percent": column.id > 0 and self._reading.digits(column).is_percent,
            "is_log": bool(0 < 100 * values.min() < values.max() > 10 * values.median()),
            "limits": self._limits.get(column.name, (None, None)),
        }

    def derived_values(self) -> dict[str, pd.Series]:
        """Return each derived quantity with a goal or a limit, in the rows that settle it."""
        names = [x.name for x in self._campaign.pursued if not x.is_target]
        return {name: self._derived(name).dropna() for name in names}

    def _derived(self, name: str) -> pd.Series:
        plan, index = self._campaign.plan, self._reading.results.index
        derived = plan.space._derived
        values = {x.column.name: x.observed[index] for x in plan.inputs.values()}
        needed = [x for x in self._reading.targets if x.name in derived.results_in(name)]
        values |= {x.name: self._numbers(x) for x in needed}
        found = pd.Series(derived.evaluate(values, [name])[name], index)
        return found.where(np.isfinite(found))

    def _numbers(self, column: Column) -> pd.Series:
        if not column.is_target:
            return self._derived(column.name)
        cells = self._reading.results[column.name]
        if column.kind == "ordered":
            places = {label: place for place, label in enumerate(split_list(column.order), 1)}
            return cells.astype(object).map(places).astype(float)
        bare = limits.without_marks(cells).str.replace(f"{PLUS_OR_MINUS}.*", "", regex=True)
        values = self._reading.table.notation.numbers(bare)
        if exposure := self._reading.exposure:
            values /= self._reading.table.notation.numbers(self._reading.cells[exposure.name])
        return values.where(np.isfinite(values))

    def _are_inside(self) -> np.ndarray:
        plan = self._campaign.plan
        space, _ = plan.usable(plan.names)
        if space is None or self.values.empty:
            return np.ones(len(self.values), dtype=bool)
        observed = {each.column.name: each.observed for each in plan.inputs.values()}
        rows = pd.DataFrame({name: observed[name][self.values.index] for name in space._names})
        return ~match_space(space, space._names, None, rows).outside.to_numpy(bool).any(axis=1)
