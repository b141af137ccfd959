"""The table of Sobol indices of a process's results."""

import numpy as np
import pandas as pd

from credent._analysis.unexplained import share_intervals
from credent._decisions.inputs import InputDistribution
from credent._decisions.process import Process
from credent._decisions.sobol import SobolDesign
from credent._design.scores import normal_scores
from credent._types import Array

VALUES_PER_FACTOR = 4096  # stand for its distribution
DESIGN_VALUES = 5120  # rows × targets of the design, if its blocks allow
BLOCK_SIZES = (128, 256, 512, 1024)
# An index's interval allows for the variance that the fit failed to explain, in two ways.
MISPLACED_SHARE = 0.15  # of that variance, which may belong to any one input
MAX_CORRELATION = 0.1  # between the fit's error and an input's effect
MAX_FACTORS = 200  # the design's memory grows as their square
COLUMNS = [f"{kind}{end}" for kind in ("first", "total") for end in ("", "_lower", "_upper")]


def sobol_table(
    process: Process, inputs: InputDistribution, rng: np.random.Generator
) -> pd.DataFrame:
    """Return the indices by (target, input). It is empty if nothing varies, or too much does."""
    factors = inputs.factors
    names = process.results if 0 < len(factors) <= MAX_FACTORS else []
    labels = [", ".join(factor) for factor in factors]
    index = pd.MultiIndex.from_product([names, labels], names=["target", "input"])
    if not names:
        return pd.DataFrame(index=index, columns=COLUMNS, dtype=float)

    sample = inputs.rows(normal_scores(VALUES_PER_FACTOR, inputs.n_dimensions, rng))
    room = DESIGN_VALUES / (len(factors) + 2) / max(len(process.noisy(names)), 1)
    block_size = max((x for x in BLOCK_SIZES if x <= room), default=BLOCK_SIZES[0])
    design = SobolDesign([sample[factor] for factor in factors], block_size, rng)
    constants = {name: sample[name].iloc[0] for name in sample if name not in design.rows}
    rows = pd.concat([design.rows, pd.DataFrame(constants, design.rows.index)], axis="columns")
    outcomes = process.outcomes(rows, names, process.affordable_draws(len(rows)))
    shape = outcomes.n_draws, len(rows)
    results = [np.broadcast_to(values, shape) for values in outcomes.noise_free(names).values()]

    unexplained, tables = process.unexplained(outcomes.n_draws, rng), []
    for name, indices in zip(names, design.indices(results, rng), strict=True):
        shares = [np.zeros(outcomes.n_draws), *(unexplained[x] for x in process.noisy([name]))]
        missed = np.max(shares, axis=0)[:, None]
        tables.append(np.hstack([_with_interval(kind, missed, rng) for kind in indices]))
    return pd.DataFrame(np.vstack(tables), index, COLUMNS)


def _with_interval(indices: Array, missed: Array, rng: np.random.Generator) -> Array:
    """Reduce (draw, factor) to (factor, 3): the mean, and the ends of an interval around it.

    missed: (draw, 1), the unexplained share of the variance.
    """
    mean = indices.mean(axis=0)
    reach = MISPLACED_SHARE * missed + 2 * MAX_CORRELATION * np.sqrt(mean * (1 - mean) * missed)
    _, lower, upper = share_intervals(indices, reach, rng)
    return np.transpose([mean, np.minimum(lower, mean), np.maximum(upper, mean)])
