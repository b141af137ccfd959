"""A-basis and B-basis values on simulated strengths and lives, whose percentiles are known.

A bound holds if it lies under the true percentile. Its margin is its distance from the true median,
on a log scale for lives. The classical bound is the exact one for normal scatter about a line, on
that scale. It is given what Credent is not: the form of the curve, and the run-outs' true lives.
With lots it comes from an analysis of variance, and with uneven scatter from each level's own rows.
"""

from typing import NamedTuple

import numpy as np
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.scoring import regressor
from joblib import Parallel, delayed
from scipy import stats

CONTENTS = np.array([0.99, 0.9])
CONFIDENCE = 0.95
LEVELS = np.linspace(0, 1, 5)  # of the one input, at which the bounds are asked for


class Case(NamedTuple):
    """`population` is the true distribution at the LEVELS, and `classical` is (content, level)."""

    x: np.ndarray
    y: np.ndarray
    population: stats.rv_continuous
    classical: np.ndarray
    on_log_scale: bool = False
    groups: np.ndarray | None = None
    censored: np.ndarray | None = None
    monotonic: dict | None = None


def factors(n_effective, freedom):
    """The one-sided normal tolerance factors (content, ...)."""
    root = np.sqrt(n_effective)
    return stats.nct.ppf(CONFIDENCE, freedom, stats.norm.ppf(CONTENTS)[:, None] * root) / root


def about_a_line(x, y):
    line = np.polynomial.Polynomial.fit(x, y, 1)
    leverage = 1 / len(x) + (LEVELS - x.mean()) ** 2 / (len(x) * x.var())
    return line(LEVELS) - factors(1 / leverage, len(x) - 2) * np.std(y - line(x), ddof=2)


def simple(rng, population, on_log_scale=False):
    """18 to 240 rows. `population` maps inputs to their distribution."""
    x = rng.random(round(np.exp(rng.uniform(np.log(18), np.log(240)))))
    y = population(x).rvs(random_state=rng)
    classical = np.exp(about_a_line(x, np.log(y))) if on_log_scale else about_a_line(x, y)
    return Case(x, y, population(LEVELS), classical, on_log_scale)


def normal(rng):
    sd = rng.uniform(2, 8)
    return simple(rng, lambda x: stats.norm(100 - 20 * x, sd))


def lognormal(rng):
    sd = rng.uniform(0.05, 0.3)
    return simple(rng, lambda x: stats.lognorm(sd, scale=100 * np.exp(-x / 2)))


def weibull(rng):
    shape = rng.uniform(6, 30)
    return simple(rng, lambda x: stats.weibull_min(shape, scale=100 - 20 * x))


def run_outs(rng):
    """Weibull or lognormal lives, of which the longest 15% to 35% are stopped."""
    family, shape = (stats.weibull_min, rng.uniform(1.5, 4))
    if rng.random() < 0.5:
        family, shape = stats.lognorm, rng.uniform(0.3, 0.8)
    case = simple(rng, lambda x: family(shape, scale=np.exp(13 - 3 * x)), on_log_scale=True)
    stop = np.quantile(case.y, rng.uniform(0.65, 0.85))
    return case._replace(y=np.minimum(case.y, stop), censored=case.y > stop)


def three_lots(rng):
    """10 to 30 rows of each lot, whose sd is a third to three times that within a lot."""
    size, between = 5 * rng.integers(2, 7), 2 * 3 ** rng.uniform(-1, 1)
    lots, x = np.arange(3).repeat(size), np.resize(LEVELS, 3 * size)
    y = 100 - 20 * x + rng.normal(0, between, 3)[lots] + rng.normal(0, 2, len(x))
    line = np.polynomial.Polynomial.fit(x, y, 1)
    residuals = (y - line(x)).reshape(3, size)
    within = residuals.var(axis=1, ddof=1).mean()
    ratio = max(size * residuals.mean(axis=1).var(ddof=1) / within, 1)
    # Vangel's interpolation between the factors for all the rows and for the lots' means.
    pooled, by_lot, root = factors(len(x), len(x) - 1), factors(3, 2), np.sqrt(size)
    factor = pooled - by_lot / root + (by_lot - pooled) * np.sqrt(ratio / (ratio + size - 1))
    margin = factor / (1 - 1 / root) * np.sqrt(within * (ratio + size - 1) / size)
    population = stats.norm(100 - 20 * LEVELS, np.hypot(between, 2))
    return Case(x, y, population, line(LEVELS) - margin, groups=lots)


def uneven_scatter(rng):
    """8 to 30 rows a level. The sd changes 2- to 8-fold, gradually or at one end alone."""
    size, rise = rng.integers(8, 31), LEVELS ** rng.choice([1, 20])
    sds = 1.5 * rng.uniform(2, 8) ** (rise if rng.random() < 0.5 else rise[::-1])
    population = stats.norm(200 - 100 * LEVELS, sds)
    y = population.rvs((size, 5), random_state=rng)
    classical = y.mean(axis=0) - factors(size, size - 1) * y.std(axis=0, ddof=1)
    return Case(np.resize(LEVELS, y.size), y.ravel(), population, classical, monotonic={0: -1})


CASES = {x.__name__: x for x in (normal, lognormal, weibull, run_outs, three_lots, uneven_scatter)}


def fit(case, seed):
    model = regressor(seed, 1.0, n_jobs=1, monotonic=case.monotonic)
    return model.fit(case.x[:, None], case.y, groups=case.groups, censored=case.censored)


def judge(case, model):
    """Whether our and the classical bounds hold, and their margins' ratio: (3, content, level)."""
    dist = model.predict_dist(LEVELS[:, None])
    bounds = np.array([[dist.tolerance_bound(x, CONFIDENCE) for x in CONTENTS], case.classical])
    scale = np.log if case.on_log_scale else np.asarray
    margins = scale(case.population.median()) - scale(bounds)
    holds = bounds <= case.population.ppf(1 - CONTENTS[:, None])
    return np.array([*holds, margins[0] / margins[1]])


def run(name, seed):
    case = CASES[name](np.random.default_rng([seed, list(CASES).index(name)]))
    return judge(case, fit(case, seed))


def main():
    parser = make_parser(__doc__)
    add_subset(parser, "--cases", CASES)
    parser.add_argument("--problems", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0, help="tune on 1000 and up")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()

    seeds = range(options.first_seed, options.first_seed + options.problems)
    print_header("Scatter", "Basis", "Holds", "At the worst level", "Classical", "Margin ratio")
    for name in options.cases:
        results = np.array(Parallel(options.jobs)(delayed(run)(name, seed) for seed in seeds))
        for basis, (own, classical, ratios) in zip(
            "AB", results.transpose(2, 1, 0, 3), strict=True
        ):
            shares = (f"{x:.1%}" for x in (own.mean(), own.mean(axis=0).min(), classical.mean()))
            print_row(name.replace("_", " "), basis, *shares, f"{np.median(ratios):.2f}")


if __name__ == "__main__":
    main()
