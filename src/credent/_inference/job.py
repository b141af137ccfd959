"""Running the chosen inference method on a problem."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, cast

from credent._data.problem import Problem
from credent._inference.closed_form import fit_closed_form
from credent._inference.result import Result
from credent._inference.sampling.checkpoint import Checkpoint
from credent._inference.sampling.driver import Options
from credent._inference.sampling.methods import Laplace, Sampler
from credent._inference.sampling.network import sample_network
from credent._inference.sampling.plan import (
    DEFAULT_CHAINS,
    Plan,
    Workload,
    automatic_plan,
    network_plan,
)
from credent._inference.sampling.trace import Interrupted, Trace
from credent._inference.settings import Settings
from credent._messages import Fix, InputError, Option
from credent._models import Data
from credent._models.limits import MAX_DRAWN_VALUES, check_draws
from credent._models.table_sizes import HUGE_TABLE

INDEPENDENT_DRAWS = 250  # for each chain, from a method whose draws are independent


@dataclass(eq=False)
class Job:
    """One run of an estimator's inference method.

    previous: the trace that a warm start continues.
    identity: the settings that must match for a checkpoint to resume.
    drawn: the problem and its trace after sampling. After Ctrl-C the trace is partial.
    """

    settings: Settings
    seed: int
    previous: Trace | None
    checkpoint: Checkpoint | None
    identity: dict[str, Any]
    drawn: tuple[Problem, Trace] | None = None

    def plan(self, problem: Problem) -> Plan:
        settings, previous = self.settings, self.previous
        make_plan = automatic_plan if settings.is_automatic else network_plan
        plan = make_plan(cast(Sampler, settings.method), self._workload(problem))
        given = settings.chains if previous is None else len(previous.draws)
        return plan.overridden(chains=given, warmup=settings.warmup, draws=settings.draws)

    def sample(self, problem: Problem, data: Data) -> Trace:
        """Run the chains on `data`, which are the problem's data with any fold weightings."""
        settings, plan, checkpoint = self.settings, self.plan(problem), self.checkpoint
        check_draws(plan.chains * plan.draws, problem.model.prior.dim)
        if checkpoint is not None:
            choices = replace(problem, data=problem.data[:0], sources=None, clusters=None)
            earlier = checkpoint.saved["choices"] if checkpoint.saved else {}
            checkpoint.choices = earlier | {
                "problem": choices.to_record(),
                "is_automatic": settings.is_automatic,
            }
        rows = {**problem.data.fields, "groups": problem.clusters if problem.has_groups else None}
        is_open_ended = (
            settings.warmup is None and getattr(settings.method, "n_steps", None) is None
        )
        try:
            trace = sample_network(
                problem.model,
                data,
                plan,
                Options(self.seed, settings.n_jobs, settings.progress, checkpoint),
                device=settings.device,
                previous=self.previous,
                workload=self._workload(problem),
                until_settled=settings.is_automatic and is_open_ended,
                identity={"data": rows, **self.identity},
            )
        except Interrupted as interrupt:
            self.drawn = problem, replace(interrupt.trace, warmup_draws=None)
            raise
        self.drawn = problem, replace(trace, warmup_draws=None)
        return trace

    def solve(self, problem: Problem) -> Result:
        """Fit by a method that runs no chains: "exact", "map" or "laplace"."""
        settings, model = self.settings, problem.model
        if self.checkpoint is not None:
            raise InputError(
                f"The {settings.method_name!r} method runs no chains, so it cannot resume.",
                Fix("Leave out {}.", Option("checkpoint")),
            )
        if settings.device != "cpu":
            raise InputError(
                f"The {settings.method_name!r} method runs only on the CPU.",
                Fix("Set {}.", Option("device", "cpu")),
                Fix("To keep the device, use a sampler, such as {}.", Option("method", "auto")),
            )
        chains = settings.chains or DEFAULT_CHAINS
        affordable = max(1, MAX_DRAWN_VALUES // (chains * model.prior.dim))
        draws = settings.draws or min(INDEPENDENT_DRAWS, affordable)
        check_draws(chains * draws, model.prior.dim)
        closed_form = cast(Laplace | str, settings.method)
        result = fit_closed_form(
            closed_form, model, problem.data, chains=chains, draws=draws, seed=self.seed
        )
        for note in result.notes:
            warnings.warn(note, RuntimeWarning, stacklevel=5)
        return result

    def _workload(self, problem: Problem) -> Workload:
        settings, n_rows = self.settings, len(problem.data)
        # An interrupted run may never have finished its warm-up.
        warm = self.previous is not None and not self.previous.partial
        mini_batch = settings.is_automatic and settings.device == "cpu" and n_rows >= HUGE_TABLE
        dim, n_numeric = problem.model.prior.dim, len(problem.inputs.continuous_inputs)
        return Workload(
            n_rows, dim, settings.effort, warm, mini_batch, settings.is_automatic, n_numeric
        )
