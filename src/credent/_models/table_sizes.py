"""The row counts at which the default fit changes its model or its sampler.

Each comment says what changes from that many rows on, and why. Limits that only bound memory, or
the size of a subsample in an analysis, stand beside the code that they guard.
"""

# From here on:
# - There are enough rows to estimate a rotation of MCLMC's metric, layer by layer.
# - The chains on a table with more than FEW_INPUTS no longer share the SIMD lanes.
# - The standalone Gaussian process leaves the ensemble of a noisy table, where it adds nothing.
TINY_TABLE = 100
FEW_INPUTS = 24

# From here on, there are enough rows to constrain a more flexible network:
# - It has three hidden layers of mixed activations, a linear trend and periodic input features.
# - There are 8 chains, not 16, and more of their iterations go to warm-up, which takes longer.
SMALL_TABLE = 250

# From here on, work that reads all the rows at once is too slow:
# - The standalone Gaussian process leaves the ensemble, since its cost is cubic in the rows.
# - The Gaussian process on the residuals predicts from the nearest rows, for the same reason.
# - An automatic fit runs on mini-batches, and any other run of MCLMC starts on them.
# - Encoding drops its shortcut around pandas, whose overhead no longer matters.
MEDIUM_TABLE = 1500

# From here on:
# - The hidden layers are 24 wide.
# - There are 4 chains, since each costs more.
# - The linear model is fitted to a subsample of this size, which is enough for its few weights.
LARGE_TABLE = 4000

# From here on:
# - The hidden layers are 32 wide.
# - An automatic fit counts its steps in mini-batches, and uses them for a warm start too.
HUGE_TABLE = 20_000

# From here on, the first layer dominates the cost of a step, so the inputs get no extra features.
MASSIVE_TABLE = 100_000


def fits_lanes(n_rows: int, n_inputs: int) -> bool:
    """Whether the kernel may run several chains at once, one in each SIMD lane.

    That halves the cost of a step, but rules out two things that pay on a larger or wider table:
    rotating MCLMC's metric layer by layer, and reading one-hot inputs as table lookups.
    """
    return n_rows < (TINY_TABLE if n_inputs > FEW_INPUTS else SMALL_TABLE)
