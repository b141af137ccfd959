"""Clocks and cores."""

import os
import time


def timed(function, *arguments):
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def best_seconds(runs, repeats):
    """The least time of each named call. They take turns, so a slow spell falls on all alike."""
    rounds = [{name: timed(run)[0] for name, run in runs.items()} for _ in range(repeats)]
    return {name: min(seconds[name] for seconds in rounds) for name in runs}


def pin_to_one_core():
    """Where the system allows it. Threads and processes started later stay on the same core."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
