"""How often the verdict is wrong, on the simulated problems of common/simulated.py.

A fit is bad if its 90% intervals cover under 75% of the test rows, or its CRPS is over 1.5 times
the best peer's. It is good with 85% or more, and within 1.1 times. The defaults were chosen on
seeds below 1,000.
"""

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.options import make_parser
from common.regressors import peer_scores
from common.scoring import regressor
from common.simulated import simulate
from joblib import Memory, Parallel, delayed
from scipy.stats import gmean

PEERS = ("CatBoost", "GP")
BATCH = 12  # a peer's process takes seconds to start


def best_peer_scores(seeds, python):
    splits = [(p.X, p.y, p.X_test, p.y_test) for p in map(simulate, seeds)]
    return [min(x["crps"] for x in each.values()) for each in peer_scores(python, PEERS, splits)]


def judge(seed):
    problem = simulate(seed)
    model = regressor(seed, problem.effort, n_jobs=1).fit(problem.X, problem.y)
    dist, verdict = model.predict_dist(problem.X_test), model.diagnostics_
    (lower, upper), y = dist.interval(0.9), problem.y_test
    return {
        "name": problem.name,
        "ok": verdict.ok,
        "problem": "".join(verdict.problems[:1]).split(". ")[0],
        "crps": dist.crps(y).mean(),
        "coverage": np.mean((lower <= y) & (y <= upper)),
        "held_crps": verdict.held_out.crps,
        "held_coverage": verdict.held_out.coverage,
    }


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--peer-python", required=True, help="one with peers/regressors.txt")
    parser.add_argument("--first-seed", type=int, default=1008)
    parser.add_argument("--problems", type=int, default=108)
    parser.add_argument("--cache", help="a folder that keeps the peers' scores between runs")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.problems)
    score = delayed(Memory(options.cache, verbose=0).cache(best_peer_scores, ignore=["python"]))
    batches = (list(seeds[start : start + BATCH]) for start in range(0, len(seeds), BATCH))
    best = np.concatenate(Parallel(-1)(score(batch, options.peer_python) for batch in batches))
    fits = pd.DataFrame(Parallel(-1)(map(delayed(judge), seeds)), seeds)
    fits["ratio"] = fits.crps / best
    bad = (fits.coverage < 0.75) | (fits.ratio > 1.5)
    good = (fits.coverage >= 0.85) & (fits.ratio <= 1.1)

    print_header("Truly", "Fits", "OK", "Not OK")
    for name, kind in {"good": good, "in between": ~good & ~bad, "bad": bad}.items():
        print_row(name, kind.sum(), (kind & fits.ok).sum(), (kind & ~fits.ok).sum())
    print(
        f"\nOK while bad: {(bad & fits.ok).mean():.1%} of all. Not OK while good: "
        f"{(~fits.ok[good]).mean():.1%} of the good. CRPS is {gmean(fits.ratio):.2f} times the "
        f"best peer's. Held-out CRPS is {gmean(fits.held_crps / fits.crps):.2f} times that on the "
        f"test rows, and coverage {fits.held_coverage.mean():.1%} against "
        f"{fits.coverage.mean():.1%}.\n"
    )
    print_header("Seed", "Misjudged", "Coverage", "CRPS over the peer's", "Verdict")
    for seed, fit in fits[(bad & fits.ok) | (good & ~fits.ok)].iterrows():
        print_row(seed, fit["name"], f"{fit.coverage:.0%}", f"{fit.ratio:.2f}", fit.problem or "OK")


if __name__ == "__main__":
    main()
