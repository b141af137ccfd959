"""What "auto" means: the network and the sampling budget, from the data's shape alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from credent._inference.driver import Plan
from credent._inference.methods import MAX_STEPS, MCLMC, RandomWalk, Sampler
from credent._model import Likelihood, Model, Network
from credent._model.hierarchy import fixed_prior, hierarchical_prior

SMALL_TABLE, LARGE_TABLE = 250, 4000

# A chain takes REFERENCE_STEPS where a step costs REFERENCE_WORK, in rows × weights. Dearer steps
# are fewer, though not in proportion: more data deserves more time.
REFERENCE_STEPS, REFERENCE_WORK, THRIFT = 16_000, 750_000, 0.4
MIN_STEPS = 2000
WARM_SHARE = 0.28


def choose_model(
    n_rows: int,
    n_inputs: int,
    likelihood: Likelihood,
    *,
    hidden: Sequence[int] | str,
    activation: str,
    prior: float | str,
    method: str,
) -> Model:
    automatic_hidden, automatic_activation = _architecture(n_rows, method)
    network = Network(
        (
            n_inputs,
            *(automatic_hidden if isinstance(hidden, str) else map(int, hidden)),
            likelihood.n_outputs,
        ),
        automatic_activation if activation == "auto" else activation,
    )
    if isinstance(prior, str):
        return Model(network, likelihood, hierarchical_prior(network, likelihood))
    return Model(network, likelihood, fixed_prior(network, likelihood, float(prior)))


def _architecture(n_rows: int, method: str) -> tuple[tuple[int, ...], str]:
    if method == "exact":
        return (), "silu"
    if method in ("laplace", "map"):
        return (32,), "silu"  # one optimum of a deeper network overfits
    if n_rows < SMALL_TABLE:
        return (16, 16), "silu"
    return (16, 16, 16, 16) if n_rows < LARGE_TABLE else (32, 32, 32), "tanh"


def choose_plan(
    model: Model,
    n_rows: int,
    sampler: Sampler,
    *,
    chains: int | None,
    warmup: int | None,
    draws: int | None,
    effort: float,
    warm: bool,
) -> Plan:
    if isinstance(sampler, MCLMC):
        plan = _ensemble_plan(model, n_rows, sampler, effort, warm)
    else:
        length = effort * (10_000 if isinstance(sampler, RandomWalk) else 500)
        plan = Plan(sampler, 4, max(20, round(length / (4 if warm else 1))), max(4, round(length)))
    given: dict[str, Any] = {"chains": chains, "warmup": warmup, "draws": draws}
    return replace(plan, **{name: value for name, value in given.items() if value is not None})


def _ensemble_plan(model: Model, n_rows: int, sampler: MCLMC, effort: float, warm: bool) -> Plan:
    work = (n_rows + 100) * (model.prior.dim + 50)  # with a step's fixed costs
    steps = effort * max(REFERENCE_STEPS * (REFERENCE_WORK / work) ** THRIFT, MIN_STEPS)
    # Small tables settle early, and the time is better spent on draws.
    warmup, draws = (40, 100) if n_rows < SMALL_TABLE else (60, 40)
    if warm:
        steps, warmup, draws = steps * WARM_SHARE, 24, draws // 2
    # A short run has fewer iterations, since each also costs time in Python.
    shortening = min(max(steps / (warmup + draws) / 32, 0.5), 1.0)
    warmup, draws = round(shortening * warmup), round(shortening * draws)
    if sampler.n_steps is None:
        per_block = min(max(round(steps / (warmup + draws) / 4), 1), MAX_STEPS // 4)
        sampler = replace(sampler, n_steps=4 * per_block)
    return Plan(sampler, 8 if n_rows < LARGE_TABLE else 4, warmup, draws)
