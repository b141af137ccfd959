"""Noise-free simulators, beside a Gaussian process with ARD and the better of two kernels.

The first four are as Surjanovic and Bingham's library of test functions states them. An error is
the RMSE on 1,000 new runs, as a share of their sd.
"""

import warnings

import numpy as np
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.scoring import regressor
from scipy.stats import gmean
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern

TEST_RUNS = 1000


def borehole(rw, r, tu, hu, tl, hl, length, kw):
    ratio = np.log(r / rw)
    return (
        2
        * np.pi
        * tu
        * (hu - hl)
        / (ratio * (1 + 2 * length * tu / (ratio * rw**2 * kw) + tu / tl))
    )


def otl_circuit(rb1, rb2, rf, rc1, rc2, beta):
    vb1, gain = 12 * rb2 / (rb1 + rb2), beta * (rc2 + 9)
    return ((vb1 + 0.74) * gain + 11.35 * rf + 0.74 * rf * gain / rc1) / (gain + rf)


def piston(mass, area, v0, k, p0, ta, t0):
    force, gas = p0 * area + 19.62 * mass - k * v0 / area, p0 * v0 * ta / t0
    volume = area / (2 * k) * (np.sqrt(force**2 + 4 * k * gas) - force)
    return 2 * np.pi * np.sqrt(mass / (k + area**2 * gas / volume**2))


def ishigami(a, b, c):
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


def oscillation(amplitude, damping, frequency):
    """A curve of 50 points."""
    times = np.linspace(0, 5, 50)[:, None]
    return (amplitude * np.exp(-damping * times) * np.cos(frequency * times)).T


SIZES = (40, 120, 400)
# The inputs' lowest and highest values, and the numbers of runs.
SIMULATORS = {
    borehole: (
        [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855],
        [0.15, 50000, 115600, 1110, 116, 820, 1680, 12045],
        SIZES,
    ),
    otl_circuit: ([50, 25, 0.5, 1.2, 0.25, 50], [150, 70, 3, 2.5, 1.2, 300], SIZES),
    piston: (
        [30, 0.005, 0.002, 1000, 9e4, 290, 340],
        [60, 0.02, 0.01, 5000, 11e4, 296, 360],
        SIZES,
    ),
    ishigami: ([-np.pi] * 3, [np.pi] * 3, SIZES),
    oscillation: ([0.5, 0.1, 1], [2, 1, 3], (100,)),
}


def split(simulator, n_runs, seed):
    """With inputs from 0 to 1."""
    low, high = map(np.array, SIMULATORS[simulator][:2])
    X = np.random.default_rng(seed).random((n_runs + TEST_RUNS, len(low)))
    y = simulator(*(low + (high - low) * X).T)
    return X[:n_runs], y[:n_runs], X[n_runs:], y[n_runs:]


def error(predicted, truth):
    return np.sqrt(np.mean((predicted - truth) ** 2) / np.mean(truth.var(axis=0)))


def gaussian_process(X, y, X_test, y_test):
    lengths, bounds = np.ones(X.shape[1]), (1e-2, 1e3)
    errors = []
    for kernel in (RBF(lengths / 2, bounds), Matern(lengths, bounds, nu=2.5)):
        peer = GaussianProcessRegressor(
            ConstantKernel() * kernel,
            alpha=1e-8,
            normalize_y=True,
            n_restarts_optimizer=1,
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore"):
            errors.append(error(peer.fit(X, y).predict(X_test), y_test))
    return min(errors)


def main():
    by_name = {simulator.__name__: simulator for simulator in SIMULATORS}
    parser = make_parser(__doc__, effort=1.0)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1])
    add_subset(parser, "--simulators", by_name)
    options, ratios = parser.parse_args(), []
    print_header("Simulator", "Runs", "Credent", "Gaussian process", "Ratio", "Coverage", "OK")
    for name in options.simulators:
        for n_runs in SIMULATORS[by_name[name]][2]:
            results = []
            for seed in options.seeds:
                X, y, X_test, y_test = runs = split(by_name[name], n_runs, seed)
                model = regressor(seed, options.effort).fit(X, y)
                dist = model.predict_dist(X_test)
                covered = np.mean(np.abs(dist.cdf(y_test) - 0.5) <= 0.45)
                results.append(
                    [
                        error(dist.mean, y_test),
                        gaussian_process(*runs),
                        covered,
                        model.diagnostics_.ok,
                    ]
                )
            ours, theirs, covered, ok = np.transpose(results)
            ratios.append(gmean(ours / theirs))
            errors = (f"{100 * gmean(each):.2g}%" for each in (ours, theirs))
            print_row(
                name,
                n_runs,
                *errors,
                f"{ratios[-1]:.2f}",
                f"{covered.mean():.0%}",
                f"{ok.sum():.0f} of {len(ok)}",
            )
    print(f"\nThe geometric mean of the ratios is {gmean(ratios):.2f}.")


if __name__ == "__main__":
    main()
