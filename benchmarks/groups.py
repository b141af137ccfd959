"""How often a measurement in a new group lies inside its 90% interval, on simulated tables.

A table has 4 to 30 groups of 3 to 15 rows. Their shared error has 0.5 to 4 times the sd of the
noise within a group. In every other table, one of the two inputs is constant within each group.
"""

import numpy as np
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.scoring import regressor
from joblib import Parallel, delayed

from credent._analysis.scores import ValuePredictions

KINDS = ("values", "counts", "monotonic")
NEW_GROUPS = 300


def simulate(kind, seed):
    """Return inputs, targets and groups. Each of the last NEW_GROUPS rows is a new group."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    n_groups, size = round(4 * 7.5 ** rng.random()), rng.integers(3, 16)
    groups = np.r_[np.arange(n_groups).repeat(size), n_groups + np.arange(NEW_GROUPS)]
    X = rng.random((len(groups), 2))
    if seed % 2:
        X[:, 1] = rng.random(groups.max() + 1)[groups]
    between = rng.uniform(0.2, 0.8)
    means = 1.5 * X[:, 0] ** rng.uniform(0.5, 2) + np.sin(3 * X[:, 1] + rng.uniform(0, 6)) / 2
    means += rng.normal(0, between, groups.max() + 1)[groups]
    if kind == "counts":
        return X, rng.poisson(np.exp(means + rng.uniform(0.5, 3))).astype(float), groups
    return X, rng.normal(means, between / 2 ** rng.uniform(-1, 2)), groups


def run(kind, seed):
    """The coverage of new groups, and that which the verdict reports for held-out ones."""
    X, y, groups = simulate(kind, seed)
    settings = {"counts": {"likelihood": "count"}, "monotonic": {"monotonic": {0: 1}}}.get(kind, {})
    seen, new = slice(-NEW_GROUPS), slice(-NEW_GROUPS, None)
    model = regressor(seed, 1.0, n_jobs=1, **settings).fit(X[seen], y[seen], groups=groups[seen])
    predictions = ValuePredictions.of(model.predict_dist(X[new]), y[new, None])
    return predictions.coverage(0), model.diagnostics_.held_out.coverage


def main():
    parser = make_parser(__doc__)
    add_subset(parser, "--kinds", KINDS)
    parser.add_argument("--problems", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0, help="even; tune on 1000 and up")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()

    seeds = range(options.first_seed, options.first_seed + options.problems)
    print_header("Targets", "New groups", "Inputs vary within", "One is constant", "Held out")
    for kind in options.kinds:
        new, held = np.transpose(Parallel(options.jobs)(delayed(run)(kind, x) for x in seeds))
        print_row(kind, *(f"{x.mean():.1%}" for x in (new, new[::2], new[1::2], held)))


if __name__ == "__main__":
    main()
