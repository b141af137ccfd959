"""Converts checkpoints of older formats, keeping their draws so that their chains continue."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from credent._io.formats import format2, format3
from credent._io.formats.old_problems import Rebuild, recover_problem
from credent._models.compiled.density import NetworkDensity
from credent._types import Array

Record = dict[str, Any]
BLOCKS = 4  # of steps in each iteration of MCLMC's warm-up, in formats 1 and 2


def _upgrade(record: Record) -> Record:
    descends = any(chain["tuning"]["descending"] for chain in record["history"]["chains"])
    for chain in record["history"]["chains"]:
        chain["tuning"]["weighting"] = chain["tuning"].pop("held_out", -1)
        notes = chain["notes"]
        chain["notes"], chain["window"] = notes.get("step_size", {}), notes.get("window", {})
        if chain["tuning"].pop("descending"):  # it holds learning rates, not a metric
            chain["tuning"]["scale"] = np.ones(len(chain["position"]))
    return record | {
        "choices": None,
        "descends": descends,
        "recipe": record.get("recipe") or {"is_format_1": True, "folds": 0},
        "history": record["history"] | {"phases": []},
    }


UPGRADES = {2: _upgrade, 3: format3.upgrade_checkpoint}


def completed(record: Record, rebuild: Rebuild | None) -> Record:
    """Rebuild the model and data of an old estimator's checkpoint, which kept only their digests.

    If the digests do not match, the record is returned unchanged, and is then refused as usual.
    """
    if "recipe" not in record or rebuild is None or "model settings" not in record["digests"]:
        return record
    recipe, history = record["recipe"], record["history"]
    if (
        found := recover_problem(recipe, record["digests"], rebuild, len(history["chains"]))
    ) is None:
        return record
    settings, problem = found
    if problem.model.prior.dim > history["draws"].shape[-1]:
        _add_noise_level(history, problem)
    if settings.method_name == "mclmc" and settings.method.metric != "dense":
        _add_phases(history, record["descends"])
    choices = {
        "problem": replace(problem, data=problem.data[:0]).to_record(),
        "is_automatic": bool(recipe["folds"]),
        "old_rules": True,
    }
    return record | {
        "choices": choices,
        "digests": {"earlier chains": record["digests"]["earlier chains"]},
    }


def _add_noise_level(history: Record, problem: Any) -> None:
    model, density = problem.model.to_record(), NetworkDensity(problem.model, problem.data)
    history["draws"] = format2.with_level(model, history["draws"])
    for chain in history["chains"]:
        chain["position"] = format2.with_level(model, chain["position"])
        chain["velocity"] = format2.insert_level(model, chain["velocity"], 0.0)
        chain["logp"], chain["gradient"] = density.logp_and_grad(chain["position"])
        scale, level = chain["tuning"]["scale"], format2.level_places(model)
        for axis in range(scale.ndim):
            scale = format2.insert_level(model, scale, 0.0, axis)
        scale[(level,) * scale.ndim] = np.median(scale if scale.ndim == 1 else scale.diagonal())
        chain["tuning"]["scale"] = scale
        chain["window"] = {}  # it lacks the level


def _add_phases(history: Record, descends: bool) -> None:
    """Describe the old warm-up as phases. A doubling one continues under the current schedule."""
    chains, warmup, iterations = history["chains"], history["warmup"], history["stats"].shape[1]
    n_draws, first_stored = iterations - warmup, iterations - history["draws"].shape[1]
    # A doubling warm-up had rounds of 10 iterations, perhaps after 8 of descent, and closed with 3.
    is_doubling = (
        first_stored in (3, 11) and (warmup - first_stored) % 10 == 0 < warmup - first_stored
    )
    scored = (warmup - 10, warmup - 3) if is_doubling else (int(0.65 * warmup), int(0.85 * warmup))
    descent = 8 if is_doubling else math.ceil(int(0.4 * warmup * BLOCKS) / BLOCKS)
    if not descends:
        descent = 0
    done, steps = max((chain["iteration"], chain["tuning"]["n_steps"]) for chain in chains)
    steps *= BLOCKS if done < warmup else 1
    draw_steps = 4 * steps / n_draws if is_doubling and done < warmup else steps

    ends = [("round", descent), ("round", scored[0]), ("round", scored[1]), ("closing", warmup)]
    ends.append(("draws", iterations))
    if is_doubling and done < scored[1]:
        warmup = max(done, descent) + 10
        ends, steps = [ends[0], ("round", warmup)], max(steps, 10)
    start, n_stored, batches = 0, 0, {"mini_batch": chains[0]["tuning"].get("mini_batch", False)}
    for kind, end in ends:
        if (length := end - start) > 0:
            phase_steps, start = draw_steps if kind == "draws" else steps, end
            history["phases"].append(
                {"kind": kind, "iterations": length, "steps": phase_steps} | batches
            )
            if kind == "closing":
                n_stored += length
            elif kind != "draws":
                n_stored = min(length - length // 5, 8)

    stats = np.zeros((len(chains), warmup + n_draws, history["stats"].shape[2]))
    stats[:, :done] = history["stats"][:, :done]
    history.update(warmup=warmup, stats=stats, draws=_last(history["draws"], n_stored + n_draws))


def _last(draws: Array, n: int) -> Array:
    """Return the last `n` draws of each chain, with zeros for any that were not stored."""
    return np.pad(draws, [(0, 0), (n, 0), (0, 0)])[:, -n:]
