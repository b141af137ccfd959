"""Two rules for the step size: by acceptance rate, and by energy error."""

import math
from typing import Any

from credent._engines.chain import Block

_LOG_STEP_RANGE = 200.0  # an improper density would otherwise run the step to overflow


def match_acceptance(
    notes: dict[str, Any], step_size: float, shortfall: float, gain: float
) -> tuple[float, float]:
    """Dual averaging (Hoffman and Gelman, arXiv 1111.4246), begun afresh if `notes` is empty.

    Returns the next step size to try, and the average to settle on.
    """
    centre = notes.setdefault("centre", math.log(step_size))
    count = notes["count"] = notes.get("count", 0) + 1
    total = notes["shortfall"] = notes.get("shortfall", 0.0) + shortfall
    log_step = centre - gain * math.sqrt(count) * total / (count + 10)
    log_step = min(max(log_step, -_LOG_STEP_RANGE), _LOG_STEP_RANGE)
    weight = count**-0.75
    notes["average"] = weight * log_step + (1 - weight) * notes.get("average", 0.0)
    return math.exp(log_step), math.exp(notes["average"])


def match_energy_error(
    notes: dict[str, Any], step_size: float, block: Block, target: float, memory: float
) -> float:
    """The step size whose RMS energy error is `target`, judged by about `memory` recent blocks.

    Leapfrog's squared error grows as the sixth power of the step, which lets blocks taken at
    different step sizes be averaged.
    """
    count = notes["count"] = notes.get("count", 0) + 1
    load = min((block.last("energy_error") / target) ** 2, 100.0)
    if block.last("divergences"):
        # Undone steps report no error, so they must count against the step in another way.
        load = max(load, 4.0 / max(block.last("acceptance"), 0.01) ** 6)
    weight = 1 / min(count, memory)
    load = min(weight * load + (1 - weight) * notes.get("load", 0.0), 4.0**6)
    largest = 1.0 if block.last("divergences") or step_size > math.exp(_LOG_STEP_RANGE) else 1.3
    factor = min(max(load, 1e-9) ** (-1 / 6), largest)
    notes["load"] = load * factor**6
    return max(step_size * factor, math.exp(-_LOG_STEP_RANGE))


def energy_limit(target: float) -> float:
    """The error of one MCLMC step that is wild, where the usual one is `target`."""
    return 10 + 20 * target
