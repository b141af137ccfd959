"""Several results: what known ones are worth, the sampled correlations, and the time of a fit.

known: the error in the last target when a new row's others are known, beside two layouts by hand.
    One fits that target with the others as inputs, and the other leaves them out.
unrelated: the same for targets with independent errors, over the error without known results.
screened: the same, where the last target was measured only in the 30% of 120 rows with the highest
    first. Errors are the CRPS over that of a fit of the last target alone.
correlations: a sampled correlation at one input, less that of the table's own noise (the bias). The
    largest gap is from the true correlation, and in brackets from the table's own.
time: the processor time of a fit of all the targets, over that of a fit of each one.
curves: the resin's later viscosities, given its earlier ones, by four-fold cross-validation.
"""

import time

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.scoring import regressor

from credent._analysis.scores import LEVEL, ValuePredictions, coverage

N_NEW = 400
KINDS = ("plain", "log scale", "censored", "rounded", "bounded", "counts")
RELATIONS = ("squared", "two fidelities", "curved fidelities", "five with holes")


def smooth(X):
    return np.column_stack(
        [np.sin(4 * X[:, 0]) + X[:, 1] * X[:, 2], 2 * X[:, 0] * np.cos(3 * X[:, 1]) + X[:, 3]]
    )


def correlated(kind, X, correlation, rng):
    """Two targets, whose noise has this correlation before the second is recorded."""
    noise = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], len(X))
    y = smooth(X) + noise / 2
    if kind == "counts":
        return rng.poisson(np.exp(2.5 + y)).astype(float)
    recorded = {
        "log scale": np.exp(y[:, 1]),
        "censored": y[:, 1] + 10,
        "rounded": np.round(1.5 * y[:, 1]),
        "bounded": np.maximum(y[:, 1], 0.2),
    }
    return np.column_stack([y[:, 0], recorded.get(kind, y[:, 1])])


def simulated(name, seed, n=150, correlation=0.9, recorded_as=None):
    """Return X and y as the fit sees them, and X and y of new rows."""
    rng = np.random.default_rng([seed, (*KINDS, *RELATIONS).index(name)])
    X, noise = rng.random((n + N_NEW, 4)), rng.standard_normal((n + N_NEW, 6))
    rough = np.sin(9 * X[:, 0] + 5 * X[:, 1] * X[:, 2]) + 2 * X[:, 3]
    if name in KINDS:
        y = correlated(recorded_as or name, X, correlation, rng)
    elif name == "squared":
        y = np.c_[noise[:, 0], noise[:, 0] ** 2 + smooth(X)[:, 1] + noise[:, 1] / 5]
    elif name == "two fidelities":
        y = np.c_[rough, 2 * rough - 3 * X[:, 0] + X[:, 1] ** 2 + noise[:, 0] / 20]
    elif name == "curved fidelities":
        y = np.c_[rough, np.sin(1.5 * rough) * (1 + X[:, 0]) + noise[:, 0] / 20]
    else:
        y = np.c_[smooth(X), rough, smooth(X[:, ::-1])] + 0.6 * noise[:, 5:] + noise[:, :5] / 4
    X, y = pd.DataFrame(X).add_prefix("x"), pd.DataFrame(y).add_prefix("y")
    seen = y[:n].copy()
    if "fidelities" in name:
        seen.iloc[30:, -1] = np.nan
    if "holes" in name:
        seen = seen.mask(np.argsort(rng.random(seen.shape)) < 2)
    return X[:n], seen, X[n:], y[n:]


def jura(data):
    table = pd.read_csv(data / "joint" / "jura.csv")
    X, y, is_new = table[["Xloc", "Yloc"]], table[["Ni", "Zn", "Cd"]], table.split != "train"
    return X, y.assign(Cd=y.Cd.mask(is_new)), X[is_new], y[is_new]


def cofs(data, seed, is_reversed=False):
    """300 materials have the cheap result, and 30 of them the costly one."""
    table = pd.read_csv(data / "joint" / "cofs_two_fidelities.csv", index_col="cof")
    table = table.sample(frac=1, random_state=seed)
    X, y = table.iloc[:, :-2], table[["selectivity_low", "selectivity_high"]]
    seen = y[:300].copy()
    seen.iloc[30:, 1] = np.nan
    order = y.columns[::-1] if is_reversed else y.columns
    return X[:300], seen[order], X[300:], y[order][300:]


def resin(data):
    table = pd.read_csv(data / "joint" / "resin_viscosity.csv")
    return table.iloc[:, :5], table.iloc[:, 5:]


def fit(name, X, y, seed):
    fields = {}
    if name == "censored":
        limits = np.r_[np.full(y.shape[1] - 1, -np.inf), 10.2]
        y, fields = y.clip(lower=limits), {"censored": -1 * (y < limits)}
    likelihood = "count" if name == "counts" else "auto"
    return regressor(seed, 1.0, n_jobs=1, likelihood=likelihood).fit(X, y, **fields)


def error(name, predicted, y):
    """The MAE on Jura, as published, and otherwise the RMSE, of the last target."""
    errors = predicted[:, -1] - y.iloc[:, -1].to_numpy()
    return np.abs(errors).mean() if name == "Jura" else np.sqrt(np.mean(errors**2))


def known_errors(name, table, seed):
    """The errors alone, by hand and with known results, and the last two's coverage."""
    X, y, new, truth = table
    rows, others = y.iloc[:, -1].notna(), y.columns[:-1]
    alone = fit(name, X[rows], y[rows].iloc[:, -1:], seed).predict(new)
    by_hand = fit(name, X.join(y[others])[rows], y[rows].iloc[:, -1:], seed)
    dist = fit(name, X, y, seed).predict_dist(new, known=truth[others])
    by_hand = by_hand.predict_dist(new.join(truth[others]))
    errors = (error(name, x, truth) for x in (alone, by_hand.mean, dist.mean))
    return *errors, covered(name, by_hand, truth.iloc[:, -1:]), covered(name, dist, truth)


def covered(name, dist, truth):
    """The last target's coverage. A discrete value counts by its share inside the interval."""
    if name == "rounded":  # its probability is spread over its step
        return coverage(dist.cdf(truth - 0.5), dist.cdf(truth + 0.5), LEVEL)[:, -1].mean()
    return ValuePredictions.of(dist, truth.to_numpy()).coverage(-1)


def with_error(values, form=".2f"):
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    return f"{np.mean(values):{form}} ± {error:{form.lstrip('+')}}"


def known(data, seeds):
    tables = {
        "Jura": lambda _: jura(data),
        "COFs": lambda seed: cofs(data, seed),
        "COFs, cheap from costly": lambda seed: cofs(data, seed, is_reversed=True),
        **{name: lambda seed, name=name: simulated(name, seed) for name in (*KINDS, *RELATIONS)},
    }
    print_header(
        "Table", "Alone", "By hand", "Known", "Over the best by hand", "Coverage (by hand)"
    )
    for name, table in tables.items():
        *errors, of_hand, held = np.transpose(
            [known_errors(name, table(seed), seed) for seed in seeds]
        )
        ratios = errors[2] / min(errors[:2], key=np.mean)
        means = (f"{x.mean():.3f}" for x in errors)
        print_row(name, *means, with_error(ratios), f"{held.mean():.0%} ({of_hand.mean():.0%})")


def unrelated(_, seeds):
    print_header("Rows", "Error with the other known, over none", "None, over a fit of one target")
    for n in (20, 50, 150):
        ratios = []
        for seed in range(seeds.start, seeds.start + 16 * len(seeds)):
            X, y, new, truth = simulated("plain", seed, n, correlation=0)
            model = fit("plain", X, y, seed)
            means = model.predict_dist(new, known=truth[["y0"]]).mean, model.predict(new)
            alone = fit("plain", X, y[["y1"]], seed).predict(new)
            errors = np.array([error("plain", x, truth) for x in (*means, alone)])
            ratios.append(errors[:2] / errors[1:])
        print_row(n, *(with_error(x, ".3f") for x in np.transpose(ratios)))


def screened(_, seeds):
    titles = "Error", "Coverage (a fit alone)", "Error with the other known", "Its coverage"
    print_header("Correlation of the noise", *titles)
    for correlation in (0.9, 0.5, 0):
        errors, held = [], []
        for seed in range(seeds.start, seeds.start + 2 * len(seeds)):
            X, y, new, truth = simulated("plain", seed, 120, correlation)
            rows = y.y0 > y.y0.quantile(0.7)
            model = fit("plain", X, y.assign(y1=y.y1[rows]), seed)
            alone = fit("plain", X[rows], y[rows][["y1"]], seed).predict_dist(new)
            dists = alone, model.predict_dist(new), model.predict_dist(new, known=truth[["y0"]])
            pairs = list(zip(dists, (truth[["y1"]], truth, truth), strict=True))
            errors.append([dist.crps(x.to_numpy())[:, -1].mean() for dist, x in pairs])
            held.append([covered("plain", *pair) for pair in pairs])
        errors, held = np.transpose(errors), np.mean(held, axis=0)
        own, given = (with_error(x / errors[0]) for x in errors[1:])
        print_row(correlation, own, f"{held[1]:.0%} ({held[0]:.0%})", given, f"{held[2]:.0%}")


def correlation_gaps(kind, seed, n, stated):
    """The sampled correlation at one input, less the true one and that of the table's own noise."""
    X, y, *_ = simulated(kind, seed, n, stated)
    noise = simulated(kind, seed, n, stated, recorded_as="plain")[1] - smooth(X.to_numpy())
    own, point = noise.corr().iloc[0, 1], [[0.5] * 4]
    dist = fit(kind, X, y, seed).predict_dist(pd.DataFrame(point, columns=X.columns))
    truths = (
        correlated(kind, np.repeat(point, 10**5, 0), x, np.random.default_rng(0))
        for x in (stated, own)
    )
    sampled = np.corrcoef(dist.sample(30_000, seed=0)[:, 0].T)[0, 1]
    return [sampled - np.corrcoef(x.T)[0, 1] for x in truths]


def correlations(_, seeds):
    stated = -0.7, 0, 0.5, 0.95
    print_header("Second target", "Rows", *(f"Bias at {x}" for x in stated), "Largest gap")
    for kind, n in (*((kind, 300) for kind in KINDS), ("plain", 60), ("plain", 25)):
        gaps = np.array([[correlation_gaps(kind, seed, n, x) for seed in seeds] for x in stated])
        largest = "{:.2f} ({:.2f})".format(*np.abs(gaps).max(axis=(0, 1)))
        print_row(kind, n, *(with_error(x, "+.2f") for x in gaps[..., 1]), largest)


def seconds(X, y, seed=0):
    """The processor time of a fit, and of that fit with its verdict."""
    start = time.process_time()
    model = fit("plain", X, y, seed)
    middle = time.process_time()
    repr(model.diagnostics_)
    return middle - start, time.process_time() - start


def times(data, seeds):
    tables = {"Jura": lambda _: jura(data), "COFs": lambda seed: cofs(data, seed)}
    tables["Resin"] = lambda _: resin(data)
    tables |= {x: lambda seed, x=x: simulated(x, seed) for x in ("plain", "five with holes")}
    seconds(*simulated("plain", 0, n=30)[:2])  # loads the libraries
    print_header(
        "Table", "Targets", "One, s", "All, s", "Ratio", "With the verdicts", "Over the slowest one"
    )
    for name, table in tables.items():
        each, every = [], []
        for seed in seeds:
            X, y, *_ = table(seed)
            some = y.columns[:: max(1, y.shape[1] // 5)]
            each.append([seconds(X[y[x].notna()], y[x].dropna(), seed) for x in some])
            every.append(seconds(X, y, seed))
        each, every = np.mean(each, axis=0), np.mean(every, axis=0)
        one = each.mean(axis=0)
        figures = one[0], every[0], *(every / one), every[0] / each[:, 0].max()
        print_row(name, y.shape[1], *(f"{x:.1f}" for x in figures))


def curves(data, seeds):
    X, y = resin(data)
    y = y.iloc[:, :46]  # up to 101 s, as in the source; the rheometer changes its mode later
    n_known = 0, 10, 25
    quantiles = np.empty((len(n_known), 3, len(seeds), *y.shape))
    for i, seed in enumerate(seeds):
        folds = np.random.default_rng(seed).permutation(len(X)) % 4
        for is_new in folds == np.arange(4)[:, None]:
            model = fit("plain", X[~is_new], y[~is_new], seed)
            for found, n in zip(quantiles, n_known, strict=True):
                known = y[is_new].iloc[:, :n] if n else None
                dist = model.predict_dist(X[is_new], known=known)
                found[:, i, is_new] = dist.quantile([0.5, 0.05, 0.95])
    truth = y.to_numpy()[:, 25:]
    print_header("Known", "Error factor from 61 s to 101 s", "Coverage, %")
    for n, (median, lower, upper) in zip(n_known, quantiles[..., 25:], strict=True):
        factor = np.exp(np.mean(np.log(median / truth) ** 2) ** 0.5)
        by_row = 100 * ((lower <= truth) & (truth <= upper)).mean(axis=(0, 2))
        print_row(f"The first {n} times", f"{factor:.3f}", with_error(by_row, ".0f"))


PARTS = {"known": known, "unrelated": unrelated, "screened": screened}
PARTS |= {"correlations": correlations, "time": times, "curves": curves}


def main():
    parser = make_parser(__doc__, data="joint/")
    add_subset(parser, "--parts", PARTS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0, help="tune on 100 and up")
    options = parser.parse_args()
    for part in options.parts:
        PARTS[part](options.data, range(options.first_seed, options.first_seed + options.seeds))
        print()


if __name__ == "__main__":
    main()
