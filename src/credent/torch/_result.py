"""What a method leaves behind, and the posterior over functions that it stands for."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from torch import Tensor

from credent._inference.laplace import LaplaceFit
from credent._inference.laplace.linearised import LinearisedPosterior
from credent._inference.posterior import Components, Posterior
from credent._inference.trace import Trace
from credent._model import Likelihood, Prior
from credent._types import Array
from credent.torch._function import ModuleFunction, batches, to_array
from credent.torch._kronecker import Basis, KroneckerRoot


@dataclass(frozen=True, eq=False)
class Result:
    """engine: "compiled" or "pytorch". linearised: whether to predict from Laplace's Jacobians."""

    likelihood: Likelihood
    prior: Prior
    trace: Trace
    engine: str = "pytorch"
    laplace: LaplaceFit | None = None
    linearised: bool = False

    @property
    def notes(self) -> list[str]:
        return [] if self.laplace is None else self.laplace.notes

    def posterior(self, function: ModuleFunction) -> Posterior:
        if self.laplace is None or not self.linearised:
            parameters = self.prior.parameters(self.trace.draws)
            return DrawnPosterior(self.likelihood, function, parameters)
        mode = self.laplace.mean

        def linearise(inputs: Tensor) -> tuple[Array, Array]:
            return function.outputs(mode, inputs), to_array(function.jacobian(mode, inputs))

        offsets = self.trace.draws - mode
        return LinearisedPosterior(self.likelihood, linearise, self.laplace._root, offsets)

    def to_record(self) -> dict[str, Any]:
        return {
            "likelihood": asdict(self.likelihood),
            "prior": asdict(self.prior),
            "trace": self.trace.to_record(),
            "engine": self.engine,
            "laplace": self.laplace and self.laplace._to_record(),
            "linearised": self.linearised,
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        likelihood, fit, root = record["likelihood"], record["laplace"], None
        if fit and "bases" in fit["root"]:
            root = KroneckerRoot(
                [Basis(*basis) for basis in fit["root"]["bases"]], fit["root"]["sd"]
            )
        return cls(
            Likelihood(**{**likelihood, "noise_unit": tuple(likelihood["noise_unit"])}),
            Prior(**record["prior"]),
            Trace.from_record(record["trace"]),
            record["engine"],
            fit and LaplaceFit._from_record(fit, root),
            record["linearised"],
        )


@dataclass(frozen=True, eq=False)
class DrawnPosterior:
    """The module itself, at each draw of `parameters` (chain, draw, parameter)."""

    likelihood: Likelihood
    function: ModuleFunction
    parameters: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.parameters.shape[0], self.parameters.shape[1]

    def functions(self, inputs: Tensor) -> Array:
        weights, _ = self._pooled()
        parts = [self.function.outputs_of_draws(weights, inputs[r]) for r in batches(len(inputs))]
        return np.concatenate(parts, axis=1).reshape(*self.shape, len(inputs), -1)

    def components(self, inputs: Tensor) -> Components:
        _, raw = self._pooled()
        sd = self.likelihood.learned_sd(raw[:, None]) if raw.size else self.likelihood.noise_unit
        return Components(np.concatenate(self.functions(inputs)), np.zeros(()), np.square(sd))

    def _pooled(self) -> list[Array]:
        """The weights (draw, weight), and the raw values of a learned noise (draw, target)."""
        pooled = self.parameters.reshape(-1, self.parameters.shape[-1])
        return np.split(pooled, [len(self.function.weights)], axis=1)
