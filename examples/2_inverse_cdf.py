"""Inverse-CDF sampling

If u is uniform on (0, 1), then x₀ + γ·tan(π(u − ½)) follows Cauchy(x₀, γ).
"""

import numpy as np
from matplotlib import pyplot as plt
from scipy import stats

from credent import mc

N = 100_000
u = mc.inverse_cdf_sample(lambda u: u, N, seed=0)
draws = {
    "tan(π(u − ½))": np.tan(np.pi * (u - 0.5)),
    "scipy's ppf": mc.inverse_cdf_sample(stats.cauchy.ppf, N, seed=1),
    "mc.invert of 1/(1 + x²)": mc.inverse_cdf_sample(
        mc.invert(lambda x: 1 / (1 + x**2), -np.inf, np.inf).ppf, N, seed=2
    ),
}

# %%
# The formula, a library's quantile function and numerical inversion of the bare density all agree
# with the exact curve. The axes are clipped, but the draws are not: trimming u would change the
# distribution, and so would scaling the histogram to the 94% of draws that are in view.
_, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
left.hist(u, bins=40, density=True)
left.set(xlabel="u", ylabel="density")

edges = np.linspace(-10, 10, 81)
for name, x in draws.items():
    right.stairs(np.histogram(x, edges)[0] / (N * np.diff(edges)), edges, label=name)
    print(f"P(|x| > 10) = {np.mean(np.abs(x) > 10):.4f} from {name}")
print(f"P(|x| > 10) = {2 * stats.cauchy.sf(10):.4f} exactly")

grid = np.linspace(-10, 10, 500)
right.plot(grid, stats.cauchy.pdf(grid), "k--", linewidth=1, label="exact")
right.set(xlabel="x", ylabel="density")
right.legend(fontsize="small")

plt.show()
