"""Whether an earlier fit's chains can be continued on new rows."""

import warnings
from typing import Any

import numpy as np

from credent._estimators.fit import Fit
from credent._estimators.settings import Settings
from credent._sampling.methods import Sampler
from credent._storage import PathLike

MODEL_PARAMETERS = (
    "hidden",
    "activation",
    "prior",
    "likelihood",
    "noise",
    "standardize",
    "ordered",
)


class CannotContinueError(Exception):
    """On the new rows, the earlier weights would mean something else. It says why."""


def continuable(
    earlier: Fit | None, parameters: dict[str, Any], settings: Settings, checkpoint: PathLike | None
) -> Fit | None:
    """`earlier`, if the settings ask to continue it and still describe its model."""
    if earlier is not None and earlier.trace.partial and checkpoint is not None:
        earlier = earlier.origin
    if earlier is None or not settings.warm_start or not isinstance(settings.method, Sampler):
        return None
    same = {
        "method": settings.method_name == earlier.trace.method,
        "chains": settings.chains in (None, len(earlier.trace.draws)),
    }
    for name in MODEL_PARAMETERS:
        now = parameters.get(name, "")
        same[name] = np.array_equal(now, earlier.parameters.get(name, now))
    if changed := [name for name in same if not same[name]]:
        warn_of_fresh_start(f"`{changed[0]}` has changed", stacklevel=5)
        return None
    return earlier


def warn_of_fresh_start(obstacle: str, stacklevel: int) -> None:
    warnings.warn(f"The chains start afresh despite warm_start: {obstacle}.", stacklevel=stacklevel)
