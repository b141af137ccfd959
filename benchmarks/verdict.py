"""Whether a fit's reported scores and verdict are right, on the problems of common/simulated.py.

Each fit is compared with 1,000 new rows. It is good if its 90% intervals cover at least 85% of
them, and its CRPS is within 1.1 times its best member's. The defaults were chosen on seeds below
1,000.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.options import make_parser
from common.simulated import TEST_ROWS, simulate, simulate_classes, simulate_noise_free
from joblib import Parallel, delayed
from scipy.stats import gmean

from credent import BNNClassifier, BNNRegressor
from credent._analysis.scores import ValuePredictions
from credent._ensemble.ensemble import Ensemble
from credent._fitting.functions import predictive_distribution

# With the share of `--problems` that each gets.
GENERATORS = {simulate: 1, simulate_noise_free: 2 / 3, simulate_classes: 1 / 3}
COMPARED_DRAWS, COMPARED_ROWS = 100, 300


def crps_with(fit, ensemble, problem):
    X, y = problem.X_test[:COMPARED_ROWS], problem.y_test[:COMPARED_ROWS]
    dist = predictive_distribution(replace(fit, ensemble=ensemble), X, None, None, 1)
    return dist.crps(y).mean()


def judge(generate, seed):
    problem, are_classes = generate(seed), generate is simulate_classes
    estimator = BNNClassifier if are_classes else BNNRegressor
    model = estimator(effort=problem.effort, n_jobs=1, progress=False, random_state=seed)
    verdict, y = model.fit(problem.X, problem.y).diagnostics_, problem.y_test
    found = {"seed": seed, "name": problem.name, "ok": verdict.ok, **verdict.weights}
    found["problem"] = "".join(verdict.problems[:1]).split(". ")[0]
    if are_classes:
        loss = -np.log(model.predict_proba(problem.X_test)[np.arange(len(y)), y]).mean()
        return found | {"kind": "classes", "error": verdict.held_out.log_loss / loss}
    fit, held = model._fitted, verdict.held_out
    scores = ValuePredictions.of(model.predict_dist(problem.X_test), y[:, None]).scores(0)
    owners = np.zeros((1, COMPARED_DRAWS), dtype=int)
    each = [Ensemble({name: x}, owners) for name, x in fit.ensemble.members.items()]
    kind = (
        "pure noise"
        if "pure" in problem.name
        else "noise-free"
        if "exact" in problem.name
        else "noisy"
    )
    return found | {
        "kind": kind,
        "error": held.rmse / scores["rmse"],
        "coverage": scores["coverage"],
        "reported": held.coverage,
        "rows": held.n_rows,
        "ensemble_ratio": crps_with(fit, fit.ensemble, problem)
        / min(crps_with(fit, x, problem) for x in each),
    }


def print_figures(fits):
    """Coverages agree within chance if they differ by at most two standard errors."""
    chance = 2 * np.sqrt(0.9 * 0.1 * (1 / fits.rows + 1 / TEST_ROWS))
    fits = fits.assign(agrees=(fits.reported - fits.coverage).abs() <= chance)
    titles = "Reported coverage", "True coverage", "Within chance", "CRPS over the best member's"
    print_header("Problems", "Fits", "Reported error over the true", *titles)
    for kind, x in [*fits.groupby("kind"), ("all values", fits[fits.kind != "classes"])]:
        shares = (f"{share.mean():.1%}" for share in (x.reported, x.coverage, x.agrees))
        rest = [""] * 4 if kind == "classes" else [*shares, f"{gmean(x.ensemble_ratio):.3f}"]
        print_row(kind, len(x), f"{x.error.median():.2f}", *rest)


def print_verdicts(fits):
    values = fits[fits.kind != "classes"]
    bad, good = values.coverage < 0.75, (values.coverage >= 0.85) & (values.ensemble_ratio <= 1.1)
    print(
        f"\nNo problem found while covering under 75%: {(bad & values.ok).sum()} of {len(values)} "
        f"fits. Not OK while good: {(good & ~values.ok).sum()} of {good.sum()}. "
        f"Classes not OK: {(~fits.ok[fits.kind == 'classes']).sum()}.\n"
    )
    print_header("Seed", "Misjudged", "Coverage", "Printed", "Problem")
    for _, x in values[(bad & values.ok) | (good & ~values.ok)].iterrows():
        print_row(x.seed, x["name"], f"{x.coverage:.0%}", f"{x.reported:.0%}", x.problem or "None")


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--first-seed", type=int, default=2016)
    parser.add_argument("--problems", type=int, default=72)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--each", help="a CSV file for the figures of every fit")
    options = parser.parse_args()
    tasks = [
        delayed(judge)(generate, options.first_seed + number)
        for generate, share in GENERATORS.items()
        for number in range(round(share * options.problems))
    ]
    fits = pd.DataFrame(Parallel(options.jobs)(tasks))
    if options.each:
        fits.to_csv(options.each, index=False)
    print_figures(fits)
    print_verdicts(fits)


if __name__ == "__main__":
    main()
