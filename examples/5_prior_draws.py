"""Draws from the prior

A N(0, 1) prior on every weight and bias is a prior over functions. Drawing from it needs no data.
"""

import numpy as np
from matplotlib import pyplot as plt

from credent import BNNRegressor, plots


def network(hidden, activation):
    return BNNRegressor(
        hidden=hidden, activation=activation, prior=1.0, standardize=False, random_state=0
    )


# %%
# The activation decides what happens far from the origin: ReLU goes on in straight lines, tanh
# levels off, and rbf returns to a constant. Width adds amplitude and detail.
x = np.linspace(-20, 20, 600)
_, axes = plt.subplots(4, 3, figsize=(11, 10), sharex=True, layout="constrained")
for row, hidden in zip(axes, [[2], [10], [2, 2], [10, 10]], strict=True):
    for ax, activation in zip(row, ["relu", "tanh", "rbf"], strict=True):
        plots.prior_functions(network(hidden, activation), x, n=7, ax=ax)
        ax.set_title(f"{hidden} {activation}")

# %%
# With ten ReLU units the variance is known: 1 from the bias, and (1 + x²)/2 from each unit.
points = np.array([0.0, 1.0, 5.0])
variances = network([10], "relu").prior_functions(points[:, None], 50_000).var(axis=0)
for point, variance in zip(points, variances, strict=True):
    print(f"Var f({point:g}) = {variance:.1f}, exactly {1 + 5 * (1 + point**2):g}")

plt.show()
