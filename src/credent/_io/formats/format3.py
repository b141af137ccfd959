"""Converts records of format 3 to format 4.

Format 3 had one kind of member: a network with kernels, each of which modelled either the network's
residuals or, if it was marked `replaces_network`, the target itself. Its notes on the data were
finished sentences. Each phase of a checkpoint held one `fit`, which the stopping rule cannot use.
"""

from typing import Any

from credent._io.formats.old_columns import upgrade_inputs

Record = dict[str, Any]


def upgrade_model(record: Record) -> Record:
    fit = _upgrade_problem(record["fit"])
    if ensemble := fit["ensemble"]:
        members = {name: _member(member) for name, member in ensemble["members"].items()}
        fit["ensemble"] = {"members": members, "assignments": ensemble["owners"]}
    if scored := fit["scored"]:
        fit["scored"] = scored | {"ensemble": scored["pool"]}
    return record | {"fit": fit}


def upgrade_checkpoint(record: Record) -> Record:
    history = record["history"]
    phases = [{name: x for name, x in old.items() if name != "fit"} for old in history["phases"]]
    record = record | {"history": history | {"phases": phases}}
    if not (choices := record["choices"]):
        return record
    return record | {
        "choices": choices | {"problem": _upgrade_problem(choices["problem"]), "old_rules": True}
    }


def _upgrade_problem(problem: Record) -> Record:
    notes = [{"kind": "sentence", "text": text} for text in problem["notes"]]
    return problem | {"notes": notes, "inputs": upgrade_inputs(problem["inputs"])}


def _member(old: Record) -> Record:
    """Convert a member. One that came from format 2 may have kernels of both kinds."""
    member = {"kind": "parametric", "model": old["model"], "positions": old["positions"]}
    residual = [(i, kernel) for i, kernel in old["kernels"] if not kernel["replaces_network"]]
    standalone = [(i, kernel) for i, kernel in old["kernels"] if kernel["replaces_network"]]
    if residual:
        member = {"kind": "residual_process", "network": member, "kernels": _kernels(residual)}
    if standalone:
        member = {
            "kind": "gaussian_process",
            "kernels": _kernels(standalone),
            "kernel_samples": list(map(_kernels, old["drawn_kernels"])),
            "noise_model": member,
            "noise_exponent": standalone[0][1].get("contrast", 1.0),
        }
    return member


def _kernels(old: list[Any]) -> list[Any]:
    return [(target, _kernel(kernel)) for target, kernel in old]


def _kernel(old: Record) -> Record:
    return {
        "inverse_length_scales": old["rates"],
        "smoothness": old["smoothness"],
        "variance": old["variance"],
        "noise_factor": old["gain"],
        "extra_noise": old["extra"],
        "cluster_variance": old.get("shared", 0.0),
    }
