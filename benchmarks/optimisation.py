"""Minimise Branin and Hartmann-6 in batches: `suggest`, a Gaussian process and random choice.

For a seed, all three start from the same points and choose from the same uniform candidates,
which are new in each round. Regret is the best value found minus the true minimum. Both models
are told that the noise is small.
"""

import numpy as np
from common.baselines import tuned_kernel
from common.markdown import print_header, print_row
from common.options import make_parser
from common.scoring import regressor
from joblib import Parallel, delayed
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

CANDIDATES = 4096

HARTMANN_DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
HARTMANN_RATES = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
HARTMANN_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def branin(x):
    a, b = 15 * x[:, 0] - 5, 15 * x[:, 1]
    valley = b - 5.1 * (a / (2 * np.pi)) ** 2 + 5 * a / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def hartmann(x):
    distances = np.sum(HARTMANN_RATES * (x[:, None] - HARTMANN_CENTRES) ** 2, axis=-1)
    return -np.exp(-distances) @ HARTMANN_DEPTHS


# The function on the unit cube, a point where it is least, first points, and points a round.
PROBLEMS = {
    "Branin": (branin, [(np.pi + 5) / 15, 2.275 / 15], 10, 4),
    "Hartmann-6": (hartmann, [0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573], 20, 8),
}


def credent(seed, effort):
    model = regressor(seed, effort, n_jobs=1)

    def choose(X, y, candidates, n):
        # The functions are exact. Learned noise would explain a lone deep value away.
        model.set_params(noise=0.02 * y.std()).fit(X, y)
        return model.suggest(candidates, n=n, goal="min")

    return choose


def gaussian_process(X, y, candidates, n):
    """Expected improvement; within a batch, each pick is believed to yield its predicted mean."""
    matern = Matern(np.full(X.shape[1], 0.5), (0.03, 30), nu=2.5)
    kernel = ConstantKernel(1.0, (0.01, 1e4)) * matern + WhiteKernel(1e-4, (1e-8, 0.1))
    y, picks = (y - y.mean()) / y.std(), []
    untuned = GaussianProcessRegressor(kernel, n_restarts_optimizer=2, random_state=0)
    kernel = tuned_kernel(untuned, X, y)
    for _ in range(n):
        process = GaussianProcessRegressor(kernel, optimizer=None).fit(X, y)
        mean, sd = process.predict(candidates, return_std=True)
        z = (y.min() - mean) / sd
        improvement = sd * (z * norm.cdf(z) + norm.pdf(z))
        improvement[picks] = -np.inf
        picks.append(pick := improvement.argmax())
        X, y = np.vstack([X, candidates[pick]]), np.append(y, mean[pick])
    return picks


def at_random(X, y, candidates, n):
    return np.arange(n)


def regret(problem, choose, seed, rounds):
    function, optimum, n_first, batch = problem
    rng = np.random.default_rng(seed)
    X = rng.random((n_first, len(optimum)))
    for _ in range(rounds):
        candidates = rng.random((CANDIDATES, len(optimum)))
        X = np.vstack([X, candidates[choose(X, function(X), candidates, batch)]])
    return function(X).min() - function(np.array([optimum]))[0]


def regrets(problem, seed, options):
    choosers = (credent(seed, options.effort), gaussian_process, at_random)
    return [regret(problem, choose, seed, options.rounds) for choose in choosers]


def main():
    parser = make_parser(__doc__, effort=0.1)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()

    print(f"Median regret (quartiles) over {options.seeds} seeds, at effort={options.effort}.\n")
    models = "Credent", "Gaussian process", "Random"
    print_header("Problem", "Points", *models, "Credent beats random")
    for name, problem in PROBLEMS.items():
        runs = (delayed(regrets)(problem, seed, options) for seed in range(options.seeds))
        results = np.array(Parallel(options.jobs)(runs))
        quartiles = np.quantile(results, [0.5, 0.25, 0.75], axis=0).T
        cells = ["{:.3f} ({:.3f} to {:.3f})".format(*row) for row in quartiles]
        points = f"{problem[2]} + {options.rounds} × {problem[3]}"
        wins = f"{np.sum(results[:, 0] < results[:, 2])} of {options.seeds}"
        print_row(name, points, *cells, wins)


if __name__ == "__main__":
    main()
