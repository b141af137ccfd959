"""Effective draws of f per second on the six-point problem, against NumPyro, on one core.

The network has ten tanh units, a N(0, 1) prior and a known noise sd of 0.1. Both sides' times
include warm-up; NumPyro's compile time is left out, and its best configuration sets the ratio.
The peer's environment needs peers/numpyro.txt.
"""

import itertools

import numpy as np
from arviz_stats.base import array_stats
from common.markdown import print_header, print_row
from common.options import make_parser
from common.processes import run_peer
from common.timing import pin_to_one_core, timed

from credent import BNNRegressor

PEER_OPTIONS = (("float32", "float64"), ("diagonal", "dense"), ("sequential", "vectorised"))
X = np.array([-2, -1.8, -1, 1, 1.8, 2])
Y = np.array([-2, 1.2224, 4, 4, 1.2224, -2])
GRID = np.array([0, 0.5, 1, 1.5, 2, 3, 4])
WIDTH, NOISE, CHAINS = 10, 0.1, 3


def run_credent(method, draws):
    """Seconds, and the draws of f (chain, draw, point)."""
    model = BNNRegressor(
        hidden=[WIDTH],
        activation="tanh",
        prior=1.0,
        noise=NOISE,
        standardize=False,
        method=method,
        chains=CHAINS,
        warmup=draws,
        draws=draws,
        n_jobs=1,
        progress=False,
        random_state=0,
    )
    return timed(lambda: model.fit(X[:, None], Y).function_draws(GRID[:, None]))


def run_numpyro(python, options, draws):
    sizes = {"width": WIDTH, "chains": CHAINS, "warmup": draws, "draws": draws}
    problem = {"x": X, "y": Y, "noise": NOISE, "grid": GRID, **sizes}
    result = run_peer(python, "numpyro_six_points.py", problem, *options)
    return float(result["seconds"]), result["functions"]


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--peer-python", required=True, help="a Python that has NumPyro")
    parser.add_argument("--draws", type=int, default=1000, help="and as many of warm-up")
    arguments = parser.parse_args()
    pin_to_one_core()

    peers = {
        f"NumPyro NUTS, {', '.join(options)}": run_numpyro(
            arguments.peer_python, options, arguments.draws
        )
        for options in itertools.product(*PEER_OPTIONS)
    }
    runs = peers | {
        f"Credent {method}": run_credent(method, arguments.draws)
        for method in ("nuts", "hmc", "mams", "mclmc")
    }
    least_ess = {
        name: array_stats.ess(functions.astype(float), chain_axis=0, draw_axis=1).min()
        for name, (_, functions) in runs.items()
    }
    best_peer = max(least_ess[name] / seconds for name, (seconds, _) in peers.items())

    mixing = "Least bulk ESS of f", "ESS per second"
    print_header("Sampler", "Seconds", *mixing, "Against NumPyro's best")
    for name, (seconds, _) in runs.items():
        ess, rate = least_ess[name], least_ess[name] / seconds
        print_row(name, f"{seconds:.2f}", f"{ess:.0f}", f"{rate:.0f}", f"{rate / best_peer:.2f}×")


if __name__ == "__main__":
    main()
