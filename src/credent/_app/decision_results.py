"""A simulation, an optimum and a window as plain values. They keep the model's names."""

from itertools import combinations
from typing import Any

import pandas as pd

from credent._decisions.optimum import Optimisation
from credent._decisions.simulation import Simulation
from credent._decisions.window import Window
from credent._report.decision_figures import MAX_MAPPED_INPUTS, bins
from credent._report.decisions import leading_indices, shown_results


def of_simulation(simulation: Simulation) -> dict[str, Any]:
    summary, indices = simulation.summary, leading_indices(simulation)
    limits, results = simulation.process.specification.limits, list[dict[str, Any]]()
    for name in shown_results(simulation):
        edges, within, every = bins(simulation, name)
        sobol = indices[name].reset_index().to_dict("records") if name in indices else []
        results.append(
            {"name": name, "out_of_limits": None, **summary.loc[name], "sobol": sobol}
            | {"edges": edges, "within": within, "every": every, "limits": limits.get(name, [])}
        )
    failure = simulation.failure_probability
    return {"results": results, "n_results": len(summary), "failure": failure and list(failure)}


def of_optimum(optimisation: Optimisation) -> dict[str, Any]:
    row = optimisation.table.iloc[0]
    return {
        "setting": {x: _plain(values.iloc[0]) for x, values in optimisation.setting.items()},
        "results": [
            {"name": name} | {x: float(row[f"{name}_{x}"]) for x in ("mean", "lower", "upper")}
            for name in shown_results(optimisation.simulation)
        ],
        "chance": row.get("p_in_limits"),
    }


def of_window(window: Window) -> dict[str, Any]:
    names, maps = window.narrowest_inputs[:MAX_MAPPED_INPUTS], []
    for inputs in map(list, combinations(names, min(len(names), 2)) if names else ()):
        grids, chances = window.map(inputs)
        axes = [
            {"name": name, "values": grid, "is_log": window.range_of(name).log}
            for name, grid in zip(inputs, grids, strict=True)
        ]
        maps.append({"axes": axes, "chances": chances.reshape(len(chances), -1).T.round(4)})
    return {
        "ranges": {name: list(map(_plain, ends)) for name, *ends in window.ranges.itertuples()},
        "probability": window.probability,
        "confidence": window.confidence,
        "maps": maps,
    }


def is_within(ends: list[Any], value: Any) -> bool:
    """Whether a value lies in one of the `ranges` of `of_window`."""
    plain: Any = _plain(value)
    return isinstance(plain, str) == isinstance(ends[0], str) and ends[0] <= plain <= ends[1]


def _plain(value: Any) -> float | str:
    return float(value) if pd.api.types.is_number(value) else str(value)
