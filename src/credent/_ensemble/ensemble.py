"""The members with their weights: the one model that an automatic fit ships."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from credent._data.problem import Problem
from credent._ensemble.member import CrossFit, Member
from credent._ensemble.members import MEMBERS
from credent._models.posterior.base import Posterior
from credent._models.posterior.pool import Pool, deal_draws
from credent._types import Array


@dataclass(frozen=True, eq=False)
class Ensemble:
    """owners: (chain, draw), the position among the `members` of the one that supplies each."""

    members: Mapping[str, Member]
    owners: Array

    @classmethod
    def pool(cls, fits: Mapping[str, CrossFit], weights: Mapping[str, float]) -> Self:
        """With as many draws as the network has."""
        chains, draws = fits["network"].whole.positions.shape[:2]
        owners = deal_draws(np.array(list(weights.values())), chains * draws)
        names = [name for i, name in enumerate(weights) if i in owners]
        owners = np.unique(owners, return_inverse=True)[1].reshape(chains, draws)
        return cls({name: fits[name].whole for name in names}, owners)

    @classmethod
    def of(cls, line: Member) -> Self:
        """The linear member alone."""
        return cls({"linear": line}, np.zeros(line.positions.shape[:2], dtype=int))

    @property
    def weights(self) -> dict[str, float]:
        shares = {name: float(np.mean(self.owners == i)) for i, name in enumerate(self.members)}
        return dict.fromkeys(MEMBERS, 0.0) | shares

    def posterior(self, problem: Problem) -> Posterior:
        members = list(self.members.values())
        if len(members) == 1 and members[0].positions.shape[:2] == self.owners.shape:
            return members[0].posterior(problem)
        draws = (np.flatnonzero(self.owners == i) for i in range(len(members)))
        parts = [member.posterior(problem, own) for member, own in zip(members, draws, strict=True)]
        return Pool(parts, self.owners)

    def to_record(self) -> dict[str, Any]:
        members = {name: member.to_record() for name, member in self.members.items()}
        return {"members": members, "owners": self.owners}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        members = {name: Member.from_record(x) for name, x in record["members"].items()}
        return cls(members, record["owners"])
