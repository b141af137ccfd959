"""Real designed experiments, beside a stepwise quadratic.

Each table is cross-validated in eight folds, with replicates kept together. The tables named by
--left-out are also scored with one run left out at a time.
"""

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.options import make_parser
from common.scoring import regressor
from common.stepwise import stepwise_quadratic
from scipy.stats import sem
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold, LeaveOneOut, cross_val_predict
from sklearn.preprocessing import PolynomialFeatures

LEVELS = (np.arange(100)[:, None] + 0.5) / 100
INTERVAL = np.array([[0.05], [0.95]])


def own_distribution(X, y, X_test):
    dist = regressor(seed=0, effort=1, n_jobs=1).fit(X, y).predict_dist(X_test)
    return dist.mean, lambda levels: dist.quantile(levels.ravel())


def classical_distribution(X, y, X_test):
    dist = stepwise_quadratic(X, y, X_test)
    return dist.median(), dist.ppf


METHODS = {"Credent": own_distribution, "Quadratic": classical_distribution}


def cross_validate(method, X, y, splits):
    """Return the CRPS, the RMSE and the coverage of 90% intervals."""
    crps, errors, covered = np.empty((3, len(y)))
    for seen, held in splits:
        mean, quantile = method(X.iloc[seen], y[seen], X.iloc[held])
        misses, (lower, upper) = y[held] - quantile(LEVELS), quantile(INTERVAL)
        crps[held] = 2 * np.mean(misses * (LEVELS - (misses < 0)), axis=0)
        errors[held], covered[held] = y[held] - mean, (lower <= y[held]) & (y[held] <= upper)
    return {"crps": crps.mean(), "rmse": np.sqrt(np.mean(errors**2)), "coverage": covered.mean()}


def compare(path, splitter):
    table = pd.read_csv(path)
    X, y = table.iloc[:, :-1], table.iloc[:, -1].to_numpy(float)
    points = X.groupby(list(X), dropna=False).ngroup() if isinstance(splitter, GroupKFold) else None
    splits = list(splitter.split(X, groups=points))
    return pd.DataFrame({name: cross_validate(x, X, y, splits) for name, x in METHODS.items()})


def full_quadratic_error(path):
    """The leave-one-out RMSE with every square and interaction of the numeric inputs."""
    table = pd.read_csv(path)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    squares = PolynomialFeatures(2).fit_transform(X.select_dtypes("number"))
    terms = np.hstack([squares, pd.get_dummies(X).select_dtypes(bool)])
    return np.sqrt(
        np.mean((cross_val_predict(LinearRegression(), terms, y, cv=LeaveOneOut()) - y) ** 2)
    )


def ratio(scores):
    logs = np.log(scores.Credent / scores.Quadratic)
    return f"{np.exp(logs.mean()):.2f} ± {np.exp(logs.mean()) * sem(logs):.2f}"


def main():
    parser = make_parser(__doc__, data="corpus/designed/")
    parser.add_argument("--left-out", nargs="*", default=["rsm_heli"])
    options = parser.parse_args()
    folder, folds = options.data / "corpus/designed", GroupKFold(8, shuffle=True, random_state=0)
    files = pd.read_csv(folder / "SOURCES.csv").file
    scores = pd.concat({x: compare(folder / x, folds) for x in files}).swaplevel().sort_index()
    crps, coverage = scores.loc["crps"], scores.loc["coverage"].mean()
    print_header("Tables", "CRPS ratio", "RMSE ratio", "Lower CRPS on", "Coverage", "Quadratic's")
    wins = (crps.Credent < crps.Quadratic).sum()
    print_row(
        len(crps), ratio(crps), ratio(scores.loc["rmse"]), wins, *coverage.map("{:.0%}".format)
    )
    print()
    print_header("Left out in turn", "RMSE", "Quadratic's", "With every term")
    for path in (folder / f"{name}.csv" for name in options.left_out):
        errors = *compare(path, LeaveOneOut()).loc["rmse"], full_quadratic_error(path)
        print_row(path.stem, *np.round(errors, 2))


if __name__ == "__main__":
    main()
