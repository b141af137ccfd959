"""How often the 90% intervals of `relevance` hold the true total Sobol index, and their widths.

The simulators are noise-free, and every other fit of one is told so with `noise=0`. The noisy
problems have the shapes of common/simulated.py. An index matters if it is at least 0.05, and a fit
is good if its held-out R² is at least 0.9. The method was chosen on seeds below 1,000.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.options import make_parser
from common.simulated import SHAPES
from joblib import Parallel, delayed
from simulators import SIMULATORS, borehole, ishigami

from credent import BNNRegressor

TRUTH_ROWS = 100_000
G_COEFFICIENTS = np.array([0, 1, 4.5, 9, 99, 99])


class Case(NamedTuple):
    """`function` is on the unit cube, and `noise` is a share of its sd."""

    name: str
    function: object
    n_inputs: int
    n_rows: int
    noise: float = 0.0


def on_unit_cube(simulator):
    low, high = map(np.array, SIMULATORS[simulator][:2])
    return lambda X: simulator(*(low + (high - low) * X).T)


def g_function(X):
    return np.prod((np.abs(4 * X - 2) + G_COEFFICIENTS) / (1 + G_COEFFICIENTS), axis=1)


def choose_case(seed, rng):
    """Of every five seeds, three are simulators of 20 to 160 runs, and two are noisy."""
    size = rng.random()
    if seed % 5 < 3:
        name, function, d = [
            ("Ishigami", on_unit_cube(ishigami), 3),
            ("Borehole", on_unit_cube(borehole), 8),
            ("Sobol's g-function", g_function, len(G_COEFFICIENTS)),
        ][seed % 5]
        return Case(name, function, d, round(20 * 8**size))
    d = rng.choice([2, 3, 4, 6, 10])
    function = SHAPES[seed % 7](rng, d)
    return Case("Noisy", function, d, round(30 * 16**size), 0.1 * 10 ** rng.random())


def total_indices(case, rng):
    """By Jansen's estimate on the function itself, as shares of the variance with the noise."""
    X, donors = rng.random((2, TRUTH_ROWS, case.n_inputs))
    y = case.function(X)
    mixed = (np.where(column, donors, X) for column in np.eye(case.n_inputs, dtype=bool))
    parts = np.array([np.mean((case.function(each) - y) ** 2) / 2 for each in mixed])
    return parts / (y.var() * (1 + case.noise**2)), y.std()


def fit(seed):
    rng = np.random.default_rng([seed, 3])
    case = choose_case(seed, rng)
    truth, sd = total_indices(case, rng)
    X = rng.random((case.n_rows, case.n_inputs))
    y = case.function(X) + case.noise * sd * rng.standard_normal(case.n_rows)
    stated = {"noise": 0} if not case.noise and seed % 2 else {}
    model = BNNRegressor(n_jobs=1, progress=False, random_state=seed, **stated).fit(X, y)
    return case, model, y, truth


def judge(seed):
    case, model, y, truth = fit(seed)
    table = model.relevance().loc[[f"x{i}" for i in range(case.n_inputs)]]
    is_good = model.diagnostics_.held_out.rmse**2 <= 0.1 * y.var()
    return table.assign(seed=seed, name=case.name, truth=truth, is_good=is_good)


def print_figures(indices):
    indices = indices.assign(
        holds=indices.truth.between(indices.lower, indices.upper),
        width=indices.upper - indices.lower,
    )
    titles = "Intervals that hold", "Of indices that matter", "Their median width", "The others'"
    print_header("Problems", "Fits", *titles)
    by_quality = ("Good fits", indices[indices.is_good]), ("Other fits", indices[~indices.is_good])
    for name, x in [*indices.groupby("name"), *by_quality, ("All", indices)]:
        large, small = x[x.truth >= 0.05], x[x.truth < 0.05]
        shares = (f"{each.holds.mean():.0%}" for each in (x, large))
        widths = (f"{each.width.median():.3f}" if len(each) else "" for each in (large, small))
        print_row(name, x.seed.nunique(), *shares, *widths)


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--first-seed", type=int, default=3000)
    parser.add_argument("--problems", type=int, default=150)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.problems)
    print_figures(pd.concat(Parallel(options.jobs)(map(delayed(judge), seeds))))


if __name__ == "__main__":
    main()
