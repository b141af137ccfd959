"""bde with the settings of its README, for versus_bde.py.

Usage: python bde_regression.py PROBLEM.npz RESULT.npz DEVICES WARMUP_STEPS SAMPLES

All the splits run in one process, so later ones reuse whatever JAX can keep. Imports are not timed.
"""

import os
import sys
import time
import warnings

import jax
import numpy as np

problem_path, result_path, *counts = sys.argv[1:]
devices, warmup_steps, samples = map(int, counts)
# bde spreads its members over JAX's devices, of which a CPU is one unless told otherwise.
jax.config.update("jax_num_cpu_devices", devices)
# Its progress bar would redraw at every step, and its README's column of targets draws a warning.
os.environ["TQDM_DISABLE"] = "1"
warnings.filterwarnings("ignore", "A column-vector y")


def fit_and_predict(X, y, X_test, seed):
    """Seconds, and the mixture's means and sds (draw, row) in the target's units."""
    from bde import BdeRegressor
    from bde.loss import GaussianNLL

    model = BdeRegressor(
        hidden_layers=[16, 16],
        n_members=8,
        seed=seed,
        loss=GaussianNLL(),
        epochs=200,
        validation_split=0.15,
        lr=1e-3,
        weight_decay=1e-4,
        warmup_steps=warmup_steps,
        n_samples=samples,
        n_thinning=2,
        patience=10,
    )
    X, X_test = ((rows - X.mean(axis=0)) / (X.std(axis=0) + 1e-8) for rows in (X, X_test))
    start = time.perf_counter()
    model.fit(X, (y[:, None] - y.mean()) / y.std())
    outputs = np.asarray(model.predict(X_test, raw=True), float).reshape(-1, len(X_test), 2)
    seconds = time.perf_counter() - start
    sds = np.logaddexp(0, outputs[..., 1]) + 1e-6
    return seconds, y.mean() + y.std() * outputs[..., 0], y.std() * sds


problem = np.load(problem_path)
runs = [
    fit_and_predict(problem[f"X{i}"], problem[f"y{i}"], problem[f"X_test{i}"], seed=i)
    for i in range(problem["splits"])
]
seconds, means, sds = zip(*runs, strict=True)
np.savez(result_path, seconds=seconds, means=means, sds=sds)
