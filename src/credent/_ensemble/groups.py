"""The error that the rows of a group share, as a random effect on top of any member."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from credent._data.columns.quantity import Quantity
from credent._data.problem import Problem
from credent._data.repeats import first_equal
from credent._ensemble.cross_fitting import CrossFit
from credent._ensemble.group_variance import training_residuals, variances_between_groups
from credent._ensemble.member import Kernels, Member, member_from_record
from credent._models.families import ClassFamily
from credent._models.posterior.base import Posterior
from credent._models.posterior.groups import AttenuatedPosterior, NewGroupPosterior
from credent._types import Array

GOLDEN_RATIO = (1 + math.sqrt(5)) / 2  # its multiples spread any run of draws over the quantiles


@dataclass(frozen=True, eq=False)
class GroupedMember(Member):
    """A member that predicts new groups.

    between: (quantile, target), evenly spaced quantiles of the variance of a group's error.
        For classes it is one number.
    """

    kind = "grouped"

    member: Member
    between: Array

    @property
    def kernels(self) -> Kernels:  # type: ignore[override]
        return self.member.kernels

    @property
    def shape(self) -> tuple[int, int]:
        return self.member.shape

    def posterior(self, problem: Problem, draws: Array | None = None) -> Posterior:
        assert problem.clusters is not None
        within = self.member.posterior(problem, draws)
        if isinstance(within.family, ClassFamily):
            return AttenuatedPosterior(within, self.between.item())
        share = training_residuals(within, problem)[1].within_share()
        places = (np.arange(len(share)) + 0.5) * GOLDEN_RATIO % 1 * len(self.between)
        between = self.between[places.astype(int), None]
        return NewGroupPosterior(within, share, between, len(np.unique(problem.clusters)))

    def to_record(self) -> dict[str, Any]:
        return {"kind": self.kind, "member": self.member.to_record(), "between": self.between}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(member_from_record(record["member"]), record["between"])


def with_group_effect(problem: Problem, fit: CrossFit[Member]) -> CrossFit[Member]:
    """Add the groups' random effect to a member, if the problem has one."""
    if not _has_group_effect(problem):
        return fit
    variances = variances_between_groups(problem, fit)
    whole, *without = map(GroupedMember, [fit.whole, *fit.without], variances)
    return CrossFit(whole, without)


def _has_group_effect(problem: Problem) -> bool:
    """Whether the rows come in several groups, which no column of labels already names.

    Such a column gives each known group its own effect, and a new one a random effect.
    """
    clusters = problem.clusters
    if not problem.has_groups:
        return False
    assert clusters is not None
    return 1 <= clusters.max() < len(clusters) - 1 and not any(
        (clusters[first_equal(problem.data.inputs[:, block])] == clusters).all()
        for column, block in zip(
            problem.inputs.columns, problem.inputs.blocks.values(), strict=True
        )
        if not isinstance(column, Quantity)
    )
