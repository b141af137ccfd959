"""A run's state on disk, from which it goes on to the same draws as if it had never stopped."""

import hashlib
import json
import math
import time
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from credent._models import Recipe
from credent._sampling.history import History
from credent._storage import read_archive, write_archive

_KIND, _VERSION = "checkpoint", 2
_MIN_INTERVAL = 1.0
_MAX_SHARE_OF_TIME = 0.05


class Checkpoint:
    """`identity` names what the run depends on, such as {"data": …, "settings": …}."""

    def __init__(
        self, path: str | PathLike[str], seed: int, recipe: Recipe | None, identity: dict[str, Any]
    ) -> None:
        self._path = Path(path)
        self._run = {"seed": seed, "recipe": recipe and recipe.to_record()}
        self._digests = {name: _digest(part) for name, part in identity.items()}
        self._due = -math.inf

    def load(self) -> History | None:
        if not self._path.exists():
            return None
        record = read_archive(self._path, _KIND, _VERSION)
        for name, digest in self._digests.items():
            if record["digests"].get(name) != digest:
                raise ValueError(
                    f"The checkpoint {self._path} was made from other {name}. "
                    "Repeat the run that made it, or delete it or name another file to start anew."
                )
        return History.from_record(record["history"])

    def save(self, history: History) -> None:
        started = time.monotonic()
        record = {**self._run, "digests": self._digests, "history": history.to_record()}
        write_archive(self._path, _KIND, _VERSION, record)
        cost = time.monotonic() - started
        self._due = started + max(_MIN_INTERVAL, cost / _MAX_SHARE_OF_TIME)

    def save_if_due(self, history: History) -> None:
        if time.monotonic() >= self._due:
            self.save(history)


def saved_run(path: str | PathLike[str] | None) -> dict[str, Any] | None:
    """The record at `path`, if there is one, with its "seed" and perhaps its "recipe"."""
    return read_archive(path, _KIND, _VERSION) if path is not None and Path(path).exists() else None


def _digest(record: Any) -> str:
    def describe(value: Any) -> list[Any]:
        # At the kernel's precision, since scaling the data rounds differently on other machines.
        with np.errstate(over="ignore"):
            array = np.ascontiguousarray(value, dtype="<f4")
        return [array.shape, hashlib.sha256(array.data).hexdigest()]

    return hashlib.sha256(json.dumps(record, sort_keys=True, default=describe).encode()).hexdigest()
