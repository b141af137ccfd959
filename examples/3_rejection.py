"""Rejection sampling

The target is 0.5·Normal(0, 1.5) + 0.7·Cauchy(5, 3), whose integral is 1.2. A point drawn uniformly
under the envelope M·q is kept if it also lies under the target.
"""

import warnings

import numpy as np
from matplotlib import pyplot as plt
from scipy import stats

from credent import mc, plots

N = 20_000


def target(x):
    return 0.5 * stats.norm.pdf(x, 0, 1.5) + 0.7 * stats.cauchy.pdf(x, 5, 3)


def show(name, result):
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.2), layout="constrained")
    figure.suptitle(f"{name}: {result.acceptance_rate:.1%} accepted")
    plots.rejection_envelope(result, limits=(-20, 25), ax=left)
    edges = np.linspace(-20, 25, 136)
    density = np.histogram(result.samples, edges)[0] / (N * np.diff(edges))
    right.stairs(density, edges, fill=True, color="C2", alpha=0.5, label="draws")
    right.plot(edges, target(edges) / 1.2, "k", label="target / 1.2")
    right.set(xlabel="x", ylabel="density")
    right.legend()


# %%
# These three envelopes look right, but none covers the Cauchy's tails, so the draws are too dense
# in the middle. Credent refuses such an envelope unless told to warn instead.
for name, proposal, bound in [
    ("Normal(5, 5)", stats.norm(5, 5), 3.35),
    ("Uniform(−15, 15)", stats.uniform(-15, 30), 4.6),
    ("Laplace(5, 5)", stats.laplace(5, 5), 4.4),
]:
    with warnings.catch_warnings(record=True) as caught:
        result = mc.rejection_sample(target, proposal, N, bound=bound, on_violation="warn", seed=0)
    print(f"{name}: {caught[0].message}")
    show(name, result)

# %%
# A Cauchy proposal is valid on the whole line, and accepts more too. Credent finds M itself, and M
# times the acceptance rate estimates the target's integral.
result = mc.rejection_sample(target, stats.cauchy(2, 3), N, seed=0)
print(f"M = {result.bound:.3f}, integral ≈ {result.normalizer:.3f}")
show("Cauchy(2, 3)", result)

plt.show()
