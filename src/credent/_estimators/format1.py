"""Format 1: how its files become today's, and the model under which its checkpoints resume."""

import math
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from credent._estimators.problem import Problem
from credent._estimators.settings import Settings
from credent._models import Recipe
from credent._models.families import ValueFamily
from credent._models.scale import Scale, Scales
from credent._sampling.methods import Sampler
from credent._types import Array

# Spelt out, so that it stays what it was when the defaults move.
RECIPE = Recipe(
    rows_for_mini_batches=math.inf,
    is_format_1=True,
    small_table=250,
    large_table=4000,
    architectures=(((16, 16), "silu"), ((16, 16, 16, 16), "tanh"), ((32, 32, 32), "tanh")),
    skewed_beyond=1.0,
    many_decades=math.inf,
    wild_gap=math.inf,
    linear_within=math.inf,
    rounding=0.0,
    log_headroom=math.inf,
    reference_steps=16_000,
    reference_work=750_000,
    work_exponent=0.4,
    fewest_steps=2000,
    warm_share=0.28,
    rows_to_rotate=100,
    rows_to_descend=250,
    rows_per_input_weight_to_descend=5,
    descent_share=0.4,
    held_share=0.0,
    rows_for_trend=math.inf,
    many_targets=math.inf,
    folds=0,
    detail_gain=math.inf,
    first_log_scale=-0.5,
    first_log_noise_scale=-0.5,
)


def upgrade_model(record: dict[str, Any]) -> dict[str, Any]:
    fit = record["fit"]
    model, network = _upgraded(fit["model"]), fit["model"]["network"]
    recipe = replace(
        RECIPE, hidden=tuple(network["widths"][1:-1]), activation=network["activation"]
    )
    upgraded = {
        **fit,
        "recipe": recipe.to_record(),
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


def upgrade_module_posterior(record: dict[str, Any]) -> dict[str, Any]:
    old, laplace = record["result"], record["result"]["laplace"]
    result = {
        **old,
        "family": _family(**old["likelihood"]),
        "linearised_at": laplace["mean"] if old["linearised"] else None,
        "notes": laplace["notes"] if laplace else [],
    }
    return {**record, "result": result, "engine": old["engine"]}


def identity(problem: Problem) -> dict[str, Any]:
    """The problem as a checkpoint of format 1 knows it."""
    model, family = problem.model, problem.model.family
    likelihood = {"family": family.name, "n_functions": family.n_functions}
    if isinstance(family, ValueFamily):
        kind = family.noise.kind.replace("free", "varying")
        likelihood |= {"noise": kind, "noise_unit": family.noise.unit}
    else:
        likelihood |= {"noise": "none", "noise_unit": ()}
    settings = {
        "network": {"widths": model.network.widths, "activation": model.network.activation},
        "likelihood": likelihood,
        "prior": asdict(model.prior),
    }
    return {"data": {"errors": None, **problem.data.fields}, "model settings": settings}


def with_ratings_moved(problem: Problem, settings: Settings) -> Problem:
    """Its automatic network was fitted to ratings that were moved at random by up to a half."""
    data, scales, family = problem.data, problem.targets.scales, problem.model.family
    is_automatic = isinstance(settings.hidden, str) and isinstance(settings.method, Sampler)
    if not (
        is_automatic and scales and isinstance(family, ValueFamily) and family.noise.is_learned
    ):
        return problem
    y = scales.decode(data.targets)
    ratings = [_is_rating(x[~np.isnan(x)], scale.log) for x, scale in zip(y.T, scales, strict=True)]
    if data.fields.keys() != {"inputs", "targets"} or not any(ratings):
        return problem
    moved = scales.encode(y + np.random.default_rng(0).uniform(-0.5, 0.5, y.shape) * ratings)
    note = "Ratings were moved by up to 0.5, as when this fit began. A fresh fit does better."
    data = replace(data, targets=np.where(ratings, moved, data.targets))
    return replace(problem, data=data, notes=(*problem.notes, note))


def _is_rating(y: Array, positive: bool) -> bool:
    grades = np.unique(y.round())
    return bool(
        3 <= len(grades) <= min(12, len(y) / 5)
        and np.median(np.diff(grades)) == 1
        and np.abs(y - y.round()).max() < 1e-6
        and not (positive and grades[0] == 0)
    )


def _upgraded(model: dict[str, Any]) -> dict[str, Any]:
    return {**model, "family": _family(**model["likelihood"])}


def _family(family: str, n_functions: int, noise: str, noise_unit: list[float]) -> dict[str, Any]:
    if noise == "none":
        return {"kind": family, "n_classes": max(n_functions, 2)}
    own = {"kind": noise.replace("varying", "free"), "unit": noise_unit, "floor": [0.0]}
    return {"kind": "continuous", "shape_name": family, "noise": own}


def _column(column: dict[str, Any]) -> dict[str, Any]:
    """Its unskewing acted on the scaled value."""
    if not (old := column.get("unskewing")):
        return column
    origin = column["offset"] + column["scale"] * old["origin"]
    return {
        **column,
        "unskewing": {**old, "origin": origin, "width": column["scale"] * old["width"]},
    }


def _measurements(scale: dict[str, Any], **rest: Any) -> dict[str, Any]:
    pairs = zip(scale["offset"].tolist(), scale["scale"].tolist(), strict=True)
    scales = Scales(tuple(Scale(offset, unit, scale["log"]) for offset, unit in pairs))
    return {**rest, "scales": scales.to_record()}


def _result(fit: dict[str, Any], model: dict[str, Any]) -> dict[str, Any]:
    if "trace" in fit:
        return {**model, "trace": fit["trace"], "laplace": None, "linearised_at": None, "notes": []}
    old = fit["closed_form"]
    is_sampled = old["settings"]["predictive"] == "sampled" and len(model["network"]["widths"]) > 2
    return {**old, **_upgraded(old["model"]), "linearised_at": None if is_sampled else old["mode"]}
