"""The verdict on an estimator's fit, with the checks that need its encodings and settings."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from credent._analysis.verdict.cross_validation import CrossValidation
from credent._analysis.verdict.data_notes import notes_on
from credent._analysis.verdict.diagnostics import Diagnostics, diagnose
from credent._analysis.verdict.fixes import choose_fixes
from credent._analysis.verdict.monotonic_checks import class_directions, contradictions
from credent._analysis.verdict.thresholds import MIN_HELD_OUT
from credent._data.problem import Problem
from credent._inference.result import Result
from credent._messages import Note
from credent._models.posterior.base import Posterior
from credent._types import Array


def diagnose_fit(
    problem: Problem,
    parameters: dict[str, Any],
    result: Result,
    *,
    network: Posterior,
    posterior: Posterior,
    weights: dict[str, float] | None,
    cross_validation: CrossValidation | None,
) -> Diagnostics:
    """Run every check.

    network: the posterior of the result's own draws.
    posterior: the one that predicts. It is an ensemble's if there are `weights`.
    """
    unchecked = [] if cross_validation or result.trace.partial else [_how_to_check(problem)]
    verdict = diagnose(
        network,
        problem.data,
        result.trace,
        ensemble=posterior if weights else None,
        cross_validation=cross_validation,
        log_jacobian=problem.targets.log_jacobian,
        target_names=problem.targets.names,
        notes=[
            *unchecked,
            *class_directions(problem),
            *notes_on(problem.findings, len(problem.targets.names)),
            *result.notes,
        ],
        fixes=choose_fixes(problem, parameters),
    )
    problems = (*contradictions(posterior, problem), *verdict.problems)
    return replace(verdict, problems=problems, weights=weights)


def _how_to_check(problem: Problem) -> Note:
    """Say what it would take to check a fit that held no rows out."""
    if len(problem.data) < MIN_HELD_OUT:
        return Note(f"A check needs about {MIN_HELD_OUT} rows, and there are {len(problem.data)}.")
    if problem.has_groups and np.ptp(cast(Array, problem.clusters)) == 0:
        return Note(f"A check needs about {MIN_HELD_OUT} groups, and there is only one.")
    return Note("This fit did not cross-validate itself. The report and `evaluate` do that.")
