"""Closed loops of experiments. For a seed, Credent and its peers start from the same rows."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from common.processes import run_peer
from common.scoring import regressor
from credent import Space
from credent._design.choosing import propose, suggest
from credent._design.space_filling import fill_from_candidates
from credent._estimators.planning import campaign_state, outlook_of

FIRST, BATCH = 10, 5


class Campaign(NamedTuple):
    """The outcome of one campaign.

    forecasts: for each of Credent's rounds with one goal, the expected gain and the true regret.
    """

    found: np.ndarray
    forecasts: list


def run_campaign(problem, method, seed):
    with threadpool_limits(1):
        return problem.run(method, seed)


def run_campaigns(problem, method, seeds, jobs, run_campaign=run_campaign):
    return Parallel(jobs)(delayed(run_campaign)(problem, method, seed) for seed in seeds)


def in_unit_cube(inputs):
    """Encode a table for BoTorch: one column for each label, and the median in a blank."""
    X = pd.get_dummies(inputs).astype(float)
    X = X.fillna(X.median()).loc[:, X.nunique() > 1].to_numpy()
    return (X - X.min(axis=0)) / np.ptp(X, axis=0)


def forecast(model, choice, Y, regret, span):
    if len(choice.state.goals.outputs) > 1 or not choice.state.is_inside.any():
        return []
    left = outlook_of(model._fitted, choice, pd.DataFrame(Y)).remaining_gain()
    return [left._asdict() | {"regret": regret, "span": span}]


@dataclass(frozen=True)
class CandidateSet:
    """Real experiments, with targets to maximise. The last may have a limit instead.

    columns: the `columns` parameter that describes the inputs to Credent.
    """

    X: pd.DataFrame
    Y: pd.DataFrame
    at_most: float | None = None
    reference: tuple | None = None
    columns: dict | None = None
    rounds, batch = 6, BATCH

    def start(self, seed):
        """The first rows, and which may be chosen."""
        rows = np.random.default_rng(seed).choice(len(self.X), FIRST, replace=False)
        return rows, np.ones(len(self.X), dtype=bool)

    def run(self, method, seed):
        """Run a campaign. Its result is the positions of the measured rows, in order."""
        (rows, allowed), forecasts = self.start(seed), []
        for _ in range(self.rounds):
            left = np.setdiff1d(np.flatnonzero(allowed), rows)
            picks, latest = getattr(self, method)(rows, left, seed)
            rows, forecasts = np.append(rows, left[picks]), forecasts + latest
        return Campaign(rows, forecasts)

    def credent(self, rows, left, seed):
        X, Y, n_goals = self.X, self.Y.iloc[rows], self.Y.shape[1] - (self.at_most is not None)
        if len(rows) < min(X.shape[1] + 2, 8):  # as `credent next` does
            return fill_from_candidates(X.iloc[left], X.iloc[rows], self.batch, seed), []
        model = regressor(seed, 1.0, n_jobs=1, columns=self.columns).fit(X.iloc[rows], Y)
        limits = dict.fromkeys(Y.columns[n_goals:], (None, self.at_most))
        state = campaign_state(
            model._fitted, dict.fromkeys(Y.columns[:n_goals], "max"), limits=limits
        )
        picks, choice = suggest(state, X.iloc[left], self.batch)
        y = self.Y.iloc[:, 0].to_numpy()
        own = y[rows[self.start(seed)[1][rows]]]
        regret = max(y[left].max() - own.max(initial=-np.inf), 0)
        return picks, forecast(model, choice, Y, regret, np.ptp([*own, *y[left]]))

    def botorch(self, rows, left, seed):
        from peers.botorch_campaigns import next_batch

        X, Y = in_unit_cube(self.X), self.Y.to_numpy()
        return next_batch(X[rows], Y[rows], BATCH, seed, X[left], self.at_most, self.reference), []

    def baybe(self, python, seeds):
        """All the campaigns, in one process of its environment."""
        starts, allowed = zip(*map(self.start, seeds), strict=True)
        problem = {"X": self.X.to_numpy(dtype=str), "y": self.Y.iloc[:, 0].to_numpy()}
        problem |= {"starts": starts, "allowed": allowed}
        found = run_peer(python, "baybe_campaigns.py", problem, self.rounds, self.batch)
        return [Campaign(rows, []) for rows in found["rows"]]


@dataclass(frozen=True)
class Related(CandidateSet):
    """Each seed takes the next level of the first column, and starts from rows of the others."""

    n_related: int = 100
    is_shuffled: bool = False
    rounds, batch = 4, 3

    def start(self, seed):
        codes, levels = pd.factorize(self.X.iloc[:, 0])
        allowed, rng = codes == seed % len(levels), np.random.default_rng(seed)
        return rng.choice(np.flatnonzero(~allowed), self.n_related, replace=False), allowed

    def run(self, method, seed):
        if not self.is_shuffled:
            return super().run(method, seed)
        rows, Y = self.start(seed)[0], self.Y.copy()
        Y.iloc[rows] = np.random.default_rng(seed).permutation(Y.iloc[rows].to_numpy())
        return replace(self, Y=Y, is_shuffled=False).run(method, seed)


@dataclass(frozen=True)
class Cube:
    """A function of the unit cube to minimise, seen through noise of this sd.

    least: its least value, if it has one target.
    """

    function: object
    n_inputs: int
    rounds: int
    least: float = np.nan
    noise: float = 0.0
    reference: tuple | None = None

    def run(self, method, seed):
        """Run a campaign. Its result is the measured rows' true values (row, target), in order."""
        rng, forecasts = np.random.default_rng(seed), []
        X = rng.random((FIRST, self.n_inputs))
        errors = self.noise * rng.standard_normal((FIRST + self.rounds * BATCH, 1))
        for _ in range(self.rounds):
            Y = self.values(X) + errors[: len(X)]
            picks, latest = getattr(self, method)(X, Y, seed + 1000 * len(X))
            X, forecasts = np.vstack([X, picks]), forecasts + latest
        return Campaign(self.values(X), forecasts)

    def values(self, X):
        return self.function(X).reshape(len(X), -1)

    def credent(self, X, Y, seed):
        model = regressor(seed, 1.0, n_jobs=1).fit(X, Y)
        space = Space({f"x{i}": (0, 1) for i in range(self.n_inputs)})
        state = campaign_state(model._fitted, dict.fromkeys(model.target_names_, "min"))
        picks, choice = propose(state, space, space._names, BATCH, seed)
        if np.isnan(self.least):
            return picks.to_numpy(), []
        most = self.values(np.random.default_rng(0).random((10_000, self.n_inputs))).max()
        regret = self.values(X).min() - self.least
        return picks.to_numpy(), forecast(model, choice, Y, regret, most - self.least)

    def botorch(self, X, Y, seed):
        from peers.botorch_campaigns import next_batch

        reference = self.reference and np.negative(self.reference)
        return next_batch(X, -Y, BATCH, seed, reference=reference), []
