"""A kernel's lengths and variances, by the marginal likelihood.

A large table is cut into blocks of neighbours, which are taken as independent.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import scipy

from credent._gaussian_process.kernel import Kernel
from credent._gaussian_process.likelihood import Terms, marginal_likelihood
from credent._gaussian_process.residuals import Residuals
from credent._types import Array

FEWEST_ROWS = 12
WHOLE_UP_TO, BLOCK_ROWS = 400, 128
TRIAL_BLOCKS, MOST_BLOCKS = 24, 96
TRIAL_STEPS, STEPS, REFIT_STEPS = 4, 25, 3
LONGEST_STEP, LEAST_STEP_GAIN = 1.5, 0.1
LEAST_GAIN, GAIN_PER_INPUT = 5.0, 2.0
# In inverse sds of an input: below the first it is dropped, and below the second it is free.
NEGLIGIBLE_RATE, NOTABLE_RATE, LARGEST_RATE = 0.01, 0.2, 3e4
# Of the logs of the smoothness, variance, gain, extra and shared variance, in the residuals' unit:
# their bounds, and the centre and sd of their prior where the process stands alone.
LOWEST, HIGHEST, CENTRES, SDS = np.array(
    [(-2.5, 4, 1.4, 1.5), (-8, 9, 0.5, 1.5), (-20, 1, -6, 3), (-20, 1, -4.6, 3), (-20, 1, -2, 2)]
).T
USUAL_RATE, RATE_SD = 1.3, 1.4


def fit_to_residuals(residuals: Residuals, pools: Sequence[int]) -> Kernel | None:
    """None unless it raises the log evidence by LEAST_GAIN, and by more for each input used.

    pools: how many consecutive inputs share each length.
    """
    if len(residuals) < FEWEST_ROWS or not residuals.values.any():
        return None
    search = _Evidence(residuals, pools)
    trials = [search.climb(start, TRIAL_STEPS) for start in search.starts()]
    # The full search of a large table will read this many times as much evidence.
    more = np.clip(len(residuals) / (TRIAL_BLOCKS * BLOCK_ROWS), 1, MOST_BLOCKS / TRIAL_BLOCKS)
    logs, gain = max(trials, key=lambda trial: more * trial[1] - search.cost(trial[0]))
    if gain < LEAST_GAIN:
        return None
    logs, gain = search.climb(logs, STEPS, MOST_BLOCKS)
    return search.kernel(logs) if gain > LEAST_GAIN + search.cost(logs) else None


def fit_alone(residuals: Residuals, pools: Sequence[int]) -> Kernel:
    """A prior restrains its lengths, which grow with the root of the number of inputs.

    That follows Hvarfner et al., arXiv 2402.02229. The prior also leans to little noise, so that on
    a few rows the pool has a member that takes their differences for real.
    """
    search = _Evidence(residuals, pools)
    trials = [search.climb(start, TRIAL_STEPS) for start in search.starts()]
    return search.kernel(search.climb(max(trials, key=lambda trial: trial[1])[0], STEPS)[0])


def refit(residuals: Residuals, pools: Sequence[int], near: Kernel) -> Kernel:
    search = _Evidence(residuals, pools)
    return search.kernel(search.climb(search.logs_of(near), REFIT_STEPS, TRIAL_BLOCKS // 2)[0])


class _Evidence:
    """Its parameters are the logs of each pool's rate, and then the five of the table above."""

    def __init__(self, residuals: Residuals, pools: Sequence[int]) -> None:
        self._residuals, self._pools, n = residuals, np.asarray(pools), len(pools)
        self._firsts = np.cumsum(pools) - self._pools
        self._sds = np.sqrt(np.add.reduceat(residuals.inputs.var(axis=0), self._firsts))
        self._unit = float(np.mean(residuals.values**2)) or 1.0
        self._shares_errors = len(np.unique(residuals.clusters)) < len(residuals)
        self._stands_alone = residuals.replaces_network
        # With no network beside it, it must follow the faintest slopes too.
        self._negligible = 0.0 if self._stands_alone else NEGLIGIBLE_RATE
        self._lowest = np.r_[np.full(n, math.log(self._negligible / 2 or 1e-5)), LOWEST]
        self._highest = np.r_[np.full(n, math.log(LARGEST_RATE)), HIGHEST]
        self._centres = np.r_[np.full(n, math.log(USUAL_RATE / math.sqrt(n))), CENTRES]
        self._precisions = np.r_[np.full(n, RATE_SD), SDS] ** -2 * self._stands_alone

    def kernel(self, logs: Array, pruned: bool = True) -> Kernel:
        rates, (smoothness, variance, gain, extra, shared) = np.split(
            np.exp(logs), [len(self._pools)]
        )
        used = (self._sds > 0) & (rates >= min(self._negligible, rates.max()) * pruned)
        rates = np.repeat(used * rates / np.where(used, self._sds, 1), self._pools)
        variance, extra, shared = self._unit * np.array(
            [variance, extra, shared * self._shares_errors]
        )
        return Kernel(rates, smoothness, variance, gain, extra, shared, self._stands_alone)

    def logs_of(self, kernel: Kernel) -> Array:
        variance, extra, shared = (
            np.array([kernel.variance, kernel.extra, kernel.shared]) / self._unit
        )
        rates = kernel.rates[self._firsts] * self._sds
        values = np.r_[rates, kernel.smoothness, variance, kernel.gain, extra, shared]
        logs = np.log(np.clip(values, np.exp(self._lowest), np.exp(self._highest)))
        return np.where(values > 0, logs, np.where(self._precisions > 0, self._centres, logs))

    def cost(self, logs: Array) -> float:
        return GAIN_PER_INPUT * np.count_nonzero(logs[: len(self._pools)] > math.log(NOTABLE_RATE))

    def starts(self) -> Iterator[Array]:
        """One with all inputs alike, and one along the input with most structure."""
        n, rest = (
            len(self._pools),
            np.log([2.0, 1.0 if self._stands_alone else 0.5, 0.3, 0.03, 0.1]),
        )
        inputs, values = self._residuals.inputs, self._residuals.values.mean(axis=1)
        ordered = (values[np.argsort(inputs[:, first], kind="stable")] for first in self._firsts)
        leads = np.arange(n) == np.argmax([each[1:] @ each[:-1] for each in ordered])
        alike, along = (0.8, 4) if self._stands_alone else (4, 8)
        yield np.r_[np.log(np.full(n, alike / math.sqrt(n))), rest]
        yield np.r_[np.log(np.where(leads, along, 0.3 / n)), rest]

    def climb(self, logs: Array, steps: int, n_blocks: int = TRIAL_BLOCKS) -> tuple[Array, float]:
        """The parameters reached by damped Newton steps, and their log evidence over noise."""
        blocks, damping = self._blocks(logs, n_blocks), 0.5
        here = self._terms(logs, blocks)
        for _ in range(steps):
            if here is None:
                break
            is_free = np.where(here.gradient > 0, logs > self._lowest, logs < self._highest)
            curvature = here.information * np.outer(is_free, is_free) + damping * np.eye(len(logs))
            step = np.linalg.solve(curvature, -here.gradient * is_free)
            if -step @ here.gradient / 2 < LEAST_STEP_GAIN * min(damping, 1):
                break
            trial = np.clip(
                logs + step.clip(-LONGEST_STEP, LONGEST_STEP), self._lowest, self._highest
            )
            if (there := self._terms(trial, blocks)) and there.loss < here.loss:
                logs, here, damping = trial, there, max(damping / 2, 0.1)
            else:
                damping = 6 * max(damping, 1)
        return logs, -math.inf if here is None else self._loss_of_noise(blocks) - here.loss

    def _terms(self, logs: Array, blocks: list[Residuals]) -> Terms | None:
        """Summed over the blocks and within the pools, with the prior's."""
        kernel = self.kernel(logs, pruned=False)
        if not all(each := [marginal_likelihood(kernel, block) for block in blocks]):
            return None
        loss, gradient, information = (np.sum(x, axis=0) for x in zip(*each, strict=True))
        firsts, offsets = (
            np.r_[self._firsts, len(kernel.rates) + np.arange(5)],
            logs - self._centres,
        )
        information = np.add.reduceat(np.add.reduceat(information, firsts), firsts, axis=1)
        return Terms(
            loss + self._precisions @ offsets**2 / 2,
            np.add.reduceat(gradient, firsts) + self._precisions * offsets,
            information + np.diag(self._precisions),
        )

    def _blocks(self, logs: Array, count: int) -> list[Residuals]:
        points = self.kernel(logs).scaled(self._residuals.inputs)
        # Blocks cut rows off from their neighbours, so they grow with a large table.
        size = int(np.clip(len(points) // MOST_BLOCKS, BLOCK_ROWS, WHOLE_UP_TO))
        count //= 1 + (size > 2 * BLOCK_ROWS and count < MOST_BLOCKS)
        if self._stands_alone and len(points) <= WHOLE_UP_TO:
            size = WHOLE_UP_TO
        blocks = [np.arange(len(points))]
        while len(blocks[0]) > size:
            blocks = [half for rows in blocks for half in _halves(rows, points[rows])]
        chosen = np.random.default_rng(0).permutation(len(blocks))[:count]
        return [self._residuals[blocks[i]] for i in chosen]

    def _loss_of_noise(self, blocks: list[Residuals]) -> float:
        """With no process, but the noise as free as it is beside one."""
        columns = [(np.mean(b.values**2, axis=1), b.learned, b.fixed, b.weights) for b in blocks]
        squares, learned, fixed, weights = np.concatenate(columns, axis=1)
        if self._stands_alone:  # it is compared with nothing else
            return 0.0

        def loss(logs: Array) -> float:
            variances = (
                np.exp(logs) @ [learned, np.full(len(fixed), self._unit)] + fixed
            ) / weights
            return np.mean(np.log(variances) + squares / variances) / 2

        bounds = np.transpose([LOWEST, HIGHEST])[2:4]
        return scipy.optimize.minimize(loss, np.log([0.7, 0.2]), bounds=bounds).fun * len(squares)


def _halves(rows: Array, points: Array) -> list[Array]:
    """Split across the direction in which the points are widest."""
    widest = points[:, points.var(axis=0).argmax()] if points.size else rows
    return np.array_split(rows[np.argsort(widest, kind="stable")], 2)
