"""The model and the data under which a checkpoint of format 1 or 2 was made."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from credent._data.repeats import first_equal
from credent._io.archive import digest
from credent._io.formats import format2
from credent._io.formats.old_rules import settings_of
from credent._models import Model, Network
from credent._models.embedding import Embedding
from credent._models.hierarchy import fixed_prior, hierarchical_prior
from credent._models.noise import LEVEL_SD
from credent._types import Array

Record = dict[str, Any]
Rebuild = Callable[..., tuple[Any, Any, Any]]
"""Given changes to the settings, returns the changed settings, the problem and the user's rows."""

FORMAT_1_NETWORKS = (((16, 16), "silu"), ((16, 16, 16, 16), "tanh"), ((32, 32, 32), "tanh"))


def recover_problem(
    recipe: Record, digests: Record, rebuild: Rebuild, n_chains: int
) -> tuple[Any, Any] | None:
    """Return the settings and the problem, or None if they do not match these digests."""
    settings, problem, rows = rebuild(
        **settings_of({"is_automatic": bool(recipe["folds"]), "old_rules": True})
    )
    if recipe["is_format_1"]:
        problem, old_data, old_model = _of_format_1(problem, settings)
    else:
        problem, old_data, old_model = _of_format_2(problem, settings, recipe, rows.groups)
    is_same = digest(old_data) == digests["data"] and digest(old_model) == digests["model settings"]
    if problem.folds is not None:
        problem = replace(problem, folds=np.where(problem.folds < n_chains, problem.folds, -1))
    return (settings, problem) if is_same else None


def _model(
    problem: Any, settings: Any, hidden: Any, activation: str, trend: bool, group_sizes: list[int]
) -> Model:
    family = problem.model.family
    network = Network((sum(group_sizes), *hidden, family.n_outputs), activation, trend)
    if isinstance(settings.prior, str):
        return Model(network, family, hierarchical_prior(network, family, group_sizes), Embedding())
    return Model(network, family, fixed_prior(network, family, settings.prior), Embedding())


def _prior(prior: Any) -> Record:
    return {name: value for name, value in asdict(prior).items() if name != "bends"}


def _of_format_2(
    problem: Any, settings: Any, recipe: Record, groups: Array | None
) -> tuple[Any, Record, Record]:
    model = _model(
        problem,
        settings,
        recipe["hidden"],
        recipe["activation"],
        recipe["has_trend"],
        problem.inputs.ard_group_sizes,
    )
    family, data = model.family.to_record(), problem.data.fields
    family.pop("predictive_shape_name", None)
    if noise := family.get("noise"):
        noise["ratio"] = round(math.exp(noise.pop("swing")), 6)
    groups = None if groups is None else groups[problem.positions]
    folds = _folds(problem.data, groups) if recipe["folds"] else None
    if folds is not None:
        data["folds"] = folds[:, None]
    old_model = {"network": asdict(model.network), "family": family, "prior": _prior(model.prior)}
    return replace(problem, model=model, folds=folds), data, old_model


def _folds(data: Any, groups: Array | None) -> Array | None:
    clusters = pd.factorize(first_equal(data.inputs) if groups is None else groups)[0]
    if groups is None and clusters.max() < 23:
        clusters = np.arange(len(data))
    if len(data) < 8 or (n := int(clusters.max()) + 1) < 2:
        return None
    rng, n_folds = np.random.default_rng(0), min(8, n)
    levels = np.bincount(clusters, np.nan_to_num(data.targets[:, 0])) / np.bincount(clusters)
    ranked, folds = np.lexsort([rng.random(n), levels]), np.empty(n, np.int16)
    rounds = np.tile(np.arange(n_folds, dtype=np.int8), (-(-n // n_folds), 1))
    folds[ranked] = rng.permuted(rounds, axis=1).ravel()[:n]
    return folds[clusters]


def _of_format_1(problem: Any, settings: Any) -> tuple[Any, Record, Record]:
    data, family = problem.data, problem.model.family
    hidden, activation = FORMAT_1_NETWORKS[(len(data) >= 250) + (len(data) >= 4000)]
    hidden = hidden if isinstance(settings.hidden, str) else settings.hidden
    activation = activation if settings.activation == "auto" else settings.activation
    model = _model(problem, settings, hidden, activation, False, [1] * problem.inputs.width)
    noise, prior, fields = (
        getattr(family, "noise", None),
        model.prior,
        {"errors": None, **data.fields},
    )
    if noise and noise.is_learned and isinstance(settings.hidden, str) and len(data.fields) == 2:
        fields["targets"], floor = _with_ratings_moved(data.targets, problem.targets.scales)
        noise = replace(noise, floor=floor)
        family = replace(family, noise=noise)
    if noise and noise.kind == "varying":
        n = family.n_functions
        prior = replace(prior, sd=prior.sd[:-n].copy(), group=prior.group[:-n])
        prior.sd[-n:] = LEVEL_SD if isinstance(settings.prior, str) else settings.prior
        if not any(noise.floor):
            family = replace(family, noise=replace(noise, swing=format2.UNBOUNDED_SWING))
    likelihood = (
        {"noise": noise.kind, "noise_unit": noise.unit}
        if noise
        else {"noise": "none", "noise_unit": ()}
    )
    old_model = {
        "network": {"widths": model.network.widths, "activation": activation},
        "likelihood": {"family": family.name, "n_functions": family.n_functions, **likelihood},
        "prior": _prior(prior),
    }
    return replace(problem, model=replace(model, family=family)), fields, old_model


def _with_ratings_moved(targets: Array, scales: Any) -> tuple[Array, tuple[float, ...]]:
    """Return the targets with ratings jittered as format 1 did, and the equivalent noise floor."""
    y = scales.decode(targets)
    ratings = [_is_rating(x[~np.isnan(x)], scale.log) for x, scale in zip(y.T, scales, strict=True)]
    moved = scales.encode(y + np.random.default_rng(0).uniform(-0.5, 0.5, y.shape) * ratings)
    slopes = np.nanmedian(scales.map(lambda scale, x: scale.slope(x), y), axis=0)
    return np.where(ratings, moved, targets), tuple((ratings / slopes / math.sqrt(12)).tolist())


def _is_rating(y: Array, positive: bool) -> bool:
    grades = np.unique(y.round())
    return bool(
        3 <= len(grades) <= min(12, len(y) / 5)
        and np.median(np.diff(grades)) == 1
        and np.abs(y - y.round()).max() < 1e-6
        and not (positive and grades[0] == 0)
    )
