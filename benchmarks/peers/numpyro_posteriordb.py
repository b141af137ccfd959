"""NumPyro's NUTS on a posteriordb posterior, for posteriordb.py.

Usage: python numpyro_posteriordb.py PROBLEM.npz RESULT.npz POSTERIOR

The model is a bare potential and the whole run is one compiled program, which is NumPyro's fastest.
"""

import sys
import time

import jax
import numpy as np
from numpyro.infer.hmc import hmc
from posteriordb_models import POSTERIORS

problem_path, result_path, name = sys.argv[1:]
problem = dict(np.load(problem_path))
warmup, draws, seed = (int(problem[key]) for key in ("warmup", "draws", "seed"))
_, model = POSTERIORS[name](problem)


def run_chain(start, key):
    initialise, transition = hmc(lambda q: -model(q)[0], algo="NUTS")

    def iterate(state, _):
        state = transition(state)
        return state, (state.z, state.num_steps, state.diverging)

    state = initialise(start, warmup, trajectory_length=None, rng_key=key)
    _, history = jax.lax.scan(iterate, state, length=warmup + draws)
    return [values[warmup:] for values in history]


def run_chains(starts, keys):
    return jax.lax.map(lambda pair: run_chain(*pair), (starts, keys))


arguments = problem["init"], jax.random.split(jax.random.PRNGKey(seed), len(problem["init"]))
start = time.process_time()
compiled = jax.jit(run_chains).lower(*arguments).compile()
compiling = time.process_time() - start
positions, gradients, divergences = jax.block_until_ready(compiled(*arguments))
np.savez(
    result_path,
    seconds=time.process_time() - start,
    compiling=compiling,
    draws=positions,
    gradients=gradients,
    divergences=divergences,
)
