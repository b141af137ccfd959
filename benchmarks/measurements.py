"""Counts, censored lives, ratings and new groups, on real tables and beside classical methods."""

import numpy as np
import pandas as pd
from common import classical
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.public_tables import as_numbers
from common.scoring import mean_and_error, regressor
from sklearn.model_selection import GroupKFold, KFold

from credent import BNNClassifier
from credent._analysis.scores import ValuePredictions

FOLDS = 5
RUN_OUT, LONG_LIFE = 250, 300
# The target, the group, and any columns to leave out.
GROUPS = {
    "science/arylation_yield_cost": ("yield", "ligand", "cost"),
    "statistics/cake": ("angle", "replicate"),
    "statistics/Theoph": ("conc", "Subject"),
    "statistics/ChickWeight": ("weight", "Chick"),
    "statistics/epil": ("y", "subject"),
}


def read(options, name):
    table = pd.read_csv(options.data / f"{name}.csv")
    return table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))


def folds(options, n_rows, repeats=1):
    for repeat in range(repeats):
        splitter = KFold(FOLDS, shuffle=True, random_state=options.seed + repeat)
        yield from splitter.split(np.arange(n_rows))


def counts(options, name, target, exposure=None, left_out=()):
    X = read(options, f"statistics/{name}").drop(columns=list(left_out))
    y, amounts = (
        X.pop(target).to_numpy(),
        X.pop(exposure).to_numpy() if exposure else np.ones(len(X)),
    )
    for fit, held in folds(options, len(X), repeats=4 if len(X) < 100 else 1):
        model = regressor(options.seed, options.effort, likelihood="count")
        model.fit(X.iloc[fit], y[fit], exposure=amounts[fit])
        split = as_numbers(X.iloc[fit], y[fit], X.iloc[held], y[held])
        yield (
            model.predict_dist(X.iloc[held], exposure=amounts[held]).logpdf(y[held]),
            classical.negative_binomial(*split, amounts[fit], amounts[held]),
        )


def lives(options, name, observed, likelihood, weibull):
    X = read(options, f"statistics/{name}").drop(columns="fail", errors="ignore")
    y, censored = X.pop("time").to_numpy(float), 1 - X.pop(observed).to_numpy()
    for fit, held in folds(options, len(X), repeats=4):
        model = regressor(options.seed, options.effort, likelihood=likelihood)
        dist = model.fit(X.iloc[fit], y[fit], censored=censored[fit]).predict_dist(X.iloc[held])
        split = as_numbers(X.iloc[fit], y[fit], X.iloc[held], y[held])
        yield (
            ValuePredictions.of(dist, y[held, None], censored[held, None]).logpdf[:, 0],
            classical.accelerated_failure(*split, censored[fit], censored[held], weibull),
        )


def ratings(options):
    X = read(options, "statistics/WVS")
    y = X.pop("poverty").map({"Too Little": 0, "About Right": 1, "Too Much": 2}).to_numpy(int)
    for fit, held in folds(options, len(X)):
        model = BNNClassifier(ordered=True, effort=options.effort, random_state=options.seed)
        chances = model.fit(X.iloc[fit], y[fit]).predict_proba(X.iloc[held])
        split = as_numbers(X.iloc[fit], y[fit], X.iloc[held], y[held])
        yield np.log(chances[np.arange(len(held)), y[held]]), classical.proportional_odds(*split)


def versus_classical(options):
    print_header("Table", "Likelihood", "Peer", "Credent", "The peer", "Difference")
    runs = {
        ("epil", "count", "negative binomial"): counts(options, "epil", "y", left_out=["subject"]),
        ("Insurance", "count", "negative binomial"): counts(
            options, "Insurance", "Claims", "Holders"
        ),
        ("NMES1988", "count", "negative binomial"): counts(options, "NMES1988", "visits"),
        ("WVS", "ordered", "proportional odds"): ratings(options),
    }
    for name, observed in (("motors", "cens"), ("capacitor", "status")):
        runs[name, "lognormal", "lognormal life"] = lives(
            options, name, observed, "lognormal", False
        )
        runs[name, "auto", "Weibull life"] = lives(options, name, observed, "auto", True)
    for labels, run in runs.items():
        ours, theirs = map(np.concatenate, zip(*run, strict=True))
        means = (f"{scores.mean():.3f}" for scores in (ours, theirs))
        print_row(*labels, *means, mean_and_error(ours - theirs, "+.3f"))


def creep(options):
    X = read(options, "science/creep_ni").drop(columns="alloy")
    life = X.pop("creep_rupture_life").to_numpy()
    print_header("Likelihood", "Long lives covered", f"Chance above {LONG_LIFE} h", "True share")
    for likelihood in ("auto", "lognormal"):
        covered, chances = np.empty((2, len(life)))
        for fit, held in folds(options, len(X)):
            model = regressor(options.seed, options.effort, likelihood=likelihood)
            model.fit(X.iloc[fit], np.minimum(life[fit], RUN_OUT), censored=life[fit] > RUN_OUT)
            dist = model.predict_dist(X.iloc[held])
            covered[held], chances[held] = (
                abs(dist.cdf(life[held]) - 0.5) <= 0.45,
                1 - dist.cdf(LONG_LIFE),
            )
        share, truth = covered[life > RUN_OUT].mean(), np.mean(life > LONG_LIFE)
        print_row(likelihood, f"{share:.0%}", f"{chances.mean():.3f}", f"{truth:.3f}")


def new_groups(options):
    print_header("Table", "Left out", "Groups", "Coverage", "Of the worst fold")
    for name, (target, group, *left_out) in GROUPS.items():
        X = read(options, name).drop(columns=left_out).astype({group: "category"})
        y, n_groups, shares, sizes = X.pop(target), X[group].nunique(), [], []
        for fit, held in GroupKFold(min(n_groups, 12)).split(X, groups=X[group]):
            model = regressor(options.seed, options.effort).fit(X.iloc[fit], y.iloc[fit])
            lower, upper = model.predict_dist(X.iloc[held]).interval(0.9)
            shares.append(y.iloc[held].between(lower, upper).mean())
            sizes.append(len(held))
        overall = np.average(shares, weights=sizes)
        print_row(name.split("/")[1], group, n_groups, f"{overall:.0%}", f"{min(shares):.0%}")


def main():
    parts = {part.__name__: part for part in (creep, versus_classical, new_groups)}
    parser = make_parser(__doc__, data="science/ and statistics/", effort=1.0)
    parser.add_argument("--seed", type=int, default=0, help="of the folds and the fits")
    add_subset(parser, "--parts", parts)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)
        print()


if __name__ == "__main__":
    main()
