"""All that a fit leaves behind, in one piece, so that it replaces an earlier one whole."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from credent._analysis.judgement import Evidence
from credent._analysis.novelty import Novelty
from credent._analysis.verdict import Diagnostics, diagnose
from credent._estimators.advice import advise
from credent._estimators.baselines import baselines
from credent._estimators.checking import Checked, check
from credent._estimators.problem import Problem
from credent._estimators.settings import parameters_from_record, parameters_to_record
from credent._gaussian_process import Detail, DetailedPosterior
from credent._inference.result import Result
from credent._laplace import LaplaceFit
from credent._models import Model
from credent._posterior.base import Posterior
from credent._posterior.function import NetworkFunction
from credent._posterior.imputation import ImputingPosterior
from credent._sampling.trace import Trace
from credent._types import Array


@dataclass(frozen=True, eq=False)
class Fit:
    """`parameters` are the estimator's at the time, and `result` is what the method returned.

    details: the local detail, by target.
    checked: the predictions of held-out rows, if any were.
    origin: what an interrupted warm start was continuing. A checkpoint resumes only from there.
    """

    parameters: dict[str, Any]
    seed: int
    problem: Problem
    result: Result
    details: dict[int, Detail] = field(default_factory=dict)
    checked: Checked | None = None
    origin: "Fit | None" = None

    @classmethod
    def completed(
        cls,
        parameters: dict[str, Any],
        seed: int,
        problem: Problem,
        result: Result,
        earlier: Self | None,
    ) -> Self:
        """With its detail and its held-out scores, to which those of a continued fit carry over."""
        if not problem.recipe.folds:
            return cls(parameters, seed, problem, result)
        details, checked = check(problem, result.trace, parameters["effort"])
        if earlier and earlier.checked:
            old = earlier.checked.carried_over(earlier.problem.data, problem.data)
            checked = old.joined(checked) if old and checked else old or checked
        result = replace(result, trace=replace(result.trace, warmup_draws=None))
        return cls(parameters, seed, problem, result, details, checked)

    @property
    def trace(self) -> Trace:
        return self.result.trace

    @property
    def model(self) -> Model:
        """With whatever a closed form has tuned."""
        network = self.problem.model.network.with_outputs(self.result.family.n_outputs)
        return Model(network, self.result.family, self.result.prior)

    @property
    def laplace(self) -> LaplaceFit:
        if self.result.laplace is None:
            raise AttributeError(
                f"method={self.trace.method!r} gives no laplace_ or log_evidence_. "
                "Fit with method='laplace'."
            )
        return self.result.laplace

    @cached_property
    def posterior(self) -> Posterior:
        return self.posterior_with(self.details)

    def posterior_with(self, details: dict[int, Detail]) -> Posterior:
        network, laplace = self.model.network, self.result.laplace
        is_partial = laplace is not None and len(laplace.mean) < network.n_weights
        function = NetworkFunction(network, len(network.blocks) - 1 if is_partial else 0)
        posterior = self.result.posterior(function, np.float32)
        if details:
            posterior = DetailedPosterior(posterior, self.problem.data, details)
        return ImputingPosterior(posterior, self.problem.inputs, self.problem.data.inputs)

    @cached_property
    def novelty(self) -> Novelty:
        return Novelty(self.problem.data.inputs)

    @property
    def strengths(self) -> Array:
        """(input,): the variance that each passes to the first layer, and more if in detail."""
        weights = self.model.prior.parameters(self.trace.draws[:, -1])
        strengths = np.square(self.model.network.layers(weights)[0][:, :-1]).sum(axis=(0, 2))
        for detail in self.details.values():
            strengths += strengths.max() * np.minimum(detail.rates, 1) ** 2
        return strengths * self.problem.data.inputs.var(axis=0)

    def encode(self, X: Any) -> Any:
        """New rows, as the posterior takes them."""
        inputs = self.problem.inputs
        return inputs.encode(X) if self.problem.recipe.is_format_1 else inputs.encode_new(X)

    @cached_property
    def evidence(self) -> Evidence | None:
        if (checked := self.checked) is None or (clusters := self.problem.clusters) is None:
            return None
        return Evidence(
            checked.predictions,
            baselines(self.problem, checked.rows),
            clusters[checked.rows],
            self.problem.targets.names,
            advise(self.problem, self.parameters),
        )

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """Computed on first use, so that cross-validation does not pay for it."""
        problem = self.problem
        return diagnose(
            self.posterior,
            problem.data,
            self.trace,
            evidence=self.evidence,
            log_jacobian=problem.targets.log_jacobian,
            target_names=problem.targets.names,
            notes=(*problem.notes, *self.result.notes),
        )

    def to_record(self) -> dict[str, Any]:
        return {
            "parameters": parameters_to_record(self.parameters),
            "seed": self.seed,
            **self.problem.to_record(),
            "result": self.result.to_record(),
            "details": [(target, asdict(detail)) for target, detail in self.details.items()],
            "checked": self.checked and self.checked.to_record(),
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(
            parameters_from_record(record["parameters"]),
            record["seed"],
            Problem.from_record(record),
            Result.from_record(record["result"]),
            {target: Detail(**fields) for target, fields in record["details"]},
            record["checked"] and Checked.from_record(record["checked"]),
        )
