"""Work in another process: a fresh one of this environment, or a peer's."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor

PEERS = Path(__file__).parents[1] / "peers"


def in_new_process(function, *arguments, variables=None):
    """Call a function, with `variables` added to the environment from the interpreter's start."""
    with ProcessPoolExecutor(1, env=variables) as process:
        return process.submit(function, *arguments).result()


def run_peer(python, script, problem, *arguments):
    """Run `script PROBLEM.npz RESULT.npz ARGUMENTS` from peers/, from named arrays to named arrays.

    What the script prints goes to standard error, and so stays out of the tables.
    """
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "problem.npz"), Path(folder, "result.npz")
        np.savez(paths[0], **problem)
        command = [python, PEERS / script, *paths, *map(str, arguments)]
        subprocess.run(command, check=True, stdout=sys.stderr)
        with np.load(paths[1]) as result:
            return dict(result)


def number_splits(splits):
    """Name the arrays of several (X, y, X_test, y_test) for a peer, which never sees y_test."""
    names = ("X", "y", "X_test")
    arrays = {
        f"{name}{i}": array
        for i, split in enumerate(splits)
        for name, array in zip(names, split[:3], strict=True)
    }
    return arrays | {"splits": len(splits)}
