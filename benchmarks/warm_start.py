"""A warm refit after a tenth more rows, beside a cold fit of the same rows.

The data is Friedman's functions, with noise. Cost is processor time over all cores.
"""

import time

import numpy as np
from common.markdown import print_header, print_row
from common.options import make_parser
from common.scoring import regressor
from sklearn.datasets import make_friedman1, make_friedman3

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
    first = round(n_rows / 1.1)
    warm = regressor(seed, effort, warm_start=True).fit(X[:first], y[:first])
    cold = regressor(seed, effort)
    return *cost_and_score(cold, train, test), *cost_and_score(warm, train, test)


def main():
    parser = make_parser(__doc__, effort=1.0)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 500])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()

    costs = "Cold s", "Warm s", "Warm / cold"
    print_header("Problem", "Rows", *costs, "Cold log-lik.", "Warm log-lik.")
    for name, make in PROBLEMS.items():
        for n_rows in options.rows:
            runs = [compare(make, n_rows, seed, options.effort) for seed in range(options.seeds)]
            cold_cost, cold_score, warm_cost, warm_score = np.mean(runs, axis=0)
            costs = (f"{cost:.2f}" for cost in (cold_cost, warm_cost, warm_cost / cold_cost))
            print_row(name, f"{n_rows:,}", *costs, f"{cold_score:.3f}", f"{warm_score:.3f}")


if __name__ == "__main__":
    main()
