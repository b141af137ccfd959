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


def friedman(x):
    wave = 10 * np.sin(np.pi * x[:, 0] * x[:, 1])
    return wave + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]


SMALL = {
    "Friedman #1, 200 × 10": (friedman, 200, 10),
    "Friedman #1, 200 × 50": (friedman, 200, 50),
    "linear, 60 × 8": (lambda x: x @ np.linspace(-3, 3, 8), 60, 8),
    "pure noise, 100 × 10": (lambda x: np.zeros(len(x)), 100, 10),
    "sine, 25 × 3": (lambda x: 10 * np.sin(4 * x[:, 0]) + 5 * x[:, 1], 25, 3),
}


def simulate(function, rows, inputs, seed, noise=1.0):
    """Uniform inputs, Gaussian noise and 1,000 test rows: X, y, X, y."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=(rows + 1000, inputs))
    y = function(x) + noise * rng.standard_normal(len(x))
    return x[:rows], y[:rows], x[rows:], y[rows:]
