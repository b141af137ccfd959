"""The regression problems that the benchmarks share."""

from pathlib import Path

import numpy as np

UCI = ("boston", "concrete", "energy", "yacht", "wine", "kin8nm", "naval", "power", "protein")


def uci_split(data, name, split):
    """Train and test rows of Hernández-Lobato and Adams's published splits: X, y, X, y."""
    table = np.loadtxt(Path(data) / "uci" / f"{name}.csv", delimiter=",", skiprows=1)
    rng = np.random.RandomState(1)
    for _ in range(split + 1):
        order = rng.choice(len(table), len(table), replace=False)
    train, test = np.split(table[order], [round(0.9 * len(table))])
    return train[:, :-1], train[:, -1], test[:, :-1], test[:, -1]
