"""HMC on linear regression

With no hidden layer, a N(0, 1) prior and a known noise sd of 0.1, the posterior is a Gaussian that
can be written down. That makes it the place to check a sampler.
"""

import numpy as np
from matplotlib import pyplot as plt

from credent import HMC, BNNRegressor, leapfrog, plots

X = np.array([[-2], [-1.8], [-1], [1], [1.8], [2]])
y = np.array([-2, 1.2224, 4, 4, 1.2224, -2])


def fit(method, chains):
    return BNNRegressor(
        hidden=[],
        prior=1.0,
        noise=0.1,
        standardize=False,
        method=method,
        chains=chains,
        draws=1000,
        random_state=0,
    ).fit(X, y)


hmc = fit(HMC(step_size=0.01, n_steps=5), chains=3)
exact = fit("exact", chains=1)
print(f"HMC accepted {hmc.trace_.stats['acceptance'].mean():.0%} of its proposals.")
print(f"The exact log evidence is {exact.log_evidence_:.5f}.")

# %%
# Potential energy is the negative log joint. In two dimensions it averages 1 more than its value at
# the mode, 1797.409. Three chains from different starts look just like exact draws.
_, (left, right) = plt.subplots(1, 2, figsize=(10, 3.5), sharey=True, layout="constrained")
plots.potential_energy(hmc, ax=left).set_title("HMC")
plots.potential_energy(exact, label="exact", ax=right).set_title("exact draws")

# %%
# The chains' functions and bands match the exact ones. The bands are narrow although no line fits
# these data, whose y runs from −2 to 4: a posterior is only as good as its model.
x = np.linspace(-4, 4, 100)
_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
for model, label in [(hmc, None), (exact, "exact")]:
    plots.posterior_functions(model, x, label=label, ax=left)
    plots.chain_bands(model, x, label=label, ax=right)

# %%
# Random-walk Metropolis finds the same cloud, but with fewer distinct points, since it rejects most
# proposals. The black line is one leapfrog trajectory, the path along which HMC proposes.
models = {"HMC": hmc, "random walk": fit("random-walk", chains=3), "exact": fit("exact", chains=3)}
_, axes = plt.subplots(1, 3, figsize=(10, 3.6), sharex=True, sharey=True, layout="constrained")
for ax, (name, model) in zip(axes, models.items(), strict=True):
    plots.pair_scatter(model, ax=ax).set(title=name, xlabel="weight", ylabel="bias")

density = hmc.density(X, y)
path = [(np.array([0.05, 1.0]), np.array([1.0, 1.5]))]
for _ in range(20):
    path.append(leapfrog(density, *path[-1], step_size=0.01, n_steps=1))
axes[0].plot(*np.transpose([q for q, _ in path]), "k.-", linewidth=1)

plt.show()
