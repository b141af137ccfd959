"""Monotonic inputs and calibration, on problems whose truth is known.

The CRPS with a monotonic constraint is divided by that of the same fit without it. At the edge, the
test rows lie beyond the training range of the monotonic input.
"""

import warnings

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.public_tables import read_table
from common.scoring import regressor
from joblib import Parallel, delayed
from scipy.stats import gmean

from credent import Space

SHAPES = (
    lambda x: x,
    lambda x: x**2,
    np.sqrt,
    lambda x: (1 + np.tanh(4 * x - 2)) / 2,
    lambda x: -np.expm1(-3 * x),
)


def monotone_problem(rng):
    """A function that rises with the first of its inputs, and how many it has."""
    shape, n_inputs = SHAPES[rng.integers(len(SHAPES))], rng.integers(2, 6)
    waves, phases = rng.normal(0, 2, (n_inputs - 1, 2)), rng.uniform(0, 6, 2)

    def function(X):
        gain, level = np.cos(X[:, 1:] @ waves + phases).T
        return 2 * (1 + gain / 2) * shape(X[:, 0]) + level / 2

    return function, n_inputs


def crps_ratio(X, y, X_test, y_test, monotonic, seed):
    fits = (regressor(seed, 1.0, n_jobs=1, monotonic=x).fit(X, y) for x in (monotonic, None))
    told, plain = (model.predict_dist(X_test).crps(y_test).mean() for model in fits)
    return told / plain


def simulated_direction(seed, at_edge):
    rng = np.random.default_rng(seed)
    (function, n_inputs), n_rows = monotone_problem(rng), rng.integers(20, 101)
    X = rng.random((n_rows + 300, n_inputs))
    X[n_rows:, 0] = 1 + X[n_rows:, 0] / 3 if at_edge else X[n_rows:, 0]
    y = function(X) + rng.normal(0, rng.uniform(0.05, 0.4), len(X))
    return crps_ratio(X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:], {0: 1}, seed)


def creep_direction(data, seed, at_edge):
    """The edge is the quarter with the least stress, or for odd seeds the most."""
    X, y = read_table(data, "creep-ni")
    stress = next(name for name in X if "stress" in name.lower())
    order = np.random.default_rng(seed).permutation(len(X))
    if at_edge:
        order = order[np.argsort((-1) ** seed * X[stress].to_numpy()[order], kind="stable")]
    test, train = np.split(order, [len(X) // 4])
    return crps_ratio(X.iloc[train], y[train], X.iloc[test], y[test], {stress: -1}, seed)


def calibration_holds(seed):
    """A simulator of two unknown inputs and a time, run 30 to 60 times and observed at four."""
    rng, space = np.random.default_rng(seed), Space({"a": (0, 1), "b": (0, 1)})
    waves, phases = rng.normal(0, 1.5, (3, 3)), rng.uniform(0, 6, 3)

    def simulator(frame):
        return np.cos(frame[["a", "b", "time"]].to_numpy() @ waves + phases).sum(axis=1)

    runs = Space(dict.fromkeys(["a", "b", "time"], (0, 1))).sample(rng.integers(30, 61), seed)
    model = regressor(seed, 1.0, n_jobs=1, noise=0).fit(runs, simulator(runs))
    truth, at = (
        pd.Series(rng.random(2), ["a", "b"]),
        pd.DataFrame({"time": np.linspace(0.1, 0.9, 4)}),
    )
    observed = simulator(at.assign(**truth)) + rng.normal(0, error := rng.uniform(0.005, 0.05), 4)
    with warnings.catch_warnings(action="ignore"):
        lower, upper = model.calibrate(observed, space, error, at).quantile([0.05, 0.95]).to_numpy()
    return np.mean((lower <= truth) & (truth <= upper))


def main():
    parser = make_parser(__doc__, data="science/")
    add_subset(parser, "--parts", ["directions", "calibration"])
    parser.add_argument("--problems", type=int, default=200, help="a fifth as many for directions")
    parser.add_argument("--first-seed", type=int, default=0, help="tune on 1000 and up")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()

    def each(count, function, *before, after=()):
        seeds = range(options.first_seed, options.first_seed + count)
        return Parallel(options.jobs)(delayed(function)(*before, seed, *after) for seed in seeds)

    print_header("Problems", "Count", "Figure", "Result")
    for where in ("at random", "at the edge") if "directions" in options.parts else ():
        for name, count, task in (
            ("Simulated", options.problems // 5, [simulated_direction]),
            ("Creep", 4, [creep_direction, options.data]),
        ):
            ratios = each(count, *task, after=[where == "at the edge"])
            print_row(
                f"{name}, {where}",
                count,
                "CRPS with the monotonic constraint, over without",
                f"{gmean(ratios):.2f}",
            )
    if "calibration" in options.parts:
        held = np.mean(each(options.problems, calibration_holds))
        figure = "90% intervals that hold the true input"
        print_row("Calibration", options.problems, figure, f"{held:.1%}")


if __name__ == "__main__":
    main()
