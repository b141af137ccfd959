"""All that a fit leaves behind, in one piece, so that it replaces an earlier one whole."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from credent._analysis.verdict import Diagnostics, diagnose
from credent._estimators.problem import Problem
from credent._estimators.settings import parameters_from_record, parameters_to_record
from credent._inference.laplace import ClosedForm
from credent._inference.network import SampledPosterior
from credent._inference.posterior import Posterior
from credent._inference.trace import Trace
from credent._model import Model


@dataclass(frozen=True, eq=False)
class Fit:
    """`parameters` are the estimator's at the time, and `result` is what the method returned.

    origin: what an interrupted warm start was continuing. A checkpoint resumes only from there.
    """

    parameters: dict[str, Any]
    seed: int
    problem: Problem
    result: Trace | ClosedForm
    origin: "Fit | None" = None

    @property
    def trace(self) -> Trace:
        return self.result if isinstance(self.result, Trace) else self.result.trace

    @property
    def model(self) -> Model:
        """With whatever a closed form has tuned."""
        return self.problem.model if isinstance(self.result, Trace) else self.result.model

    @cached_property
    def posterior(self) -> Posterior:
        if isinstance(self.result, Trace):
            return SampledPosterior(self.model, self.result.draws)
        return self.result.posterior

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """Computed on first use, so that cross-validation does not pay for it."""
        method_notes = () if isinstance(self.result, Trace) else self.result.notes
        return diagnose(
            self.posterior,
            self.problem.data,
            self.trace,
            scale=self.problem.targets.scale,
            target_names=self.problem.targets.names,
            notes=(*self.problem.notes, *method_notes),
        )

    def closed_form(self, name: str) -> Any:
        """An attribute that only some methods give."""
        if (value := getattr(self.result, name, None)) is None:
            raise AttributeError(
                f"method={self.trace.method!r} gives no {name}_. Fit with method='laplace'."
            )
        return value

    def to_record(self) -> dict[str, Any]:
        return {
            "parameters": parameters_to_record(self.parameters),
            "seed": self.seed,
            **self.problem.to_record(),
            "trace" if isinstance(self.result, Trace) else "closed_form": self.result.to_record(),
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(
            parameters_from_record(record["parameters"]),
            record["seed"],
            Problem.from_record(record),
            Trace.from_record(record["trace"])
            if "trace" in record
            else ClosedForm.from_record(record["closed_form"]),
        )
