"""The result of an inference method, for the estimators and for `credent.torch`."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from credent._inference.laplace.gaussian import LaplaceFit
from credent._inference.laplace.linearised import LinearisedPosterior
from credent._inference.laplace.roots import DiagonalRoot
from credent._inference.sampling.trace import Trace
from credent._models import Family, Prior
from credent._models.families import family_from_record
from credent._models.posterior.base import DrawnPosterior, Posterior
from credent._models.posterior.function import Function
from credent._types import Array


@dataclass(frozen=True, eq=False)
class Result:
    """Posterior draws, and what is needed to predict from them.

    family, prior: the likelihood and the prior, with any scales that the method tuned.
    laplace: the Gaussian over the uncertain weights, which are the last ones in a draw.
    linearised_at: the mode, if predictions come from the network linearised there.
    notes: a sentence for each thing that was repaired or did not converge.
    """

    family: Family
    prior: Prior
    trace: Trace
    laplace: LaplaceFit | None = None
    linearised_at: Array | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of_independent_draws(
        cls,
        method: str,
        family: Any,
        prior: Prior,
        draws: Array,
        prior_sds: list[float],
        **rest: Any,
    ) -> Self:
        """Wrap draws (chain, draw, dim). The prior and noise sds go in the trace's `settings`."""
        scales = {"prior_sd": prior_sds, "noise_sd": hasattr(family, "noise") and family.noise.unit}
        settings = {name: np.tile(sds, (len(draws), 1)) for name, sds in scales.items() if sds}
        return cls(family, prior, Trace(draws, {}, method, settings), **rest)

    def posterior(self, function: Function, dtype: Any = np.float64) -> Posterior:
        draws, mode = self.trace.draws, self.linearised_at
        if mode is None:
            parameters = np.array([self.prior.parameters(chain).astype(dtype) for chain in draws])
            return DrawnPosterior(self.family, function, parameters)
        if self.laplace is None:
            no_spread = DiagonalRoot(np.empty(0))
            return LinearisedPosterior(self.family, function, mode, no_spread, draws[..., :0])
        offsets = draws[..., -len(self.laplace.mean) :] - self.laplace.mean
        return LinearisedPosterior(self.family, function, mode, self.laplace._root, offsets)

    def to_record(self) -> dict[str, Any]:
        return {
            "family": self.family.to_record(),
            "prior": asdict(self.prior),
            "trace": self.trace.to_record(),
            "laplace": self.laplace and self.laplace._to_record(),
            "linearised_at": self.linearised_at,
            "notes": self.notes,
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(
            family_from_record(record["family"]),
            Prior(**record["prior"]),
            Trace.from_record(record["trace"]),
            record["laplace"] and LaplaceFit._from_record(record["laplace"]),
            record["linearised_at"],
            tuple(map(str, record["notes"])),
        )
