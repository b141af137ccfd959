"""Checks that the residuals on training rows are as large as the model's noise says."""

import math
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from credent._analysis.verdict.fixes import Fixes
from credent._analysis.verdict.thresholds import MAX_NOISE_RATIO, STANDARD_ERRORS
from credent._analysis.verdict.training_draws import TrainingDraws
from credent._messages import Fix, Note, Option
from credent._models import Data
from credent._models.families import ValueFamily
from credent._models.posterior.base import Posterior
from credent._types import Array

CHECK_STATED_NOISE = (
    Fix("Check the stated {}, or leave it to be learned.", Option("noise")),
    Fix("Check any errors given with {}.", Option("error_column", parameter="y_err")),
)
ALLOW_OUTLIERS = Fix("Outliers may call for {}.", Option("likelihood", "student"))


class Mismatch(NamedTuple):
    """How a target's residuals differ from its noise. `text` completes "Residuals are ..."."""

    text: str
    fixes: Sequence[Fix]
    is_problem: bool

    def note(self, target: str | int | None) -> Note:
        subject = "Residuals" if target is None else f"Residuals of target {target!r}"
        return Note(f"{subject} are {self.text}", *self.fixes)


def check_noise(
    draws: TrainingDraws,
    family: ValueFamily,
    ensemble: Posterior,
    sample: Data,
    method: str,
    fixes: Fixes,
) -> tuple[Array, dict[int, Mismatch]]:
    """Return each target's ratio of residuals to noise, and by target any mismatch.

    ensemble: the posterior that makes the predictions. sample: the rows that `draws` are at.
    """
    ratios, is_wrong = _noise_ratios(draws, family)
    mismatches = {
        target: _mismatch(ratios[target], family, sample, method, fixes)
        for target in np.flatnonzero(is_wrong).tolist()
    }
    noise = family.noise
    if not (noise.is_misfit and noise.is_learned):
        return ratios, mismatches
    for target, misfit in enumerate(_misfits(ensemble, sample)):
        stated = noise.floor[target]
        total = math.hypot(stated, misfit)
        if stated:
            ratios[target] *= total / stated
        if total > max(MAX_NOISE_RATIO * stated, noise.unit[target] / 2):
            mismatches[target] = Mismatch(
                "far larger than the stated noise allows. The difference was counted as the "
                "model's uncertainty.",
                [Fix("If the values are noisy, leave {} to be learned.", Option("noise"))],
                is_problem=stated > 0,
            )
    return ratios, mismatches


def _noise_ratios(draws: TrainingDraws, family: ValueFamily) -> tuple[Array, Array]:
    """Per target, the residuals' size over what the noise implies, and whether it is far from 1.

    Under a correct model the residuals of any one posterior draw are distributed exactly as the
    noise, however flexible the network (Johnson 2007, "Bayesian model assessment using pivotal
    quantities"), so training rows can be used. The median over draws ignores a stuck chain.
    """
    assert draws.residuals is not None
    counts = np.isfinite(draws.residuals[0, 0]).sum(axis=0)
    sizes = np.nansum(family.residual_sizes(draws.residuals), axis=2)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.median(sizes, axis=(0, 1)) / counts
        limits = np.maximum(math.log(MAX_NOISE_RATIO), STANDARD_ERRORS / np.sqrt(counts))
        return ratios, np.abs(np.log(ratios)) > limits


def _misfits(posterior: Posterior, data: Data) -> Array:
    """Per target, the sd that was learned on top of a stated noise."""
    family = cast(ValueFamily, posterior.family)
    noise_outputs = posterior.components(data.inputs).raw[..., family.n_functions :]
    excess = family.noise.variance(noise_outputs) - np.square(family.noise.floor)
    return np.sqrt(np.median(np.maximum(excess, 0), axis=(0, 1)))


def _mismatch(ratio: float, family: ValueFamily, data: Data, method: str, fixes: Fixes) -> Mismatch:
    is_stated = not family.noise.is_learned or (family.noise.is_misfit and any(family.noise.floor))
    outliers = [] if family.name in ("student", "count") else [ALLOW_OUTLIERS]
    if ratio > 1:
        advice = list(CHECK_STATED_NOISE) if is_stated else []
        if method == "laplace":
            sampler = Option("method", "auto")
            advice.insert(0, Fix("The Laplace approximation may be poor here: try {}.", sampler))
        text = f"{ratio:.3g} times as large as the noise allows."
        return Mismatch(text, advice or [*outliers, *fixes.longer_run], is_problem=True)
    size = f"only {ratio:.2g} times as large as the noise implies"
    if method == "map":
        return Mismatch(f"{size}, as happens when a point estimate overfits.", [], is_problem=False)
    if is_stated or data.errors is not None:
        return Mismatch(f"{size}, so intervals are too wide.", CHECK_STATED_NOISE, is_problem=True)
    text = f"{size}, so most intervals are wider than they need be. The data may be free of noise."
    return Mismatch(text, outliers, is_problem=False)
