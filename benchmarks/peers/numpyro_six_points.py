"""NumPyro's NUTS on a tanh network of one hidden layer, for textbook_speed.py.

Usage: python numpyro_six_points.py PROBLEM.npz RESULT.npz DTYPE METRIC LAYOUT

The model is a bare potential and the whole run is one compiled program, so only sampling is timed.
"""

import sys
import time

import jax
import numpy as np
from jax import numpy as jnp
from numpyro.infer.hmc import hmc

problem_path, result_path, dtype, metric, layout = sys.argv[1:]
jax.config.update("jax_enable_x64", dtype == "float64")
problem = dict(np.load(problem_path))
width, chains, warmup, draws = (int(problem[n]) for n in ("width", "chains", "warmup", "draws"))
x, y, noise, grid = (jnp.asarray(problem[name]) for name in ("x", "y", "noise", "grid"))


def network(q, inputs):
    slopes, offsets, heights = q[:-1].reshape(3, width)
    return (jnp.tanh(inputs[:, None] * slopes + offsets) * heights).sum(axis=1) + q[-1]


def potential(q):
    return (jnp.sum(q**2) + jnp.sum(((y - network(q, x)) / noise) ** 2)) / 2


def run_chain(key):
    start_key, chain_key = jax.random.split(key)
    initialise, transition = hmc(potential, algo="NUTS")
    start = jax.random.normal(start_key, (3 * width + 1,))
    state = initialise(start, warmup, dense_mass=metric == "dense", rng_key=chain_key)

    def iterate(state, _):
        state = transition(state)
        return state, state.z

    _, positions = jax.lax.scan(iterate, state, length=warmup + draws)
    return jax.vmap(network, (0, None))(positions[warmup:], grid)


def run_chains(keys):
    return jax.vmap(run_chain)(keys) if layout == "vectorised" else jax.lax.map(run_chain, keys)


keys = jax.random.split(jax.random.PRNGKey(0), chains)
compiled = jax.jit(run_chains).lower(keys).compile()
start = time.perf_counter()
functions = compiled(keys).block_until_ready()
np.savez(result_path, seconds=time.perf_counter() - start, functions=functions)
