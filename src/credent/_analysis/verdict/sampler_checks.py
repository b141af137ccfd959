"""Checks that the chains worked. They compare predictions, since weights are not identifiable."""

import math
from collections.abc import Iterator

import numpy as np

from credent._analysis.sample_sizes import MIN_DRAWS
from credent._analysis.verdict import thresholds
from credent._analysis.verdict.fixes import Fixes
from credent._analysis.verdict.training_draws import TrainingDraws
from credent._inference.sampling.methods import MCLMC, SAMPLERS
from credent._inference.sampling.statistics import ess, rhat
from credent._inference.sampling.trace import Trace
from credent._messages import Fix, Note, Option
from credent._models.posterior.chunks import spread_out
from credent._types import Array

# R-hat and the effective sample size are slow, so they are computed for only this many values.
MIXING_VALUES = 5

CLOSED_FORM_LIMITS = {
    "exact": Note("The posterior is exact if the truth is linear, which these checks do not test."),
    "laplace": Note(
        "The Laplace approximation sees one optimum only.",
        Fix("To check it, compare with {}.", Option("method", "auto")),
    ),
    "map": Note(
        "A point estimate has no model uncertainty, so its predictions are overconfident away "
        "from the data.",
        Fix("For error bars, set {}.", Option("method", "auto")),
    ),
}


def disagreement(draws: TrainingDraws) -> float:
    """Measure how far apart two halves of the chains predict, in predictive sds.

    It is the root mean square over rows and over all ways to halve the chains, for the worst
    target. A single chain is halved in time.
    """
    predictions = draws.predictions
    n_chains, n_draws = predictions.shape[:2]
    if n_chains * n_draws < 2:
        return math.nan
    parts = list(predictions) if n_chains > 1 else np.array_split(predictions[0], 2)
    between = np.var([part.mean(axis=0) for part in parts], axis=0, ddof=1)
    total = predictions.var(axis=(0, 1)) + draws.noise_variance.mean(axis=(0, 1))
    if draws.residuals is None:
        between, total = between.sum(axis=1, keepdims=True), total.sum(axis=1, keepdims=True)
    ratio = np.mean(between / (total + np.finfo(float).tiny), axis=0)
    return float(2 * np.sqrt(ratio.max() / len(parts)))


def mixing(draws: TrainingDraws) -> tuple[float, float]:
    """Return the median R-hat and effective sample size of some function values."""
    shape = draws.log_likelihood.shape
    if shape[1] < 4:
        return math.nan, math.nan
    values = draws.functions.reshape(*shape, -1)
    values = values[..., spread_out(values.shape[-1], MIXING_VALUES)]
    return float(np.median(rhat(values))), float(np.median(ess(values)))


def too_few_draws(draws: TrainingDraws, fixes: Fixes) -> Iterator[Note]:
    if (count := draws.log_likelihood.size) < MIN_DRAWS:
        yield Note(
            f"Too few draws to judge or to predict from: only {count}.",
            *fixes.longer_run,
            Fix("Ask for more {}.", Option("draws")),
        )


def unstable_prediction(draws: TrainingDraws, apart: float, fixes: Fixes) -> Iterator[Note]:
    """`apart` is the chains' `disagreement`."""
    if draws.log_likelihood.size >= MIN_DRAWS and apart > thresholds.MAX_DISAGREEMENT:
        yield Note(
            f"The prediction is not stable: two halves of the draws differ by {apart:.2f} "
            "predictive sds.",
            Fix("More {} help most.", Option("chains")),
            *fixes.longer_run,
        )


def still_learning(draws: TrainingDraws, fixes: Fixes) -> Iterator[Note]:
    """After warm-up, the log-likelihood should vary from draw to draw, but have no trend."""
    if (n_draws := draws.log_likelihood.shape[1]) < 4:
        return
    thinned = draws.log_likelihood[:, spread_out(n_draws, 50)]
    early, late = np.array_split(thinned, 2, axis=1)
    trend = np.sqrt(np.mean((late.mean(axis=1) - early.mean(axis=1)) ** 2))
    jitter = np.sqrt(np.mean(np.diff(thinned) ** 2) / 2)
    n_values = 1 if draws.residuals is None else draws.residuals.shape[-1]
    if trend > max(thresholds.MAX_TREND * n_values, 2 * jitter):
        yield Note(
            "The chains were still learning when they stopped: the log-likelihood moved by "
            f"{trend:.2f} a row from the first half of the draws to the second.",
            *fixes.longer_run,
        )


def motionless_chains(trace: Trace) -> Iterator[Note]:
    if trace.draws.shape[1] < 2:
        return
    moving = np.mean([np.any(np.diff(chain, axis=0), axis=1) for chain in trace.draws], axis=1)
    if (is_stuck := moving < thresholds.RARELY).any():
        yield Note(
            f"{_chains_are(is_stuck)} stuck, hardly ever moving.",
            Fix("Lower the sampler's {}, or leave it to be tuned.", Option("step_size")),
            Fix("Allow a longer {}.", Option("warmup")),
        )


def poorly_fitting_chains(draws: TrainingDraws, fixes: Fixes) -> Iterator[Note]:
    """Find the chains that fit the data far worse than the others do."""
    if len(draws.log_likelihood) == 1:
        return
    typical = np.median(draws.log_likelihood, axis=1)
    if draws.residuals is None:
        limit, far_off = thresholds.MAX_CLASS_SHORTFALL, np.zeros(len(typical), dtype=bool)
    else:
        # A chain can keep a good likelihood by treating a hard region as noise. Its errors show it.
        squares = draws.residuals**2 * draws.noise_variance
        errors = np.median(np.sqrt(np.nansum(squares, axis=2)), axis=1)
        far_off = np.any(errors > thresholds.MAX_ERROR_RATIO * _median_of_others(errors), axis=1)
        limit = thresholds.MAX_SHORTFALL * draws.residuals.shape[-1]
    by_chance = thresholds.STANDARD_ERRORS * np.median(draws.log_likelihood.std(axis=1))
    is_worse = far_off | (_median_of_others(typical) - typical > max(limit, by_chance))
    if is_worse.any():
        yield Note(
            f"{_chains_are(is_worse)} stuck, fitting the data far worse than the others, which "
            "blurs the prediction.",
            Fix("Another {} may be enough.", Option("seed", parameter="random_state")),
            *fixes.longer_run,
        )


def diverging_chains(trace: Trace, tolerated: float, fixes: Fixes) -> Iterator[Note]:
    """`tolerated` is the share of the chains that may diverge."""
    if "divergences" not in trace.stats:
        return
    shares = SAMPLERS[trace.method]()._diverging_shares(trace.stats)
    if (is_diverging := shares > thresholds.RARELY).mean() <= tolerated:
        return
    if trace.method == MCLMC.name:
        option = Option("energy_variance", 1e-5, parameter="method=MCLMC(energy_variance=1e-5)")
        unit, smaller_steps = "steps", Fix("Take smaller steps, with {}.", option)
    else:
        option = Option("target_acceptance")
        unit, smaller_steps = "draws", Fix("Take smaller steps, with {} nearer to 1.", option)
    yield Note(
        f"{_chains_are(is_diverging)} diverging, on up to {shares.max():.0%} of {unit}, so parts "
        "of the posterior may be missed.",
        smaller_steps,
        *fixes.longer_run,
    )


def sampling_details(trace: Trace, apart: float, r_hat: float, n_eff: float) -> Iterator[Note]:
    """Describe the run, given its `disagreement` and `mixing`. None of this is a problem."""
    if apart <= thresholds.MAX_DISAGREEMENT:
        yield Note(f"Two halves of the draws agree to {apart:.2f} predictive sds.")
    figures = f"function values have a median R-hat of {r_hat:.3f} and ESS of {n_eff:,.0f}"
    if len(trace.draws) == 1:
        yield Note(
            "A single chain cannot show what others would find.",
            Fix("Set {} or more.", Option("chains", 4)),
        )
    elif r_hat <= thresholds.MAX_RHAT:
        yield Note(f"The chains mixed: {figures}.")
    elif not math.isnan(r_hat):
        yield Note(
            f"As is usual for networks, the chains did not mix (R-hat is above "
            f"{thresholds.MAX_RHAT}): {figures}. The prediction averages what each chain found, "
            "and is not the exact posterior. That alone needs no action."
        )
    count = np.count_nonzero(trace.stats.get("divergences", 0))
    if count and trace.method != MCLMC.name:  # which discards single steps, never whole draws
        yield Note(f"Divergences: {count:,} of {trace.draws[..., 0].size:,} draws.")


def _median_of_others(values: Array) -> Array:
    places = np.arange(len(values) - 1)
    return np.median(values[places + (places >= np.arange(len(values))[:, None])], axis=1)


def _chains_are(which: Array) -> str:
    """Begin a sentence about some chains, numbered from 1."""
    numbers = [str(chain + 1) for chain in np.flatnonzero(which)]
    if len(numbers) == 1:
        return f"Chain {numbers[0]} of {len(which)} is"
    if which.all():
        return "All the chains are"
    return f"Chains {', '.join(numbers[:-1])} and {numbers[-1]} of {len(which)} are"
