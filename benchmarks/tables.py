"""Cross-validated scores on twelve public tables, with default settings, beside the usual peers.

Scores of values are in units of the target's sd, so that tables can be averaged. The peers are in
common/baselines.py, but for NGBoost, whose environment needs peers/ngboost.txt.
"""

import numpy as np
import pandas as pd
from common import baselines
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.processes import number_splits, run_peer
from common.public_tables import CLASSES, VALUES, as_numbers, read_folds
from common.scoring import interval_score, regressor
from joblib import Memory, Parallel, delayed
from scipy.stats import norm

from credent import BNNClassifier
from credent._analysis.scores import LEVEL, ClassPredictions

LOG_LIKELIHOOD, INTERVAL_SCORE = "log-lik.", "interval"
NOTE = f"""\
Log-likelihood (higher is better) and the interval score of central {LEVEL:.0%} intervals (lower is
better), with the best in bold. The Gaussian process (GP) tunes its kernel on at most
{baselines.GP_TUNING_ROWS} rows, and is then conditioned on all of them."""


def held_out(folds):
    return np.concatenate([y_test for *_, y_test in folds])


def each_fold(predict, folds, axis):
    return np.concatenate([predict(*fold[:3]) for fold in folds], axis=axis)


def interval_scores(y, lower, upper):
    return {INTERVAL_SCORE: interval_score(lower, upper, y).mean() / y.std()}


def value_scores(y, logpdf, lower, upper):
    return {LOG_LIKELIHOOD: logpdf.mean() + np.log(y.std())} | interval_scores(y, lower, upper)


def normal_scores(y, mean, sd):
    return value_scores(y, norm.logpdf(y, mean, sd), *norm.interval(LEVEL, mean, sd))


def class_scores(predict, folds):
    predictions = ClassPredictions(held_out(folds), each_fold(predict, folds, axis=0))
    return {LOG_LIKELIHOOD: -predictions.scores()["log_loss"]}


def credent_scores(name, folds, effort):
    if name in CLASSES:
        model = BNNClassifier(effort=effort, progress=False, random_state=0)
        return class_scores(lambda X, y, X_test: model.fit(X, y).predict_proba(X_test), folds)
    parts = []
    for X, y, X_test, y_test in folds:
        dist = regressor(0, effort).fit(X, y).predict_dist(X_test)
        parts.append((dist.logpdf(y_test), *dist.interval(LEVEL)))
    return value_scores(held_out(folds), *np.hstack(parts))


def peer_scores(name, folds, peer_python):
    y = held_out(folds)
    if name in CLASSES:
        return {
            "Logistic regression": class_scores(baselines.logistic_regression, folds),
            "Random forest": class_scores(baselines.random_forest, folds),
        }
    ngboost = run_peer(peer_python, "ngboost_regression.py", number_splits(folds))
    return {
        "NGBoost": normal_scores(y, ngboost["mean"], ngboost["sd"]),
        "GP": normal_scores(y, *each_fold(baselines.gaussian_process, folds, axis=1)),
        "Conformal": interval_scores(y, *each_fold(baselines.conformal_boosting, folds, axis=1)),
    }


def all_scores(tables, options):
    """For each table in turn, a series of scores by kind and model."""
    peers = ({} for _ in tables)
    if options.only != "credent":
        score = delayed(Memory(options.cache, verbose=0).cache(peer_scores, ignore=["peer_python"]))
        # Nothing here is timed, so the peers may work ahead while Credent fits.
        peers = Parallel(-1, return_as="generator")(
            score(name, [as_numbers(*fold) for fold in folds], options.peer_python)
            for name, folds in tables.items()
        )
    for name, folds in tables.items():
        ours = {}
        if options.only != "peers":
            ours["Credent"] = credent_scores(name, folds, options.effort)
        yield name, pd.DataFrame(ours | next(peers)).stack().dropna()


def is_best(scores):
    merits = scores.where(scores.index.get_level_values(0) == LOG_LIKELIHOOD, -scores)
    return merits == merits.groupby(level=0).transform("max")


def cells(scores):
    marks = np.where(is_best(scores), "**", "")
    return [f"{mark}{score:.3f}{mark}" for score, mark in zip(scores, marks, strict=True)]


def print_table(title, names, options):
    tables = {name: read_folds(options.data, name, options.folds) for name in names}
    rows = []
    for name, scores in all_scores(tables, options):
        if not rows:
            print_header(title, "Rows", *(f"{model} {kind}" for kind, model in scores.index))
        print_row(name, f"{len(held_out(tables[name])):,}", *cells(scores))
        rows.append(scores)
    print_row("**Mean**", "", *cells(sum(rows) / len(rows)))
    print_row("**Tables won**", "", *sum(is_best(scores).astype(int) for scores in rows))
    print()


def main():
    parser = make_parser(__doc__, data="tables/", effort=1.0)
    parser.add_argument("--peer-python", help="a Python that has NGBoost")
    add_subset(parser, "--sets", VALUES | CLASSES)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--only", choices=["credent", "peers"], help="run one side alone")
    parser.add_argument("--cache", help="a folder that keeps the peers' scores between runs")
    options = parser.parse_args()
    if options.only != "credent" and not options.peer_python:
        parser.error("NGBoost needs --peer-python. Give it, or --only credent.")

    for title, group in {"Values": VALUES, "Classes": CLASSES}.items():
        if names := [name for name in options.sets if name in group]:
            print_table(title, names, options)
    print(NOTE)


if __name__ == "__main__":
    main()
