"""Running the chosen method on a problem, within the limits."""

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
from credent._inference.sampling.plan import Plan, Workload, network_plan
from credent._inference.sampling.trace import Interrupted, Trace
from credent._inference.settings import Settings
from credent._models import Data
from credent._models.limits import MAX_DRAWN_VALUES, check_draws
from credent._models.table_sizes import HUGE_TABLE, SMALL_TABLE

INDEPENDENT_CHAINS, INDEPENDENT_DRAWS = 4, 250
SMALL_CHAINS, POOLED_DRAWS = 16, 400
ROWS_FOR_MINI_BATCHES = HUGE_TABLE
SHARE = 0.45  # of a plain fit's steps, since it has more chains and inputs
HOLDING_OUT = 0.3  # more warm-up, since the rows then return


@dataclass(eq=False)
class Job:
    """previous: the chains that a warm start continues.

    identity: what a checkpoint knows the settings by.
    drawn: the problem and its trace, once there is one, though Ctrl-C may have cut it short.
    """

    settings: Settings
    seed: int
    previous: Trace | None
    checkpoint: Checkpoint | None
    identity: dict[str, Any]
    drawn: tuple[Problem, Trace] | None = None

    def plan(self, problem: Problem) -> Plan:
        settings, previous = self.settings, self.previous
        plan = network_plan(cast(Sampler, settings.method), self._workload(problem))
        if settings.is_automatic:
            chains = SMALL_CHAINS if len(problem.data) < SMALL_TABLE else plan.chains
            warmup = plan.warmup + round(HOLDING_OUT * (plan.warmup + plan.draws))
            plan = plan.overridden(
                chains=chains, warmup=warmup, draws=min(plan.draws, POOLED_DRAWS // chains)
            )
        given = settings.chains if previous is None else len(previous.draws)
        return plan.overridden(chains=given, warmup=settings.warmup, draws=settings.draws)

    def sample(self, problem: Problem, data: Data) -> Trace:
        """`data` are the problem's, perhaps with weightings."""
        settings, plan, checkpoint = self.settings, self.plan(problem), self.checkpoint
        check_draws(plan.chains * plan.draws, problem.model.prior.dim)
        if checkpoint is not None:
            choices = replace(problem, data=problem.data[:0], sources=None, clusters=None)
            checkpoint.choices = {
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
        """By a method that needs no chains."""
        settings, model = self.settings, problem.model
        method = f"method={settings.method_name!r}"
        if self.checkpoint is not None:
            raise ValueError(
                f"{method} runs no chains, so it cannot resume. Leave out `checkpoint`."
            )
        if settings.device != "cpu":
            raise ValueError(f"{method} runs only on the CPU. Use device='cpu', or a sampler.")
        chains = settings.chains or INDEPENDENT_CHAINS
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
        mini_batch = (
            settings.is_automatic and settings.device == "cpu" and n_rows >= ROWS_FOR_MINI_BATCHES
        )
        effort = settings.effort
        if settings.is_automatic and not mini_batch:
            effort *= SHARE
        return Workload(n_rows, problem.model.prior.dim, effort, warm, mini_batch)
