"""Requests run in a process of their own, so that pages stay responsive and a job can be ended."""

import json
import pickle
import queue
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from credent._app.state.project import Project
from credent._app.wording import message
from credent._workflow.requests import Request

ENDED = "The work stopped without a message. The computer may have run out of memory."


@dataclass(eq=False)
class Job:
    """A request that runs in a new subfolder of its project. `on_result` stores its result.

    ids: those of the request's columns, by name.
    state: "waiting", "running", and then "done", "failed" or "cancelled".
    """

    folder: Path
    request: Request
    ids: Mapping[str, int]
    on_result: Callable[[dict[str, Any]], None]
    state: str = "waiting"
    share: float = 0.0
    error: dict[str, Any] | None = None
    is_over: threading.Event = field(default_factory=threading.Event)

    @property
    def is_busy(self) -> bool:
        return self.state in ("waiting", "running")


class Jobs:
    """A queue that runs one job at a time. Its process starts early, since imports take seconds."""

    def __init__(self) -> None:
        self._process, self._lock = _start_worker(), threading.Lock()
        self._latest: dict[tuple[Path, str], Job] = {}
        self._waiting: queue.Queue[Job | None] = queue.Queue()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def of(self, project: Project) -> dict[str, Job]:
        """Return the project's latest job of each kind, which its folder's name begins with."""
        jobs = list(self._latest.items())
        return {command: job for (folder, command), job in jobs if folder == project.folder}

    def start(self, job: Job) -> None:
        """It takes the place of the project's unfinished job of the same kind."""
        key = job.folder.parent, job.folder.name.partition("-")[0]
        with self._lock:
            if earlier := self._latest.get(key):
                self._cancel(earlier)
            self._latest[key] = job
            self._waiting.put(job)

    def cancel(self, job: Job) -> None:
        with self._lock:
            self._cancel(job)

    def close(self) -> None:
        for job in list(self._latest.values()):
            self.cancel(job)
        self._waiting.put(None)
        self._thread.join()
        _stop(self._process)

    def _cancel(self, job: Job) -> None:
        if job.state == "running":
            self._process.kill()
        if job.is_busy:
            job.state = "cancelled"

    def _work(self) -> None:
        while (job := self._waiting.get()) is not None:
            with self._lock:
                if is_wanted := job.state == "waiting":
                    if self._process.poll() is not None:
                        self._restart()
                    job.state = "running"
            if is_wanted:
                answer = self._ask(job)
                with self._lock:
                    self._finish(job, answer)
            if job.state != "done":
                shutil.rmtree(job.folder, ignore_errors=True)
            job.is_over.set()

    def _ask(self, job: Job) -> dict[str, Any]:
        orders, answers = self._process.stdin, self._process.stdout
        assert orders and answers
        with suppress(OSError, ValueError):
            pickle.dump((job.folder, job.request, dict(job.ids)), orders)
            orders.flush()
            for answer in map(json.loads, answers):
                if "share" not in answer:
                    return answer
                job.share = answer["share"]
        return {"error": message(ENDED)}

    def _finish(self, job: Job, answer: dict[str, Any]) -> None:
        if job.state == "cancelled":
            self._restart()
            return
        job.error = answer.get("error")
        try:
            if job.error is None:
                job.on_result(answer["result"])
        except Exception as error:  # the queue must go on, whatever it was
            job.error = message(error)
        job.state = "failed" if job.error else "done"

    def _restart(self) -> None:
        _stop(self._process)
        self._process = _start_worker()


def _start_worker() -> subprocess.Popen[bytes]:
    # -P keeps the user's folder off the path, where a file could pass for a module.
    command = [sys.executable, "-P", "-m", "credent._app.worker"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    with suppress(OSError, ValueError):
        process.communicate()
