"""All that a fit leaves behind, in one piece, so that it replaces an earlier one whole."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._analysis.loo import MOST_LEFT_OUT, LeaveOneOut, loo
from credent._analysis.novelty import Novelty
from credent._analysis.relevance import relevance
from credent._analysis.verdict.advice import advise
from credent._analysis.verdict.diagnostics import Diagnostics, diagnose
from credent._analysis.verdict.directions import contradictions
from credent._analysis.verdict.judgement import CrossValidation
from credent._data.imputation import ImputingPosterior
from credent._data.problem import Problem
from credent._ensemble.baselines import baselines
from credent._ensemble.ensemble import Ensemble
from credent._ensemble.weighing import Scored
from credent._inference.job import Job
from credent._inference.laplace import LaplaceFit
from credent._inference.result import Result
from credent._inference.sampling.trace import Trace
from credent._inference.settings import parameters_from_record, parameters_to_record
from credent._models import Model
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import some_rows
from credent._models.posterior.function import NetworkFunction
from credent._types import Array

SLOPES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Fit:
    """`parameters` are the estimator's at the time, and `result` is what the method returned.

    ensemble: what an automatic fit predicts by. Any other predicts by its result.
    scored: the predictions of held-out rows, if any were.
    origin: what an interrupted warm start was continuing. A checkpoint resumes only from there.
    """

    parameters: dict[str, Any]
    seed: int
    problem: Problem
    result: Result
    ensemble: Ensemble | None = None
    scored: Scored | None = None
    origin: "Fit | None" = None

    @classmethod
    def of_draws(cls, parameters: dict[str, Any], job: Job) -> Self:
        assert job.drawn is not None
        problem, trace = job.drawn
        return cls(
            parameters, job.seed, problem, Result(problem.model.family, problem.model.prior, trace)
        )

    def as_interrupted(self, origin: "Fit | None") -> Self:
        result = replace(self.result, trace=replace(self.trace, partial=True))
        return replace(self, result=result, origin=origin)

    @property
    def trace(self) -> Trace:
        return self.result.trace

    @property
    def model(self) -> Model:
        """With whatever a closed form has tuned."""
        model, family = self.problem.model, self.result.family
        network = model.network.with_outputs(family.n_outputs)
        return replace(model, network=network, family=family, prior=self.result.prior)

    @property
    def laplace(self) -> LaplaceFit:
        if self.result.laplace is None:
            raise AttributeError(
                f"method={self.trace.method!r} gives no laplace_ or log_evidence_. "
                "Fit with method='laplace'."
            )
        return self.result.laplace

    @cached_property
    def network(self) -> Posterior:
        """That of the trace's draws alone."""
        network, laplace = self.model.network, self.result.laplace
        is_partial = laplace is not None and len(laplace.mean) < network.n_weights
        first_layer = len(network.blocks) - 1 if is_partial else 0
        return self.result.posterior(
            NetworkFunction(network, first_layer, self.model.embedding), np.float32
        )

    @cached_property
    def posterior(self) -> Posterior:
        """The one behind every prediction."""
        problem = self.problem
        known = self.network if self.ensemble is None else self.ensemble.posterior(problem)
        return ImputingPosterior(known, problem.inputs, problem.data.inputs)

    @cached_property
    def novelty(self) -> Novelty:
        return Novelty(self.problem.data.inputs)

    @property
    def strengths(self) -> Array:
        """(input,): roughly, the variance that each passes on to the functions."""
        inputs, draws = self.problem.data.inputs, some_rows(self.trace.draws[..., 0].size, 8)
        per_row = len(draws) * inputs.shape[1] * self.posterior.family.n_functions
        rows = some_rows(len(inputs), int(np.clip(SLOPES_AT_ONCE // per_row, 1, 32)))
        slopes = self.posterior.gradients(inputs[rows].astype(float), draws)
        return np.square(slopes).mean(axis=(0, 1, 2)) * inputs.var(axis=0)

    def relevance(self) -> pd.DataFrame:
        problem = self.problem
        return relevance(self.posterior, problem.data, problem.inputs.blocks, self.strengths)

    def encode(self, X: Any) -> Any:
        """New rows, as the posterior takes them."""
        return self.problem.inputs.encode_new(X)

    def loo(self, n_jobs: int | None) -> LeaveOneOut:
        """For each of the user's rows."""
        problem, data, parts = self.problem, self.problem.data, [(1.0, self.network)]
        if (ensemble := self.ensemble) is not None:
            parts = [
                (ensemble.weights[name], x.posterior(problem))
                for name, x in ensemble.members.items()
            ]
        rows = some_rows(len(data), MOST_LEFT_OUT)
        scores = loo(parts, data, problem.targets.log_jacobian(data[rows]), rows, n_jobs)
        places = np.full(len(data), -1)
        places[rows] = np.arange(len(rows))
        scores = scores._spread_over(places)
        return scores if problem.sources is None else scores._spread_over(problem.sources)

    @cached_property
    def cross_validation(self) -> CrossValidation | None:
        problem = self.problem
        if (scored := self.scored) is None or problem.clusters is None:
            return None
        return CrossValidation(
            scored.pool,
            baselines(problem, scored),
            problem.clusters[scored.rows],
            problem.targets,
            advise(problem, self.parameters),
            unit="groups" if problem.has_groups else "settings",
            order=np.argsort(scored.rows),
            inputs=problem.data.inputs[scored.rows],
        )

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """Computed on first use, so that cross-validation does not pay for it."""
        problem = self.problem
        verdict = diagnose(
            self.network,
            problem.data,
            self.trace,
            pool=self.posterior if self.ensemble else None,
            evidence=self.cross_validation,
            log_jacobian=problem.targets.log_jacobian,
            target_names=problem.targets.names,
            notes=(*problem.notes, *self.result.notes),
        )
        problems = *contradictions(self.posterior, problem.data, problem.inputs), *verdict.problems
        weights = self.ensemble.weights if self.ensemble else None
        return replace(verdict, problems=problems, weights=weights)

    def to_record(self) -> dict[str, Any]:
        return {
            "parameters": parameters_to_record(self.parameters),
            "seed": self.seed,
            **self.problem.to_record(),
            "result": self.result.to_record(),
            "ensemble": self.ensemble and self.ensemble.to_record(),
            "scored": self.scored and self.scored.to_record(),
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(
            parameters_from_record(record["parameters"]),
            record["seed"],
            Problem.from_record(record),
            Result.from_record(record["result"]),
            record["ensemble"] and Ensemble.from_record(record["ensemble"]),
            record["scored"] and Scored.from_record(record["scored"]),
        )
