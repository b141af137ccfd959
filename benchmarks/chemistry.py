"""Molecules and formulas with the defaults, on published splits, beside three peers.

The peers read the same descriptors: bagged CatBoost and extra trees. For molecules there is also a
Gaussian process with a Tanimoto kernel on Morgan counts. Times are processor time on the first
split, with the same descriptors on both sides.
"""

import time

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.regressors import peer_scores
from common.scoring import regressor
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from credent._data.columns import formula, molecule

SCORES = {"RMSE": root_mean_squared_error, "MAE": mean_absolute_error, "R²": r2_score}
REACTION = ["ligand", "additive", "base", "aryl_halide"]


def folds(table):
    return [(table.fold != k, table.fold == k) for k in sorted(set(table.fold))]


def shuffles(share):
    orders = ["order_1", "order_2", "order_3"]
    return lambda table: [(table[x] < round(share * len(table)), table[x] >= 2767) for x in orders]


def new_additives(table):
    return [(table[f"new_{k}"] == 0, table[f"new_{k}"] == 1) for k in range(1, 5)]


# The file, inputs, target, splits, score and the best published figure.
TASKS = {
    "freesolv": ("freesolv", ["smiles"], "expt", folds, "RMSE", "0.921"),
    "esol": ("esol", ["smiles"], "logS", folds, "RMSE", "0.606"),
    "steels": ("steels", ["formula"], "yield_strength", folds, "MAE", "79.9"),
    "band-gaps": ("band_gaps", ["formula"], "gap", folds, "MAE", "0.287"),
    "buchwald-5%": ("buchwald_hartwig", REACTION, "yield", shuffles(0.05), "R²", "0.74"),
    "buchwald-70%": ("buchwald_hartwig", REACTION, "yield", shuffles(0.6996), "R²", "0.976"),
    "buchwald-new": ("buchwald_hartwig", REACTION, "yield", new_additives, "R²", "0.74"),
}


def timed_afresh(function, *arguments):
    molecule._descriptors.cache_clear()
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def descriptors(X):
    blocks = []
    for name, column in X.items():
        kind = formula.Formula(name) if name == "formula" else molecule.Molecule(name)
        codes, labels = pd.factorize(column)
        table = kind.describe(list(labels)).replace([np.inf, -np.inf], np.nan).fillna(0)
        blocks.append(table.loc[:, table.std() > 0].to_numpy()[codes])
    return np.hstack(blocks)


def tanimoto_process(X, y, train, test):
    """Its noise is the best of a few by leave-one-out error."""
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2)
    count = {x: morgan.GetCountFingerprintAsNumPy(Chem.MolFromSmiles(x)) for x in set(X.stack())}
    counts = np.hstack([[count[x] for x in column] for _, column in X.items()]).astype(float)
    counts = counts[:, counts.any(axis=0)]
    products = counts @ counts[train].T
    squares = np.sum(counts**2, axis=1)
    kernel = products / (squares[:, None] + squares[train] - products)
    values, vectors = np.linalg.eigh(kernel[train])
    inverses, centre = 1 / (values + np.geomspace(1e-4, 1, 9)[:, None]), y[train].mean()
    solved = inverses * ((y[train] - centre) @ vectors) @ vectors.T
    best = np.mean((solved / (inverses @ vectors.T**2)) ** 2, axis=1).argmin()
    return centre + kernel[test] @ solved[best]


def credent(X, y, X_test, y_test, score):
    """Under an absolute error, the best prediction is the median."""
    dist = regressor(0, 1.0, n_jobs=1).fit(X, y).predict_dist(X_test)
    lower, upper = dist.interval(0.9)
    predicted = dist.quantile(0.5) if score == "MAE" else dist.mean
    return SCORES[score](y_test, predicted), np.mean((lower <= y_test) & (y_test <= upper))


def run(name, options):
    file, inputs, target, split, score, published = TASKS[name]
    table = pd.read_csv(options.data / "chemistry" / f"{file}.csv")
    X, y = table[inputs], table[target].to_numpy()
    splits = [(a.to_numpy(), b.to_numpy()) for a, b in split(table)][: options.splits]
    own = [timed_afresh(credent, X[a], y[a], X[b], y[b], score) for a, b in splits[:1]]
    own += [(credent(X[a], y[a], X[b], y[b], score), 0) for a, b in splits[1:]]
    value, covered = np.mean([result for result, _ in own], axis=0)
    cells = [name, len(splits), score, f"{value:.3f}", f"{covered:.0%}", published]

    def mean_score(predict):
        return f"{np.mean([SCORES[score](y[b], predict(a, b)) for a, b in splits]):.3f}"

    (matrix, seconds), (a, b) = timed_afresh(descriptors, X), splits[0]
    trees = ExtraTreesRegressor(max_features=0.3, random_state=0)
    cells.append(mean_score(lambda a, b: trees.fit(matrix[a], y[a]).predict(matrix[b])))
    cells.append("" if "formula" in X else mean_score(lambda a, b: tanimoto_process(X, y, a, b)))
    if not options.peer_python:
        return [*cells, ""]
    first = matrix[a], y[a], matrix[b], y[b]
    seconds += peer_scores(options.peer_python, ["CatBoost"], [first])[0]["CatBoost"]["seconds"]
    return [*cells, f"{own[0][1] / seconds:.2f}"]


def main():
    parser = make_parser(__doc__, data="chemistry/")
    parser.add_argument("--peer-python", help="one with peers/regressors.txt; without it, no times")
    add_subset(parser, "--tasks", TASKS)
    parser.add_argument("--splits", type=int, default=5, help="at most")
    options = parser.parse_args()
    peers = "Published", "Extra trees", "Tanimoto process", "Time over CatBoost's"
    print_header("Task", "Splits", "Score", "Credent", "Coverage", *peers)
    for name in options.tasks:
        print_row(*run(name, options))


if __name__ == "__main__":
    main()
