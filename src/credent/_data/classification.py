"""The encoding and the likelihood of a classification's labels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from credent._data.classes import Classes, Labels
from credent._data.findings import MAX_EXAMPLES, Finding
from credent._messages import Fix, InputError, Option
from credent._models import Bernoulli, Categorical, Family, Ordered
from credent._types import Array


@dataclass(frozen=True)
class Classification:
    """is_monotonic: whether any input has a monotonic constraint."""

    ordered: bool
    is_monotonic: bool = False

    def originals(self, inputs: Array, observed: Labels) -> Array:
        return np.arange(len(inputs))  # identical rows are common here, and are not duplicates

    def completed(self, observed: Labels) -> tuple[Labels, list[Finding]]:
        return observed, []

    def learn_targets(self, inputs: Array, observed: Labels, earlier: Classes | None) -> Classes:
        classes = Classes.learn(observed, self.ordered)
        if not (self.is_monotonic and len(classes.labels) == 2):
            return classes
        if observed.order is None and _are_text(classes):
            observed = replace(observed, order=_order_of_texts(classes))
        return classes if observed.order is None else Classes.learn(observed, ordered=True)

    def choose_family(self, targets: Classes, observed: Labels) -> Family:
        if len(targets.labels) == 2:
            return Bernoulli()
        return (Ordered if self.ordered else Categorical)(len(targets.labels))

    def findings(self, targets: Classes, observed: Labels) -> Iterator[Finding]:
        is_alphabetical = self.ordered and observed.order is None and _are_text(targets)
        if is_alphabetical and not (self.is_monotonic and len(targets.labels) == 2):
            yield Finding("sorted classes", labels=targets.labels[:MAX_EXAMPLES].tolist())

    def unseen(self) -> tuple[Classes, Family]:
        return Classes(["y"], np.arange(2)), Bernoulli()


def _are_text(classes: Classes) -> bool:
    return classes.labels.dtype.kind in "OSU"


def _order_of_texts(classes: Classes) -> list[str]:
    """Order texts that spell numbers, or false and true. The alphabet cannot say which is up."""
    try:
        return sorted(classes.labels.tolist(), key=_number_in)
    except ValueError:
        raise _needs_order(classes) from None


def _number_in(text: str) -> float:
    return float({"false": "0", "true": "1"}.get(text.lower(), text))


def _needs_order(classes: Classes) -> InputError:
    (name,), (first, second) = classes.names, classes.labels.tolist()
    ordered = Option("ordered", parameter="y = pandas.Categorical(y, classes, ordered=True)")
    return InputError(
        f"A monotonic constraint needs to know which class of {name!r} is the higher: {first!r} or "
        f"{second!r}.",
        Fix("List the two classes with {}, the lower one first.", ordered),
        column=name,
    )
