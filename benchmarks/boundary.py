"""How well campaigns with `goal="boundary"` find where a limit is crossed.

A campaign starts from 20 rows of `Space.sample`, and adds batches of 10. Its peer spends as many
runs on `Space.sample` alone. The four-branch system is a simulator, fitted with `noise=0`, whose
failure probability is that of two standard normal inputs. Its campaigns are told either those
distributions, or only ranges of -5 to 5. Branin's function has a limit of 40 and noise of sd 5.

"Wrong side" is the probability that the predicted mean and the truth disagree about the limit, as a
share of the true probability of missing it. Both follow the distributions that the campaign was
told, and are uniform over ranges. The method was chosen on seeds from 100 up.
"""

import time
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.scoring import mean_and_error
from decisions import FOUR_BRANCH, four_branch
from joblib import Parallel, delayed
from scipy import stats

import credent

FIRST, BATCH = 20, 10
NORMAL = credent.Space({"a": stats.norm(), "b": stats.norm()})
SQUARE = credent.Space({"a": (-5, 5), "b": (-5, 5)})


def below_branin(X):
    a, b = 1.5 * X[:, 0] + 2.5, 1.5 * X[:, 1] + 7.5
    valley = b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6
    return 40 - (valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10)


class Problem(NamedTuple):
    title: str
    margin: Callable  # the limit is met where it is above 0
    space: credent.Space
    noise: float
    runs: int


PROBLEMS = {
    "normal": Problem("Four-branch, distributions", four_branch, NORMAL, 0, 120),
    "ranges": Problem("Four-branch, ranges", four_branch, SQUARE, 0, 120),
    "noisy": Problem("Branin with noise", below_branin, SQUARE, 5, 60),
}
LIMITS = {"margin": (0, None)}


def fitted(problem, method, seed):
    rng, space = np.random.default_rng(seed), problem.space
    options = {"seed": seed, "jobs": 1} | ({} if problem.noise else {"noise": 0})

    def run(rows):
        rows = rows[["a", "b"]]
        errors = rng.normal(0, problem.noise, len(rows))
        return rows.assign(margin=problem.margin(rows.to_numpy()) + errors)

    runs = run(space.sample(FIRST if method == "boundary" else problem.runs, seed))
    while len(runs) < problem.runs:
        step = credent.next_batch(runs, space, goal="boundary", limits=LIMITS, n=BATCH, **options)
        runs = pd.concat([runs, run(step.batch)], ignore_index=True)
    return credent.fit(runs, target="margin", **options)


def scores(problem, method, seed):
    warnings.simplefilter("ignore", UserWarning)  # of verdicts and extrapolation, which are scored
    start = time.process_time()
    model = fitted(problem, method, seed)
    seconds = time.process_time() - start
    X = stats.qmc.Sobol(2, rng=0).random(2**16) * 10 - 5
    weights = stats.norm.pdf(X).prod(axis=1) if problem.space == NORMAL else np.ones(len(X))
    fails = problem.margin(X) < 0
    is_wrong = fails != (model.predict(pd.DataFrame(X, columns=["a", "b"])) < 0)
    error = np.nan
    if problem.margin is four_branch:
        error = abs(
            model.simulate(NORMAL, limits=LIMITS).failure_probability.value / FOUR_BRANCH - 1
        )
    return error, weights @ is_wrong / (weights @ fails), seconds


def main():
    parser = make_parser(__doc__)
    add_subset(parser, "--problems", PROBLEMS)
    add_subset(parser, "--methods", ["boundary", "sample"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    of_probability = "Failure probability within 10%", "Its median error", "Its worst"
    print_header("Problem", "Runs", "Design", *of_probability, "Wrong side (%)", "Seconds")
    for problem in map(PROBLEMS.get, options.problems):
        for method in options.methods:
            found = Parallel(options.jobs)(delayed(scores)(problem, method, x) for x in seeds)
            errors, wrong, seconds = np.transpose(found)
            cells = [f"{np.sum(errors <= 0.1)} of {len(errors)}"]
            cells += [f"{x:.1%}" for x in (np.median(errors), errors.max())]
            print_row(
                problem.title,
                problem.runs,
                f"`{method}`",
                *(["", "", ""] if np.isnan(errors).all() else cells),
                mean_and_error(100 * wrong, ".2f"),
                f"{seconds.mean():.0f}",
            )


if __name__ == "__main__":
    main()
