"""The verdict's notes on what was done to the data: a sentence for each kind of `Finding`."""

from collections.abc import Callable, Sequence
from typing import Any

from credent._analysis.verdict.thresholds import MAX_LISTED
from credent._data.columns.molecule import needs_rdkit
from credent._data.findings import CENSORED, MISSING, Finding
from credent._messages import Fix, Note, Option, as_note, change_with

AS_COUNTS = Fix("If they are counts, {} does better.", Option("likelihood", "count"))

# What a finding says of a target, where many have one.
_IN_BRIEF = {
    "log scale": "modelled on a log scale",
    "positive": "kept above zero",
    "rounded": "treated as rounded",
    "point mass": "given a floor or a ceiling",
    "tie": "found to have many ties",
    "not positive": "found to have a few values that are not positive",
    "outlying targets": "found to have outliers",
}


def notes_on(findings: Sequence[Finding], n_targets: int) -> list[Note]:
    """Word the findings. Those on more than a few targets are counted in one note."""
    by_kind = {
        kind: list(dict.fromkeys(x.facts["target"] for x in findings if x.kind == kind))
        for kind in _IN_BRIEF
    }
    if len(set().union(*by_kind.values())) <= MAX_LISTED:
        return list(map(note_on, findings))
    counts = [_count(kind, targets, n_targets) for kind, targets in by_kind.items() if targets]
    others = [note_on(x) for x in findings if x.kind not in _IN_BRIEF]
    return [*others, Note(f"Of the targets, {'; '.join(counts)}.", change_with("likelihood"))]


def _count(kind: str, targets: list[str], n_targets: int) -> str:
    if len(targets) == 1:
        return f"{targets[0]!r} was {_IN_BRIEF[kind]}"
    if len(targets) == n_targets:
        return f"all {n_targets:,} were {_IN_BRIEF[kind]}"
    return f"{len(targets):,} were {_IN_BRIEF[kind]}, such as {targets[0]!r}"


def note_on(finding: Finding) -> Note:
    return _WORDINGS[finding.kind](**finding.facts)


def _duplicates(pairs: list[list[str]], count: int) -> Note:
    listed = _listed([f"row {copy} repeats row {original}" for copy, original in pairs], count)
    return Note(
        f"A stretch of the table repeats, so its duplicate rows were counted once: {listed}.",
        Fix(
            "To count them all, give every row a weight of 1 with {}.",
            Option("weight", parameter="sample_weight"),
        ),
    )


def _outlying_inputs(columns: list[dict[str, Any]], count: int) -> Note:
    places = []
    for column in columns[:MAX_LISTED]:
        cells = [f"{value} in row {row}" for row, value in column["cells"]]
        places.append(f"{column['name']!r} has {_listed(cells, column['count'])}")
    if count > MAX_LISTED:
        places.append(f"so do some in {count - MAX_LISTED:,} more columns")
    return Note(
        f"Some inputs lie far from all the others in their column: {'; '.join(places)}. They were "
        "left out when the column was scaled. If one is a mistake, correct it.",
        Fix("If it is a code for a missing value, mark it with {}.", MISSING),
        column=columns[0]["name"],
    )


def _recognised(column: str, read_as: str) -> Note:
    option = Option("categorical", [column], parameter=f"columns={{{column!r}: 'category'}}")
    return Note(
        f"Column {column!r} was taken for {read_as}s.",
        Fix("If its cells are only labels, set {}.", option),
        column=column,
    )


def _needs_rdkit(column: str) -> Note:
    return as_note(needs_rdkit(column), column=column)


def _interpolated(curve: str, count: int) -> Note:
    return Note(
        f"Some points of {curve} are missing only in rows unlike those that have them. So "
        f"{count:,} holes were interpolated from the points beside them, and count as measured."
    )


def _rounded(target: str, n_levels: int, step: float, could_be_counts: bool) -> Note:
    ordered = Option("ordered", parameter="BNNClassifier(ordered=True)")
    return Note(
        f"Target {target!r} has only {n_levels} different values, so they were treated as rounded "
        f"to steps of {step:g}.",
        Fix("If they are ratings, {} gives the probability of each.", ordered),
        *([AS_COUNTS] if could_be_counts else []),
        column=target,
    )


def _point_mass(
    target: str, value: float, share: float, is_floor: bool, could_be_counts: bool
) -> Note:
    bound = int(value) if value % 1 == 0 else value
    bounds = Option("bounds", (bound, None) if is_floor else (None, bound))
    return Note(
        f"Target {target!r} is {value:g} in {share:.0%} of rows, so that value was treated as a "
        f"{'floor' if is_floor else 'ceiling'}.",
        Fix("If no value can pass it, set {}.", bounds),
        Fix("If it is only the limit of what can be measured, say so with {}.", CENSORED),
        *([AS_COUNTS] if could_be_counts and is_floor else []),
        column=target,
    )


def _tie(target: str, value: float, share: float) -> Note:
    return Note(
        f"Target {target!r} is exactly {value:g} in {share:.0%} of rows. The noise was kept "
        "constant, so that it could not shrink to zero on those ties. If that value marks a "
        "missing result, leave those rows out.",
        Fix("If it is a limit, say so with {}.", CENSORED),
        column=target,
    )


def _log_scale(target: str, shift: float) -> Note:
    after = f" after adding {shift:.3g}" if shift else ""
    return Note(
        f"Target {target!r} is skewed, and scatters in proportion to its size, so it was modelled "
        f"on a log scale{after}.",
        Fix("To keep its own scale, set {}.", Option("likelihood", "gaussian")),
        column=target,
    )


def _positive(target: str) -> Note:
    return Note(
        f"Target {target!r} is positive and skewed, so it is never predicted to be below zero.",
        Fix("If it can be negative, set {}.", Option("likelihood", "gaussian")),
        column=target,
    )


def _not_positive(target: str, values: list[float], count: int) -> Note:
    return Note(
        f"Target {target!r} is positive except for {_numbers(values, count)}. Check that.",
        Fix("If it is below a detection limit, give the limit, and say so with {}.", CENSORED),
        column=target,
    )


def _outlying_targets(target: str, values: list[float], count: int) -> Note:
    return Note(
        f"Target {target!r} has values far from all the others: {_numbers(values, count)}. They "
        "were treated as outliers. Check them.",
        Fix("If such values are common, set {}.", Option("likelihood", "student")),
        column=target,
    )


def _sorted_classes(labels: list[str]) -> Note:
    return Note(
        f"The classes were taken in sorted order: {', '.join(labels)}.",
        Fix(
            "State another order with {}.",
            Option("ordered", parameter="pandas.Categorical(y, categories, ordered=True)"),
        ),
    )


def _numbers(values: list[float], count: int) -> str:
    return _listed([f"{value:.6g}" for value in values], count)


def _listed(items: list[str], count: int) -> str:
    """Name the first few of `count` items, and count the rest."""
    named = ", ".join(items[:MAX_LISTED])
    return f"{named} and {count - MAX_LISTED:,} more" if count > MAX_LISTED else named


_WORDINGS: dict[str, Callable[..., Note]] = {
    "duplicates": _duplicates,
    "outlying inputs": _outlying_inputs,
    "recognised": _recognised,
    "needs rdkit": _needs_rdkit,
    "interpolated": _interpolated,
    "rounded": _rounded,
    "point mass": _point_mass,
    "tie": _tie,
    "log scale": _log_scale,
    "positive": _positive,
    "not positive": _not_positive,
    "outlying targets": _outlying_targets,
    "sorted classes": _sorted_classes,
    "sentence": Note,
}
