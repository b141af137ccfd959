"""Whole campaigns beside BoTorch and BayBE, judged by regret.

The problems have candidate sets (pools), continuous ranges, a limit, several goals or related rows.
Each campaign starts from 10 random rows and adds batches of 5. Defaults are chosen on the seeds
from 100, and on the functions of --tuning. The last table compares the expected gain with the true
regret.
"""

from dataclasses import replace

import moocore
import numpy as np
import pandas as pd
from common import objectives
from common.campaigns import BATCH, FIRST, CandidateSet, Cube, Related, run_campaign, run_campaigns
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.pools import REAL_POOLS, read_pools
from common.scoring import mean_and_error
from joblib import Memory
from scipy.stats import sem

MAX_COST = 0.06
# The noise is a tenth of Branin's sd, and a quarter of Hartmann's.
CUBES = {
    "Branin": Cube(objectives.branin, 2, 6, 0.397887),
    "Branin, noise 5": Cube(objectives.branin, 2, 6, 0.397887, 5.0),
    "Hartmann-6": Cube(objectives.hartmann, 6, 10, -3.32237),
    "Hartmann-6, noise 0.1": Cube(objectives.hartmann, 6, 10, -3.32237, 0.1),
}
TUNING_CUBES = {
    "Six-hump camel": Cube(objectives.six_hump_camel, 2, 6, -1.031628),
    "Ackley-4, noise 0.2": Cube(objectives.ackley, 4, 8, 0.0, 0.2),
    "Styblinski-Tang-3": Cube(objectives.styblinski_tang, 3, 8, -117.4985),
}


class Runs:
    """Runs the campaigns, and keeps Credent's forecasts by the problem's name."""

    def __init__(self, options):
        self.options, self.forecasts = options, []
        self.seeds = range(options.first_seed, options.first_seed + options.seeds)
        self.memory = Memory(options.cache, verbose=0)

    def table(self, file):
        return pd.read_csv(self.options.data / file)

    def wanted(self, problems):
        return {name: x for name, x in problems.items() if name in (self.options.only or [name])}

    def own(self, name, problem):
        campaigns = run_campaigns(problem, "credent", self.seeds, self.options.jobs)
        for seed, each in enumerate(campaigns):
            self.forecasts += [{"problem": name, "seed": seed, **x} for x in each.forecasts]
        return np.array([each.found for each in campaigns])

    def both(self, name, problem):
        """Return what each method found with each seed."""
        found = [self.own(name, problem)] if "credent" in self.options.players else []
        if "botorch" in self.options.players:
            campaigns = run_campaigns(
                problem, "botorch", self.seeds, self.options.jobs, self.memory.cache(run_campaign)
            )
            found.append(np.array([each.found for each in campaigns]))
        return found

    def baybe(self, problem):
        """By name, unless it has no environment."""
        if (python := self.options.peer_python) is None:
            return {}
        campaigns = self.memory.cache(CandidateSet.baybe)(problem, python, self.seeds)
        return {"BayBE": np.array([each.found for each in campaigns])}


def regrets(candidates, found):
    """Return (seed,): the gap to the best after each round, averaged, as a share of the range."""
    y = candidates.Y.iloc[:, 0].to_numpy()
    bests = np.maximum.accumulate(y[found], axis=1)[:, FIRST + BATCH - 1 :: BATCH]
    return (y.max() - bests).mean(axis=1) / np.ptp(y)


def pools(runs):
    players = runs.options.players
    print_header("Regret", *players, *["Difference"] * (len(players) > 1))
    by_pool = {}
    for name, (X, Y) in runs.wanted(read_pools(runs.options.data)).items():
        candidates = CandidateSet(X, Y)
        each = np.array([regrets(candidates, found) for found in runs.both(name, candidates)])
        print_paired(name, each)
        by_pool[name] = each.mean(axis=1)
    real = [means for name, means in by_pool.items() if name in REAL_POOLS]
    if real:
        print_paired(f"The {len(real)} real pools", np.transpose(real))
    print_paired(f"All {len(by_pool)} pools", means := np.transpose(list(by_pool.values())))
    if len(players) > 1:
        ratio = means[0].mean() / means[1].mean()
        error = sem(means[0] - ratio * means[1]) / means[1].mean()  # by the delta method
        print(f"\nThe ratio of the mean regrets is {ratio:.2f} ± {error:.2f}.")


def print_paired(name, values):
    """`values` are (player, seed or pool). The standard error is over the second axis."""
    difference = [mean_and_error(values[0] - values[1], "+.3f")] if len(values) > 1 else []
    print_row(name, *(f"{each.mean():.3f}" for each in values), *difference)


def molecules(runs):
    table = runs.table("chemistry/buchwald_hartwig.csv")
    candidates = CandidateSet(table.iloc[:, :4], table[["yield"]])
    found = {}
    for kind in ("molecule", "category") if "credent" in runs.options.players else ():
        described = replace(candidates, columns=dict.fromkeys(candidates.X, kind))
        found[f"Credent, by {kind}"] = runs.own(f"buchwald_hartwig, by {kind}", described)
    print_header("buchwald_hartwig", "Regret")
    for name, rows in (found | runs.baybe(candidates)).items():
        print_row(name, mean_and_error(regrets(candidates, rows), ".3f"))


def related(runs):
    table = runs.table("chemistry/amidation.csv")
    X, y = table.iloc[:, :-1], table["yield"].to_numpy()
    candidates = Related(X, table[["yield"]], columns=dict.fromkeys(X, "molecule"))
    variants = {
        "with related rows": candidates,
        "without them": replace(candidates, n_related=0),
        "with their yields shuffled": replace(candidates, is_shuffled=True),
    }
    variants = variants if "credent" in runs.options.players else {}
    found = {f"Credent, {x}": runs.own(f"amidation, {x}", each) for x, each in variants.items()}
    bests = np.array([y[candidates.start(seed)[1]].max() for seed in runs.seeds])
    print_header("amidation", "Regret of the best yield")
    for name, rows in (found | runs.baybe(candidates)).items():
        own = y[rows[:, -candidates.rounds * candidates.batch :]]
        print_row(name, mean_and_error(bests - own.max(axis=1), ".1f"))


def ranges(runs):
    print_header("Median regret (quartiles)", "Rows", *runs.options.players, "Ratio")
    for name, cube in runs.wanted(TUNING_CUBES if runs.options.tuning else CUBES).items():
        gaps = np.min(runs.both(name, cube), axis=(2, 3)) - cube.least
        quartiles = np.quantile(gaps, [0.5, 0.25, 0.75], axis=1)
        cells = ("{:.2g} ({:.2g} to {:.2g})".format(*each) for each in quartiles.T)
        ratio = quartiles[0, 0] / quartiles[0, -1]
        print_row(name, FIRST + cube.rounds * BATCH, *cells, f"{ratio:.2f}")


def limit(runs):
    table = runs.table(REAL_POOLS["arylation"][0])
    X, Y = table.iloc[:, :-2], table.iloc[:, -2:]
    in_spec, yields = (Y["cost"] <= MAX_COST).to_numpy(), Y["yield"].to_numpy()
    found = np.array(runs.both("limit", CandidateSet(X, Y, at_most=MAX_COST)))
    print_header(f"Arylation, cost at most {MAX_COST}", *runs.options.players)
    shares, best = in_spec[found[..., FIRST:]].mean(axis=2), (in_spec * yields)[found].max(axis=2)
    print_row("Picks in spec, %", *(mean_and_error(100 * x, ".0f") for x in shares))
    print_row("Best yield in spec", *(mean_and_error(x, ".1f") for x in best))


def fronts(runs):
    """BoTorch is given the reference point that scores both, and Credent chooses its own."""
    print_header("Share of the greatest hypervolume, %", *runs.options.players)
    files = {
        "arylation": (REAL_POOLS["arylation"][0], [1, -1]),
        "nanoparticles": ("chemistry/nanoparticles.csv", [1, 1, -1]),
    }
    for name, (file, signs) in runs.wanted(files).items():
        table = runs.table(file)
        X, Y = table.iloc[:, : -len(signs)], table.iloc[:, -len(signs) :] * signs
        losses = -Y.to_numpy()
        found = losses[np.array(runs.both(name, CandidateSet(X, Y, reference=tuple(Y.min()))))]
        print_row(name, *shares_of_volume(found, losses, losses.max(axis=0)))
    cubes = {"Branin-Currin": Cube(objectives.branin_currin, 2, 6, reference=(18.0, 6.0))}
    for name, cube in runs.wanted(cubes).items():
        grid = cube.values(np.mgrid[0:1:1000j, 0:1:1000j].reshape(2, -1).T)
        print_row(name, *shares_of_volume(runs.both(name, cube), grid, cube.reference))


def shares_of_volume(found, everything, reference):
    whole = moocore.hypervolume(everything, ref=reference)
    for runs in found:
        yield mean_and_error(
            [100 * moocore.hypervolume(x, ref=reference) / whole for x in runs], ".1f"
        )


def print_forecasts(forecasts):
    """Gains are shares of the range. A campaign stops at the first round that advises it to."""
    titles = "Rounds", "Expected gain", "True regret", "Bound held", "Told to stop", "Correctly"
    print_header("Left to gain", *titles)
    for name, rounds in [*forecasts.groupby("problem", sort=False), ("All", forecasts)]:
        stops = rounds[rounds.is_small].groupby(["problem", "seed"]).head(1)
        said, true = ((rounds[x] / rounds.span).mean() for x in ("expected", "regret"))
        held = np.mean(rounds.regret <= rounds.upper_bound + 1e-3 * rounds.span)
        rightly = np.sum(stops.regret < 0.05 * stops.span)
        print_row(
            name, len(rounds), f"{said:.1%}", f"{true:.1%}", f"{held:.0%}", len(stops), rightly
        )


def main():
    parts = {part.__name__: part for part in (pools, molecules, related, ranges, limit, fronts)}
    parser = make_parser(__doc__, data="science/, chemistry/ and corpus/")
    add_subset(parser, "--parts", parts)
    add_subset(parser, "--players", ["credent", "botorch"])
    parser.add_argument("--peer-python", help="one with peers/baybe.txt; without it, no BayBE")
    parser.add_argument("--only", nargs="+", help="the problems to run, by their rows' names")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--cache", help="a folder that keeps the peers' campaigns between runs")
    runs = Runs(parser.parse_args())
    for name in runs.options.parts:
        parts[name](runs)
        print()
    if runs.forecasts:
        print_forecasts(pd.DataFrame(runs.forecasts))


if __name__ == "__main__":
    main()
