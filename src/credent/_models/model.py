"""A model: a network, a likelihood and a prior."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from credent._models.blocks import ParameterBlock
from credent._models.data import Data
from credent._models.embedding import Embedding
from credent._models.families import Family, family_from_record
from credent._models.network import Network
from credent._models.prior import Prior


@dataclass(frozen=True, eq=False)
class Model:
    """The network reads the inputs and then the features of its `embedding`."""

    network: Network
    family: Family
    prior: Prior
    embedding: Embedding = field(default_factory=Embedding)

    @property
    def blocks(self) -> list[ParameterBlock]:
        """The parameters: the network's weights, then those of the likelihood."""
        return [*self.network.blocks, *self.family.blocks]

    def embed(self, data: Data) -> Data:
        """Return the data with the embedding's features appended to the inputs."""
        return replace(data, inputs=self.embedding.apply(data.inputs))

    def to_record(self) -> dict[str, Any]:
        return {
            "network": asdict(self.network),
            "family": self.family.to_record(),
            "prior": asdict(self.prior),
            "embedding": self.embedding.to_record(),
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        network = record["network"]
        return cls(
            Network(**{**network, "widths": tuple(network["widths"])}),
            family_from_record(record["family"]),
            Prior(**record["prior"]),
            Embedding(**record["embedding"]),
        )
