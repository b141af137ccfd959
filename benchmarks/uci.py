"""Test scores with default settings on the published UCI splits and on airfoil.

Figures are means over the splits, with standard errors. Wine's target is a whole number and its
rows repeat, so a density can spike on it: it is judged by CRPS and RMSE alone.
"""

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.scoring import fit_and_score, mean_and_error, regressor
from common.timing import timed
from problems import UCI, uci_split
from scipy.stats import norm
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

LARGE = ("kin8nm", "naval", "power", "protein")
# TabPFN's log-likelihood and RMSE over 20 folds (protein: 5), as a third party's run gives them in
# the README of github.com/ayhamo/Probabilistic_Point_Estimations. Its folds may not be these.
TABPFN = {
    "concrete": ("-2.21", "3.86"),
    "energy": ("-0.15", "0.423"),
    "yacht": ("0.73", "0.417"),
    "wine": ("", "0.626"),
    "kin8nm": ("1.27", "0.0704"),
    "naval": ("7.33", "0.0001"),
    "power": ("-2.28", "3.00"),
    "protein": ("-1.73", "3.53"),
}
# RMSE and log-likelihood, as bde's authors give them.
PUBLISHED_AIRFOIL = {"bde": (0.1215, 0.913), "TabPFN v2": (0.1359, 0.934)}


def print_uci(names, options):
    scores = "Log-likelihood", "TabPFN's", "RMSE", "TabPFN's", "CRPS", "90% coverage"
    print_header("Set", "Splits", *scores, "Seconds a fit")
    for name in names:
        count = options.large_splits if name in LARGE else options.splits
        splits = range(options.first_split, options.first_split + count)
        runs = pd.DataFrame(
            fit_and_score(uci_split(options.data, name, split), split, options.effort)
            for split in splits
        )
        # Three significant figures of the RMSE, whatever the target's units.
        style = f".{max(0, 2 - int(np.floor(np.log10(runs.rmse.mean()))))}f"
        theirs = TABPFN.get(name, ("", ""))
        print_row(
            name,
            f"{splits[0]} to {splits[-1]}" if count > 1 else splits[0],
            "" if name == "wine" else mean_and_error(runs.log_likelihood, ".2f"),
            theirs[0],
            mean_and_error(runs.rmse, style),
            theirs[1],
            mean_and_error(runs.crps, style),
            f"{runs.coverage.mean():.1%}",
            f"{runs.seconds.mean():.1f}",
        )
    print()


def print_airfoil(options):
    table = pd.read_csv(options.data / "tables" / "airfoil.csv").to_numpy()
    X, X_test, y, y_test = train_test_split(
        table[:, :-1], table[:, -1], test_size=0.2, random_state=0
    )
    y, y_test = ((values - y.mean()) / y.std() for values in (y, y_test))
    seconds, model = timed(regressor(0, options.effort).fit, X, y)
    mean, sd = model.predict(X_test, return_std=True)
    rmse, log_likelihood = root_mean_squared_error(y_test, mean), norm.logpdf(y_test, mean, sd)

    print_header("Airfoil, standardised", "RMSE", "Log-likelihood as one Gaussian", "Seconds a fit")
    print_row("Credent", f"{rmse:.4f}", f"{log_likelihood.mean():.3f}", f"{seconds:.1f}")
    for name, scores in PUBLISHED_AIRFOIL.items():
        print_row(f"{name}, published", *scores, "")


def main():
    parser = make_parser(__doc__, data="uci/ and tables/", effort=1.0)
    add_subset(parser, "--sets", [*UCI, "airfoil"])
    parser.add_argument("--splits", type=int, default=20, help="for the five small sets")
    parser.add_argument("--large-splits", type=int, default=5, help=f"for {', '.join(LARGE)}")
    parser.add_argument("--first-split", type=int, default=0, help="tune on 20 and up")
    options = parser.parse_args()
    if names := [name for name in options.sets if name in UCI]:
        print_uci(names, options)
    if "airfoil" in options.sets:
        print_airfoil(options)


if __name__ == "__main__":
    main()
