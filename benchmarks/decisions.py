"""Sobol indices, failure probabilities and operating windows, against the functions behind them.

A simulator has 40 to 160 runs of a Latin hypercube, and every other fit is told `noise=0`. Its
limit is its 99th percentile, or 0 for the four-branch system. The peer for the indices is a
Gaussian process with ARD and the likelier of two kernels, under SciPy's `sobol_indices`. The
processes are those of common/noisy_processes.py. The methods were chosen on seeds below 1,000.
"""

import time
import warnings

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.noisy_processes import NoisyProcess
from common.options import add_subset, make_parser
from joblib import Parallel, delayed
from relevance import G_COEFFICIENTS, g_function, on_unit_cube
from scipy import stats
from simulators import borehole, ishigami
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

from credent import BNNRegressor, Space

PROBABILITY, ALLOWANCE = 0.95, 0.03
FOUR_BRANCH = 2.225e-3


def four_branch(X):
    a, b = np.transpose(X)
    curved, straight = 3 + 0.1 * (a - b) ** 2 - np.abs(a + b) / 2**0.5, 7 / 2**0.5 - np.abs(a - b)
    return np.minimum(curved, straight)


SIMULATORS = {
    "Ishigami": (on_unit_cube(ishigami), 3),
    "Borehole": (on_unit_cube(borehole), 8),
    "Sobol's g-function": (g_function, len(G_COEFFICIENTS)),
}


def fit(X, y, seed, **options):
    return BNNRegressor(n_jobs=1, progress=False, random_state=seed, **options).fit(X, y)


def indices_of(function, d, n):
    found = stats.sobol_indices(
        func=lambda X: function(X.T), n=n, dists=[stats.uniform()] * d, rng=0
    )
    return np.r_[found.first_order, found.total_order].clip(0)


def references(name):
    """Return a simulator's indices and its 99th percentile."""
    function, d = SIMULATORS[name]
    values = function(stats.qmc.Sobol(d, rng=0).random_base2(20))
    return indices_of(function, d, 2**18), np.quantile(values, 0.99)


def emulator(X, y):
    lengths, bounds = np.ones(X.shape[1]), (1e-2, 1e3)
    fits = [
        GaussianProcessRegressor(
            ConstantKernel() * kernel + WhiteKernel(1e-6, (1e-10, 1)),
            normalize_y=True,
            n_restarts_optimizer=1,
            random_state=0,
        ).fit(X, y)
        for kernel in (RBF(lengths / 2, bounds), Matern(lengths, bounds, nu=2.5))
    ]
    return max(fits, key=lambda each: each.log_marginal_likelihood_value_).predict


def index_table(study, truth):
    kinds = [study.sobol.filter(like=kind).to_numpy() for kind in ("first", "total")]
    return pd.DataFrame(np.vstack(kinds), columns=["value", "lower", "upper"]).assign(truth=truth)


def judge_simulator(name, reference, seed):
    """Return the indices, and the probability of failure."""
    rng, stated = np.random.default_rng([seed, 4]), {"noise": 0} if seed % 2 else {}
    n_runs = round(40 * 4 ** rng.random())
    if name == "Four-branch":
        X = 10 * stats.qmc.LatinHypercube(2, rng=rng).random(n_runs) - 5
        model = fit(X, four_branch(X), seed, **stated)
        space = Space({"a": stats.norm(), "b": stats.norm()})
        study = model.simulate(space, limits={model.target_names_[0]: (0, None)}, seed=seed)
        return None, (*study.failure_probability, FOUR_BRANCH)
    (function, d), (truth, limit) = SIMULATORS[name], reference
    X = stats.qmc.LatinHypercube(d, rng=rng).random(n_runs)
    model = fit(X, function(X), seed, **stated)
    space = Space({f"x{i}": (0, 1) for i in range(d)})
    study = model.simulate(space, limits={model.target_names_[0]: (None, limit)}, seed=seed)
    peer = indices_of(emulator(X, function(X)), d, 2**13)
    return index_table(study, truth).assign(peer=peer), (*study.failure_probability, 0.01)


def judge_process(seed):
    """Return the indices over the whole space, and the probability of failure at one setting."""
    process = NoisyProcess(seed, n_results=1)
    X, y = process.runs()
    model, d = fit(X, y, seed), X.shape[1]
    truth = indices_of(lambda X: process.truth(X)[:, 0], d, 2**15)
    indices = index_table(model.simulate(Space(dict.fromkeys(X, (0, 1))), seed=seed), truth)
    indices["peer"] = indices_of(emulator(X.to_numpy(), y.to_numpy()[:, 0]), d, 2**13)
    at, limits, share = process.rare_failure()
    study = model.simulate(process.space, at=at, limits=limits, seed=seed)
    return indices, (*study.failure_probability, share)


def judge(name, reference, seed):
    with warnings.catch_warnings(action="ignore"):
        if name == "Noisy processes":
            return judge_process(seed)
        return judge_simulator(name, reference, seed)


def studies(options, seeds):
    indices, failures = {}, {}
    for name in [*SIMULATORS, "Four-branch", "Noisy processes"]:
        reference = references(name) if name in SIMULATORS else None
        judged = Parallel(options.jobs)(delayed(judge)(name, reference, x) for x in seeds)
        tables, rows = zip(*judged, strict=True)
        failures[name] = pd.DataFrame(rows, columns=["value", "lower", "upper", "truth"])
        if tables[0] is not None:
            indices[name] = pd.concat(tables)

    titles = "Intervals that hold", "Of indices over 0.05", "Mean error", "The emulator's"
    print_header("Sobol indices", *titles)
    for name, x in [*indices.items(), ("All", pd.concat(indices.values()))]:
        holds = x.truth.between(x.lower - 5e-5, x.upper + 5e-5)  # the references' own error
        errors = (f"{(each - x.truth).abs().mean():.4f}" for each in (x.value, x.peer))
        print_row(name, f"{holds.mean():.0%}", f"{holds[x.truth > 0.05].mean():.0%}", *errors)
    print()
    titles = "Intervals that hold", "Truth above", "Median estimate over the truth", "Upper end"
    print_header("Failure probabilities", *titles)
    for name, x in [*failures.items(), ("All", pd.concat(failures.values()))]:
        shares = x.truth.between(x.lower, x.upper).mean(), (x.truth > x.upper).mean()
        ratios = (f"{(each / x.truth).median():.2f}" for each in (x.value, x.upper))
        print_row(name, *(f"{share:.0%}" for share in shares), *ratios)


def judge_window(seed):
    process = NoisyProcess(seed, n_results=1 + seed % 2)
    model, limits = fit(*process.runs(), seed), process.limits()
    with warnings.catch_warnings(action="ignore"):
        window = model.operating_window(process.space, limits, PROBABILITY)
        best = model.optimize(process.space, {"y0": "max"}, limits)
    chance = process.probabilities(best[process.controlled], limits)[0]
    row = {"results": len(limits), "at_optimum": chance, "stated": best.p_in_limits[0]}
    if window.empty:
        return row
    corners = pd.MultiIndex.from_product(window.to_numpy(), names=window.index).to_frame()
    width = stats.gmean(window.high - window.low + 1e-12)
    return row | {"worst": process.probabilities(corners, limits).min(), "width": width}


def windows(options, seeds):
    seeds = range(seeds.start, seeds.start + 4 * len(seeds))
    table = pd.DataFrame(Parallel(options.jobs)(map(delayed(judge_window), seeds)))
    titles = "With a window", "Every corner holds", "Median worst corner", "Median side"
    print_header("Results", "Processes", *titles, "Chance at the optimum: stated", "True")
    for name, x in [*table.groupby("results"), ("All", table)]:
        found = x.dropna()
        shares = len(found) / len(x), np.mean(found.worst >= PROBABILITY - ALLOWANCE)
        cells = *(f"{share:.0%}" for share in shares), f"{found.worst.median():.1%}"
        chances = (f"{each.mean():.1%}" for each in (x.stated, x.at_optimum))
        print_row(name, len(x), *cells, f"{found.width.median():.0%}", *chances)


def time_calls(seed, n_results, are_counts=False):
    """Return the processor seconds of the fit, and then of each call."""
    process, seconds = NoisyProcess(seed, n_results, n_inputs=6), []
    (X, y), space, limits = process.runs(), process.space, process.limits()
    if are_counts:  # whose typical rate is 10
        centre, sd = y.y0.mean(), y.y0.std()
        y = pd.DataFrame(np.random.default_rng(seed).poisson(10 * np.exp((y - centre) / sd)))
        y, limits = y.add_prefix("y"), {"y0": (4, None)}
    at = process.rare_failure()[0]

    def timed(call):
        start, result = time.process_time(), call()
        seconds.append(time.process_time() - start)
        return result

    model = timed(lambda: fit(X, y, seed, likelihood="count" if are_counts else "auto"))
    with warnings.catch_warnings(action="ignore"):
        timed(lambda: model.simulate(space, at, limits).sobol)
        timed(lambda: model.optimize(space, {"y0": "max"}, limits))
        timed(lambda: model.operating_window(space, limits))
    return seconds


def times(options, seeds):
    time_calls(seeds.start, 2)  # for the imports
    print_header("Results", "Fit, s", "`simulate`", "`optimize`", "`operating_window`")
    for name, *kind in [("One", 1), ("Two", 2), ("One count", 1, True)]:
        fits, *calls = np.transpose([time_calls(seed, *kind) for seed in seeds])
        ratios = (f"{np.median(x / fits):.1f} ({np.max(x / fits):.1f})" for x in calls)
        print_row(name, f"{np.median(fits):.2f}", *ratios)


def main():
    parts = {part.__name__: part for part in (studies, windows, times)}
    parser = make_parser(__doc__)
    add_subset(parser, "--parts", parts)
    parser.add_argument("--designs", type=int, default=30, help="four times as many for windows")
    parser.add_argument("--first-seed", type=int, default=2000)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options, range(options.first_seed, options.first_seed + options.designs))
        print()


if __name__ == "__main__":
    main()
