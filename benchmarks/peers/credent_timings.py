"""The least seconds that whichever Credent this Python has takes, by its public names alone.

Usage: python credent_timings.py PROBLEM.npz RESULT.npz
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np

import credent

SHAPES = {"40 × 6, [16, 16]": (40, 6, [16, 16]), "927 × 8, [32, 32]": (927, 8, [32, 32])}


def table(n_rows, n_inputs):
    rng = np.random.default_rng(0)
    X = rng.random((n_rows, n_inputs))
    return X, X[:, 0] + rng.normal(0, 0.1, n_rows)


def least(function, number, repeats=15):
    return min(repeat(function, number=number, repeat=repeats)) / number


seconds = {}
for name, (*shape, hidden) in SHAPES.items():
    for noise in ("varying", "constant"):
        network = credent.BNNRegressor(hidden=hidden, activation="tanh", noise=noise)
        density, steps = network.density(*table(*shape)), 400_000 // shape[0]
        start = np.random.default_rng(0).normal(0, 0.1, density.dim)
        run = partial(credent.leapfrog, density, start, start, 1e-6, steps)
        seconds[f"A Gaussian step, {name}, {noise} noise"] = least(run, 1) / steps

X, y = table(100, 6)
model = credent.BNNRegressor(effort=0.3, random_state=0, progress=False).fit(X, y)
seconds["`predict` on one row"] = least(partial(model.predict, X[:1]), 50)
with tempfile.TemporaryDirectory() as folder:
    model.save(Path(folder, "model"))
    np.savetxt(Path(folder, "rows.csv"), X[:20], delimiter=",")
    command = [sys.executable, "-m", "credent", "predict", "model", "rows.csv", "--out", "out.csv"]
    run = partial(subprocess.run, command, cwd=folder, check=True, capture_output=True)
    seconds["`credent predict` on 20 rows"] = least(run, 1, repeats=3)
np.savez(sys.argv[2], **seconds)
