"""Test log-likelihood against time: Credent at a range of efforts, beside sklearn-contrib-bde.

Times are for fitting and predicting, on one core. bde has its README's settings, and whichever is
faster of one JAX device and a device per member. Its times include compilation, which it repeats
for every fit. The peer's environment needs peers/bde.txt.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.processes import number_splits, run_peer
from common.scoring import regressor
from common.timing import pin_to_one_core, timed
from matplotlib.figure import Figure
from problems import uci_split
from scipy.special import logsumexp
from scipy.stats import norm

EFFORTS = (0.02, 0.03, 0.05, 0.08, 0.2, 1.0)
BDE_MEMBERS = 8
PLOT = Path(__file__).parents[1] / "docs" / "images" / "score-against-time.png"


class Result(NamedTuple):
    """Means over the splits."""

    seconds: float
    log_likelihood: float

    def cells(self):
        return f"{self.seconds:.2f}", f"{self.log_likelihood:.2f}"


def run_credent(splits, effort):
    def score(seed, X, y, X_test, y_test):
        model = regressor(seed, effort, n_jobs=1).fit(X, y)
        return model.predict_dist(X_test).logpdf(y_test).mean()

    return Result(*np.mean([timed(score, i, *split) for i, split in enumerate(splits)], axis=0))


def run_bde(splits, devices, options):
    problem = number_splits(splits)
    result = run_peer(
        options.peer_python, "bde_regression.py", problem, devices, *options.bde_steps
    )
    y_test = np.array([split[-1] for split in splits])
    densities = norm.logpdf(y_test[:, None], result["means"], result["sds"])
    mixture = logsumexp(densities, axis=1) - np.log(densities.shape[1])
    return Result(result["seconds"].mean(), mixture.mean())


def fastest_devices(split, options):
    candidates = options.devices or (1, BDE_MEMBERS)
    if len(candidates) == 1:
        return candidates[0]
    seconds = {devices: run_bde([split], devices, options).seconds for devices in candidates}
    trials = " and ".join(f"{time:.1f} s on {devices}" for devices, time in seconds.items())
    print(f"On the first split, bde took {trials} devices.\n")
    return min(seconds, key=seconds.get)


def effort_to_reach(bde, ladder):
    """Return the lowest effort at which it and all higher ones match bde's score, or None."""
    behind = [effort for effort, ours in ladder.items() if ours.log_likelihood < bde.log_likelihood]
    return min((effort for effort in ladder if effort > max(behind, default=0)), default=None)


def print_summary(results):
    print()
    print_header("Set", "Effort to reach bde", "Seconds", "Sooner by", "Default's time / bde's")
    for name, (bde, ladder) in results.items():
        reached = "not reached", "", ""
        if effort := effort_to_reach(bde, ladder):
            seconds = ladder[effort].seconds
            reached = f"{effort:g}", f"{seconds:.2f}", f"{bde.seconds / seconds:.1f}×"
        print_row(name, *reached, f"{ladder[1].seconds / bde.seconds:.3f}" if 1 in ladder else "")


def plot(results, path):
    figure = Figure(figsize=(3.4 * len(results), 3.1), layout="constrained")
    panels = figure.subplots(1, len(results), sharex=True, squeeze=False)[0]
    for axes, (name, (bde, ladder)) in zip(panels, results.items(), strict=True):
        axes.plot(*np.transpose(list(ladder.values())), "o-", ms=4, label="Credent, by effort")
        if 1 in ladder:
            axes.plot(*ladder[1], "C0*", ms=13, label="Credent, default")
        axes.plot(*bde, "C1s", label="bde")
        axes.axhline(bde.log_likelihood, color="C1", linestyle=":", linewidth=1)
        axes.set(title=name, xscale="log", xlabel="Seconds to fit and predict")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Test log-likelihood")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=150)


def main():
    parser = make_parser(__doc__, data="uci/")
    parser.add_argument("--peer-python", required=True, help="a Python that has bde")
    add_subset(parser, "--sets", ["concrete", "energy", "yacht"])
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--efforts", type=float, nargs="+", default=EFFORTS)
    parser.add_argument("--devices", type=int, nargs="+", help="the counts to try for bde")
    parser.add_argument(
        "--bde-steps", type=int, nargs=2, default=(5000, 2000), metavar=("WARMUP", "SAMPLES")
    )
    parser.add_argument("--plot", type=Path, default=PLOT)
    options = parser.parse_args()
    pin_to_one_core()

    sets = {
        name: [uci_split(options.data, name, split) for split in range(options.splits)]
        for name in options.sets
    }
    first_split = sets[options.sets[0]][0]
    devices = fastest_devices(first_split, options)
    run_credent([first_split], min(options.efforts))  # Imports are timed on neither side.

    print_header("Set", "Model", "Seconds", "Log-likelihood")
    results = {}
    for name, splits in sets.items():
        bde, ladder = results[name] = run_bde(splits, devices, options), {}
        print_row(name, f"bde, {devices} devices", *bde.cells())
        for effort in sorted(options.efforts):
            ladder[effort] = run_credent(splits, effort)
            print_row(name, f"Credent, effort {effort:g}", *ladder[effort].cells())
    print_summary(results)
    plot(results, options.plot)


if __name__ == "__main__":
    main()
