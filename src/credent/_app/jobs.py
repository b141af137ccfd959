"""Requests run in a process of their own, so that pages stay responsive and a job can be ended."""

import json
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from credent._app.projects import Project
from credent._workflow.requests import Request

ENDED = "The work stopped without a message. The computer may have run out of memory."


@dataclass
class Job:
    """A request whose paths are within the project's folder. `on_result` stores its result."""

    project: Project
    request: Request
    on_result: Callable[[dict[str, Any]], None]
    share: float = 0.0
    error: str | None = None
    is_cancelled: bool = False
    is_over: threading.Event = field(default_factory=threading.Event)


class Jobs:
    """One at a time. The next one's process is started early, since its imports take seconds."""

    def __init__(self) -> None:
        self._process, self._lock = _start_worker(), threading.Lock()
        self._latest: Job | None = None

    def latest(self, project: Project, step: str | None = None) -> Job | None:
        job = self._latest
        return (
            job if job and job.project == project and step in (None, job.request.command) else None
        )

    def start(self, job: Job) -> None:
        with self._lock:
            if self._latest and not self._latest.is_over.is_set():
                title = self._latest.project.state.title
                raise ValueError(f"Credent is still at work on {title}. Wait for it, or cancel it.")
            if self._process.poll() is not None:
                self._process = _start_worker()
            self._latest = job
            threading.Thread(target=self._run, args=(job, self._process), daemon=True).start()

    def cancel(self, project: Project) -> None:
        """A job replaces a file only with a complete one, so the earlier results stay."""
        with self._lock:
            if (job := self.latest(project)) is None or job.is_over.is_set():
                return
            job.is_cancelled = True
            self._process.kill()
            job.is_over.wait()
            self._process.wait()
            self._process = _start_worker()

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _run(self, job: Job, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        try:
            pickle.dump((job.project.folder, job.request), process.stdin)
            process.stdin.flush()
            for message in map(json.loads, process.stdout):
                if "share" in message:
                    job.share = message["share"]
                    continue
                if "result" in message:
                    job.on_result(message["result"])
                job.error = message.get("error")
                return
            job.error = ENDED
        except (OSError, ValueError) as error:
            job.error = str(error)
        finally:
            job.is_over.set()


def _start_worker() -> subprocess.Popen[bytes]:
    # -P keeps the user's folder off the path, where a file could pass for a module.
    command = [sys.executable, "-P", "-m", "credent._app.worker"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
