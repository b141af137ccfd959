"""Closed loops of experiments. For a seed, Credent and BoTorch start from the same rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from common.scoring import regressor
from credent import Space

FIRST, BATCH = 10, 5


@dataclass(frozen=True)
class Pool:
    """Real experiments, with targets to maximise. The last may have a limit instead."""

    X: pd.DataFrame
    Y: pd.DataFrame
    at_most: float | None = None
    reference: tuple | None = None
    rounds = 6

    def run(self, player, seed):
        """The positions of the rows that were measured, in order."""
        rows = np.random.default_rng(seed).choice(len(self.X), FIRST, replace=False)
        for _ in range(self.rounds):
            left = np.setdiff1d(np.arange(len(self.X)), rows)
            rows = np.append(rows, left[getattr(self, player)(rows, left, seed)])
        return rows

    def credent(self, rows, left, seed):
        names = list(self.Y)
        limits = {} if self.at_most is None else {names.pop(): (None, self.at_most)}
        model = regressor(seed, 1.0, n_jobs=1).fit(self.X.iloc[rows], self.Y.iloc[rows])
        goal = dict.fromkeys(names, "max")
        return model.suggest(self.X.iloc[left], n=BATCH, goal=goal, limits=limits)

    def botorch(self, rows, left, seed):
        from peers.botorch_campaigns import next_batch

        X = pd.get_dummies(self.X).to_numpy(dtype=float)
        X, Y = (X - X.min(axis=0)) / np.ptp(X, axis=0), self.Y.to_numpy()
        return next_batch(X[rows], Y[rows], BATCH, seed, X[left], self.at_most, self.reference)


@dataclass(frozen=True)
class Cube:
    """A function of the unit cube to minimise, seen through noise of this sd."""

    function: object
    n_inputs: int
    rounds: int
    noise: float = 0.0
    reference: tuple | None = None

    def run(self, player, seed):
        """The true values (row, target) of the rows that were measured, in order."""
        rng = np.random.default_rng(seed)
        X = rng.random((FIRST, self.n_inputs))
        errors = self.noise * rng.standard_normal((FIRST + self.rounds * BATCH, 1))
        for _ in range(self.rounds):
            Y = self.values(X) + errors[: len(X)]
            X = np.vstack([X, getattr(self, player)(X, Y, seed + 1000 * len(X))])
        return self.values(X)

    def values(self, X):
        return self.function(X).reshape(len(X), -1)

    def credent(self, X, Y, seed):
        model = regressor(seed, 1.0, n_jobs=1).fit(X, Y)
        space = Space({f"x{i}": (0, 1) for i in range(self.n_inputs)})
        goal = dict.fromkeys(model.target_names_, "min")
        return model.propose(space, BATCH, goal, seed=seed).to_numpy()

    def botorch(self, X, Y, seed):
        from peers.botorch_campaigns import next_batch

        reference = self.reference and np.negative(self.reference)
        return next_batch(X, -Y, BATCH, seed, reference=reference)
