"""A whole model, and the data that it is conditioned on."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from credent._model.likelihood import Likelihood
from credent._model.network import Network
from credent._model.prior import Prior
from credent._types import Array


@dataclass(frozen=True, eq=False)
class Model:
    """Its parameters are the network's weights, then the likelihood's own."""

    network: Network
    likelihood: Likelihood
    prior: Prior

    def to_record(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        network, likelihood = record["network"], record["likelihood"]
        return cls(
            Network(tuple(network["widths"]), network["activation"]),
            Likelihood(**{**likelihood, "noise_unit": tuple(likelihood["noise_unit"])}),
            Prior(**record["prior"]),
        )


@dataclass(frozen=True, eq=False)
class Data:
    """Rows on the model's own scale.

    inputs: (row, input), all finite.
    targets: (row, target), with NaN for a gap; for classes, (row, 1) indices from 0.
    errors: (row, target) known sds, whose squares add to the noise variance.
    """

    inputs: Array
    targets: Array
    errors: Array | None = None
