"""Converts records of format 1 to format 2."""

from typing import Any

Record = dict[str, Any]


def upgrade_model(record: Record) -> Record:
    fit = record["fit"]
    model = _upgraded(fit["model"])
    upgraded = {
        **fit,
        "recipe": {"is_format_1": True, "folds": 0},
        "inputs": {**fit["inputs"], "columns": list(map(_column, fit["inputs"]["columns"]))},
        "model": model,
        "notes": fit.get("notes", []),
        "sources": None,
        "clusters": None,
        "has_groups": False,
        "details": [],
        "checked": None,
        "result": _result(fit, model),
    }
    if "classes" in fit:
        upgraded["classes"] = {**fit["classes"], "ordered": False}
    else:
        upgraded["measurements"] = _measurements(**fit["measurements"])
    return {**record, "fit": upgraded}


def upgrade_module_posterior(record: Record) -> Record:
    old, laplace = record["result"], record["result"]["laplace"]
    result = {
        **old,
        "family": _family(**old["likelihood"]),
        "linearised_at": laplace["mean"] if old["linearised"] else None,
        "notes": laplace["notes"] if laplace else [],
    }
    return {**record, "result": result, "engine": old["engine"]}


def _upgraded(model: Record) -> Record:
    return {**model, "family": _family(**model["likelihood"])}


def _family(family: str, n_functions: int, noise: str, noise_unit: list[float]) -> Record:
    if noise == "none":
        return {"kind": family, "n_classes": max(n_functions, 2)}
    fields = {"kind": noise.replace("varying", "free"), "unit": noise_unit, "floor": [0.0]}
    return {"kind": "continuous", "shape_name": family, "noise": fields}


def _column(column: Record) -> Record:
    """Convert a column, whose skew transformation used to act on the standardised value."""
    if not (old := column.get("unskewing")):
        return column
    origin = column["offset"] + column["scale"] * old["origin"]
    return {
        **column,
        "unskewing": {**old, "origin": origin, "width": column["scale"] * old["width"]},
    }


def _measurements(scale: Record, **rest: Any) -> Record:
    pairs = zip(scale["offset"].tolist(), scale["scale"].tolist(), strict=True)
    shared = {"log": scale["log"], "origin": 0.0, "recording": {"name": "exact"}}
    return {
        **rest,
        "scales": [{"offset": offset, "unit": unit, **shared} for offset, unit in pairs],
    }


def _result(fit: Record, model: Record) -> Record:
    if "trace" in fit:
        return {**model, "trace": fit["trace"], "laplace": None, "linearised_at": None, "notes": []}
    old = fit["closed_form"]
    is_sampled = old["settings"]["predictive"] == "sampled" and len(model["network"]["widths"]) > 2
    return {**old, **_upgraded(old["model"]), "linearised_at": None if is_sampled else old["mode"]}
