"""Real tables, split at random and at the edge of the data, beside bagged CatBoost.

At random, a third of the rows is held out. At the edge, the quarter is held out that lies furthest
along the numeric input with the strongest rank correlation, at the end where the target is high.
Credent's time is the processor time for a fit, its verdict and a prediction. For choosing defaults,
--tuning takes the low end and other seeds.
"""

import time
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import public_tables as tables
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.regressors import peer_scores
from common.scoring import load_libraries
from joblib import Parallel, delayed
from scipy.stats import gmean

from credent import BNNClassifier, BNNRegressor
from credent._analysis.scores import ClassPredictions
from credent._inference.job import Job

PARTS = {
    "values": (tables.ALL_VALUES, "random"),
    "edge": (tables.ALL_VALUES, "edge"),
    "classes": (tables.ALL_CLASSES, "random"),
    "middling-values": (tables.MIDDLING_VALUES, "random"),
    "middling-classes": (tables.MIDDLING_CLASSES, "random"),
}


def own_scores(X, y, X_test, y_test, seed, effort):
    """Whole-number targets are classes."""
    estimator = BNNClassifier if y.dtype.kind == "i" else BNNRegressor
    model = estimator(effort=effort, n_jobs=1, progress=False, random_state=seed)
    load_libraries()
    start, sample, sampling = time.process_time(), Job.sample, []

    def timed_sample(*arguments):
        before, trace = time.process_time(), sample(*arguments)
        sampling.append(time.process_time() - before)
        return trace

    with patch.object(Job, "sample", timed_sample):
        found = {"ok": model.fit(X, y).diagnostics_.ok}
    found["rest"] = 1 - sum(sampling) / (time.process_time() - start)
    if estimator is BNNClassifier:
        loss = ClassPredictions(y_test, model.predict_proba(X_test)).scores()["log_loss"]
        return found | {"seconds": time.process_time() - start, "score": loss}
    dist = model.predict_dist(X_test)
    lower, upper = dist.interval(0.9)
    seconds, covered = time.process_time() - start, (lower <= y_test) & (y_test <= upper)
    return found | {
        "seconds": seconds,
        "score": dist.crps(y_test).mean(),
        "coverage": covered.mean(),
    }


def compare(part, options):
    """A row for each table: Credent's figures, and CatBoost's under `peer_`."""
    names, where = PARTS[part]
    names = [name for name in names if name in options.sets]
    splits = [
        tables.split(*tables.read_table(options.data, x), where, options.tuning) for x in names
    ]
    own = (delayed(own_scores)(*rows, 100 * options.tuning, options.effort) for rows in splits)
    found = pd.DataFrame(Parallel(options.jobs)(own), names)
    theirs = peer_scores(options.peer_python, ["CatBoost"], [tables.as_numbers(*x) for x in splits])
    peer = pd.DataFrame([x["CatBoost"] for x in theirs], names)
    return found.join(
        peer.rename(columns={"crps": "score", "log_loss": "score"}).add_prefix("peer_")
    )


def coverages(shares):
    return "" if shares is None else f"{np.mean(shares):.0%} ({np.min(shares):.0%})"


def main():
    parser = make_parser(__doc__, data="tables/, science/, statistics/ and middling/", effort=1.0)
    parser.add_argument("--peer-python", required=True, help="one with peers/regressors.txt")
    add_subset(parser, "--sets", tables.EVERY_TABLE)
    add_subset(parser, "--parts", PARTS)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--jobs", type=int, default=1, help="more distort the times")
    parser.add_argument("--each", help="a CSV file for the figures of every table")
    options, results = parser.parse_args(), {}
    titles = (
        "Coverage: mean (least)",
        "CatBoost's",
        "Time over CatBoost's (worst)",
        "Outside the sampler",
        "OK",
    )
    print_header("Tables", "Score over CatBoost's", *titles)
    for part in (x for x in options.parts if PARTS[x][0].keys() & options.sets):
        results[part] = x = compare(part, options)
        times = x.seconds / x.peer_seconds
        print_row(
            f"{part}, {len(x)}",
            f"{gmean(x.score / x.peer_score):.2f}",
            coverages(x.get("coverage")),
            coverages(x.get("peer_coverage")),
            f"{gmean(times):.2f} ({times.max():.1f})",
            f"{x.rest.median():.0%}",
            x.ok.sum(),
        )
        if options.each:
            pd.concat(results, names=["part", "table"]).to_csv(options.each)


if __name__ == "__main__":
    main()
