"""Many rows, beside three quantile boosting models of 300 trees.

The data is Friedman's first function with 15 float32 inputs, and a noise that varies with one of
them. Each line runs in a process of its own, so its peak memory is that of a user's whole script.
The seconds are processor time, for the fit, Credent's verdict, and 90% intervals.
"""

import resource
import sys
import time

import numpy as np
from common.markdown import print_header, print_row
from common.options import make_parser
from common.processes import in_new_process
from common.scoring import interval_score, regressor
from sklearn.ensemble import HistGradientBoostingRegressor

N_INPUTS, TEST_ROWS = 15, 20_000


def table(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.random((n_rows, N_INPUTS), dtype=np.float32)
    a, b, c, d, e, f = X.T[:6]
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    return X, y + (0.5 + f) * rng.standard_normal(n_rows, dtype=np.float32)


def credent(X, y, X_test):
    model = regressor(0, 1.0).fit(X, y)
    return *model.predict_dist(X_test).interval(0.9), "yes" if model.diagnostics_.ok else "no"


def boosting(X, y, X_test):
    settings = {"loss": "quantile", "max_iter": 300, "early_stopping": False, "random_state": 0}
    models = (HistGradientBoostingRegressor(quantile=q, **settings) for q in (0.05, 0.5, 0.95))
    lower, _, upper = (model.fit(X, y).predict(X_test) for model in models)
    return lower, upper, ""


def measure(method, n_rows):
    (X, y), (X_test, y_test) = table(n_rows, 0), table(TEST_ROWS, 1)
    start = time.process_time()
    lower, upper, ok = method(X, y, X_test)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    covered = np.mean((lower <= y_test) & (y_test <= upper))
    memory = f"{peak / 1e9:.2f} ({peak / (X.nbytes + y.nbytes):.1f}× the data)"
    return (
        f"{seconds:.0f}",
        memory,
        f"{interval_score(lower, upper, y_test).mean():.3f}",
        f"{covered:.1%}",
        ok,
    )


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 10_000_000])
    sizes = parser.parse_args().rows
    print_header("Method", "Rows", "Seconds", "Peak GB", "Interval score", "Coverage", "OK")
    for method, n_rows in [(boosting, sizes[0]), *((credent, n_rows) for n_rows in sizes)]:
        print_row(method.__name__, f"{n_rows:,}", *in_new_process(measure, method, n_rows))


if __name__ == "__main__":
    main()
