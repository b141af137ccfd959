"""The warnings of `sample`: each problem with a run, its likely cause and a remedy."""

from collections.abc import Iterator

import numpy as np

from credent._inference.sampling.methods import Sampler
from credent._inference.sampling.plan import DEFAULT_CHAINS
from credent._inference.sampling.statistics import MIN_DRAWS, ess, rhat
from credent._inference.sampling.trace import MIN_ESS_PER_CHAIN, Trace
from credent._types import Array

# Looser than `Trace.summary`'s 1.01, which the worst of many healthy coordinates exceeds by chance.
WARNING_RHAT = 1.03
WARNING_DIVERGENCES = 0.002  # as a share of the draws, or of MCLMC's steps
MAX_CHECKED_COORDINATES = 50  # R-hat and ESS are too slow to compute for thousands
BATCHES = 10  # into which each chain is cut, to pick those coordinates by their batch means


def sampling_problems(trace: Trace, sampler: Sampler, *, by_coordinate: bool) -> Iterator[str]:
    """Describe each problem. Unless `by_coordinate`, mixing is judged on the log density alone."""
    if trace.draws.shape[1] < MIN_DRAWS:
        return
    yield from _trapped_chains(trace)
    yield from _divergences(trace, sampler)
    if by_coordinate:
        chosen = _slowest(trace.draws)
        yield from _poor_mixing(trace.draws[..., chosen], [f"q[{index}]" for index in chosen])
    else:
        yield from _poor_mixing(trace.stats["potential_energy"][..., None], ["the log density"])


def _trapped_chains(trace: Trace) -> Iterator[str]:
    frozen = ~np.ptp(trace.draws, axis=1).any(axis=1)
    if frozen.any():
        yield (
            f"{_name_chains(frozen)} never moved: every step was rejected or too small to count. "
            "Let warm-up tune the step size, check the gradient, and start well inside the support."
        )
        return
    energies = trace.stats["potential_energy"]
    best = np.median(energies, axis=1).argmin()
    below = energies.min(axis=1) - energies[best].max()
    if (trapped := below > np.ptp(energies[best])).any():
        yield (
            f"{_name_chains(trapped)} got trapped, at a log density at least "
            f"{below[trapped].min():.3g} below chain {best}'s: in another mode, or where the "
            "density is too steep to cross. If that region holds little mass, start again near "
            f"trace.draws[{best}, -1], or rule it out with a prior or a transform."
        )


def _divergences(trace: Trace, sampler: Sampler) -> Iterator[str]:
    unit, remedy = sampler._diverging
    share = sampler._diverging_shares(trace.stats).mean()
    # A random walk's are only proposals outside the support.
    if sampler._uses_gradient and share > WARNING_DIVERGENCES:
        yield (
            f"Divergences ended {share:.1%} of {unit}, so the chains may miss part of the "
            "distribution: it has a hard boundary, or curvature that varies a lot, as in a funnel. "
            f"Transform bounded parameters, write a hierarchy in non-centred form, or try {remedy}."
        )


def _poor_mixing(draws: Array, names: list[str]) -> Iterator[str]:
    rhats, sizes = rhat(draws), np.fmin(ess(draws), ess(draws, "tail"))
    needed = MIN_ESS_PER_CHAIN * min(len(draws), DEFAULT_CHAINS)
    if rhats.max() > WARNING_RHAT:
        yield (
            f"The chains have not converged: R-hat is {rhats.max():.2f} for "
            f"{names[rhats.argmax()]}, and should be near 1. Ask for more warmup and draws, or for "
            'metric="dense" if parameters are correlated. If R-hat stays high, there are separate '
            "modes, whose weights the chains cannot tell, or a parameter has no proper prior."
        )
    elif sizes.min() < needed:
        yield (
            f"The effective sample size (ESS) is only {sizes.min():.0f} for "
            f"{names[sizes.argmin()]}, and means and quantiles need {needed}. Successive draws are "
            'too few or too alike: ask for more draws, or for metric="dense" if parameters are '
            "correlated."
        )


@np.errstate(all="ignore")
def _slowest(draws: Array) -> Array:
    """Return the coordinates that seem to mix worst: those whose batches differ most."""
    if draws.shape[-1] <= MAX_CHECKED_COORDINATES:
        return np.arange(draws.shape[-1])
    batches = np.array_split(draws, min(BATCHES, draws.shape[1] // 2), axis=1)
    means = np.concatenate([batch.mean(axis=1) for batch in batches])
    sds = np.concatenate([batch.std(axis=1) for batch in batches])
    unevenness = (means.var(axis=0) + 2 * sds.var(axis=0)) / np.mean(sds**2, axis=0)
    return np.argsort(-unevenness)[:MAX_CHECKED_COORDINATES]


def _name_chains(chosen: Array) -> str:
    numbers = np.flatnonzero(chosen)
    if len(numbers) == 1:
        return f"Chain {numbers[0]}"
    listed = ", ".join(map(str, numbers[:8]))
    return f"Chains {listed}, …" if len(numbers) > 8 else f"Chains {listed}"
