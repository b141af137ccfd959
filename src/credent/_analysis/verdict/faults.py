"""The things that can be wrong with a fit. Each search yields what it finds, with the cure."""

import math
from collections.abc import Iterator
from typing import cast

import numpy as np

from credent._analysis.verdict.probe import Probe
from credent._inference.sampling.methods import SAMPLERS
from credent._inference.sampling.trace import Trace
from credent._models import Data
from credent._models.families import ValueFamily
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import spread_out
from credent._types import Array

# With 40 independent draws, a 90% interval has two of them beyond each end.
MIN_DRAWS = 40
# Halves this far apart put the pooled mean a quarter of an sd off, costing 0.03 in log-likelihood.
MAX_DISAGREEMENT = 0.5
# In log-likelihood per value: noise that changes by a tenth, and noise twice as large.
MAX_DRIFT = 0.1
MAX_SHORTFALL = {"values": math.log(2), "classes": 0.25}
MAX_ERROR_RATIO = 4.0
MIN_MOVING_SHARE = 0.05
MAX_DIVERGING_SHARE = 0.05
# Noise that is 1.5 times too small makes a 90% interval cover 73%.
MAX_NOISE_RATIO = 1.5
SIGNIFICANT = 3.0  # standard errors

LONGER = "Fit again with more effort, such as effort=4 (--effort 4), or more warmup and draws."


def disagreement(probe: Probe) -> float:
    """How far apart two halves of the ensemble predict, in predictive sds.

    It is the root mean square over rows and over all ways to halve the chains, for the worst
    target. A lone chain is halved in time.
    """
    predictions = probe.predictions
    n_chains, n_draws = predictions.shape[:2]
    if n_chains * n_draws < 2:
        return math.nan
    parts = list(predictions) if n_chains > 1 else np.array_split(predictions[0], 2)
    between = np.var([part.mean(axis=0) for part in parts], axis=0, ddof=1)
    total = predictions.var(axis=(0, 1)) + probe.noise_variance.mean(axis=(0, 1))
    if probe.residuals is None:
        between, total = between.sum(axis=1, keepdims=True), total.sum(axis=1, keepdims=True)
    ratio = np.mean(between / (total + np.finfo(float).tiny), axis=0)
    return float(2 * np.sqrt(ratio.max() / len(parts)))


def too_few_draws(probe: Probe) -> Iterator[str]:
    if probe.fit.size < MIN_DRAWS:
        yield f"Too few draws to judge or to predict from: only {probe.fit.size}. {LONGER}"


def unstable(probe: Probe) -> Iterator[str]:
    if probe.fit.size >= MIN_DRAWS and (apart := disagreement(probe)) > MAX_DISAGREEMENT:
        yield (
            f"The prediction is not stable: two halves of the draws differ by {apart:.2f} "
            f"predictive sds. More chains help most. {LONGER}"
        )


def still_learning(probe: Probe) -> Iterator[str]:
    if probe.fit.shape[1] >= 4:
        # A settled chain's fit jitters from draw to draw; an unsettled one's creeps.
        fit = probe.fit[:, spread_out(probe.fit.shape[1], 50)]
        early, late = np.array_split(fit, 2, axis=1)
        drift = np.sqrt(np.mean((late.mean(axis=1) - early.mean(axis=1)) ** 2))
        jitter = np.sqrt(np.mean(np.diff(fit) ** 2) / 2)
        n_values = 1 if probe.residuals is None else probe.residuals.shape[-1]
        if drift > max(MAX_DRIFT * n_values, 2 * jitter):
            yield (
                "The chains were still learning when they stopped: the log-likelihood moved by "
                f"{drift:.2f} a row from the first half of the draws to the second. {LONGER}"
            )


def still_chains(trace: Trace) -> Iterator[str]:
    if trace.draws.shape[1] > 1:
        moving = np.mean([np.any(np.diff(chain, axis=0), axis=1) for chain in trace.draws], axis=1)
        if (still := moving < MIN_MOVING_SHARE).any():
            yield (
                f"{_chains(still)} stuck, hardly ever moving. "
                "Leave step_size to be tuned, or lower it, and allow a longer warmup."
            )


def poor_chains(probe: Probe) -> Iterator[str]:
    """Those that fit the data far worse than the rest do."""
    if len(probe.fit) == 1:
        return
    fit = np.median(probe.fit, axis=1)
    if probe.residuals is None:
        limit, far_off = MAX_SHORTFALL["classes"], np.zeros(len(fit), dtype=bool)
    else:
        # A chain can keep a good likelihood by calling a hard region noise. Its errors show it.
        squares = probe.residuals**2 * probe.noise_variance
        errors = np.median(np.sqrt(np.nansum(squares, axis=2)), axis=1)
        far_off = np.any(errors > MAX_ERROR_RATIO * _median_of_others(errors), axis=1)
        limit = MAX_SHORTFALL["values"] * probe.residuals.shape[-1]
    wander = np.median(probe.fit.std(axis=1))
    worse = far_off | (_median_of_others(fit) - fit > max(limit, SIGNIFICANT * wander))
    if worse.any():
        yield (
            f"{_chains(worse)} stuck, fitting the data far worse than the others, which blurs "
            f"the prediction. Another seed may be enough. {LONGER}"
        )


def diverging_chains(trace: Trace, tolerated: float = 0.0) -> Iterator[str]:
    """`tolerated` is a share of the chains."""
    if "divergences" not in trace.stats:
        return
    sampler = SAMPLERS[trace.method]()
    shares, (unit, cure) = sampler._diverging_shares(trace.stats), sampler._diverging
    if (diverging := shares > MAX_DIVERGING_SHARE).mean() > tolerated:
        yield (
            f"{_chains(diverging)} diverging, on up to {shares.max():.0%} of {unit}, so parts of "
            f"the posterior may be missed. Take smaller steps, with {cure}. A longer "
            "warm-up can also cure it: try more effort."
        )


def noise_ratios(probe: Probe, family: ValueFamily) -> tuple[Array, Array]:
    """Per target, the residuals' size over what the noise implies, and whether that is a misfit.

    Under a correct model the residuals of any one posterior draw are distributed exactly as the
    noise, however flexible the network (Johnson 2007, "Bayesian model assessment using pivotal
    quantities"), so training rows serve. The median over draws ignores a stuck chain.
    """
    assert probe.residuals is not None
    counts = np.isfinite(probe.residuals[0, 0]).sum(axis=0)
    sizes = np.nansum(family.residual_sizes(probe.residuals), axis=2)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.median(sizes, axis=(0, 1)) / counts
        limits = np.maximum(math.log(MAX_NOISE_RATIO), SIGNIFICANT / np.sqrt(counts))
        return ratios, np.abs(np.log(ratios)) > limits


def misfits(posterior: Posterior, data: Data) -> Array:
    """Per target, the sd that was learned on top of a stated noise."""
    family = cast(ValueFamily, posterior.family)
    variance = family.noise.variance(
        posterior.components(data.inputs).raw[..., family.n_functions :]
    )
    return np.sqrt(np.median(np.maximum(variance - np.square(family.noise.floor), 0), axis=(0, 1)))


def _median_of_others(values: Array) -> Array:
    return np.array([np.median(np.delete(values, i, axis=0), axis=0) for i in range(len(values))])


def _chains(which: Array) -> str:
    """The subject and verb of a sentence about some chains, numbered from 1."""
    numbers = [str(chain + 1) for chain in np.flatnonzero(which)]
    if len(numbers) == 1:
        return f"Chain {numbers[0]} of {len(which)} is"
    if which.all():
        return "All the chains are"
    return f"Chains {', '.join(numbers[:-1])} and {numbers[-1]} of {len(which)} are"
