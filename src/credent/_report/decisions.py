"""The sentences and tables about a simulation, an optimum and an operating window."""

from typing import Any

import pandas as pd

from credent._analysis.display import percent, probabilities, to_precision
from credent._decisions.calibration import MAX_PROBABILITY
from credent._decisions.optimum import Optimisation
from credent._decisions.simulation import Simulation
from credent._decisions.window import Window
from credent._design.inputs import describe
from credent._report import decision_figures

MAX_RESULTS = 12  # that get a figure or a row; the limited ones come first
MAX_FACTORS = 12  # in a result's Sobol indices

Table = dict[str, list[str]]
"""Cells by heading. The first column names the rows."""


def study_content(simulation: Simulation) -> dict[str, Any]:
    names = shown_results(simulation)
    return {
        "failure": failure_sentence(simulation),
        "inputs": inputs_table(simulation),
        "results": results_table(simulation),
        "n_more": len(simulation.summary) - len(names),
        "histograms": {x: decision_figures.histogram(simulation, x) for x in names},
        "sobol": leading_indices(simulation),
        "sobol_table": sobol_table(simulation),
    }


def optimum_content(optimisation: Optimisation | None, window: Window | None) -> dict[str, Any]:
    content = {
        "aim": aim(optimisation),
        "sentences": optimum_sentences(optimisation, window),
        "settings": settings_table(optimisation, window),
        "maps": decision_figures.window_maps(window, optimisation) if window else {},
        "histograms": {},
    }
    if optimisation is not None:
        simulation, names = optimisation.simulation, shown_results(optimisation.simulation)
        content["results"] = predictions_table(optimisation)
        content["histograms"] = {x: decision_figures.histogram(simulation, x) for x in names}
    return content


def failure_sentence(simulation: Simulation) -> str:
    if (failure := simulation.failure_probability) is None:
        return ""
    value, lower, upper = probabilities(*failure)
    interval = f" (90% interval {lower} to {upper})" if lower != upper else ""
    specification = simulation.process.specification
    return f"Out of specification: {value} of runs{interval}. A run must have {specification}."


def aim(optimisation: Optimisation | None) -> str:
    return "The operating window" if optimisation is None else f"To {optimisation.objective}"


def optimum_sentences(optimisation: Optimisation | None, window: Window | None) -> list[str]:
    sentences = []
    if optimisation is not None and (limits := optimisation.process.specification).limits:
        share = optimisation.table["p_in_limits"].iloc[0]
        chance = percent(share) if share <= MAX_PROBABILITY else f"over {percent(MAX_PROBABILITY)}"
        sentences.append(f"At the optimum, {chance} of runs are expected to have {limits}.")
    if window is not None and len(window.ranges):
        sentences.append(
            f"Anywhere in the window, at least {percent(window.probability)} of runs have "
            f"{window.process.specification}, with {percent(window.confidence)} confidence."
        )
        if window.balances:
            sentences.append(f"The other inputs determine {', '.join(window.balances)}.")
        if optimisation is not None and (names := window.excluded(optimisation.setting)):
            sentences.append(f"The optimum lies outside the window in {', '.join(names)}.")
    return sentences


def shown_results(simulation: Simulation) -> list[str]:
    """Keep the results that fail most often, if there are too many, in their own order."""
    summary = simulation.summary
    failing = summary.reindex(columns=["out_of_limits"])["out_of_limits"]
    ranked = failing.sort_values(ascending=False, kind="stable")
    return [name for name in summary.index if name in ranked.index[:MAX_RESULTS]]


def inputs_table(simulation: Simulation) -> Table:
    declarations, at = simulation.process.space._inputs, simulation.inputs.at
    texts = []
    for name, declaration in declarations.items():
        if name in at:
            scatter = {key: x for key, x in declaration.items() if key == "scatter"}
            declaration = {"values": [_cell(at[name])], **scatter}
        is_spread = "distribution" not in declaration and len(declaration.get("values", "..")) > 1
        texts.append(("not set, so spread over " if is_spread else "") + describe(declaration))
    return {"Input": list(declarations), "Values": texts}


def results_table(simulation: Simulation) -> Table:
    summary, rows = simulation.summary.loc[shown_results(simulation)], []
    for name, row in summary.iterrows():
        mean = to_precision(row[["mean", "mean_lower", "mean_upper"]], row["std"] / 3)
        std, *ends = to_precision(row[["std", "lower", "upper"]], row["std"])
        cells = {
            "Result": name,
            "Mean (90% interval)": "{} ({} to {})".format(*mean) if mean[1] != mean[2] else mean[0],
            "Std": std,
            "90% of runs": " to ".join(ends),
            "Variance from inputs": "" if pd.isna(row.input_share) else f"{row.input_share:.0%}",
        }
        if (failure := simulation.failure_probability) is not None:
            cells["Out of limits"] = _own_share(row["out_of_limits"], failure.value)
        rows.append(cells)
    return pd.DataFrame(rows).to_dict("list")


def _own_share(share: float, whole: float) -> str:
    """The samples follow the commoner failures, so they give only a bound on a much rarer one."""
    if pd.isna(share):
        return ""
    text = probabilities(whole, max(share, whole / 100))[1]
    return text if share >= whole / 100 or text.startswith("under") else f"under {text}"


def predictions_table(optimisation: Optimisation) -> Table:
    row, simulation = optimisation.table.iloc[0], optimisation.simulation
    table: Table = {"Result": shown_results(simulation), "Mean": [], "90% of runs": []}
    for name in table["Result"]:
        figures = [row[f"{name}_{part}"] for part in ("mean", "lower", "upper")]
        mean, *ends = to_precision(figures, simulation.summary["std"][name])
        table["Mean"].append(mean)
        table["90% of runs"].append(" to ".join(ends) if ends[0] != ends[1] else "")
    return table


def settings_table(optimisation: Optimisation | None, window: Window | None) -> Table:
    columns = {}
    if optimisation is not None:
        columns["Optimum"] = {
            x: _cell(values.iloc[0]) for x, values in optimisation.setting.items()
        }
    if window is not None and len(window.ranges):
        ends = window.ranges.map(_cell).itertuples()
        columns["Window"] = {x: low if low == high else f"{low} to {high}" for x, low, high in ends}
    names = list(next(iter(columns.values()), ()))
    return {"Input": names} | {heading: list(cells.values()) for heading, cells in columns.items()}


def leading_indices(simulation: Simulation) -> dict[str, pd.DataFrame]:
    """Return each shown result's largest Sobol indices. With one factor, there is no choice."""
    if len(simulation.inputs.factors) < 2 or simulation.sobol.empty:
        return {}
    tables = {name: simulation.sobol.xs(name) for name in shown_results(simulation)}
    return {x: y.nlargest(MAX_FACTORS, "total") for x, y in tables.items() if y["total"].any()}


def sobol_table(simulation: Simulation) -> Table:
    if not (indices := leading_indices(simulation)):
        return {}
    rows = pd.concat(indices)
    results, inputs = map(list, zip(*rows.index, strict=True))
    first, total = (
        [f"{x:.2f} ({y:.2f} to {z:.2f})" for x, y, z in rows.filter(like=kind).to_numpy()]
        for kind in ("first", "total")
    )
    return {"Result": results, "Input": inputs, "First-order": first, "Total": total}


def _cell(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)
