"""Whole campaigns beside BoTorch: real pools, continuous ranges, a limit, and two goals at once.

Each starts from 10 random rows and adds batches of 5. --tuning swaps in problems that are kept for
choosing defaults.
"""

import resource
import time

import moocore
import numpy as np
import pandas as pd
from common import objectives
from common.campaigns import BATCH, FIRST, Cube, Pool
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.processes import in_new_process
from common.public_tables import read_table
from common.scoring import mean_and_error, regressor
from joblib import Memory, Parallel, delayed
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

TOP = 0.05
MOST_COST = 0.06
# The file, its target, and the sign that makes that one to maximise.
POOLS = {
    "autoam": ("autoam.csv", "Score", 1),
    "crossed_barrel": ("crossed_barrel.csv", "toughness", 1),
    "agnp": ("agnp.csv", "loss", -1),
    "arylation": ("arylation_yield_cost.csv", "yield", 1),
}
TUNING_POOLS = {"concrete": 1, "airfoil": -1, "quakes": 1}
# With each one's least value. The noise is a tenth of Branin's sd, and a quarter of Hartmann's.
CUBES = {
    "Branin": (Cube(objectives.branin, 2, 6), 0.397887),
    "Branin, noise 5": (Cube(objectives.branin, 2, 6, 5.0), 0.397887),
    "Hartmann-6": (Cube(objectives.hartmann, 6, 10), -3.32237),
    "Hartmann-6, noise 0.1": (Cube(objectives.hartmann, 6, 10, 0.1), -3.32237),
}
TUNING_CUBES = {
    "Six-hump camel": (Cube(objectives.six_hump_camel, 2, 6), -1.031628),
    "Ackley-4, noise 0.2": (Cube(objectives.ackley, 4, 8, 0.2), 0.0),
    "Styblinski-Tang-3": (Cube(objectives.styblinski_tang, 3, 8), -117.4985),
}


def play(problem, player, seed):
    with threadpool_limits(1):
        return problem.run(player, seed)


def results(problem, options):
    """For each player, the result of each seed."""
    players = {"credent": play, "botorch": Memory(options.cache, verbose=0).cache(play)}
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    return [
        Parallel(options.jobs)(delayed(players[name])(problem, name, seed) for seed in seeds)
        for name in options.players
    ]


def science(options, file):
    return pd.read_csv(options.data / "science" / file)


def read_pools(options):
    if options.tuning:
        for name, sign in TUNING_POOLS.items():
            X, y = read_table(options.data, name)
            kept = ~X.duplicated().to_numpy()
            yield name, Pool(X[kept], pd.DataFrame({"y": sign * y[kept]}))
        return
    for name, (file, target, sign) in POOLS.items():
        table = science(options, file)
        yield (
            name,
            Pool(table.drop(columns=[target, "cost"], errors="ignore"), sign * table[[target]]),
        )


def pools(options):
    print_header("Top 5% found", *options.players, "Ratio")
    ratios = []
    for name, pool in read_pools(options):
        is_top = pool.Y.iloc[:, 0].rank(ascending=False).to_numpy() <= np.ceil(TOP * len(pool.Y))
        counts = [is_top[rows].sum(axis=1) for rows in map(np.array, results(pool, options))]
        ratios.append(counts[0].mean() / counts[-1].mean())
        print_row(name, *(mean_and_error(x, ".1f") for x in counts), f"{ratios[-1]:.2f}")
    print(f"\nThe geometric mean of the ratios is {gmean(ratios):.2f}.")


def ranges(options):
    print_header("Median regret (quartiles)", "Rows", *options.players, "Ratio")
    for name, (cube, least) in (TUNING_CUBES if options.tuning else CUBES).items():
        regrets = np.min(results(cube, options), axis=(2, 3)) - least
        quartiles = np.quantile(regrets, [0.5, 0.25, 0.75], axis=1)
        cells = ("{:.2g} ({:.2g} to {:.2g})".format(*each) for each in quartiles.T)
        ratio = quartiles[0, 0] / quartiles[0, -1]
        print_row(name, FIRST + cube.rounds * BATCH, *cells, f"{ratio:.2f}")


def limit(options):
    table = science(options, POOLS["arylation"][0])
    X, Y = table.iloc[:, :-2], table.iloc[:, -2:]
    in_spec, yields = (Y["cost"] <= MOST_COST).to_numpy(), Y["yield"].to_numpy()
    found = np.array(results(Pool(X, Y, at_most=MOST_COST), options))
    print_header(f"Arylation, cost at most {MOST_COST}", *options.players)
    shares, best = in_spec[found[..., FIRST:]].mean(axis=2), (in_spec * yields)[found].max(axis=2)
    print_row("Picks in spec, %", *(mean_and_error(100 * x, ".0f") for x in shares))
    print_row("Best yield in spec", *(mean_and_error(x, ".1f") for x in best))


def fronts(options):
    """BoTorch is told the reference point that scores both; Credent takes its own."""
    table = science(options, POOLS["arylation"][0])
    X, Y = table.iloc[:, :-2], table.iloc[:, -2:] * [1, -1]
    print_header("Share of the greatest hypervolume, %", *options.players)
    pool, losses = Pool(X, Y, reference=tuple(Y.min())), -Y.to_numpy()
    found = losses[np.array(results(pool, options))]
    print_row("Yield against cost", *shares_of_volume(found, losses, losses.max(axis=0)))
    cube = Cube(objectives.branin_currin, 2, 6, reference=(18.0, 6.0))
    grid = cube.values(np.mgrid[0:1:1000j, 0:1:1000j].reshape(2, -1).T)
    print_row("Branin-Currin", *shares_of_volume(results(cube, options), grid, cube.reference))


def shares_of_volume(found, everything, reference):
    whole = moocore.hypervolume(everything, ref=reference)
    for runs in found:
        yield mean_and_error(
            [100 * moocore.hypervolume(x, ref=reference) / whole for x in runs], ".1f"
        )


def cost(options):
    cube, seconds = CUBES["Hartmann-6"][0], {name: [] for name in options.players}
    for seed in range(options.seeds + 1):
        X = np.random.default_rng(seed).random((50, cube.n_inputs))
        for name, times in seconds.items():
            with threadpool_limits(1):
                start = time.process_time()
                getattr(cube, name)(X, cube.values(X), seed)
            times.append(time.process_time() - start)
    print_header("A round on 50 rows and 6 inputs", *options.players)
    # The first round pays for imports.
    print_row("Seconds on one core", *(mean_and_error(x[1:], ".2f") for x in seconds.values()))
    wait, peak = in_new_process(million)
    print(f"\n`suggest` on a million candidates: {wait:.0f} s, in a process of {peak:.2f} GB.")


def million():
    X = np.random.default_rng(0).random((1_000_000, 6))
    model = regressor(0, 1.0, n_jobs=1).fit(X[:50], objectives.hartmann(X[:50]))
    start = time.perf_counter()
    model.suggest(X, goal="min")
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main():
    parts = {part.__name__: part for part in (pools, ranges, limit, fronts, cost)}
    parser = make_parser(__doc__, data="science/")
    add_subset(parser, "--parts", parts)
    add_subset(parser, "--players", ["credent", "botorch"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--cache", help="a folder that keeps BoTorch's campaigns between runs")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)
        print()


if __name__ == "__main__":
    main()
