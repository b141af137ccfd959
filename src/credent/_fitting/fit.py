"""The whole state of a fitted estimator, in one immutable object that a new fit replaces."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._analysis.effects.effects import Effects
from credent._analysis.effects.estimate import estimate_effects
from credent._analysis.loo import MAX_LEFT_OUT, LeaveOneOut, loo
from credent._analysis.novelty import Novelty
from credent._analysis.relevance import relevance
from credent._analysis.sample_sizes import VALUES_AT_ONCE
from credent._analysis.unexplained import Unexplained
from credent._analysis.verdict.cross_validation import CrossValidation
from credent._analysis.verdict.diagnostics import Diagnostics
from credent._analysis.verdict.fitted import diagnose_fit
from credent._analysis.verdict.known_results import screening_note, summarise_gains
from credent._data.imputation import ImputingPosterior
from credent._data.problem import Problem
from credent._ensemble.baselines import baselines
from credent._ensemble.ensemble import Ensemble
from credent._ensemble.weighing import Scored
from credent._fitting.regressed import RegressedPosterior
from credent._fitting.relations import Relations
from credent._fitting.screening import corrections_for_screening
from credent._inference.job import Job
from credent._inference.laplace import LaplaceFit
from credent._inference.result import Result
from credent._inference.sampling.trace import Trace
from credent._inference.settings import Settings, parameters_from_record, parameters_to_record
from credent._messages import Note
from credent._models import Continuous, Model
from credent._models.narrowing import NarrowedPosterior, Narrowing
from credent._models.posterior.base import Posterior
from credent._models.posterior.chunks import some_rows
from credent._models.posterior.correlated import CorrelatedPosterior
from credent._models.posterior.function import NetworkFunction
from credent._types import Array


@dataclass(frozen=True, eq=False)
class Fit:
    """parameters: the estimator's, at the time of the fit.

    result: what the sampler or the closed form returned for the network.
    ensemble: the model of an automatic fit. Other fits predict from `result` alone.
    scored: the predictions of held-out rows, if there were any.
    narrowing: of the ensemble's spread, if its intervals held too many of those rows.
    origin: the fit that an interrupted warm start was continuing. Its checkpoint resumes from it.
    """

    parameters: dict[str, Any]
    seed: int
    problem: Problem
    result: Result
    ensemble: Ensemble | None = None
    scored: Scored | None = None
    narrowing: Narrowing | None = None
    origin: "Fit | None" = None

    @classmethod
    def of_draws(cls, parameters: dict[str, Any], job: Job) -> Self:
        """Build a fit from the draws that a job has made so far."""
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
        """The network's model, with any prior and noise that a closed form has tuned."""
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
        """The posterior of the network alone, from the trace's draws."""
        network, laplace = self.model.network, self.result.laplace
        is_partial = laplace is not None and len(laplace.mean) < network.n_weights
        first_layer = len(network.blocks) - 1 if is_partial else 0
        return self.result.posterior(
            NetworkFunction(network, first_layer, self.model.embedding), np.float32
        )

    @cached_property
    def posterior(self) -> Posterior:
        """The posterior that makes predictions."""
        return self.corrections[-1] if self.corrections else self.direct_posterior

    @cached_property
    def corrections(self) -> list[RegressedPosterior]:
        """A correction for each target whose rows were chosen by another result."""
        if self.ensemble is None or not isinstance(self.problem.model.family, Continuous):
            return []
        return corrections_for_screening(self.direct_posterior, self.problem)

    @cached_property
    def direct_posterior(self) -> Posterior:
        """The posterior before any correction for screening: the ensemble's, if there is one."""
        problem = self.problem
        known = self.network if self.ensemble is None else self.ensemble.posterior(problem)
        posterior = ImputingPosterior(known, problem.inputs, problem.data.inputs)
        return NarrowedPosterior(posterior, self.narrowing) if self.narrowing else posterior

    @cached_property
    def relations(self) -> Relations | None:
        """What the targets say about each other, if there are several numeric ones."""
        if len(self.problem.targets.names) < 2:
            return None
        screened = {each.target: each.given for each in self.corrections}
        return Relations(self.problem, self.posterior, self.scored, screened)

    @cached_property
    def joint_posterior(self) -> Posterior:
        return self.as_joint(self.posterior)

    def as_joint(self, posterior: Posterior) -> Posterior:
        """Correlate the targets' functions as their errors are, in all of the draws or in some.

        Under monotonic constraints they stay apart, since a blend of draws might not obey those.
        """
        relations = self.relations
        if relations is None or self.problem.inputs.directions or relations.copula.is_independent:
            return posterior
        return CorrelatedPosterior(posterior, relations.copula.correlation)

    @cached_property
    def novelty(self) -> Novelty:
        return Novelty(self.problem.data.inputs)

    @property
    def strengths(self) -> Array:
        """(input,): roughly how much of the functions' variance each causes, from their slopes."""
        inputs, draws = self.problem.data.inputs, some_rows(self.trace.draws[..., 0].size, 8)
        per_row = len(draws) * inputs.shape[1] * self.posterior.family.n_functions
        rows = some_rows(len(inputs), int(np.clip(VALUES_AT_ONCE // per_row, 1, 32)))
        slopes = self.posterior.gradients(inputs[rows].astype(float), draws)
        return np.square(slopes).mean(axis=(0, 1, 2)) * inputs.var(axis=0)

    @property
    def unexplained(self) -> Unexplained:
        held_out = (self.scored.rows, self.scored.ensemble) if self.scored else None
        return Unexplained.of(self.problem, self.result.family, held_out)

    def relevance(self) -> pd.DataFrame:
        data, blocks = self.problem.data, self.problem.inputs.blocks
        return relevance(self.posterior, data, blocks, self.strengths, self.unexplained)

    @cached_property
    def effects(self) -> Effects:
        is_default = self.ensemble is not None and not Settings.of(self.parameters).is_network_alone
        unexplained = self.unexplained if is_default else None
        return estimate_effects(self.problem, self.posterior, self.strengths, unexplained)

    def encode(self, X: Any) -> Any:
        """Encode new rows for the posterior."""
        return self.problem.inputs.encode_new(X)

    def loo(self, n_jobs: int | None) -> LeaveOneOut:
        """Compute the leave-one-out score of each of the user's rows."""
        problem, data, parts = self.problem, self.problem.data, [(1.0, self.network)]
        if (ensemble := self.ensemble) is not None:
            parts = [
                (ensemble.weights[name], x.posterior(problem))
                for name, x in ensemble.members.items()
            ]
        rows = some_rows(len(data), MAX_LEFT_OUT)
        scores = loo(parts, data, problem.targets.log_jacobian(data[rows]), rows, n_jobs)
        places = np.full(len(data), -1)
        places[rows] = np.arange(len(rows))
        scores = scores._spread_over(places)
        return scores if problem.sources is None else scores._spread_over(problem.sources)

    @cached_property
    def cross_validation(self) -> CrossValidation | None:
        """The held-out predictions and their baselines, or None if no rows were held out."""
        problem = self.problem
        if (scored := self.scored) is None or problem.clusters is None:
            return None
        return CrossValidation(
            own=scored.ensemble,
            baselines=baselines(problem, scored),
            targets=problem.targets,
            clusters=problem.clusters[scored.rows],
            has_groups=problem.has_groups,
            order=np.argsort(scored.rows),
            inputs=problem.data.inputs[scored.rows],
        )

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """The verdict. It is computed on first use, so that fits in a search do not pay for it."""
        if (verdict := self.checks).held_out is None:
            return verdict
        return replace(verdict, summary=(*verdict.summary, *self.notes_on_relations))

    @cached_property
    def checks(self) -> Diagnostics:
        """The verdict without the `notes_on_relations`, which take further fits."""
        return diagnose_fit(
            self.problem,
            self.parameters,
            self.result,
            network=self.network,
            posterior=self.posterior,
            weights=self.ensemble.weights if self.ensemble else None,
            cross_validation=self.cross_validation,
        )

    @cached_property
    def notes_on_relations(self) -> list[Note]:
        """The verdict's sentences on screening, and on how much known results help."""
        names = self.problem.targets.names
        gains = self.relations.gains() if self.relations and self.scored else []
        screened = (screening_note(x.target, x.given, names) for x in self.corrections)
        return [*screened, *summarise_gains(gains, names)]

    def to_record(self) -> dict[str, Any]:
        return {
            "parameters": parameters_to_record(self.parameters),
            "seed": self.seed,
            **self.problem.to_record(),
            "result": self.result.to_record(),
            "ensemble": self.ensemble and self.ensemble.to_record(),
            "scored": self.scored and self.scored.to_record(),
            "narrowing": self.narrowing and vars(self.narrowing),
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
            Narrowing(**fields) if (fields := record.get("narrowing")) else None,
        )
