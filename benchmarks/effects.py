"""How often the 90% intervals of `effects` hold the true effect, beside least squares.

Each design has three to six inputs, and a noise of 5% to 50% of the response's sd. Half of the
truths are quadratics, in which some terms are absent. The rest add waves, a saturating term or a
three-way product, or are exponentials. An effect is large if it is at least the response's sd.
Least squares fits the full quadratic, less the terms that repeat earlier ones. Widths are compared
where it has residuals to estimate its error from. The method was chosen on seeds below 4,000.
"""

import time
from itertools import combinations, product

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.options import make_parser
from joblib import Parallel, delayed
from scipy import stats

from credent import BNNRegressor

HELICOPTER_PAIRS = ["x1:x2", "x1:x3", "x1:x4", "x2:x3"]


def corners(d):
    return np.array(list(product([-1.0, 1.0], repeat=d)))


def factorial(rng):
    """Of 16 or 32 runs, with or without centre points."""
    d = rng.integers(3, 6)
    return np.vstack([*[corners(d)] * (1 + (d == 3)), np.zeros((rng.choice([0, 4]), d))])


def fractional(rng):
    """Of resolution III, IV or V, with or without centre points."""
    choices = [
        (3, [[0, 1], [0, 2]]),
        (3, [[0, 1, 2]]),
        (4, [[0, 1, 2], [1, 2, 3]]),
        (4, [range(4)]),
    ]
    n_free, generators = choices[rng.integers(len(choices))]
    X = corners(n_free)
    X = np.column_stack([X, *(X[:, word].prod(axis=1) for word in generators)])
    return np.vstack([X, np.zeros((rng.choice([0, 4]), X.shape[1]))])


def central_composite(rng):
    """Face-centred or rotatable."""
    d = rng.integers(3, 6)
    reach = rng.choice([1, 2 ** (d / 4)])
    return np.vstack([corners(d) / reach, np.eye(d), -np.eye(d), np.zeros((4, d))])


def box_behnken(rng):
    d = rng.integers(3, 6)
    edges = [corners(2) @ np.eye(d)[list(pair)] for pair in combinations(range(d), 2)]
    return np.vstack([*edges, np.zeros((3, d))])


def space_filling(rng):
    d = rng.integers(3, 7)
    X = stats.qmc.LatinHypercube(d, scramble=False, rng=rng).random(d * rng.integers(6, 16))
    return 2 * (X - X.min(axis=0)) / np.ptp(X, axis=0) - 1


DESIGNS = {
    "Factorial": factorial,
    "Fractional": fractional,
    "Central composite": central_composite,
    "Box-Behnken": box_behnken,
    "Space-filling": space_filling,
}


def quadratic(rng, d):
    slopes = rng.normal(size=d) * ((rng.random(d) < 0.7) | (np.arange(d) == 0))
    products = np.triu(rng.normal(0, 0.7, (d, d)) * (rng.random((d, d)) < 0.35))
    return lambda X: X @ slopes + np.sum(X @ products * X, axis=1)


def not_quadratic(rng, d):
    base, direction, phase = quadratic(rng, d), rng.normal(size=d), rng.uniform(0, 2 * np.pi)
    direction /= np.linalg.norm(direction)
    return [
        lambda X: base(X) + 1.5 * np.sin(2 * X @ direction + phase),
        lambda X: base(X) + 1.5 * np.tanh(3 * X[:, 0] + X[:, 1]),
        lambda X: base(X) + X[:, :3].prod(axis=1),
        lambda X: np.exp(X @ direction),
    ][rng.integers(4)]


def true_effects(function, X):
    """By the definitions, averaged over the runs."""

    def mean_at(columns, values):
        moved = X.copy()
        moved[:, columns] = values
        return function(moved).mean()

    effects = {}
    for i in range(X.shape[1]):
        low, middle, high = (mean_at(i, value) for value in (-1, 0, 1))
        effects |= {f"x{i}": high - low, f"x{i}^2": (low + high) / 2 - middle}
    for i, j in combinations(range(X.shape[1]), 2):
        effects[f"x{i}:x{j}"] = sum(x.prod() * mean_at([i, j], x) for x in corners(2)) / 2
    return pd.Series(effects)


def least_squares(X, y):
    """Return the ends of the t intervals. A column is scaled so that its slope is its effect."""
    numbers = range(X.shape[1])
    terms = {f"x{i}": X[:, i] / 2 for i in numbers}
    terms |= {f"x{i}:x{j}": X[:, i] * X[:, j] / 2 for i, j in combinations(numbers, 2)}
    terms |= {f"x{i}^2": X[:, i] ** 2 for i in numbers}
    kept = {"mean": np.ones(len(X))}
    for name, column in terms.items():
        if np.linalg.matrix_rank(np.column_stack([*kept.values(), column])) > len(kept):
            kept[name] = column
    matrix, freedom = np.column_stack(list(kept.values())), len(X) - len(kept)
    inverse = np.linalg.pinv(matrix)
    variance = np.sum((y - matrix @ inverse @ y) ** 2) / freedom if freedom else np.nan
    reach = stats.t.ppf(0.95, freedom) * np.sqrt(variance * np.sum(inverse**2, axis=1))
    ends = {"peer_lower": inverse @ y - reach, "peer_upper": inverse @ y + reach}
    return pd.DataFrame(ends, index=list(kept))


def fit(X, y, seed):
    return BNNRegressor(n_jobs=1, progress=False, random_state=seed).fit(X, y)


def simulate(seed):
    """Any ten consecutive seeds pair every design with both kinds of truth."""
    rng = np.random.default_rng([seed, 4])
    design, is_quadratic = list(DESIGNS)[seed % 5], seed % 2 == 0
    X = DESIGNS[design](rng)
    function = (quadratic if is_quadratic else not_quadratic)(rng, X.shape[1])
    sd = function(X).std()
    y = function(X) + 0.05 * 10 ** rng.random() * sd * rng.standard_normal(len(X))
    truth = true_effects(function, X).to_frame("truth").join(least_squares(X, y))
    truth = truth.assign(is_large=truth.truth.abs() >= sd, is_quadratic=is_quadratic)
    return X, y, truth.assign(seed=seed, design=design)


def judge(seed):
    X, y, truth = simulate(seed)
    return truth.join(fit(X, y, seed).effects().droplevel("target"))


def print_coverage(effects):
    effects = effects.assign(
        holds=effects.truth.between(effects.lower - 1e-9, effects.upper + 1e-9),
        peer_holds=effects.truth.between(effects.peer_lower, effects.peer_upper),
        widths=(effects.upper - effects.lower) / (effects.peer_upper - effects.peer_lower),
    )
    titles = "Intervals that hold", "Of large effects", "Of aliased terms"
    print_header("Designs", "Fits", *titles, "Least squares holds", "Of large", "Width over its")
    by_truth = [
        ("Quadratic truths", effects[effects.is_quadratic]),
        ("Other truths", effects[~effects.is_quadratic]),
    ]
    for name, x in [*effects.groupby("design", sort=False), *by_truth, ("All", effects)]:
        shared = x[x.widths.notna() & ~x.aliased]
        holds = x.holds, x.holds[x.is_large], x.holds[x.aliased]
        holds += shared.peer_holds, shared.peer_holds[shared.is_large]
        shares = (f"{each.mean():.0%}" if len(each) else "" for each in holds)
        print_row(name, x.seed.nunique(), *shares, f"{shared.widths.median():.2f}")


def print_times():
    print_header("Rows of six inputs", "Time over the fit's")
    for n_rows in (30, 100, 1000):
        rng, seconds = np.random.default_rng(n_rows), np.zeros(2)
        for seed in range(3):
            X = rng.uniform(-1, 1, (n_rows, 6))
            y = not_quadratic(rng, 6)(X) + rng.normal(0, 0.2, n_rows)
            start = time.process_time()
            model, fitted = fit(X, y, seed), time.process_time()
            model.effects()
            seconds += fitted - start, time.process_time() - fitted
        print_row(n_rows, f"{seconds[1] / seconds[0]:.2f}")


def print_helicopter(path):
    table = pd.read_csv(path)
    print_header("rsm_heli, seed", *HELICOPTER_PAIRS)
    for seed in range(5):
        effects = fit(table.iloc[:, :-1], table.iloc[:, -1], seed).effects().droplevel("target")
        rows = effects.loc[HELICOPTER_PAIRS].itertuples()
        print_row(seed, *(f"{x.effect:.0f} ({x.lower:.1f} to {x.upper:.1f})" for x in rows))


def main():
    parser = make_parser(__doc__, data="corpus/designed/")
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--problems", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.problems)
    print_coverage(pd.concat(Parallel(options.jobs)(map(delayed(judge), seeds))))
    print()
    print_times()
    print()
    print_helicopter(options.data / "corpus/designed/rsm_heli.csv")


if __name__ == "__main__":
    main()
