"""Score against processor time on the real tables, split at random, beside bagged CatBoost.

Credent's time is that of a fit, its verdict and a prediction. It runs at a ladder of efforts, and
with the longer fits of an earlier commit. Scores are the CRPS, or the log loss for classes.
"""

from pathlib import Path

import pandas as pd
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.public_tables import ALL_CLASSES, ALL_VALUES, as_numbers, read_table, split
from common.regressors import peer_scores, release_scores
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from peers import credent_release
from scipy.stats import gmean

EARLIER, PEER = "4a731c6", "CatBoost"
LADDER = {"effort 0.1": 0.1, "effort 0.3": 0.3, "default": 1.0}
GROUPS = {"Values: CRPS": ALL_VALUES, "Classes: log loss": ALL_CLASSES}
PLOT = Path(__file__).parents[1] / "docs" / "images" / "against-boosting.png"


def ratios(name, options):
    """By model, the score over the earlier commit's, the time over CatBoost's, and the verdict."""
    rows, seed = split(*read_table(options.data, name), "random", tuning=False), 0
    credent_release.load_libraries()
    found = {rung: credent_release.scores(*rows, seed, effort) for rung, effort in LADDER.items()}
    found[EARLIER] = release_scores(options.earlier_python, rows, seed)
    found |= peer_scores(options.peer_python, [PEER], [as_numbers(*rows)])[0]
    table = pd.DataFrame(found).T.astype(float)
    scores = table["crps" if name in ALL_VALUES else "log_loss"]
    return table.assign(score=scores / scores[EARLIER], time=table.seconds / table.seconds[PEER])


def means(tables):
    return pd.concat(tables)[["time", "score"]].groupby(level=0, sort=False).agg(gmean)


def plot(groups, path):
    figure = Figure(figsize=(4 * len(groups), 3.3), layout="constrained")
    panels = figure.subplots(1, len(groups), squeeze=False)[0]
    for axes, (title, table) in zip(panels, groups.items(), strict=True):
        axes.plot(*table.loc[list(LADDER)].to_numpy().T, "o-", ms=4, label="Credent, by effort")
        axes.plot(*table.loc["default"], "C0*", ms=13, label="Credent, default")
        axes.plot(*table.loc[EARLIER], "C2D", label=f"Credent at {EARLIER}")
        axes.plot(*table.loc[PEER], "C1s", label=PEER)
        axes.set(title=title, xlabel="Processor time, over CatBoost's")
        axes.set_xlim(left=0)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel(f"Score, over {EARLIER}'s")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=150)


def main():
    parser = make_parser(__doc__, data="tables/, science/ and statistics/")
    parser.add_argument("--peer-python", required=True, help="one with peers/regressors.txt")
    parser.add_argument("--earlier-python", required=True, help=f"one with Credent at {EARLIER}")
    add_subset(parser, "--sets", ALL_VALUES | ALL_CLASSES)
    parser.add_argument("--plot", type=Path, default=PLOT)
    options = parser.parse_args()
    runs = Parallel(-1, return_as="generator")(delayed(ratios)(x, options) for x in options.sets)

    print_header("Table", f"Score over {EARLIER}'s", "Seconds", "Over CatBoost's", "OK")
    tables = {}
    for name, table in zip(options.sets, runs, strict=True):
        tables[name], own = table, table.loc["default"]
        print_row(name, *(f"{x:.2f}" for x in (own.score, own.seconds, own.time)), bool(own.ok))
    groups = {
        title: means(members)
        for title, names in GROUPS.items()
        if (members := [table for name, table in tables.items() if name in names])
    }
    print()
    print_header("Tables", "Model", "Time over CatBoost's", f"Score over {EARLIER}'s")
    for title, table in (groups | {"All": means(tables.values())}).items():
        for model, row in table.iterrows():
            print_row(title, model, f"{row.time:.2f}", f"{row.score:.3f}")
    plot(groups, options.plot)


if __name__ == "__main__":
    main()
