"""How a classification's labels are taken."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from credent._data.classes import Classes, Labels
from credent._models import Bernoulli, Categorical, Family, Ordered
from credent._types import Array


@dataclass(frozen=True)
class Classification:
    ordered: bool

    def originals(self, inputs: Array, observed: Labels) -> Array:
        return np.arange(len(inputs))  # equal rows of a class are often real

    def learn_targets(self, inputs: Array, observed: Labels, earlier: Classes | None) -> Classes:
        return Classes.learn(observed, self.ordered)

    def choose_family(self, targets: Classes, observed: Labels) -> Family:
        if len(targets.labels) == 2:
            return Bernoulli()
        return (Ordered if self.ordered else Categorical)(len(targets.labels))

    def notes(self, targets: Classes, observed: Labels) -> Iterator[str]:
        if self.ordered and observed.order is None and targets.labels.dtype.kind in "OU":
            yield (
                f"The classes were taken in sorted order: {', '.join(targets.labels[:10])}. "
                "For another, give y as an ordered pandas.Categorical."
            )

    def unseen(self) -> tuple[Classes, Family]:
        return Classes(["y"], np.arange(2)), Bernoulli()
