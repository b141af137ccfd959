"""Real tables, split at random and at the edge of the data, beside the first release and peers.

At random, a third of the rows is held out. At the edge, the quarter is held out that lies furthest
along the numeric input with the strongest rank correlation, at the end where the target is high.
For choosing defaults, --tuning takes the low end and other seeds.
"""

import pandas as pd
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.public_tables import ALL_CLASSES, ALL_VALUES, as_numbers, read_table, split
from common.regressors import peer_scores, release_scores
from joblib import Memory, Parallel, delayed
from peers import credent_release
from scipy.stats import gmean

RELEASE, PEERS = "c9bb798", ("CatBoost", "BART", "GP")


def others(rows, seed, peers, peer_python, release_python):
    names = [name for name in peers if rows[1].dtype.kind != "i" or name == "CatBoost"]
    release = release_scores(release_python, rows, seed)
    return {RELEASE: release} | peer_scores(peer_python, names, [as_numbers(*rows)])[0]


def all_scores(name, where, options):
    rows, seed = split(*read_table(options.data, name), where, options.tuning), 100 * options.tuning
    cached = Memory(options.cache, verbose=0).cache(
        others, ignore=["peer_python", "release_python"]
    )
    found = cached(rows, seed, options.peers, options.peer_python, options.release_python)
    if not options.peers_only:
        found = {"Credent": credent_release.scores(*rows, seed, options.effort)} | found
    return pd.DataFrame(found).astype(float)


def print_table(title, names, where, score, options):
    """Scores are ratios to the first release's, with the coverage of 90% intervals in brackets."""
    runs = (delayed(all_scores)(name, where, options) for name in names)
    tables = []
    for name, table in zip(names, Parallel(-1, return_as="generator")(runs), strict=True):
        if not tables:
            print_header(title, *table)
        table.loc[score] /= table.loc[score, RELEASE]
        tables.append(table)
        cells = (
            f"{x[score]:.2f}"
            + (f" ({x.coverage:.0%})" if score == "crps" else "")
            + (" not OK" if x.ok == 0 else "")
            for _, x in table.items()
        )
        print_row(name, *cells)
    by_score = pd.concat(tables).groupby(level=0)
    print_row("**Geometric mean**", *(f"{x:.3f}" for x in gmean(by_score.get_group(score))))
    if score == "crps":
        coverage = by_score.get_group("coverage")
        print_row("**Mean coverage**", *(f"{x:.1%}" for x in coverage.mean()))
        print_row("**Least coverage**", *(f"{x:.0%}" for x in coverage.min()))
    print()


def main():
    parser = make_parser(__doc__, data="tables/, science/ and statistics/", effort=1.0)
    parser.add_argument("--peer-python", required=True, help="one with peers/regressors.txt")
    parser.add_argument("--release-python", required=True, help=f"one with Credent at {RELEASE}")
    add_subset(parser, "--sets", ALL_VALUES | ALL_CLASSES)
    add_subset(parser, "--parts", ["edge", "random", "classes"])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--cache", help="a folder that keeps the peers' scores between runs")
    parser.add_argument("--peers-only", action="store_true", help="only fill that folder")
    options = parser.parse_args()
    parts = {
        "edge": ("CRPS at the edge", ALL_VALUES, "edge", "crps"),
        "random": ("CRPS at random", ALL_VALUES, "random", "crps"),
        "classes": ("Log loss at random", ALL_CLASSES, "random", "log_loss"),
    }
    for title, group, where, score in map(parts.get, options.parts):
        if names := [name for name in options.sets if name in group]:
            print_table(title, names, where, score, options)


if __name__ == "__main__":
    main()
