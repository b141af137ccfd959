"""The likelihoods, one to a module."""

from typing import Any

from credent._models.families.base import ClassFamily, Family, ValueFamily
from credent._models.families.bernoulli import Bernoulli
from credent._models.families.categorical import Categorical
from credent._models.families.continuous import Continuous
from credent._models.families.count import Count
from credent._models.families.ordered import Ordered

__all__ = [
    "Bernoulli",
    "Categorical",
    "ClassFamily",
    "Continuous",
    "Count",
    "Family",
    "Ordered",
    "ValueFamily",
    "family_from_record",
]


def family_from_record(record: dict[str, Any]) -> Family:
    fields = dict(record)
    kinds = {kind.kind: kind for kind in (Continuous, Count, Bernoulli, Categorical, Ordered)}
    return kinds[fields.pop("kind")].from_fields(fields)
