"""The samplers against the reference summaries of eight posteriordb posteriors, and NumPyro.

Chains start from U(-2, 2) on the unconstrained scale. Times are processor time on one core, with
warm-up and JAX's compiling on both sides. It needs JAX, and the peer's environment
peers/numpyro.txt.
"""

import json
import time
import warnings

import jax
import numpy as np
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.processes import run_peer
from common.timing import pin_to_one_core
from peers.posteriordb_models import POSTERIORS

import credent

CHAINS, WARMUP = 4, 500
METHODS = {
    "nuts": credent.NUTS(),
    "dense-nuts": credent.NUTS(metric="dense"),
    "mams": credent.MAMS(),
    "mclmc": credent.MCLMC(),
}


def worst_errors(model, trace, reference):
    """The largest error of a mean, in reference sds, and the largest relative error of an sd."""
    _, parameters = jax.jit(jax.vmap(model))(np.concatenate(trace.draws))
    errors = []
    for label, expected in reference["parameters"].items():
        name, _, position = label.removesuffix("]").partition("[")
        draws = parameters[name][:, int(position) - 1] if position else parameters[name]
        standardised = (draws - expected["mean"]) / expected["sd"]
        errors.append([standardised.mean(), standardised.std() - 1])
    return np.abs(errors).max(axis=0)


def quality(model, trace, reference):
    mean_error, sd_error = worst_errors(model, trace, reference)
    summary = trace.summary()
    efficiency = 1000 * summary["ess_bulk"].min() / trace.stats["gradients"].sum()
    errors = f"{mean_error:.3f}", f"{sd_error:.1%}"
    mixing = f"{summary['r_hat'].max():.3f}", f"{efficiency:.0f}"
    return *errors, *mixing, f"{trace.stats['divergences'].sum():.0f}"


def run_credent(model, method, run):
    """Seconds, the trace, and whether it warned."""
    start = time.process_time()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RuntimeWarning)
        trace = credent.sample(
            credent.Density.from_jax(lambda q: model(q)[0]), method=method, **run
        )
    return time.process_time() - start, trace, bool(caught)


def compare(name, arguments):
    folder = arguments.data / "posteriordb"
    data = json.loads((folder / f"{name}.data.json").read_text())
    data = {key: np.array(value, float) for key, value in data.items()}
    reference = json.loads((folder / f"{name}.reference.json").read_text())
    dim, model = POSTERIORS[name](data)
    init = np.random.default_rng(arguments.seed).uniform(-2, 2, (CHAINS, dim))
    run = {"init": init, "warmup": WARMUP, "draws": arguments.draws, "seed": arguments.seed}

    peer = run_peer(arguments.peer_python, "numpyro_posteriordb.py", data | run, name)
    stats = {key: peer[key] for key in ("gradients", "divergences")}
    cells = quality(model, credent.Trace(peer["draws"], stats, "nuts"), reference)
    seconds = f"{peer['seconds']:.1f} ({peer['compiling']:.1f} compiling)"
    print_row(name, "NumPyro's NUTS", *cells, "", seconds, "")
    for method in arguments.methods:
        seconds, trace, warned = run_credent(model, METHODS[method], run)
        times = f"{seconds:.1f}", f"{seconds / peer['seconds']:.1f}×"
        print_row(name, method, *quality(model, trace, reference), "yes" * warned or "no", *times)


def main():
    parser = make_parser(__doc__, data="posteriordb/")
    parser.add_argument("--peer-python", required=True, help="a Python that has NumPyro")
    parser.add_argument("--draws", type=int, default=1000, help="for each of four chains")
    parser.add_argument("--seed", type=int, default=0)
    add_subset(parser, "--posteriors", POSTERIORS)
    add_subset(parser, "--methods", METHODS)
    arguments = parser.parse_args()
    pin_to_one_core()
    errors = "Worst mean error (sd)", "Worst sd error"
    mixing = "R-hat", "Least ESS per 1,000 gradients", "Divergences", "Warned"
    print_header("Posterior", "Method", *errors, *mixing, "Seconds", "Against NumPyro")
    for name in arguments.posteriors:
        compare(name, arguments)


if __name__ == "__main__":
    main()
