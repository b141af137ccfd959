"""One leapfrog step on one core: the compiled engine beside hand-written JAX under `lax.scan`.

The posterior has unit noise and a N(0, 1) prior. JAX gets the best of two layouts and of one or
eight chains at once, computes no energy, and has its compile time left out. Each of its programs
must first follow the same trajectory as Credent. The share of the peak counts matrix products only.
Times are processor time.
"""

import math
import time
from itertools import product

import jax
import numpy as np
from common.fma_peak import gradient_flops, peak_flops
from common.jax_network import LAYOUTS, arrange, forward, weights_and_biases
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.processes import in_new_process
from common.timing import best_seconds, pin_to_one_core
from jax import numpy as jnp
from scipy.stats import gmean

from credent._inference.engines.compiled import CompiledEngine
from credent._models import Continuous, Data, Model, Network, Noise, Prior
from credent._models.compiled.core import supported_instruction_sets
from credent._models.compiled.density import NetworkDensity

# Rows, inputs, hidden widths and activation.
SHAPES = {
    "six shapes": [
        (927, 8, (50,), "relu"),
        (927, 8, (16, 16), "relu"),
        (927, 8, (32, 32), "tanh"),
        (8611, 4, (50,), "relu"),
        (41157, 9, (32, 32), "relu"),
        (8611, 32, (128, 128), "relu"),
    ],
    "odd widths": [
        (277, 6, (13, 7), "tanh"),
        (1001, 11, (37, 23), "relu"),
        (4999, 13, (19, 21, 17), "silu"),
    ],
}
CHAINS = (1, 8)
FLOPS_A_RUN = 3e9
# XLA's flag holds the code that it generates. A library that it calls may still use AVX-512.
JAX_LIMITS = {"avx2": {"XLA_FLAGS": "--xla_cpu_max_isa=AVX2", "ONEDNN_MAX_CPU_ISA": "AVX2"}}


def make_density(rows, inputs, hidden, activation):
    rng = np.random.default_rng(0)
    network = Network((inputs, *hidden, 1), activation)
    family = Continuous(Noise("known", (1.0,)))
    model = Model(network, family, Prior.fixed(np.ones(network.n_weights)))
    return NetworkDensity(model, Data(rng.normal(size=(rows, inputs)), rng.normal(size=(rows, 1))))


def credent_trajectory(density, start, step_size, steps):
    """From a position and momentum (2, dim) to the last ones."""
    state = start.copy()
    error = CompiledEngine(density, density.dim).integrate("hamiltonian", *state, step_size, steps)
    if not math.isfinite(error):
        raise RuntimeError("The trajectory diverged and was cut short, so its time means nothing.")
    return state


def jax_trajectories(density, starts, step_size, steps, layout):
    """A call that takes starts (chain, 2, dim) to the last positions and momenta, by layer."""
    network, data = density.model.network, density.data
    rows = arrange(data.inputs, layout), jnp.asarray(data.targets[:, 0])

    @jax.grad
    def force(layers, X, y):
        residuals = forward(layers, X, network.activation, layout)[0] - y
        return -(jnp.sum(residuals**2) + sum(jnp.sum(w**2) for w in jax.tree.leaves(layers))) / 2

    def move(values, rates, duration):
        return jax.tree.map(lambda value, rate: value + duration * rate, values, rates)

    def trajectory(state, rows):
        def step(state, _):
            position, momentum, gradient = state
            momentum = move(momentum, gradient, step_size / 2)
            position = move(position, momentum, step_size)
            gradient = force(position, *rows)
            return (position, move(momentum, gradient, step_size / 2), gradient), None

        return jax.lax.scan(step, state, length=steps)[0][:2]

    gradients = np.array([density.logp_and_grad(position)[1] for position in starts[:, 0]])
    state = [starts[:, 0], starts[:, 1], gradients]
    if len(starts) == 1:
        run, state = jax.jit(trajectory), [part[0] for part in state]
    else:
        run = jax.jit(jax.vmap(trajectory, (0, None)))
    state = jax.device_put(tuple(weights_and_biases(network, part) for part in state))
    return lambda: jax.block_until_ready(run(state, rows))


def check_agreement(ends, chains, start, expected):
    """The first chain must move as Credent's did, to within float32's accumulated rounding."""
    for layers, first, last in zip(ends, start, expected, strict=True):
        found = np.concatenate([np.reshape(w, (chains, -1))[0] for w in jax.tree.leaves(layers)])
        if not np.linalg.norm(found - last) < 1e-3 * np.linalg.norm(last - first):
            raise RuntimeError("JAX and Credent followed different trajectories.")


def compare(density, flops, repeats):
    """Seconds a step for Credent and for the fastest JAX, and which that was."""
    starts = np.random.default_rng(1).normal(size=(max(CHAINS), 2, density.dim)) * [[0.2], [1]]
    step_size = 3e-3 / math.sqrt(len(density.data.inputs))
    steps = int(np.clip(FLOPS_A_RUN / flops / max(CHAINS), 4, 100))
    expected = credent_trajectory(density, starts[0], step_size, steps)

    programs = {}
    for layout, chains in product(LAYOUTS, CHAINS):
        run = jax_trajectories(density, starts[:chains], step_size, steps, layout)
        check_agreement(run(), chains, starts[0], expected)
        programs[layout, chains] = run
    trials = best_seconds(programs, repeats=min(repeats, 2), clock=time.process_time)
    layout, chains = min(trials, key=lambda choice: trials[choice] / choice[1])

    # Credent's call also allocates and finds the first gradient, which a longer run dilutes.
    long_steps = max(CHAINS) * steps
    finalists = {
        "credent": lambda: credent_trajectory(density, starts[0], step_size, long_steps),
        "jax": programs[layout, chains],
    }
    seconds = best_seconds(finalists, repeats, clock=time.process_time)
    best_jax = min(seconds["jax"], trials[layout, chains])
    return seconds["credent"] / long_steps, best_jax / (chains * steps), f"{layout}, {chains}"


def print_table(instruction_set, groups, repeats):
    peak = peak_flops(instruction_set)
    print(f"{instruction_set}: a peak of {peak / 1e9:.0f} GFLOP/s; JAX {jax.__version__}.\n")
    print_header(
        "Rows × inputs, hidden", "Credent µs", "JAX µs", "Layout, chains", "Ratio", "Share of peak"
    )
    for group, shapes in groups.items():
        results = []
        for rows, inputs, hidden, activation in shapes:
            density = make_density(rows, inputs, hidden, activation)
            flops = gradient_flops(rows, density.model.network.widths)
            ours, theirs, choice = compare(density, flops, repeats)
            results.append((theirs / ours, flops / ours / peak))
            name = f"{rows:,} × {inputs}, {list(hidden)} {activation}"
            times = f"{1e6 * ours:,.1f}", f"{1e6 * theirs:,.1f}"
            print_row(name, *times, choice, *ratio_and_share(*results[-1]))
        print_row(f"**Geometric mean, {group}**", "", "", "", *ratio_and_share(*gmean(results)))
    print(flush=True)


def ratio_and_share(ratio, share):
    return f"{ratio:.2f}×", f"{share:.0%}"


def main():
    supported = supported_instruction_sets()
    parser = make_parser(__doc__)
    parser.add_argument("--isa", nargs="+", choices=supported, default=supported[:-1] or supported)
    add_subset(parser, "--shapes", range(1, 1 + sum(map(len, SHAPES.values()))))
    parser.add_argument("--repeats", type=int, default=25, help="runs to take the best time of")
    options = parser.parse_args()

    numbered = enumerate(((group, shape) for group in SHAPES for shape in SHAPES[group]), start=1)
    groups = {}
    for number, (group, shape) in numbered:
        if number in options.shapes:
            groups.setdefault(group, []).append(shape)
    pin_to_one_core()
    for instruction_set in options.isa:
        # XLA reads its flags once in a process.
        variables = {"CREDENT_ISA": instruction_set, **JAX_LIMITS.get(instruction_set, {})}
        in_new_process(print_table, instruction_set, groups, options.repeats, variables=variables)


if __name__ == "__main__":
    main()
