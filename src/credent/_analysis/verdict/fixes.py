"""What to change for each kind of problem, chosen from how the fit was set up."""

from dataclasses import dataclass
from typing import Any

from credent._data.problem import Problem
from credent._messages import Fix, Option
from credent._models import Continuous

# A smaller increase in effort seldom changes the verdict.
MORE_EFFORT = 4


def _more_effort(effort: float = 1.0) -> tuple[Fix, ...]:
    value = round(MORE_EFFORT * effort)
    return (Fix("The chains may need longer: try {}.", Option("effort", value)),)


@dataclass(frozen=True)
class Fixes:
    """The likeliest fix for each kind of problem. The defaults know nothing of the settings."""

    longer_run: tuple[Fix, ...] = _more_effort()
    overconfident: tuple[Fix, ...] = longer_run
    biased: tuple[Fix, ...] = longer_run
    worse_than_baseline: tuple[Fix, ...] = longer_run


def choose_fixes(problem: Problem, parameters: dict[str, Any]) -> Fixes:
    """`parameters` are the estimator's. Without a likelier cause, the fix is a longer run."""
    shortened = _undo_shortening(parameters)
    longer_run = shortened or _more_effort(parameters["effort"])
    linear = Fix("These rows call for no more than a linear model: set {}.", Option("hidden", []))
    return Fixes(
        longer_run,
        overconfident=longer_run,
        biased=_use_gaussian_likelihood(problem) or longer_run,
        worse_than_baseline=shortened or (linear,),
    )


def _undo_shortening(parameters: dict[str, Any]) -> tuple[Fix, ...]:
    fixes = []
    if parameters["effort"] < 1:
        fixes.append(Fix("The run was cut short. Fit again with {}.", Option("effort", 1)))
    if parameters["warmup"] is not None:
        fixes.append(Fix("Raise {}, or leave it out.", Option("warmup")))
    return tuple(fixes)


def _use_gaussian_likelihood(problem: Problem) -> tuple[Fix, ...]:
    family, gaussian = problem.model.family, Option("likelihood", "gaussian")
    if not isinstance(family, Continuous):
        return ()
    if family.name != "gaussian":
        cause = Fix("Values far out on one side were treated as outliers.")
        return cause, Fix("If they are real, set {}.", gaussian)
    if any(scale.log for scale in problem.targets.scales or ()):
        return (Fix("A log scale may not suit the values: set {}.", gaussian),)
    return ()
