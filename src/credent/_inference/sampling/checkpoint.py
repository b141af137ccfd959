"""A run's state on disk, from which it goes on to the same draws as if it had never stopped."""

import math
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from credent._inference.sampling.history import History
from credent._io.archive import digest, read_archive, reading, write_archive
from credent._io.formats import CHECKPOINT, FORMAT, checkpoints
from credent._types import PathLike

_MIN_INTERVAL = 1.0
_MAX_SHARE_OF_TIME = 0.05


@dataclass
class Checkpoint:
    """saved: the record that was at `path`, if any.

    choices: a record of what the caller has chosen for this run, to be taken again on resuming.
    """

    path: PathLike
    saved: dict[str, Any] | None
    choices: Any = None
    _run: dict[str, Any] = field(default_factory=dict)
    _due: float = -math.inf

    @classmethod
    def open(cls, path: PathLike | None, rebuild: checkpoints.Rebuild | None = None) -> Self | None:
        """`rebuild` lets an estimator's file of an older format recover its choices."""
        if path is None:
            return None
        if not Path(path).exists():
            return cls(path, None)
        record = read_archive(path, CHECKPOINT, FORMAT, checkpoints.UPGRADES)
        return cls(path, checkpoints.completed(record, rebuild))

    def of_run(self, seed: int, identity: dict[str, Any]) -> Self:
        """`identity` names what the run depends on, such as {"data": …, "settings": …}."""
        digests = {name: digest(part) for name, part in identity.items()}
        return replace(self, _run={"seed": seed, "choices": self.choices, "digests": digests})

    def load(self) -> History | None:
        if self.saved is None:
            return None
        for name, own in self._run["digests"].items():
            if self.saved["digests"].get(name, own) != own:
                raise self.refusal(name)
        with reading(self.path, CHECKPOINT):
            return History.from_record(self.saved["history"])

    def refusal(self, what: str) -> ValueError:
        return ValueError(
            f"The checkpoint {self.path} was made from other {what}. "
            "Repeat the run that made it, or delete it or name another file to start anew."
        )

    def save(self, history: History) -> None:
        started = time.monotonic()
        write_archive(self.path, CHECKPOINT, FORMAT, {**self._run, "history": history.to_record()})
        cost = time.monotonic() - started
        self._due = started + max(_MIN_INTERVAL, cost / _MAX_SHARE_OF_TIME)

    def save_if_due(self, history: History) -> None:
        if time.monotonic() >= self._due:
            self.save(history)
