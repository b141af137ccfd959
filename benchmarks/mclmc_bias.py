"""MCLMC's bias against its energy target, on densities whose moments are known exactly.

Each density is a product of identical coordinates, so the error of the sd is averaged over them.
MAMS is the same dynamics with an accept test, and serves as the unbiased reference.
"""

import numpy as np
from common.markdown import print_header, print_row
from common.options import make_parser
from scipy.special import digamma, polygamma

import credent
from credent import MAMS, MCLMC

CHAINS = 8
ENERGY_VARIANCES = (3e-2, 5e-3, 5e-4, 1e-4, 1e-5)


def normal(q):
    return -(q @ q) / 2, -q


def log_gamma(q):
    """The logs of Gamma(2) variables, which are skewed."""
    gammas = np.exp(q)
    return 2 * q.sum() - gammas.sum(), 2 - gammas


# Name: the density, its dimension, and each coordinate's mean and variance.
TARGETS = {
    "Normal, 100 dimensions": (normal, 100, 0, 1),
    "Normal, 4": (normal, 4, 0, 1),
    "Log-gamma, 100": (log_gamma, 100, digamma(2), polygamma(1, 2)),
}


def sd_error(method, draws, density, dim, mean, variance):
    init = np.random.default_rng(0).standard_normal((CHAINS, dim))
    trace = credent.sample(density, init, method=method, warmup=300, draws=draws, seed=0)
    errors = np.sqrt(np.mean((trace.draws - mean) ** 2, axis=(1, 2)) / variance) - 1
    return f"{errors.mean():+.1%} ± {errors.std(ddof=1) / np.sqrt(CHAINS):.1%}"


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--draws", type=int, default=2000, help="for each of eight chains")
    draws = parser.parse_args().draws
    methods = {f"MCLMC, {value:.0e}": MCLMC(energy_variance=value) for value in ENERGY_VARIANCES}
    print("Error of the sd, ± its standard error.\n")
    print_header("Method, energy_variance", *TARGETS)
    for name, method in (methods | {"MAMS": MAMS()}).items():
        errors = [sd_error(method, draws, *target) for target in TARGETS.values()]
        print_row(name, *errors)


if __name__ == "__main__":
    main()
