"""HMC on a network

The six points, prior and noise of the linear problem, now with ten tanh units. No formula gives
this posterior, and warm-up has to find the sampler's settings.
"""

import numpy as np
from matplotlib import pyplot as plt

from credent import BNNRegressor, plots

X = np.array([[-2], [-1.8], [-1], [1], [1.8], [2]])
y = np.array([-2, 1.2224, 4, 4, 1.2224, -2])

model = BNNRegressor(
    hidden=[10],
    activation="tanh",
    prior=1.0,
    noise=0.1,
    standardize=False,
    method="hmc",
    chains=3,
    warmup=1000,
    draws=2000,
    random_state=0,
).fit(X, y)

# %%
# The data constrain a few directions in weight space tightly, and leave the rest to the prior.
# Steps must be small for the first kind, and trajectories long for the second.
settings, acceptance = model.trace_.settings, model.trace_.stats["acceptance"].mean(axis=1)
for chain in range(3):
    print(
        f"chain {chain + 1}: step size {settings['step_size'][chain]:.4f}, "
        f"{settings['n_steps'][chain]:.0f} steps on average, {acceptance[chain]:.0%} accepted"
    )

# %%
# Every function passes close to the data, and they fan out in the gap and beyond the ends. The
# chains agree on functions even where they disagree on weights, which hidden units can swap.
x = np.linspace(-4, 4, 300)
_, (left, right) = plt.subplots(1, 2, figsize=(10, 4.5), sharey=True, layout="constrained")
plots.posterior_functions(model, x, n=10, ax=left)
plots.chain_bands(model, x, ax=right)
for ax in (left, right):
    ax.scatter(X, y, color="black", zorder=3)

plt.show()
