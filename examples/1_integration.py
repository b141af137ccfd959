"""Monte Carlo integration

The integral of exp(−x²/2) over the line is √(2π). Uniform draws on (−a, a) estimate it as 2a times
the mean of the function.
"""

import numpy as np
from matplotlib import pyplot as plt
from scipy.integrate import quad

from credent import mc, plots

TRUTH = np.sqrt(2 * np.pi)
rng = np.random.default_rng(0)


def bell(x):
    return np.exp(-(x**2) / 2)


# %%
# There are two errors. A narrow range leaves mass out, and quadrature on the same range shares that
# bias. A wide range wastes draws where the function is nearly 0, so the standard error grows.
half_widths = [0.01, 0.02, 0.05, 0.1, 0.5, 1, 2, 3, 5]
results = [mc.integrate(bell, -a, a, n=1000, seed=rng) for a in half_widths]
values, errors = np.transpose([(result.value, 2 * result.stderr) for result in results])

_, ax = plt.subplots(layout="constrained")
ax.plot(half_widths, [quad(bell, -a, a)[0] for a in half_widths], "C1", label="scipy quad")
ax.errorbar(half_widths, values, errors, fmt="o", capsize=3, label="1,000 draws ± 2 stderr")
ax.axhline(TRUTH, color="black", linestyle="--", label="√(2π)")
ax.set(xscale="log", xlabel="a", ylabel="integral over (−a, a)")
ax.legend()

# %%
# At a = 4, the spread of ten repeats falls as 1/√n. Sobol points fill the range evenly, so on a
# smooth function their spread falls much faster.
sizes = [10, 100, 1000, 10_000, 100_000]
_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for method, truth in [("uniform", None), ("sobol", TRUTH)]:
    estimates = [
        [mc.integrate(bell, -4, 4, n=n, method=method, seed=rng).value for _ in range(10)]
        for n in sizes
    ]
    plots.convergence(sizes, estimates, truth=truth, label=method, ax=left)
    right.loglog(sizes, np.std(estimates, axis=1, ddof=1), "o-", label=method)
right.set(xlabel="points", ylabel="sd of ten repeats")
right.legend()

plt.show()
