"""Fit time and peak memory as rows grow, and the cost of predicting a million rows.

The data is Friedman's first function with 20 inputs. Each step runs in a process of its own, so
its peak memory is that of a user's whole script.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from sklearn.datasets import make_friedman1

import credent

N_INPUTS = 20
NOISE = 1.0


def table(n_rows, seed):
    return make_friedman1(n_rows, N_INPUTS, noise=NOISE, random_state=seed)


def fit(n_rows, effort, path):
    X, y = table(n_rows, seed=0)
    start = time.perf_counter()
    model = credent.BNNRegressor(effort=effort, progress=False, random_state=0).fit(X, y)
    seconds = time.perf_counter() - start
    model.save(path)
    X, y = table(2000, seed=1)
    return seconds, rmse(model.predict(X), y), peak_megabytes()


def predict(n_rows, path):
    model, (X, y) = credent.load(path), table(n_rows, seed=1)
    start = time.perf_counter()
    mean, _ = model.predict(X, return_std=True)
    return time.perf_counter() - start, rmse(mean, y), peak_megabytes()


def rmse(predicted, observed):
    return np.sqrt(np.mean((predicted - observed) ** 2))


def peak_megabytes():
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e6


def run(label, step, n_rows, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
        seconds, error, megabytes = process.submit(step, n_rows, *arguments).result()
    print(f"| {label} | {n_rows:,} | {seconds:.1f} | {megabytes:,.0f} | {error:.3f} |", flush=True)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--predict", type=int, default=1_000_000, help="rows to predict")
    parser.add_argument("--effort", type=float, default=1.0)
    options = parser.parse_args()

    print(f"| Step | Rows | Seconds | Peak MB | Test RMSE (noise {NOISE:g}) |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model"
        seconds = [run("fit", fit, n_rows, options.effort, path) for n_rows in options.rows]
        run("predict mean and sd", predict, options.predict, path)
    growth = options.rows[-1] / options.rows[0]
    print(f"\n{growth:g}× the rows took {seconds[-1] / seconds[0]:.1f}× the time to fit.")


if __name__ == "__main__":
    main()
