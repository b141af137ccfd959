"""The row counts at which the default fit changes its model or its sampler.

Each comment says what changes from that many rows on, and why. Limits that only bound memory, or
the size of a subsample in an analysis, stand beside the code that they guard.
"""

# Below this, the kernel runs several chains at once, one in each SIMD lane, since there are too few
# rows to fill its vectors. From here on:
# - The kernel vectorises over rows, and reads one-hot inputs as table lookups.
# - MCLMC's metric is rotated layer by layer, since there are enough rows to estimate the axes.
TINY_TABLE = 100

# From here on, there are enough rows to constrain a more flexible network:
# - It has three hidden layers of mixed activations, a linear trend and periodic input features.
# - There are 8 chains, not 16, and more of their iterations go to warm-up, which takes longer.
SMALL_TABLE = 250

# From here on, work that reads all the rows at once is too slow:
# - The standalone Gaussian process leaves the ensemble, since its cost is cubic in the rows.
# - The Gaussian process on the residuals predicts from the nearest rows, for the same reason.
# - Warm-up starts on mini-batches, which reach a good fit sooner, and ends on full gradients.
# - Encoding drops its shortcut around pandas, whose overhead no longer matters.
MEDIUM_TABLE = 1500

# From here on:
# - The hidden layers are 24 wide.
# - There are 4 chains, since each costs more.
# - The linear model is fitted to a subsample of this size, which is enough for its few weights.
LARGE_TABLE = 4000

# From here on:
# - The hidden layers are 32 wide.
# - The whole of an automatic fit runs on mini-batches, the draws included.
HUGE_TABLE = 20_000

# From here on, the first layer dominates the cost of a step, so the inputs get no extra features.
MASSIVE_TABLE = 100_000
