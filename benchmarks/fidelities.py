"""The cost of finding the best of 608 covalent organic frameworks, with two fidelities.

Each campaign starts from three random materials that are measured both ways. Its score is all that
it has spent, those included, up to the measurement of the best material at the high fidelity, which
costs 1. A campaign that has spent 150 without it is stopped, and scores 150.
"""

import numpy as np
import pandas as pd
from common.campaigns import in_unit_cube
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.scoring import mean_and_error
from joblib import Memory, Parallel, delayed
from threadpoolctl import threadpool_limits

import credent

LOW, HIGH = "selectivity_low", "selectivity_high"
COSTS = {LOW: 0.065, HIGH: 1.0}
FIRST, TOTAL_BUDGET = 3, 150


def credent_rounds(table, first, seed, budget, costs=COSTS):
    """Yield (row, result) for each measurement, pasting the batches under the table."""
    candidates = table.drop(columns=[LOW, HIGH])
    runs = table.drop(columns=[name for name in COSTS if name not in costs]).loc[first]
    size = {"costs": costs, "budget": budget} if len(costs) > 1 else {"n": int(budget)}
    while True:
        batch = credent.next_batch(
            runs, candidates=candidates, goal={HIGH: "max"}, seed=seed, jobs=1, **size
        ).batch
        rows = pd.Index(table.cof).get_indexer(batch.cof)
        for place, name in enumerate(batch.get("measure", [HIGH] * len(batch))):
            batch.loc[place, name] = table.at[rows[place], name]
            yield rows[place], name
        runs = pd.concat([runs, batch[runs.columns]], ignore_index=True)


def high_alone(table, first, seed, budget):
    return credent_rounds(table, first, seed, budget, {HIGH: COSTS[HIGH]})


def useless_low(table, first, seed, budget):
    shuffled = np.random.default_rng(seed).permutation(table[LOW])
    return credent_rounds(table.assign(**{LOW: shuffled}), first, seed, budget)


def botorch_steps(table, first, seed, budget):
    """It refits after every measurement, where Credent does so after each round."""
    from peers.botorch_fidelities import next_measurement

    X, n = in_unit_cube(table.drop(columns=["cof", LOW, HIGH])), len(table)
    X = np.column_stack([np.vstack([X, X]), np.repeat([0.0, 1.0], n)])
    y, done, model = np.append(table[LOW], table[HIGH]), [*first, *(first + n)], None
    while True:
        left = np.setdiff1d(np.arange(2 * n), done)
        pick, model = next_measurement(X[done], y[done], X[left], COSTS[LOW], seed, model)
        done.append(left[pick])
        yield done[-1] % n, (LOW, HIGH)[done[-1] // n]


METHODS = {
    "high": ("Credent, the high fidelity alone", high_alone),
    "both": ("Credent, both fidelities", credent_rounds),
    "useless": ("Credent, the low fidelity shuffled", useless_low),
    "botorch": ("BoTorch, both fidelities", botorch_steps),
}


def cost_of_best(table, method, seed, budget):
    first = np.random.default_rng(seed).choice(len(table), FIRST, replace=False)
    best = table[HIGH].idxmax()
    spent = FIRST * (COSTS[HIGH] if method == "high" else sum(COSTS.values()))
    if best in first:
        return spent
    with threadpool_limits(1):
        for row, name in METHODS[method][1](table, first, seed, budget):
            spent += COSTS[name]
            if (row, name) == (best, HIGH) or spent >= TOTAL_BUDGET:
                break
    return min(spent, TOTAL_BUDGET)


def main():
    parser = make_parser(__doc__, data="joint/")
    add_subset(parser, "--methods", METHODS)
    parser.add_argument("--budget", type=float, default=3, help="of each of Credent's rounds")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--cache", help="a folder that keeps BoTorch's campaigns between runs")
    options = parser.parse_args()
    table = pd.read_csv(options.data / "joint/cofs_two_fidelities.csv")
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    print_header(
        "Cost of finding the best", "Mean", "Median", "Within 30", "Stopped", "Ratio to the first"
    )
    means = []
    for method in options.methods:
        run = Memory(options.cache if method == "botorch" else None, verbose=0).cache(cost_of_best)
        costs = Parallel(options.jobs)(
            delayed(run)(table, method, x, options.budget) for x in seeds
        )
        means.append(np.mean(costs))
        averages = mean_and_error(costs, ".1f"), f"{np.median(costs):.1f}"
        counts = sum(cost <= 30 for cost in costs), costs.count(TOTAL_BUDGET)
        print_row(METHODS[method][0], *averages, *counts, f"{means[-1] / means[0]:.2f}")


if __name__ == "__main__":
    main()
