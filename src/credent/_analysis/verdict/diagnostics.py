"""Can this fit be trusted? Judged on its predictions, never on its weights."""

import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from credent._analysis.loo import loo
from credent._analysis.verdict import faults
from credent._analysis.verdict.held_out import HeldOut
from credent._analysis.verdict.judgement import CrossValidation
from credent._analysis.verdict.probe import Probe
from credent._inference.sampling.methods import SAMPLERS
from credent._inference.sampling.statistics import ess, rhat
from credent._inference.sampling.trace import Trace
from credent._messages import Wording, reworded
from credent._models import Data
from credent._models.families import ValueFamily
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import some_rows, spread_out, values_per_row
from credent._types import Array

# The verdict reads a sample of rows, so that it costs the same on any table.
PROBED_ROWS = (32, 500)
PROBED_VALUES = 2**21
MIXING_VALUES = 5
MIXED_RHAT = 1.01


@dataclass(frozen=True, repr=False)
class Diagnostics:
    """The verdict on a fit, as `diagnostics_` holds it. Print it to read it.

    A figure that does not apply is None.

    Attributes
    ----------
    summary : tuple of str
        How well the held-out rows were predicted.
    problems : tuple of str
        What is wrong, each with what to change.
    notes : tuple of str
        What is worth knowing besides.
    details : tuple of str
        On the sampler, where held-out rows have judged the fit instead. They are not printed.
    held_out : HeldOut or None
        The scores behind the summary, if rows were held out.
    weights : dict or None
        The share of the draws from the "network", the "gaussian_process" and the "linear" model.
        It is None for a plain posterior.
    caveat : str or None
        The headline of a fit that has no problems, but learned nothing or had few rows to tell by.
    disagreement : float or None
        Between the predictions of two halves of the chains, in predictive standard deviations.
    noise_ratio : tuple of float
        Per target, the residuals' size over what the noise implies. It should be near 1.
    rhat, ess : float or None
        The median R-hat and effective sample size of up to 40 function values at training rows.

    Examples
    --------
    >>> import numpy as np
    >>> from credent import BNNRegressor
    >>> X = np.linspace(0, 3, 40)[:, None]
    >>> y = np.sin(X[:, 0]) + np.random.default_rng(0).normal(0, 0.05, 40)
    >>> model = BNNRegressor(effort=0.1, random_state=0).fit(X, y)
    >>> print(model.diagnostics_)
    OK: the checks found nothing wrong with this fit.
    ...
    >>> model.diagnostics_.problems
    ()
    """

    problems: tuple[str, ...]
    notes: tuple[str, ...]
    disagreement: float | None
    noise_ratio: tuple[float | None, ...]
    rhat: float | None
    ess: float | None
    summary: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    held_out: HeldOut | None = field(default=None, compare=False)
    weights: dict[str, float] | None = field(default=None, hash=False)
    caveat: str | None = None

    @property
    def ok(self) -> bool:
        """Whether there are no problems."""
        return not self.problems

    @property
    def headline(self) -> str:
        """The verdict in one sentence."""
        if not self.ok:
            return "Not OK: do not rely on this fit yet."
        return self.caveat or "OK: the checks found nothing wrong with this fit."

    def __repr__(self) -> str:
        marked = (("", self.summary), ("! ", self.problems), ("- ", self.notes))
        return "\n".join(
            [self.headline, *(paragraph(x, mark) for mark, texts in marked for x in texts)]
        )

    def _reworded(self, wording: Wording) -> Self:
        """Return the same verdict, with its options named as another interface names them."""
        sentences: Any = {
            name: tuple(reworded(note, wording) for note in getattr(self, name))
            for name in ("summary", "problems", "notes", "details")
        }
        return replace(self, **sentences)

    def to_record(self) -> dict[str, Any]:
        """Give the verdict as plain values, for JSON.

        Returns
        -------
        dict
            Every field but `held_out`.
        """
        plain = {name: value for name, value in vars(self).items() if name != "held_out"}
        return {name: list(x) if isinstance(x, tuple) else x for name, x in plain.items()}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        """Rebuild a verdict from plain values.

        Parameters
        ----------
        record : dict
            What `to_record` gave.

        Returns
        -------
        Diagnostics
            Its `held_out` is None.
        """
        fields: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in record.items()}
        return cls(**fields)


def paragraph(text: str, mark: str) -> str:
    indent = " " * len(mark)
    return textwrap.fill(
        text, 78, initial_indent=mark, subsequent_indent=indent, break_on_hyphens=False
    )


def diagnose(
    posterior: Posterior,
    data: Data,
    trace: Trace,
    *,
    pool: Posterior | None = None,
    evidence: CrossValidation | None = None,
    log_jacobian: Callable[[Data], Array] | None = None,
    target_names: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> Diagnostics:
    """Of the `posterior` that the trace's draws make, and of the `pool` that it is a member of.

    `log_jacobian` puts the leave-one-out score in the user's units. `notes` are passed on.
    """
    n_rows = int(np.clip(PROBED_VALUES // values_per_row(posterior), *PROBED_ROWS))
    sample = data[rows := some_rows(len(data), n_rows)]
    probe = Probe.gather(posterior, sample)
    problems: list[str] = []
    details: list[str] = []
    remarks = list(notes)
    apart = median_rhat = median_ess = math.nan

    if trace.partial:
        problems.append("The fit was interrupted, so its draws are partial. Run it to the end.")
    if not np.isfinite(probe.functions).all():
        problems.append("Some draws predict values that are not finite. Check the inputs' scales.")
        return Diagnostics(tuple(problems), tuple(remarks), None, (), None, None)
    if evidence is not None:
        problems += evidence.problems()
        remarks += evidence.notes()
    # Signs that only suggest a poor prediction give way to held-out rows, which show one.
    # On too few to tell, chains rightly differ over what is noise, but their pool must be stable.
    warning_signs = problems if evidence is None else details
    if trace.method in SAMPLERS:
        problems += faults.too_few_draws(probe)
        problems += faults.still_chains(trace)
        is_judged = evidence is not None and evidence.is_enough
        problems += faults.diverging_chains(trace, tolerated=0.5 * (evidence is not None))
        warning_signs += faults.poor_chains(probe)
        (details if is_judged else problems).extend(faults.unstable(probe))
        warning_signs += faults.still_learning(probe)
        apart = faults.disagreement(probe)
        median_rhat, median_ess = _mixing(probe)
        details += _sampling_notes(trace, apart, median_rhat, median_ess)
    else:
        details.append(_CLOSED_FORMS[trace.method])

    ratios: Any = ()
    if isinstance(family := posterior.family, ValueFamily):
        ratios, findings = _judge_noise(probe, pool or posterior, family, sample, trace.method)
        for target, (text, serious) in findings.items():
            name = target_names[target] if target_names else target + 1
            subject = "Residuals" if len(ratios) == 1 else f"Residuals of target {name!r}"
            (problems if serious else details).append(f"{subject} are {text}")

    if evidence is None:
        score = str(
            loo([(1.0, posterior)], data, log_jacobian(sample) if log_jacobian else 0.0, rows)
        )
        if n_rows < len(data):
            score += f" (These checks read {n_rows} of the {len(data):,} rows.)"
        remarks, details = [*remarks, *details, score], []
    return Diagnostics(
        problems=tuple(problems),
        notes=tuple(remarks),
        disagreement=_figure(apart),
        noise_ratio=tuple(map(_figure, ratios)),
        rhat=_figure(median_rhat),
        ess=_figure(median_ess),
        summary=tuple(evidence.summary()) if evidence else (),
        details=tuple(details),
        held_out=evidence.scores if evidence else None,
        caveat=evidence.headline() if evidence else None,
    )


_CLOSED_FORMS = {
    "exact": "The posterior is exact if the truth is linear, which these checks do not test.",
    "laplace": "Laplace's method sees one optimum only. Compare with method='auto' to check it.",
    "map": "A point estimate has no model uncertainty, so its predictions are overconfident away "
    "from the data. Use method='auto' for error bars.",
}


def _mixing(probe: Probe) -> tuple[float, float]:
    """The median R-hat and effective sample size of function values."""
    if probe.fit.shape[1] < 4:
        return math.nan, math.nan
    values = probe.functions.reshape(*probe.fit.shape, -1)
    values = values[..., spread_out(values.shape[-1], MIXING_VALUES)]
    return float(np.median(rhat(values))), float(np.median(ess(values)))


def _sampling_notes(trace: Trace, apart: float, rhat: float, ess: float) -> Iterator[str]:
    if apart <= faults.MAX_DISAGREEMENT:
        yield f"Two halves of the draws agree to {apart:.2f} predictive sds."
    figures = f"function values have a median R-hat of {rhat:.3f} and ESS of {ess:,.0f}"
    if len(trace.draws) == 1:
        yield "A single chain cannot show what others would find. Use chains=4 or more."
    elif rhat <= MIXED_RHAT:
        yield f"The chains mixed: {figures}."
    elif rhat > MIXED_RHAT:
        yield (
            f"As is usual for networks, the chains did not mix (R-hat is above {MIXED_RHAT}): "
            f"{figures}. The prediction pools what each chain found, and is not the exact "
            "posterior. That alone needs no action."
        )
    count = np.count_nonzero(trace.stats.get("divergences", 0))
    if count and SAMPLERS[trace.method]._diverging[0] == "draws":
        yield f"Divergences: {count:,} of {trace.draws[..., 0].size:,} draws."


def _judge_noise(
    probe: Probe, pool: Posterior, family: ValueFamily, data: Data, method: str
) -> tuple[Array, dict[int, tuple[str, bool]]]:
    """Each target's noise ratio, and by target what is amiss and whether that spoils the fit."""
    ratios, wrong = faults.noise_ratios(probe, family)
    findings = {
        i: _wrong_size(ratios[i], family, data, method) for i in np.flatnonzero(wrong).tolist()
    }
    noise = family.noise
    for i, misfit in enumerate(
        faults.misfits(pool, data) if noise.is_misfit and noise.is_learned else ()
    ):
        stated, total = noise.floor[i], math.hypot(noise.floor[i], misfit)
        ratios[i] *= total / stated if stated else 1
        if total > max(faults.MAX_NOISE_RATIO * stated, noise.unit[i] / 2):
            findings[i] = (
                "far larger than the stated noise allows. The difference was counted as the "
                "model's uncertainty. If the values are noisy, leave `noise` to be learned.",
                stated > 0,
            )
    return ratios, findings


def _wrong_size(ratio: float, family: ValueFamily, data: Data, method: str) -> tuple[str, bool]:
    """What residuals of the wrong size mean, and whether that spoils the fit."""
    known = not family.noise.is_learned or (family.noise.is_misfit and any(family.noise.floor))
    cure = "Check `noise` and `y_err`, or let the noise be learned with noise='varying'."
    outliers = "Outliers may call for likelihood='student'. " * (
        family.name not in ("student", "count")
    )
    if ratio > 1:
        if method == "laplace":
            cure = (
                "Laplace's method may not suit this posterior: try method='auto'. " + cure * known
            )
        elif not known:
            cure = outliers + faults.LONGER
        return f"{ratio:.3g} times as large as the noise allows. {cure}".strip(), True
    size = f"only {ratio:.2g} times as large as the noise implies"
    if method == "map":
        return f"{size}, as happens when a point estimate overfits.", False
    if known or data.errors is not None:
        return f"{size}, so intervals are too wide. {cure}", True
    text = f"{size}, so most intervals are wider than they need be. The data may be free of noise."
    return f"{text} {outliers}".strip(), False


def _figure(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
