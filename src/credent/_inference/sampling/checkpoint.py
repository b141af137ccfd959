"""A run's state on disk. A resumed run gives the same draws as one that never stopped."""

import math
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from credent._inference.sampling.history import History
from credent._io.archive import digest, read_archive, reading, write_archive
from credent._io.formats import CHECKPOINT, FORMAT, checkpoints
from credent._messages import Fix, InputError, Option
from credent._types import PathLike

_MIN_INTERVAL = 1.0  # seconds between saves
_MAX_SHARE_OF_TIME = 0.05  # spent on saving, so that a large file is saved less often


@dataclass
class Checkpoint:
    """A file that a run saves to and resumes from.

    saved: the record that was at `path` when it was opened, if any.
    choices: the caller's choices for this run, such as the model, to be reused on resuming.
    """

    path: PathLike
    saved: dict[str, Any] | None
    choices: Any = None
    _run: dict[str, Any] = field(default_factory=dict)
    _due: float = -math.inf

    @classmethod
    def open(cls, path: PathLike | None, rebuild: checkpoints.Rebuild | None = None) -> Self | None:
        """Read the file if it exists. `rebuild` recovers the choices that older formats lack."""
        if path is None:
            return None
        if not Path(path).exists():
            return cls(path, None)
        record = read_archive(path, CHECKPOINT, FORMAT, checkpoints.UPGRADES)
        return cls(path, checkpoints.completed(record, rebuild))

    def of_run(self, seed: int, identity: dict[str, Any]) -> Self:
        """Bind to one run. `identity` holds what it depends on: {"data": …, "settings": …}."""
        digests = {name: digest(part) for name, part in identity.items()}
        return replace(self, _run={"seed": seed, "choices": self.choices, "digests": digests})

    def load(self) -> History | None:
        if self.saved is None:
            return None
        for name, expected in self._run["digests"].items():
            if self.saved["digests"].get(name, expected) != expected:
                raise self.refusal(name)
        with reading(self.path, CHECKPOINT):
            return History.from_record(self.saved["history"])

    def refusal(self, what: str) -> ValueError:
        """Return the error for a checkpoint whose `what`, such as "data", does not match."""
        return InputError(
            f"The checkpoint {self.path} was made from other {what}. "
            "Repeat the run that made it, or delete it to start again.",
            Fix("To keep it, name another file with {}.", Option("checkpoint")),
        )

    def save(self, history: History) -> None:
        started = time.monotonic()
        write_archive(self.path, CHECKPOINT, FORMAT, {**self._run, "history": history.to_record()})
        cost = time.monotonic() - started
        self._due = started + max(_MIN_INTERVAL, cost / _MAX_SHARE_OF_TIME)

    def save_if_due(self, history: History) -> None:
        if time.monotonic() >= self._due:
            self.save(history)
