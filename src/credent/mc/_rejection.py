"""Rejection sampling in one dimension."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from credent._checks import check_choice, check_count, check_positive
from credent._types import Array
from credent.mc._arguments import (
    Function,
    Seed,
    Target,
    check_interval,
    check_proposal,
    open_uniform,
)
from credent.mc._envelope import Envelope, fit_envelope, log_ratios

MAX_POINTS = 1_000_000  # proposals in one batch, and kept in the result, which bounds the memory
MAX_ATTEMPTS = 10  # to raise the bound and start again, if a proposal exceeds it
# Sampling is refused when the acceptance is this low and would also take this many proposals.
LOW_ACCEPTANCE = 1e-3
MAX_PROPOSALS = 1e8


@dataclass(frozen=True, eq=False)
class RejectionSample:
    """Accepted draws and the proposals behind them, as `rejection_sample` returns them.

    Attributes
    ----------
    samples : array of shape (n,)
        The accepted draws.
    acceptance_rate : float
        The share of the proposals that were accepted.
    log_bound, log_normalizer : float
        The logs of `bound` and `normalizer`, which cannot overflow.
    tried, heights, accepted : array of shape (point,)
        The first million proposals. A point lies at a uniform height under the envelope, and is
        accepted if that is under the target too.
    pdf : callable
        The target as it was sampled, so 0 outside the support.
    proposal : frozen SciPy distribution
        What the points were drawn from.

    Examples
    --------
    >>> from scipy import stats
    >>> from credent import mc
    >>> result = mc.rejection_sample(lambda x: x, stats.uniform(), 5000, support=(0, 1), seed=0)
    >>> round(result.bound, 1), round(result.acceptance_rate, 1), round(result.normalizer, 1)
    (1.0, 0.5, 0.5)
    """

    samples: Array = field(repr=False)
    acceptance_rate: float
    log_bound: float
    log_normalizer: float
    tried: Array = field(repr=False)
    heights: Array = field(repr=False)
    accepted: Array = field(repr=False)
    pdf: Callable[[ArrayLike], Array] = field(repr=False)
    proposal: Any = field(repr=False)

    @property
    def bound(self) -> float:
        """The factor M that lifts the proposal's density above the target."""
        return float(np.exp(self.log_bound))

    @property
    def normalizer(self) -> float:
        """An estimate of the integral of `pdf`: the bound times the acceptance rate."""
        return float(np.exp(self.log_normalizer))


def rejection_sample(
    pdf: Function,
    proposal: Any,
    n: int,
    *,
    bound: float | None = None,
    support: tuple[float, float] | None = None,
    log: bool = False,
    on_violation: str = "raise",
    seed: Seed = None,
) -> RejectionSample:
    """Draw independent values from a density that is known up to a constant.

    Parameters
    ----------
    pdf : callable
        Maps points (n,) to densities (n,).
    proposal : frozen SciPy distribution
        The univariate distribution q that points are tried from.
    n : int
        The number of draws.
    bound : float, optional
        M such that pdf ≤ M·q, never as a log. By default the smallest is found.
    support : (low, high), optional
        Truncates the target, which otherwise covers the whole line.
    log : bool, default False
        Whether `pdf` gives log densities.
    on_violation : {"raise", "warn"}, default "raise"
        What to do where the envelope fails. After a warning, the draws follow min(pdf, M·q).
    seed : int or numpy.random.Generator, optional
        The same seed gives the same result.

    Returns
    -------
    RejectionSample
        The `samples`, with the bound and the acceptance rate.

    Raises
    ------
    ValueError
        If the envelope fails, or acceptance is hopeless: a rate below 1 in 1,000 that would need
        more than 100 million proposals.

    Examples
    --------
    >>> from scipy import stats
    >>> from credent import mc
    >>> result = mc.rejection_sample(lambda x: x, stats.uniform(), 5000, support=(0, 1), seed=0)
    >>> print(result.samples.mean().round(1))
    0.7
    """
    n = check_count("n", n)
    check_choice("on_violation", on_violation, ("raise", "warn"))
    check_proposal(proposal, "ppf", "logpdf")
    if np.ndim(median := proposal.ppf(0.5)) or not np.isfinite(median):
        raise ValueError("proposal must be one univariate distribution, with valid parameters.")
    if support is not None and np.shape(support) != (2,):
        raise ValueError(f"support must be a pair (low, high); got {support!r}.")
    low, high = (-math.inf, math.inf) if support is None else check_interval(*support)
    target = Target(pdf, low, high, log)
    log_bound = None if bound is None else math.log(check_positive("bound", bound))
    rng = np.random.default_rng(seed)

    hints = np.empty(0)
    for _ in range(MAX_ATTEMPTS):
        envelope = fit_envelope(target, proposal, log_bound, hints)
        if envelope.failure and on_violation == "raise":
            raise ValueError(envelope.failure)
        _refuse_if_hopeless(envelope.acceptance, n, envelope.peak)
        outcome = _draw(target, proposal, envelope, n, rng)
        if isinstance(outcome, RejectionSample):
            if envelope.failure:
                warnings.warn(envelope.failure, RuntimeWarning, stacklevel=2)
            return outcome
        hints = np.concatenate([hints, outcome])
    raise ValueError(
        f"The envelope keeps failing at new points, such as x = {hints[-1]:.6g}. pdf must give "
        "the same value each time; if it does, pass a larger bound."
    )


def _draw(
    target: Target, proposal: Any, envelope: Envelope, n: int, rng: np.random.Generator
) -> RejectionSample | Array:
    """Return the sample, or else the points at which the envelope turned out to fail."""
    samples, history = [], []
    n_tried, n_wanted = 0, n
    while n_wanted:
        size = min(MAX_POINTS, math.ceil(1.1 * n_wanted / envelope.acceptance) + 100)
        x = proposal.ppf(open_uniform(rng, size))
        log_q, log_u = proposal.logpdf(x), np.log(open_uniform(rng, size))
        log_chances = log_ratios(target.logpdf(x), log_q) - envelope.log_bound
        if envelope.failure is None and (log_chances > 0).any():
            return x[log_chances > 0]

        accepted = log_u < log_chances
        hits = np.flatnonzero(accepted)[:n_wanted]
        n_wanted -= len(hits)
        used = size if n_wanted else hits[-1] + 1
        samples.append(x[hits])
        if n_tried < MAX_POINTS:
            kept = slice(min(used, MAX_POINTS - n_tried))
            history.append((x[kept], (log_u + log_q)[kept], accepted[kept]))
        n_tried += used
        if n_tried > MAX_PROPOSALS:
            _refuse_if_hopeless((n - n_wanted) / n_tried, n, envelope.peak)

    tried, log_heights, accepted = map(np.concatenate, zip(*history, strict=True))
    with np.errstate(over="ignore"):
        heights = np.exp(log_heights + envelope.log_bound)
    return RejectionSample(
        samples=np.concatenate(samples),
        acceptance_rate=float(n / n_tried),
        log_bound=float(envelope.log_bound),
        log_normalizer=float(envelope.log_bound + math.log(n / n_tried)),
        tried=tried,
        heights=heights,
        accepted=accepted,
        pdf=target.pdf,
        proposal=proposal,
    )


def _refuse_if_hopeless(acceptance: float, n: int, peak: float) -> None:
    if acceptance < LOW_ACCEPTANCE and n > acceptance * MAX_PROPOSALS:
        raise ValueError(
            f"Acceptance is hopeless: only {acceptance:.2g} of the proposals would pass. Choose a "
            f"proposal closer to the target, above all near x = {peak:.6g}, or a smaller bound."
        )
