"""The likeliest cause of each problem that held-out rows can show, given how the fit was set up."""

from typing import Any

import numpy as np

from credent._analysis.verdict.judgement import Advice
from credent._data.problem import Problem
from credent._models import Continuous
from credent._models.families import ValueFamily


def advise(problem: Problem, parameters: dict[str, Any]) -> Advice:
    """Each takes the first cause that applies."""
    family, effort = problem.model.family, parameters["effort"]
    is_short = effort < 1 or parameters["warmup"] is not None
    longer = f"The chains may need longer: try effort={4 * effort:g} (--effort {4 * effort:g})."
    if is_short:
        longer = "The run was cut short. Fit again with effort=1 (--effort 1), and no `warmup`."
    missing = biased = longer
    if isinstance(family, Continuous) and family.name != "gaussian":
        biased = (
            "Values far out on one side were taken for outliers. If they are real, give "
            "likelihood='gaussian' (--likelihood gaussian)."
        )
    elif isinstance(family, Continuous) and any(
        scale.log for scale in problem.targets.scales or ()
    ):
        biased = (
            "A log scale may not suit them: give likelihood='gaussian' (--likelihood gaussian)."
        )
    if isinstance(family, ValueFamily) and _has_groups_unknown_to_the_model(problem):
        missing = (
            "Each group may have an effect of its own. Give the groups' column as a categorical "
            "input too (--categorical), so that a new group gets wider intervals."
        )
    losing = (
        longer
        if is_short
        else "These rows call for no more than a linear model: give hidden=[] (--hidden none)."
    )
    return Advice(missing, biased, losing)


def _has_groups_unknown_to_the_model(problem: Problem) -> bool:
    """Whether no category has a level for each group."""
    clusters = problem.clusters
    if clusters is None or not problem.has_groups:
        return False
    n_groups = int(clusters.max()) + 1
    for block in problem.inputs.blocks.values():
        levels = problem.data.inputs[:, block].argmax(axis=1)
        if len(block) == n_groups == len(np.unique(clusters * n_groups + levels)):
            return False
    return True
