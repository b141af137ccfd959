"""The processor time for a campaign's round: a fit to 50 rows, and a batch of 5, on one core."""

import resource
import time
from functools import partial

import numpy as np
from common import objectives
from common.campaigns import BATCH
from common.markdown import print_header, print_row
from common.options import make_parser
from common.processes import in_new_process
from common.scoring import mean_and_error, regressor
from peers.botorch_campaigns import next_batch
from threadpoolctl import threadpool_limits

from credent import Space

ROWS = 50
INPUTS = dict.fromkeys("abcdef", (0, 1)) | {
    "flow": (1, 20),
    "time": (1, 20),
    "heat": (20, 150),
    "stirring": range(100, 1001, 100),
    "solvent": ["water", "ethanol", "toluene"],
    "gas": ["air", "argon"],
}
RULES = [
    "a + b + c + d + e + f == 1",
    "nonzero(a, b, c, d, e, f) <= 3",
    "flow * time <= 50",
    "flow / time >= 0.2",
    "not (solvent == 'water' and heat > 100)",
]


def credent(X, y, seed, inputs, **rules):
    regressor(seed, 1.0, n_jobs=1).fit(X, y).propose(
        Space(inputs, **rules), BATCH, "min", seed=seed
    )


def against_botorch(seed):
    X = np.random.default_rng(seed).random((ROWS, 6))
    y, inputs = objectives.hartmann(X), dict.fromkeys("abcdef", (0, 1))
    return partial(credent, X, y, seed, inputs), partial(next_batch, X, -y[:, None], BATCH, seed)


def under_rules(seed):
    X = Space(INPUTS, RULES).sample(ROWS, seed)
    y = (
        objectives.hartmann(X.iloc[:, :6].to_numpy())
        - X.flow * X.time / 50
        + (X.heat / 90 - 1) ** 2
    )
    plain = partial(credent, X, y, seed, INPUTS)
    return partial(plain, constraints=RULES, shared=["heat"]), plain


def seconds(work):
    with threadpool_limits(1):
        start = time.process_time()
        work()
    return time.process_time() - start


def million():
    X = np.random.default_rng(0).random((1_000_000, 6))
    model = regressor(0, 1.0, n_jobs=1).fit(X[:ROWS], objectives.hartmann(X[:ROWS]))
    start = time.perf_counter()
    model.suggest(X, goal="min")
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    wait, peak = in_new_process(million)
    print_header("A round", "Seconds", "Beside", "Its seconds", "Ratio")
    for name, other, pair in (
        ("6 inputs", "BoTorch", against_botorch),
        ("12 inputs, under every kind of rule", "the same without rules", under_rules),
    ):
        # The first round pays for imports.
        own, theirs = np.array([list(map(seconds, pair(x))) for x in range(options.seeds + 1)])[
            1:
        ].T
        cells = mean_and_error(own, ".2f"), other, mean_and_error(theirs, ".2f")
        print_row(name, *cells, f"{own.mean() / theirs.mean():.2f}")
    print(f"\n`suggest` on a million candidates: {wait:.0f} s, in a process of {peak:.2f} GB.")


if __name__ == "__main__":
    main()
