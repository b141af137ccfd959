"""MCLMC on protein with 64 chains: the PyTorch engine beside batched JAX, on the same device.

Both take the same steps on the same posterior, with matrix products in full float32. JAX gets the
faster of two layouts, and a step with nothing but the dynamics. Times leave out compilation and
graph capture, which have a column of their own.
"""

import math
import os

# JAX would otherwise take most of the card's memory as it starts.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

import jax
import numpy as np
import torch
from common.jax_network import LAYOUTS, arrange, forward, weights_and_biases
from common.markdown import print_header, print_row
from common.options import make_parser
from common.timing import timed
from jax import numpy as jnp
from jax.scipy.stats import norm
from problems import uci_split

from credent._inference.engines.chain import Chain, Tuning
from credent._inference.engines.pytorch import open_engine
from credent._models import Continuous, Data, Model, Network, Noise, Prior
from credent._models.noise import LARGEST, SMALLEST

HIDDEN = (32, 32)
STEP_SIZE = 1e-3


def protein(folder, rows):
    X, y, _, _ = uci_split(folder, "protein", split=0)
    data = Data(*((a - a.mean(axis=0)) / a.std(axis=0) for a in (X[:rows], y[:rows, None])))
    network = Network((X.shape[1], *HIDDEN, 2), "silu")
    family = Continuous(Noise("varying", (1.0,)))
    return Model(network, family, Prior.fixed(np.ones(network.n_weights))), data


def credent_block(engine, starts, velocities, steps):
    tuning = Tuning(np.ones(starts.shape[1]), STEP_SIZE, steps, memory_steps=steps)
    states = np.random.default_rng(0).integers(2**64, size=(len(starts), 4), dtype=np.uint64)
    chains = [
        Chain(start, *engine.density.logp_and_grad(start), velocity, state, tuning)
        for start, velocity, state in zip(starts, velocities, states, strict=True)
    ]
    advance = engine.start("mclmc", 1, lambda: None)
    return lambda: advance(chains, 1)


def jax_density(network, layout):
    def logp(q, X, y):
        mean, raw = forward(weights_and_biases(network, q), X, network.activation, layout)
        sd = SMALLEST + LARGEST * jax.nn.sigmoid(raw - math.log(LARGEST))
        return norm.logpdf(y, mean, sd).sum() + norm.logpdf(q).sum()

    return jax.value_and_grad(logp)


def turn(velocity, gradient):
    strength = jnp.linalg.norm(gradient)
    direction = gradient / strength
    z = jnp.exp(-STEP_SIZE / 2 * strength / (len(gradient) - 1))
    turned = 2 * z * velocity + (1 - z) * (1 + z + velocity @ direction * (1 - z)) * direction
    return turned / jnp.linalg.norm(turned)


def jax_block(engine, layout, starts, velocities, steps):
    model, data = engine.density.model, engine.density.data
    density = jax_density(model.network, layout)
    rows = arrange(data.inputs, layout), jnp.asarray(data.targets[:, 0])
    logp, gradients = jax.vmap(density, (0, None, None))(jnp.asarray(starts), *rows)
    np.testing.assert_allclose(logp[0], engine.density.logp_and_grad(starts[0])[0], rtol=1e-4)

    def run_chain(state, key, rows):
        def step(state, key):
            position, velocity, gradient = state
            noise = jax.random.normal(key, velocity.shape)
            velocity += math.sqrt(math.expm1(2 / steps) / len(velocity)) * noise
            velocity = turn(velocity / jnp.linalg.norm(velocity), gradient)
            position += STEP_SIZE * velocity
            _, gradient = density(position, *rows)
            return (position, turn(velocity, gradient), gradient), None

        return jax.lax.scan(step, state, jax.random.split(key, steps))[0]

    run = jax.jit(jax.vmap(run_chain, (0, 0, None)))
    state = jnp.asarray(starts), jnp.asarray(velocities), gradients
    keys = jax.random.split(jax.random.key(0), len(starts))
    return lambda: jax.block_until_ready(run(state, keys, rows))


def measure(name, block, options):
    seconds = [timed(block)[0] for _ in range(1 + options.repeats)]
    typical = np.median(seconds[1:])
    rate = options.chains * options.steps / typical
    print_row(name, f"{1e3 * typical / options.steps:.2f}", f"{rate:,.0f}", f"{seconds[0]:.1f}")
    return rate


def main():
    parser = make_parser(__doc__, data="uci/")
    parser.add_argument("--device", default="cuda", help="cuda, cuda:N or torch:cpu")
    parser.add_argument("--chains", type=int, default=64)
    parser.add_argument("--rows", type=int, help="by default, all the training rows")
    parser.add_argument("--steps", type=int, default=128, help="in a block")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    model, data = protein(options.data, options.rows)
    try:
        engine = open_engine(model, data, "mclmc", options.device)
        same_device = jax.devices(engine.device.type)[engine.device.index or 0]
    except (ValueError, RuntimeError) as error:
        parser.error(str(error))
    starts, velocities = np.random.default_rng(0).normal(size=(2, options.chains, model.prior.dim))
    velocities /= np.linalg.norm(velocities, axis=1, keepdims=True)
    work = (0.2 * starts, velocities, options.steps)

    print(
        f"{same_device.device_kind}, PyTorch {torch.__version__}, JAX {jax.__version__}: ", end=""
    )
    print(f"{options.chains} chains, {len(data.inputs):,} rows, hidden {list(HIDDEN)}\n")
    print_header("Engine", "ms a step", "Gradients a second", "First block, seconds")
    ours = measure("Credent", credent_block(engine, *work), options)
    with jax.default_device(same_device), jax.default_matmul_precision("highest"):
        theirs = max(
            measure(f"JAX, {layout}", jax_block(engine, layout, *work), options)
            for layout in LAYOUTS
        )
    print(f"\nCredent runs at {ours / theirs:.2f}× the rate of the faster JAX.")


if __name__ == "__main__":
    main()
