"""Clocks and cores."""

import math
import os
import subprocess
import time


def timed(function, *arguments):
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def seconds_of_process(command, **options):
    """Run a command. Return its processor time, with its children's, and the time on the clock."""
    before = sum(os.times()[2:4])
    clock, _ = timed(lambda: subprocess.run(command, check=True, **options))
    return sum(os.times()[2:4]) - before, clock


def best_seconds(runs, repeats, clock=time.perf_counter):
    """Return each named call's best time. They take turns, so that a slowdown affects all."""
    best = dict.fromkeys(runs, math.inf)
    for _ in range(repeats):
        for name, run in runs.items():
            start = clock()
            run()
            best[name] = min(best[name], clock() - start)
    return best


def pin_to_one_core():
    """Pin this process, and the threads and processes that it starts, if the system allows."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
