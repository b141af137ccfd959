"""Clocks and cores."""

import os
import time


def timed(function, *arguments):
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def best_seconds(runs, repeats):
    """Return each named call's best time. They take turns, so that a slowdown affects all."""
    rounds = [{name: timed(run)[0] for name, run in runs.items()} for _ in range(repeats)]
    return {name: min(seconds[name] for seconds in rounds) for name in runs}


def pin_to_one_core():
    """Pin this process, and the threads and processes that it starts, if the system allows."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
