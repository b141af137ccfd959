"""The encoding and the likelihood of a classification's labels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from credent._data.classes import Classes, Labels
from credent._data.findings import MAX_EXAMPLES, Finding
from credent._models import Bernoulli, Categorical, Family, Ordered
from credent._types import Array


@dataclass(frozen=True)
class Classification:
    ordered: bool

    def originals(self, inputs: Array, observed: Labels) -> Array:
        return np.arange(len(inputs))  # identical rows are common here, and are not duplicates

    def learn_targets(self, inputs: Array, observed: Labels, earlier: Classes | None) -> Classes:
        return Classes.learn(observed, self.ordered)

    def choose_family(self, targets: Classes, observed: Labels) -> Family:
        if len(targets.labels) == 2:
            return Bernoulli()
        return (Ordered if self.ordered else Categorical)(len(targets.labels))

    def findings(self, targets: Classes, observed: Labels) -> Iterator[Finding]:
        if self.ordered and observed.order is None and targets.labels.dtype.kind in "OU":
            yield Finding("sorted classes", labels=targets.labels[:MAX_EXAMPLES].tolist())

    def unseen(self) -> tuple[Classes, Family]:
        return Classes(["y"], np.arange(2)), Bernoulli()
