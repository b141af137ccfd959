"""Whether an earlier fit's chains can be continued on new rows."""

import warnings
from typing import Any

import numpy as np

from credent._encoding.inputs import InputEncoding
from credent._estimators.fit import Fit
from credent._estimators.problem import Targets
from credent._estimators.settings import Settings
from credent._inference.methods import Sampler
from credent._storage import PathLike

MODEL_PARAMETERS = ("hidden", "activation", "prior", "likelihood", "noise", "standardize")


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
        same[name] = np.array_equal(parameters.get(name, ""), earlier.parameters.get(name, ""))
    if changed := [name for name in same if not same[name]]:
        _warn(f"`{changed[0]}` has changed", stacklevel=5)
        return None
    return earlier


def continued_encodings(
    earlier: Fit, inputs: InputEncoding, targets: Any
) -> tuple[InputEncoding, Targets] | None:
    """The new rows' encodings, scaled so that the chains' weights keep their meaning."""
    kept_inputs = inputs.scaled_like(earlier.problem.inputs)
    kept_targets = targets.scaled_like(earlier.problem.targets)
    if kept_inputs is None:
        _warn("X has other columns, categories or gaps, or a far wider range", stacklevel=6)
    elif kept_targets is None:
        _warn("y has other targets or classes, or a far wider range", stacklevel=6)
    else:
        return kept_inputs, kept_targets
    return None


def _warn(obstacle: str, stacklevel: int) -> None:
    warnings.warn(f"The chains start afresh despite warm_start: {obstacle}.", stacklevel=stacklevel)
