"""Finding or checking the bound M with which a proposal q covers a target p: p ≤ M·q."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from credent._types import Array
from credent.mc._arguments import Target
from credent.mc._cells import tabulate

CELL_TOLERANCE = 1e-8  # of the CDF, in the table on which p and q are compared
LOG_MARGIN = 1e-4  # added to log M, since the true peak of p/q lies between two tabulated points
# p/q counts as unbounded if its log still grows by this much in the last share of a tail's mass.
LOG_GROWTH_IN_FAR_TAIL = 0.01
FAR_TAIL = 1e-12


class Envelope(NamedTuple):
    """A bound on p/q, and how well it works.

    acceptance: the expected acceptance rate.
    peak: the point at which p/q is largest.
    failure: a description of where the bound fails, if it does.
    """

    log_bound: float
    acceptance: float
    peak: float
    failure: str | None


def log_ratios(log_p: Array, log_q: Array) -> Array:
    """log(p/q), lowered by its rounding error so that an exact bound is not seen to fail."""
    with np.errstate(invalid="ignore"):
        return np.where(log_p == -np.inf, -np.inf, log_p - log_q - 1e-12 - 1e-15 * np.abs(log_p))


def fit_envelope(target: Target, proposal: Any, log_bound: float | None, hints: Array) -> Envelope:
    """Compare p with q wherever p has mass, and closely around the points `hints`."""
    quantiles = proposal.ppf(expit(np.linspace(-12, 12, 4001)))
    cells = tabulate(target, CELL_TOLERANCE, np.concatenate([quantiles, hints]))
    x, shares = cells.nodes.ravel(), cells.shares.ravel()
    with np.errstate(all="ignore"):
        ratios = log_ratios(cells.logs.ravel(), proposal.logpdf(x))

    unbounded = _is_unbounded(target, ratios, shares)
    if log_bound is None:
        # If no bound holds everywhere, use the one that holds where the proposal's points fall.
        start, stop = proposal.ppf([0.001, 0.999]) if unbounded else (-np.inf, np.inf)
        within = ratios[(start <= x) & (x <= stop)]
        log_bound = within.max(initial=-np.inf) + LOG_MARGIN
    if log_bound == -np.inf:
        raise ValueError(
            f"The proposal misses the target, whose mass lies near x = {x[shares.argmax()]:.6g}. "
            "Acceptance is hopeless: move the proposal there, or give it heavier tails."
        )

    fails = ratios > log_bound
    with np.errstate(over="ignore"):
        covered = shares @ np.exp(np.minimum(0, log_bound - ratios))
        acceptance = min(1.0, covered * np.exp(cells.log_total - log_bound)) if covered else 0.0
        bound, needed = np.exp([log_bound, ratios.max()])
    peak = x[ratios.argmax()]
    if not fails.any():
        return Envelope(log_bound, acceptance, peak, None)
    cause = (
        "No bound can hold, because the proposal's tails are too light or it does not reach there."
        if unbounded
        else f"pdf/proposal reaches {needed:.6g} at x = {peak:.6g}: raise the bound or omit it."
    )
    failure = (
        f"The envelope with bound {bound:.6g} fails {_describe(x, fails, target)}, where "
        f"{100 * shares[fails].sum():.3g}% of the target's mass lies. {cause} A proposal with "
        "heavier tails, or support=(low, high) to truncate the target, fixes a failing tail."
    )
    return Envelope(log_bound, acceptance, peak, failure)


def _is_unbounded(target: Target, ratios: Array, shares: Array) -> bool:
    """Whether p/q is infinite somewhere, or still grows far out in an unbounded tail."""
    far_below = (np.cumsum(shares) < FAR_TAIL) & np.isinf(target.low)
    far_above = (np.cumsum(shares[::-1])[::-1] < FAR_TAIL) & np.isinf(target.high)
    nearer = ratios[~(far_below | far_above)].max()
    return bool(ratios.max() == np.inf or ratios.max() > nearer + LOG_GROWTH_IN_FAR_TAIL)


def _describe(x: Array, fails: Array, target: Target) -> str:
    """Describe the first few stretches of the sorted points `x` on which `fails` is true."""
    segments = []
    for start, stop in np.flatnonzero(np.diff(fails, prepend=False, append=False)).reshape(-1, 2):
        if start == 0 and stop < len(x) and np.isinf(target.low):
            segments.append(f"below x = {x[stop - 1]:.5g}")
        elif start > 0 and stop == len(x) and np.isinf(target.high):
            segments.append(f"above x = {x[start]:.5g}")
        else:
            segments.append(f"from x = {x[start]:.5g} to {x[stop - 1]:.5g}")
    return " and ".join(segments[:3] + ["elsewhere"] * (len(segments) > 3))
