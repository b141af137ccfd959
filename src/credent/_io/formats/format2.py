"""Converts records of format 2 to format 3. They may hold a model that came from format 1."""

import math
from typing import Any

import numpy as np

from credent._models import Model
from credent._models.embedding import Embedding
from credent._models.noise import LEVEL_SD
from credent._models.prior import NO_SCALE
from credent._types import Array

Record = dict[str, Any]
UNBOUNDED_SWING = 1e4  # so large that the bound on a varying noise has no effect


def upgrade_model(record: Record) -> Record:
    fit = dict(record["fit"])
    recipe, data, old_result = fit.pop("recipe"), dict(fit["data"]), fit["result"]
    model, result = upgrade_network(fit["model"]), _result(old_result)
    if has_free_noise(old_result):
        trace = result["trace"]
        draws, masses = with_level(model, trace["draws"]), trace["settings"]["inverse_mass"]
        for axis in range(1, masses.ndim):
            masses = insert_level(model, masses, 0.0, axis)
        level = level_places(model)
        masses[(slice(None), *[level] * (masses.ndim - 1))] = 1
        trace = trace | {"draws": draws, "settings": trace["settings"] | {"inverse_mass": masses}}
        result |= {"prior": model["prior"], "trace": trace}
    folds = data.pop("folds", None)
    columns = [_column(column) for column in fit["inputs"]["columns"]]
    fit |= {
        "inputs": fit["inputs"] | {"columns": columns, "draws_unknowns": not recipe["is_format_1"]},
        "model": model,
        "data": data,
        "folds": None if folds is None else folds[:, 0].astype(np.int16),
        "result": result,
        "scored": (checked := fit.pop("checked")) and _scored(**checked),
        "ensemble": _ensemble(model, result, fit.pop("details")) if recipe["folds"] else None,
    }
    if targets := fit.get("measurements"):
        fit["measurements"] = targets | {"scales": list(map(_scale, targets["scales"]))}
    return record | {"fit": fit}


def upgrade_module_posterior(record: Record) -> Record:
    return record | {"result": _result(record["result"])}


def has_free_noise(model: Record) -> bool:
    """Return whether the noise is format 1's: a network output, with no level and no bound."""
    return model["family"].get("noise", {}).get("kind") == "free"


def upgrade_network(model: Record) -> Record:
    """Convert a model. A free noise gains a level, from which it may vary without bound."""
    prior, family = model["prior"], _family(model["family"])
    if has_free_noise(model):
        n = len(family["noise"]["unit"])
        prior = prior | {
            "sd": np.r_[prior["sd"], [LEVEL_SD] * n],
            "group": np.r_[prior["group"], [NO_SCALE] * n],
        }
    return {
        "network": model["network"],
        "family": family,
        "prior": prior,
        "embedding": Embedding().to_record(),
    }


def level_places(model: Record) -> Array:
    """Return the indices of the noise levels that `upgrade_network` added to a position."""
    n_parameters = len(model["prior"]["sd"])
    return np.arange(n_parameters - len(model["family"]["noise"]["unit"]), n_parameters)


def insert_level(model: Record, values: Array, level: float, axis: int = -1) -> Array:
    places = level_places(model)
    return np.insert(values, [places[0]] * len(places), level, axis)


def with_level(model: Record, positions: Array) -> Array:
    """Convert positions, moving the bias of each noise output into the new level."""
    positions, level = insert_level(model, positions, 0.0), level_places(model)
    biases = level - len(level)
    positions[..., level], positions[..., biases] = positions[..., biases], 0
    return positions


def _family(family: Record) -> Record:
    if "noise" not in family:
        return family
    noise = dict(family["noise"])
    noise["swing"] = math.log(noise.pop("ratio", 10.0))
    if noise["kind"] != "free":
        return family | {"noise": noise}
    tails = "long-tailed" if family["shape_name"] == "gaussian" else None
    return family | {
        "noise": noise | {"kind": "varying", "swing": UNBOUNDED_SWING},
        "predictive_shape_name": tails,
    }


def _result(result: Record) -> Record:
    return result | {"family": _family(result["family"])}


def _column(column: Record) -> list[Any]:
    if column["kind"] != "category":
        return ["quantity", column]
    return ["category", {name: value for name, value in column.items() if name != "kind"}]


def _scale(scale: Record) -> Record:
    scale = dict(scale)
    is_log, origin = scale.pop("log"), scale.pop("origin")
    return scale | {"link": {"origin": origin} if is_log else None}


def _scored(rows: Array, predictions: Record) -> Record:
    if "mean" in predictions:  # the median was not kept
        lower, upper = predictions["lower"], predictions["upper"]
        middle = np.where(lower > 0, np.sqrt(np.abs(lower * upper)), predictions["mean"])
        predictions = predictions | {"median": middle}
    return {"rows": rows, "pool": predictions, "log_densities": {}, "linear": None}


def _ensemble(model: Record, result: Record, details: list[Any]) -> Record:
    draws, kernels = result["trace"]["draws"], []
    for target, fields in details:
        fields["replaces_network"] = fields.pop("is_alone")
        kernels.append((target, fields))
    n_replaced = sum(kernel["replaces_network"] for _, kernel in kernels)
    name = (
        "gaussian_process"
        if n_replaced == Model.from_record(model).family.n_functions
        else "network"
    )
    member = {"model": model, "positions": draws, "kernels": kernels, "drawn_kernels": []}
    return {"members": {name: member}, "owners": np.zeros(draws.shape[:2], dtype=int)}
