"""Test log-likelihood on five small problems with unit noise, beside a Gaussian process.

Both sides see the same rows for each seed, so the difference has the smaller standard error. The
true function scores -1.42.
"""

import numpy as np
from common.baselines import gaussian_process
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.scoring import fit_and_score, mean_and_error
from problems import SMALL, simulate
from scipy.stats import norm


def compare(problem, seed, effort):
    X, y, X_test, y_test = split = simulate(*problem, seed)
    ours = fit_and_score(split, seed, effort)
    theirs = norm.logpdf(y_test, *gaussian_process(X, y, X_test)).mean()
    return ours["log_likelihood"], theirs, ours["coverage"], ours["seconds"]


def main():
    parser = make_parser(__doc__, effort=1.0)
    add_subset(parser, "--problems", range(1, 1 + len(SMALL)))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()

    seeds = range(options.first_seed, options.first_seed + options.seeds)
    scores = "Credent", "Gaussian process", "Difference"
    print_header("Problem", *scores, "Credent's 90% coverage", "Seconds a fit")
    for name in (list(SMALL)[number - 1] for number in options.problems):
        runs = [compare(SMALL[name], seed, options.effort) for seed in seeds]
        ours, theirs, coverage, seconds = np.transpose(runs)
        scores = f"{ours.mean():.2f}", f"{theirs.mean():.2f}", mean_and_error(ours - theirs, "+.2f")
        print_row(name, *scores, f"{coverage.mean():.1%}", f"{seconds.mean():.1f}")


if __name__ == "__main__":
    main()
