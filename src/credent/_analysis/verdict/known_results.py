"""The verdict's sentences on screening, and on how much a row's known results help."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from credent._analysis.verdict.thresholds import MAX_LISTED, MIN_KNOWN_GAIN
from credent._messages import Fix, Note, Option
from credent._types import Array

USE_THEM = Fix("To predict with them, use {}.", Option("known"))


class Gain(NamedTuple):
    """The `share` by which a target's held-out error fell, given the targets in `is_known`."""

    target: int
    is_known: Array
    share: float


def summarise_gains(gains: Sequence[Gain], names: Sequence[str]) -> list[Note]:
    if not gains:
        return []
    helped = sorted((x for x in gains if x.share >= MIN_KNOWN_GAIN), key=lambda x: -x.share)
    if not helped:
        return [Note("Knowing some of a row's results did not help to predict its others.")]
    if gains[0].is_known.sum() < len(names) - 1:
        known = [names[i] for i in np.flatnonzero(gains[0].is_known).tolist()]
        mean, best = max(float(np.mean([x.share for x in gains])), 0), helped[0]
        return [
            Note(
                f"Knowing a row's results from {known[0]} to {known[-1]} cut the held-out error in "
                f"its others by {_percent(mean)} on average, and by {_percent(best.share)} in "
                f"{names[best.target]}.",
                USE_THEM,
            )
        ]
    parts = [f"in {names[x.target]} by {_percent(x.share)}" for x in helped[:MAX_LISTED]]
    if len(helped) > MAX_LISTED:
        parts.append(f"in {len(helped) - MAX_LISTED} more by less")
    others = "other result" if len(names) == 2 else "other results"
    return [Note(f"Knowing a row's {others} cut the held-out error {_listed(parts)}.", USE_THEM)]


def screening_note(target: int, given: Sequence[int], names: Sequence[str]) -> Note:
    name, others = names[target], _listed([names[i] for i in given])
    return Note(
        f"The rows that have {name} seem to have been chosen by their {others}, so {name} is "
        "predicted through that relation. To check it, measure a few rows that were passed over."
    )


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _percent(share: float) -> str:
    return f"{share:.0%}" if share < 0.99 else "99% or more"
