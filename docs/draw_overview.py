"""Draw the README's picture: python docs/draw_overview.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from credent import BNNRegressor

rng = np.random.default_rng(0)
x = np.concatenate([rng.uniform(-3, -0.7, 35), rng.uniform(0.9, 3, 35)])
y = np.sin(2 * x) + 0.3 * x + rng.normal(0, np.where(x < 0, 0.08, 0.2))
grid = np.linspace(-3.6, 3.6, 300)
model = BNNRegressor(random_state=0).fit(x[:, None], y)
dist = model.predict_dist(grid[:, None])

figure, ax = plt.subplots(figsize=(8, 2.6), layout="constrained")
ax.fill_between(grid, *dist.interval(0.9), alpha=0.2, linewidth=0, label="90% interval")
ax.plot(grid, model.function_draws(grid[:, None])[:, -1].T, color="C0", linewidth=0.5, alpha=0.6)
ax.plot(grid, dist.mean, color="C0", linewidth=2, label="prediction")
ax.plot(x, y, ".", color="black", markersize=4, label="measurements")
ax.set(xlim=(-3.6, 3.6), ylim=(-2.6, 2.6), xlabel="input", ylabel="target")
ax.spines[["top", "right"]].set_visible(False)
ax.legend(frameon=False, ncols=3, loc="lower right")
figure.savefig(Path(__file__).parent / "images" / "overview.png", dpi=110)
