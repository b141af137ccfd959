"""The verdict on an estimator's fit, with the checks that need its encodings and settings."""

from dataclasses import replace
from typing import Any

from credent._analysis.verdict.cross_validation import CrossValidation
from credent._analysis.verdict.data_notes import note_on
from credent._analysis.verdict.diagnostics import Diagnostics, diagnose
from credent._analysis.verdict.fixes import choose_fixes
from credent._analysis.verdict.monotonic_checks import contradictions
from credent._data.problem import Problem
from credent._inference.result import Result
from credent._models.posterior.base import Posterior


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
    verdict = diagnose(
        network,
        problem.data,
        result.trace,
        ensemble=posterior if weights else None,
        cross_validation=cross_validation,
        log_jacobian=problem.targets.log_jacobian,
        target_names=problem.targets.names,
        notes=[*map(note_on, problem.findings), *result.notes],
        fixes=choose_fixes(problem, parameters),
    )
    problems = (*contradictions(posterior, problem.data, problem.inputs), *verdict.problems)
    return replace(verdict, problems=problems, weights=weights)
