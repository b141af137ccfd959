"""A kernel's lengths and variances, by the marginal likelihood.

A large table is cut into blocks of neighbours, which are taken as independent.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import scipy

from credent._models.gaussian_process.kernel import Kernel
from credent._models.gaussian_process.likelihood import Terms, marginal_likelihood, marginal_loss
from credent._models.gaussian_process.residuals import Residuals
from credent._types import Array

FEWEST_ROWS = 12
WHOLE_UP_TO, BLOCK_ROWS = 400, 128
TRIAL_BLOCKS, MOST_BLOCKS = 24, 96
TRIAL_STEPS, STEPS, DAMPING = 4, 25, 0.5
STEPS_PER_DRAW = 12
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
    trials = [search.try_from(start) for start in search.starts()]
    # The full search of a large table will read this many times as much evidence.
    more = np.clip(len(residuals) / (TRIAL_BLOCKS * BLOCK_ROWS), 1, MOST_BLOCKS / TRIAL_BLOCKS)
    logs, gain = max(trials, key=lambda trial: more * trial[1] - search.cost(trial[0]))
    if gain < LEAST_GAIN:
        return None
    logs, gain = search.climb(logs, MOST_BLOCKS)
    return search.kernel(logs) if gain > LEAST_GAIN + search.cost(logs) else None


def fit_alone(residuals: Residuals, pools: Sequence[int]) -> Kernel:
    """A prior restrains its lengths, which grow with the root of the number of inputs.

    That follows Hvarfner et al., arXiv 2402.02229. The prior also leans to little noise, so that on
    a few rows the pool has a member that takes their differences for real.
    """
    search = _Evidence(residuals, pools)
    trials = [search.try_from(start) for start in search.starts()]
    return search.kernel(search.climb(max(trials, key=lambda trial: trial[1])[0], TRIAL_BLOCKS)[0])


def refit(residuals: Residuals, pools: Sequence[int], near: Kernel) -> Kernel:
    """One Newton step from the kernel of a few more rows, which undoes their pull on it."""
    search = _Evidence(residuals, pools)
    return search.kernel(search.step_from(search.logs_of(near)))


def draw_kernels(residuals: Residuals, pools: Sequence[int], mode: Kernel, n: int) -> list[Kernel]:
    """From the posterior of a process that stands alone."""
    search = _Evidence(residuals, pools)
    return list(map(search.kernel, search.draws(search.logs_of(mode), n)))


class _Evidence:
    """Its parameters are the logs of each pool's rate, and then the five of the table above."""

    def __init__(self, residuals: Residuals, pools: Sequence[int]) -> None:
        self._residuals, self._pools, n = residuals, np.asarray(pools), len(pools)
        self._firsts = np.cumsum(pools) - self._pools
        self._sds = np.sqrt(np.add.reduceat(residuals.inputs.var(axis=0), self._firsts))
        self._unit = float(np.mean(residuals.values**2)) or 1.0
        self._shares_errors = len(np.unique(residuals.clusters)) < len(residuals)
        self._stands_alone, self._contrast = residuals.replaces_network, residuals.contrast
        # With no network beside it, it must follow the faintest slopes too.
        self._negligible = 0.0 if self._stands_alone else NEGLIGIBLE_RATE
        self._lowest = np.r_[np.full(n, math.log(self._negligible / 2 or 1e-5)), LOWEST]
        self._highest = np.r_[np.full(n, math.log(LARGEST_RATE)), HIGHEST]
        self._centres = np.r_[np.full(n, math.log(USUAL_RATE / math.sqrt(n))), CENTRES]
        self._precisions = np.r_[np.full(n, RATE_SD), SDS] ** -2 * self._stands_alone

    def kernel(self, logs: Array, pruned: bool = True) -> Kernel:
        # Python's own floats leave an array's precision as it is.
        rates, (smoothness, variance, gain, extra, shared) = (
            np.exp(logs[:-5]),
            np.exp(logs[-5:]).tolist(),
        )
        used = (self._sds > 0) & (rates >= min(self._negligible, rates.max()) * pruned)
        rates = np.repeat(used * rates / np.where(used, self._sds, 1), self._pools)
        variance, extra, shared = (
            self._unit * x for x in (variance, extra, shared * self._shares_errors)
        )
        return Kernel(
            rates, smoothness, variance, gain, extra, shared, self._stands_alone, self._contrast
        )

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

    def try_from(self, logs: Array) -> tuple[Array, float]:
        """A short `climb`, on small blocks and in low precision."""
        return self._climb(logs, self._blocks(logs, TRIAL_BLOCKS, False), TRIAL_STEPS, np.float32)

    def climb(self, logs: Array, n_blocks: int) -> tuple[Array, float]:
        """The parameters reached by damped Newton steps, and their log evidence over noise."""
        return self._climb(logs, self._blocks(logs, n_blocks, self._stands_alone), STEPS, float)

    def step_from(self, logs: Array) -> Array:
        here = self._terms(logs, self._blocks(logs, TRIAL_BLOCKS // 2, self._stands_alone), float)
        return logs if here is None else self._step(logs, here, DAMPING)[0]

    def draws(self, mode: Array, n: int) -> Iterator[Array]:
        """By Crank-Nicolson steps (Cotter et al., arXiv 1202.0709) under Laplace's Gaussian."""
        blocks, rng = self._blocks(mode, TRIAL_BLOCKS, False), np.random.default_rng(0)
        terms = self._terms(mode, blocks, float)
        precision = np.diag(self._precisions) if terms is None else terms.information
        values, vectors = np.linalg.eigh(precision)
        root = vectors / np.sqrt(np.maximum(values, self._precisions.min()))

        def excess(z: Array) -> tuple[float, Array]:
            """Of the loss over the Gaussian's."""
            logs = mode + root @ z
            loss = self._precisions @ (logs - self._centres) ** 2 / 2 - z @ z / 2
            kernel = self.kernel(logs := np.clip(logs, self._lowest, self._highest))
            return loss + sum(marginal_loss(kernel, block) for block in blocks), logs

        here, logs = excess(z := np.zeros(len(mode)))
        for step in range(1, n * STEPS_PER_DRAW + 1):
            angle = (0.8, 0.4, 0.2)[step % 3]
            moved = math.cos(angle) * z + math.sin(angle) * rng.standard_normal(len(z))
            if (there := excess(moved))[0] < here + rng.exponential():
                z, (here, logs) = moved, there
            if step % STEPS_PER_DRAW == 0:
                yield logs

    def _climb(
        self, logs: Array, blocks: list[Residuals], steps: int, dtype: type
    ) -> tuple[Array, float]:
        here, damping = self._terms(logs, blocks, dtype), DAMPING
        for _ in range(steps):
            if here is None:
                break
            trial, promised = self._step(logs, here, damping)
            if promised < LEAST_STEP_GAIN * min(damping, 1):
                break
            if (there := self._terms(trial, blocks, dtype)) and there.loss < here.loss:
                logs, here, damping = trial, there, max(damping / 2, 0.1)
            else:
                damping = 6 * max(damping, 1)
        return logs, -math.inf if here is None else self._loss_of_noise(blocks) - here.loss

    def _step(self, logs: Array, here: Terms, damping: float) -> tuple[Array, float]:
        """Where it leads, and the gain that it promises."""
        is_free = np.where(here.gradient > 0, logs > self._lowest, logs < self._highest)
        curvature = here.information * np.outer(is_free, is_free) + damping * np.eye(len(logs))
        step = np.linalg.solve(curvature, -here.gradient * is_free)
        moved = np.clip(logs + step.clip(-LONGEST_STEP, LONGEST_STEP), self._lowest, self._highest)
        return moved, -step @ here.gradient / 2

    def _terms(self, logs: Array, blocks: list[Residuals], dtype: type) -> Terms | None:
        """Summed over the blocks and within the pools, with the prior's."""
        kernel = self.kernel(logs, pruned=False)
        if not all(each := [marginal_likelihood(kernel, block, dtype) for block in blocks]):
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

    def _blocks(self, logs: Array, count: int, may_be_whole: bool) -> list[Residuals]:
        points = self.kernel(logs).scaled(self._residuals.inputs)
        # Blocks cut rows off from their neighbours, so they grow with a large table.
        size = int(np.clip(len(points) // MOST_BLOCKS, BLOCK_ROWS, WHOLE_UP_TO))
        count //= 1 + (size > 2 * BLOCK_ROWS and count < MOST_BLOCKS)
        if may_be_whole and len(points) <= WHOLE_UP_TO:
            size = WHOLE_UP_TO
        blocks = [np.arange(len(points))]
        while len(blocks[0]) > size:
            blocks = [half for rows in blocks for half in _halves(rows, points[rows])]
        chosen = np.random.default_rng(0).permutation(len(blocks))[:count]
        return [self._residuals[blocks[i]] for i in chosen]

    def _loss_of_noise(self, blocks: list[Residuals]) -> float:
        """With no process, but the noise as free as it is beside one."""
        if self._stands_alone:  # it is compared with nothing else
            return 0.0
        columns = [(np.mean(b.values**2, axis=1), b.learned, b.fixed, b.weights) for b in blocks]
        squares, learned, fixed, weights = np.concatenate(columns, axis=1)
        parts = np.array([learned, np.full(len(fixed), self._unit)]) / weights

        def loss(logs: Array) -> tuple[float, Array]:
            variances = np.exp(logs) @ parts + fixed / weights
            slopes = np.exp(logs) * (parts @ ((1 - squares / variances) / variances))
            return np.mean(np.log(variances) + squares / variances) / 2, slopes / len(fixed) / 2

        bounds = np.transpose([LOWEST, HIGHEST])[2:4]
        return scipy.optimize.minimize(loss, np.log([0.7, 0.2]), jac=True, bounds=bounds).fun * len(
            squares
        )


def _halves(rows: Array, points: Array) -> list[Array]:
    """Split across the direction in which the points are widest."""
    widest = points[:, points.var(axis=0).argmax()] if points.size else rows
    return np.array_split(rows[np.argsort(widest, kind="stable")], 2)
