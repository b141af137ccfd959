"""The weighted members of an automatic fit, as one model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from credent._data.problem import Problem
from credent._ensemble.cross_fitting import CrossFit
from credent._ensemble.member import Member, member_from_record
from credent._ensemble.members import MEMBERS
from credent._models.posterior.base import Posterior
from credent._models.posterior.mixture import MixturePosterior, assign_draws
from credent._types import Array


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A mixture of members, each of which supplies a share of the draws.

    assignments: (chain, draw), the position in `members` of the one that supplies each draw.
    """

    members: Mapping[str, Member]
    assignments: Array

    @classmethod
    def from_weights(
        cls, fits: Mapping[str, CrossFit[Member]], weights: Mapping[str, float]
    ) -> Self:
        """Mix the members in as many draws as the network has. One with no draw is dropped."""
        chains, draws = fits["network"].whole.shape
        assignments = assign_draws(np.array(list(weights.values())), chains * draws)
        names = [name for i, name in enumerate(weights) if i in assignments]
        assignments = np.unique(assignments, return_inverse=True)[1].reshape(chains, draws)
        return cls({name: fits[name].whole for name in names}, assignments)

    @classmethod
    def of(cls, linear: Member) -> Self:
        """Return an ensemble of the linear member alone."""
        return cls({"linear": linear}, np.zeros(linear.shape, dtype=int))

    @property
    def weights(self) -> dict[str, float]:
        shares = {
            name: float(np.mean(self.assignments == i)) for i, name in enumerate(self.members)
        }
        return dict.fromkeys(MEMBERS, 0.0) | shares

    def posterior(self, problem: Problem) -> Posterior:
        members = list(self.members.values())
        if len(members) == 1 and members[0].shape == self.assignments.shape:
            return members[0].posterior(problem)
        draws = (np.flatnonzero(self.assignments == i) for i in range(len(members)))
        parts = [
            member.posterior(problem, indices)
            for member, indices in zip(members, draws, strict=True)
        ]
        return MixturePosterior(parts, self.assignments)

    def to_record(self) -> dict[str, Any]:
        members = {name: member.to_record() for name, member in self.members.items()}
        return {"members": members, "assignments": self.assignments}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        members = {name: member_from_record(x) for name, x in record["members"].items()}
        return cls(members, record["assignments"])
