"""A progress bar for terminals and notebooks, which stays out of logs."""

import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

Report = Callable[[float, str], None]
"""Takes the share of the work done, and a few words on its state."""

listener: ContextVar[Report | None] = ContextVar("listener", default=None)
"""Set this to receive the progress reports. No bar is then shown."""


@contextmanager
def progress_bar(wanted: bool | str) -> Iterator[Report]:
    console = Console(stderr=True)
    if wanted == "auto":
        # Fits that run side by side, as in cross-validation, would draw over each other.
        is_main_thread = threading.current_thread() is threading.main_thread()
        alone = is_main_thread and multiprocessing.parent_process() is None
        wanted = alone and (console.is_jupyter or (sys.stderr is not None and sys.stderr.isatty()))
    if report := listener.get():
        yield report
    elif not wanted:
        yield lambda share, state: None
    elif console.is_jupyter:
        # Rich's live display would need ipywidgets here.
        from IPython.display import display

        handle = display({"text/plain": ""}, raw=True, display_id=True)
        yield lambda share, state: handle.update(
            {"text/plain": f"{'█' * round(30 * share):░<30} {share:.0%} {state}"}, raw=True
        )
    else:
        columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "{task.description}")
        with Progress(*columns, console=console, transient=console.is_terminal) as bar:
            task = bar.add_task("starting", total=1.0)
            yield lambda share, state: bar.update(task, completed=share, description=state)
