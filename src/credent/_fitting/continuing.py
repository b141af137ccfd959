"""Where a fit starts: afresh, from an earlier fit's chains, or from a checkpoint."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from credent._data.encoding import CannotContinueError, Rows, Task, encode
from credent._data.problem import Problem
from credent._ensemble.weighing import Scored
from credent._fitting.fit import Fit
from credent._inference.job import Job
from credent._inference.sampling.checkpoint import Checkpoint
from credent._inference.sampling.methods import Sampler
from credent._inference.settings import Settings, parameters_to_record
from credent._io.atomic import check_destination
from credent._io.formats.old_rules import settings_of
from credent._types import PathLike

# A warm start needs these unchanged. A checkpoint needs them and RUN_PARAMETERS unchanged.
MODEL_PARAMETERS = (
    "hidden",
    "activation",
    "prior",
    "likelihood",
    "noise",
    "standardize",
    "ordered",
)
RUN_PARAMETERS = ("method", "chains", "warmup", "draws", "effort")


@dataclass(frozen=True, eq=False)
class Start:
    """All that is settled before a fit begins.

    earlier: the fit whose chains a warm start continues.
    resumed: the encodings, model and folds that a checkpoint saved, as a problem without rows.
    """

    parameters: dict[str, Any]
    settings: Settings
    task: Task
    earlier: Fit | None
    checkpoint: Checkpoint | None
    resumed: Problem | None = None

    @classmethod
    def find(
        cls,
        rows: Rows,
        parameters: dict[str, Any],
        task_of: Callable[[Settings], Task],
        fitted: Fit | None,
        path: PathLike | None,
    ) -> Self:
        """Decide where to start, given the estimator's current fit and a checkpoint's path."""
        settings = Settings.of(parameters)
        if fitted is not None and fitted.trace.partial and path is not None:
            fitted = fitted.origin
        earlier = _continuable(fitted, rows, parameters, task_of(settings), settings)
        if path is not None:
            check_destination(path)

        def rebuild(**changes: Any) -> tuple[Settings, Problem, Rows]:
            changed = replace(settings, recognises_columns=False, **changes)
            return (
                changed,
                encode(rows, task_of(changed), changed, earlier.problem if earlier else None),
                rows,
            )

        checkpoint, resumed = Checkpoint.open(path, rebuild), None
        if checkpoint and checkpoint.saved:
            if not (choices := checkpoint.saved["choices"]):
                raise checkpoint.refusal("data")
            settings = replace(settings, **settings_of(choices))
            resumed = Problem.from_record(choices["problem"])
        return cls(parameters, settings, task_of(settings), earlier, checkpoint, resumed)

    def encode(self, rows: Rows) -> Problem:
        """Encode the rows. A resumed run keeps the encodings and the model that it began with."""
        if self.resumed is None or self.checkpoint is None:
            return encode(
                rows, self.task, self.settings, self.earlier.problem if self.earlier else None
            )
        try:
            problem = encode(rows, self.task, self.settings, self.resumed, resumes=True)
        except CannotContinueError:
            raise self.checkpoint.refusal("data or model settings") from None
        if self.resumed.folds is not None and len(self.resumed.folds) != len(problem.data):
            raise self.checkpoint.refusal("data")
        return replace(problem, model=self.resumed.model)

    def scores_for(self, problem: Problem) -> Scored | None:
        """Return the held-out scores that are still valid after a warm start."""
        if self.earlier is None or self.earlier.scored is None:
            return None
        return self.earlier.scored.carried_over(self.earlier.problem.data, problem.data)

    def job(self) -> Job:
        seed, previous = self._seed(), self.earlier.trace if self.earlier else None
        record = parameters_to_record(self.parameters)
        run = [record[name] for name in RUN_PARAMETERS]
        identity = {
            "model settings": [record.get(name) for name in (*MODEL_PARAMETERS, "bounds")],
            "earlier chains": previous and previous.draws[:, -1],
            "settings, or another seed": [*run, seed, self.settings.device == "cpu"],
        }
        return Job(self.settings, seed, previous, self.checkpoint, identity)

    def _seed(self) -> int:
        if (
            self.checkpoint
            and self.checkpoint.saved
            and not isinstance(self.settings.random_state, int)
        ):
            return self.checkpoint.saved["seed"]
        seed = self.settings.draw_seed()
        if self.earlier is None:
            return seed
        # Continued chains must not replay the random numbers that led them here.
        return int(np.random.SeedSequence([seed, self.earlier.seed]).generate_state(1)[0])


def _continuable(
    earlier: Fit | None, rows: Rows, parameters: dict[str, Any], task: Task, settings: Settings
) -> Fit | None:
    """Return `earlier` if a warm start is asked for and is possible, and otherwise None."""
    if earlier is None or not settings.warm_start or not isinstance(settings.method, Sampler):
        return None
    same = {
        "method": settings.method_name == earlier.trace.method,
        "chains": settings.chains in (None, len(earlier.trace.draws)),
    }
    for name in MODEL_PARAMETERS:
        now = parameters.get(name, "")
        same[name] = np.array_equal(now, earlier.parameters.get(name, now))
    try:
        if changed := [name for name, is_same in same.items() if not is_same]:
            raise CannotContinueError(f"`{changed[0]}` has changed")
        encode(rows, task, settings, earlier.problem)
    except CannotContinueError as obstacle:
        warnings.warn(f"The chains start afresh despite warm_start: {obstacle}.", stacklevel=5)
        return None
    return earlier
