"""The verdict as users see it, and the order in which the checks are run to make it."""

import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np

from credent._analysis.display import render
from credent._analysis.loo import loo
from credent._analysis.verdict import sampler_checks
from credent._analysis.verdict.cross_validation import CrossValidation
from credent._analysis.verdict.fixes import Fixes
from credent._analysis.verdict.held_out import HeldOut
from credent._analysis.verdict.noise_checks import check_noise
from credent._analysis.verdict.prediction_checks import PredictionChecks
from credent._analysis.verdict.training_draws import TrainingDraws
from credent._inference.sampling.methods import SAMPLERS
from credent._inference.sampling.trace import Trace
from credent._messages import Note, Wording, as_note, reworded
from credent._models import Data
from credent._models.families import ValueFamily
from credent._models.posterior.base import Posterior
from credent._types import Array


class Outcome(StrEnum):
    """What the verdict concludes. Headlines and colours follow from it, never the reverse."""

    OK = "ok"
    NOT_CHECKED = "not checked"
    NOT_OK = "not ok"


HEADLINES = {
    Outcome.OK: "OK: the checks found nothing wrong with this fit.",
    Outcome.NOT_CHECKED: "Not checked: no rows were held out to test the predictions.",
    Outcome.NOT_OK: "Not OK: do not rely on this fit yet.",
}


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
        What else is worth knowing, such as what was done to the data.
    details : tuple of str
        Notes on the sampler that are not printed, since held-out rows have judged the fit.
    held_out : HeldOut or None
        The scores behind the summary, if rows were held out.
    weights : dict or None
        The weights of the ensemble's members: "network", "gaussian_process" and "linear".
        It is None for a plain posterior.
    caveat : str or None
        The headline of a fit that has no problems, but learned nothing or has too few rows to tell.
    checked : bool
        Whether enough rows were held out to judge the predictions.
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
    checked: bool = True

    @property
    def outcome(self) -> Outcome:
        """The conclusion, as a string: "ok", "not checked" or "not ok".

        It is "not ok" if there are problems. Otherwise it is "ok" if enough rows were held out to
        judge the predictions, and "not checked" if they were too few, or none.
        """
        if self.problems:
            return Outcome.NOT_OK
        return Outcome.OK if self.checked else Outcome.NOT_CHECKED

    @property
    def ok(self) -> bool:
        """Whether no problem was found. See `outcome` for whether the predictions were checked."""
        return not self.problems

    @property
    def headline(self) -> str:
        """The verdict in one sentence."""
        return self.caveat if self.ok and self.caveat else HEADLINES[self.outcome]

    def __repr__(self) -> str:
        marked = (("", self.summary), ("! ", self.problems), ("- ", self.notes))
        return "\n".join(
            [self.headline, *(paragraph(x, mark) for mark, texts in marked for x in texts)]
        )

    def _repr_html_(self) -> str:
        return render("diagnostics.html", verdict=self)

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
    """Wrap a text for the terminal, with a hanging indent after its `mark`."""
    indent = " " * len(mark)
    return textwrap.fill(
        text, 78, initial_indent=mark, subsequent_indent=indent, break_on_hyphens=False
    )


def diagnose(
    posterior: Posterior,
    data: Data,
    trace: Trace,
    *,
    ensemble: Posterior | None = None,
    cross_validation: CrossValidation | None = None,
    log_jacobian: Callable[[Data], Array] | None = None,
    target_names: Sequence[str] = (),
    notes: Sequence[str] = (),
    fixes: Fixes | None = None,
) -> Diagnostics:
    """Check the `posterior` of a trace's draws, and any `ensemble` that it is a member of.

    log_jacobian: puts the leave-one-out score in the user's units.
    notes: the first of the verdict's notes.
    """
    fixes, draws = fixes or Fixes(), TrainingDraws.of(posterior, data)
    found = _Findings(notes=list(map(as_note, notes)))
    if trace.partial:
        interrupted = "The fit was interrupted, so its draws are partial. Run it to the end."
        found.problems.append(Note(interrupted))
    if not np.isfinite(draws.functions).all():
        overflow = "Some draws predict values that are not finite. Check the inputs' scales."
        problems = (*found.problems, Note(overflow))
        return Diagnostics(problems, tuple(found.notes), None, (), None, None, checked=False)

    held_out = PredictionChecks(cross_validation, fixes) if cross_validation else None
    if held_out:
        found.problems += held_out.problems()
        found.notes += held_out.notes()

    if trace.method in SAMPLERS:
        _check_sampler(found, draws, trace, held_out, fixes)
    else:
        found.details.append(sampler_checks.CLOSED_FORM_LIMITS[trace.method])

    ratios: Any = ()
    sample = data[draws.rows]
    if isinstance(family := posterior.family, ValueFamily):
        predictor = ensemble or posterior
        ratios, mismatches = check_noise(draws, family, predictor, sample, trace.method, fixes)
        for target, mismatch in mismatches.items():
            name = target_names[target] if target_names else target + 1
            note = mismatch.note(name if len(ratios) > 1 else None)
            (found.problems if mismatch.is_problem else found.details).append(note)

    if not held_out:
        # With no held-out scores to print, the details and a leave-one-out score take their place.
        jacobian = log_jacobian(sample) if log_jacobian else 0.0
        score = str(loo([(1.0, posterior)], data, jacobian, draws.rows))
        if len(sample) < len(data):
            score += f" (These checks read {len(sample)} of the {len(data):,} rows.)"
        found.notes, found.details = [*found.notes, *found.details, Note(score)], []

    return Diagnostics(
        problems=tuple(found.problems),
        notes=tuple(found.notes),
        disagreement=_if_finite(found.disagreement),
        noise_ratio=tuple(map(_if_finite, ratios)),
        rhat=_if_finite(found.rhat),
        ess=_if_finite(found.ess),
        summary=tuple(held_out.summary()) if held_out else (),
        details=tuple(found.details),
        held_out=cross_validation.scores if cross_validation else None,
        caveat=held_out.caveat() if held_out else None,
        checked=held_out is not None and held_out.are_conclusive,
    )


@dataclass
class _Findings:
    """What the checks have found so far."""

    problems: list[Note] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    details: list[Note] = field(default_factory=list)
    disagreement: float = math.nan
    rhat: float = math.nan
    ess: float = math.nan


def _check_sampler(
    found: _Findings,
    draws: TrainingDraws,
    trace: Trace,
    held_out: PredictionChecks | None,
    fixes: Fixes,
) -> None:
    """Held-out rows measure the predictions directly, so indirect signs then become details.

    If they are too few to tell, the chains may rightly differ over what is noise, but their
    combined prediction must still be stable.
    """
    indirect = found.details if held_out else found.problems
    instability = found.details if held_out and held_out.has_enough_rows else found.problems
    found.disagreement = sampler_checks.disagreement(draws)
    found.rhat, found.ess = sampler_checks.mixing(draws)
    found.problems += sampler_checks.too_few_draws(draws, fixes)
    found.problems += sampler_checks.motionless_chains(trace)
    found.problems += sampler_checks.diverging_chains(trace, 0.5 if held_out else 0.0, fixes)
    indirect += sampler_checks.poorly_fitting_chains(draws, fixes)
    instability += sampler_checks.unstable_prediction(draws, found.disagreement, fixes)
    indirect += sampler_checks.still_learning(draws, fixes)
    found.details += sampler_checks.sampling_details(
        trace, found.disagreement, found.rhat, found.ess
    )


def _if_finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
