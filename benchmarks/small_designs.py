"""How often the verdict says "Nothing learned": on good designed experiments, and on pure noise.

A design's response is a random quadratic with noise. It is kept if the F test of a full quadratic
is significant at 0.001. The rule was chosen on seeds below 1,000.
"""

from itertools import combinations, count, islice, product

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.options import make_parser
from joblib import Parallel, delayed
from scipy import stats
from sklearn.preprocessing import PolynomialFeatures

from credent import BNNRegressor

SIGNIFICANCE = 0.001
NOISE_ROWS = (40, 80, 160, 320)


def factorial(d, levels=(-1, 1)):
    return np.array(list(product(levels, repeat=d)), float)


def box_behnken(d, n_centres):
    pairs = combinations(np.eye(d), 2)
    return np.vstack([*(factorial(2) @ pair for pair in pairs), np.zeros((n_centres, d))])


def central_composite(corners, n_centres):
    d = corners.shape[1]
    axes = len(corners) ** 0.25 * np.eye(d)
    return np.vstack([corners, axes, -axes, np.zeros((n_centres, d))])


def half_fraction(d):
    corners = factorial(d - 1)
    return np.column_stack([corners, corners.prod(axis=1)])


def latin_hypercube(d, n, rng):
    return 2 * stats.qmc.LatinHypercube(d, seed=rng).random(n) - 1


# Of 15 to 30 runs. Only the Latin hypercubes have enough design points to be checked.
DESIGNS = (
    lambda rng: box_behnken(3, 3),
    lambda rng: box_behnken(4, 3),
    lambda rng: central_composite(factorial(3), 6),
    lambda rng: central_composite(factorial(4), 6),
    lambda rng: central_composite(half_fraction(5), 4),
    lambda rng: factorial(3, (-1, 0, 1)),
    lambda rng: latin_hypercube(4, 30, rng),
    lambda rng: latin_hypercube(5, 30, rng),
)
LARGER_DESIGNS = (
    lambda rng: box_behnken(5, 6),
    lambda rng: central_composite(half_fraction(6), 6),
    lambda rng: latin_hypercube(6, 40, rng),
    lambda rng: latin_hypercube(7, 50, rng),
)


def p_value(terms, y):
    weights, _, rank, _ = np.linalg.lstsq(terms, y)
    explained, left = np.var(terms @ weights), np.var(y - terms @ weights)
    degrees = rank - 1, len(y) - rank
    return stats.f.sf(explained / degrees[0] / (left / degrees[1]), *degrees)


def significant_designs(designs, first_seed):
    """In half of them the linear terms are weak, which is the hard case."""
    for seed in count(first_seed):
        rng = np.random.default_rng([seed, 4])
        X = designs[seed % len(designs)](rng)
        terms = PolynomialFeatures(2).fit_transform(X)
        weights = rng.normal(size=terms.shape[1])
        weights[1 : 1 + X.shape[1]] *= rng.choice([0.2, 1])
        truth = terms @ weights
        y = truth + rng.normal(0, rng.uniform(0.05, 0.5) * truth.std(), len(X))
        if p_value(terms, y) < SIGNIFICANCE:
            yield X, y, seed


def pure_noise(n_rows, first_seed):
    for seed in count(first_seed):
        rng = np.random.default_rng([seed, n_rows])
        yield rng.random((n_rows, rng.choice([1, 2, 3, 5, 10]))), rng.normal(size=n_rows), seed


def opening(X, y, seed):
    model = BNNRegressor(n_jobs=1, progress=False, random_state=seed).fit(X, y)
    return model.diagnostics_.headline.split(":")[0]


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--first-seed", type=int, default=3000)
    parser.add_argument("--problems", type=int, default=120)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    first, n = options.first_seed, options.problems
    kinds = {
        "Designs of 15 to 30 runs": islice(significant_designs(DESIGNS, first), n),
        "Designs of 40 to 50 runs": islice(significant_designs(LARGER_DESIGNS, first), n // 3),
        **{f"Noise, {x} rows": islice(pure_noise(x, first), n // 4) for x in NOISE_ROWS},
    }
    openings = "Nothing learned", "Not checked", "OK", "Not OK"
    print_header("Problems", "Fits", *openings)
    for name, problems in kinds.items():
        said = pd.Series(Parallel(options.jobs)(delayed(opening)(*each) for each in problems))
        print_row(name, len(said), *(f"{(said == each).mean():.0%}" for each in openings))


if __name__ == "__main__":
    main()
