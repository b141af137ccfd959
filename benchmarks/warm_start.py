"""A warm refit after a tenth more rows, beside a cold fit of the same rows.

The data is Friedman's functions, with noise. Cost is processor time over all cores.
"""

import argparse
import time

import numpy as np
from sklearn.datasets import make_friedman1, make_friedman3

from credent import BNNRegressor

TEST_ROWS = 2000
PROBLEMS = {
    "Friedman #1": lambda n, seed: make_friedman1(n, noise=1.0, random_state=seed),
    "Friedman #3": lambda n, seed: make_friedman3(n, noise=0.05, random_state=seed),
}


def cost_and_score(model, train, test):
    start = time.process_time()
    model.fit(*train)
    seconds = time.process_time() - start
    X, y = test
    return seconds, model.predict_dist(X).logpdf(y).mean()


def compare(make, n_rows, seed, effort):
    """The cold fit's cost and test log-likelihood, then the warm one's."""
    X, y = make(n_rows + TEST_ROWS, seed)
    train, test = (X[:n_rows], y[:n_rows]), (X[n_rows:], y[n_rows:])
    settings = {"effort": effort, "progress": False, "random_state": seed}
    first = round(n_rows / 1.1)
    warm = BNNRegressor(warm_start=True, **settings).fit(X[:first], y[:first])
    cold = BNNRegressor(**settings)
    return *cost_and_score(cold, train, test), *cost_and_score(warm, train, test)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 500])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--effort", type=float, default=1.0)
    options = parser.parse_args()

    print("| Problem | Rows | Cold s | Warm s | Warm / cold | Cold log-lik. | Warm log-lik. |")
    print("|---|---|---|---|---|---|---|")
    for name, make in PROBLEMS.items():
        for n_rows in options.rows:
            runs = [compare(make, n_rows, seed, options.effort) for seed in range(options.seeds)]
            cold_cost, cold_score, warm_cost, warm_score = np.mean(runs, axis=0)
            print(
                f"| {name} | {n_rows:,} | {cold_cost:.2f} | {warm_cost:.2f} "
                f"| {warm_cost / cold_cost:.2f} | {cold_score:.3f} | {warm_score:.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
