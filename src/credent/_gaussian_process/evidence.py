"""Whether residuals hold local detail, and of what lengths, by the marginal likelihood.

A large table is cut into blocks of neighbours, which are taken as independent.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import scipy

from credent._gaussian_process.kernel import Detail, squared_distances
from credent._gaussian_process.residuals import Residuals
from credent._types import Array

FEWEST_ROWS = 12
WHOLE_UP_TO, BLOCK_ROWS = 400, 128
TRIAL_BLOCKS, MOST_BLOCKS = 24, 96
TRIAL_STEPS, STEPS, REFIT_STEPS = 10, 40, 6
GAIN_PER_INPUT = 2.0
# In inverse sds of an input: below the first it is dropped, and below the second it is free.
NEGLIGIBLE_RATE, NOTABLE_RATE, LARGEST_RATE = 0.01, 0.2, 3e4
NEGLIGIBLE_ALONE = 3e-4  # with no network beside it, it must follow the faintest slopes too
# Of the logs of the smoothness, variance, gain and extra; variances are relative to the residuals'.
BOUNDS = ((-2.5, 4.0), (-8.0, 7.0), (-20.0, 1.0), (-20.0, 1.0))
# A prior on the logs: of a rate, and of those that BOUNDS lists.
USUAL_RATE, USUAL_REST = 1.4, (4.0, 1.0, 1e-3, 0.01)
RATE_SD, REST_SDS = 1.2, (1.0, 0.7, 0.1, 1.5)
HIDDEN_SHARE, HIDDEN_RATE, TINY = 0.8, 3.0, 1e-30


def find_detail(residuals: Residuals, pools: Sequence[int], least_gain: float) -> Detail | None:
    """None unless it raises the log evidence by `least_gain`, and by more for each input used.

    pools: how many consecutive inputs share each length.
    """
    if len(residuals) < FEWEST_ROWS or not residuals.values.any():
        return None
    search = _Evidence(residuals, pools)
    trials = [search.climb(start, TRIAL_STEPS) for start in search.starts()]
    # The full search of a large table will read this many times as much evidence.
    more = np.clip(len(residuals) / (TRIAL_BLOCKS * BLOCK_ROWS), 1, MOST_BLOCKS / TRIAL_BLOCKS)
    logs, gain = max(trials, key=lambda trial: more * trial[1] - search.cost(trial[0]))
    if gain < least_gain:
        return None
    logs, gain = search.climb(logs, STEPS, in_full=True)
    return search.detail(logs, pruned=True) if gain > least_gain + search.cost(logs) else None


def refit_detail(residuals: Residuals, pools: Sequence[int], near: Detail) -> Detail:
    search = _Evidence(residuals, pools)
    return search.detail(search.climb(search.logs_of(near), REFIT_STEPS)[0], pruned=True)


def hidden_detail(residuals: Residuals, pools: Sequence[int]) -> Detail:
    """That which could lie behind most of the learned noise, though the rows cannot show it."""
    sds = np.sqrt(np.add.reduceat(residuals.inputs.var(axis=0), np.cumsum(pools) - pools))
    rates = np.divide(HIDDEN_RATE / math.sqrt(len(pools)), sds, out=0 * sds, where=sds > 0)
    variance = max(HIDDEN_SHARE * float(np.mean(residuals.learned)), TINY)
    return Detail(np.repeat(rates + TINY, pools), 2.0, variance, 1 - HIDDEN_SHARE, 0.0)


def whole_process(residuals: Residuals, pools: Sequence[int]) -> Detail:
    """One that stands alone even on a few rows, since a prior restrains its lengths.

    They grow with the root of the number of inputs, after Hvarfner et al., arXiv 2402.02229.
    """
    n = len(pools)
    centres = np.log([*[USUAL_RATE / math.sqrt(n)] * n, *USUAL_REST])
    search = _Evidence(residuals, pools, prior=(centres, np.array([*[RATE_SD] * n, *REST_SDS])))
    return search.detail(search.climb(centres, STEPS)[0])


class _Evidence:
    """Its parameters are the logs of each pool's rate, then those that BOUNDS lists."""

    def __init__(
        self, residuals: Residuals, pools: Sequence[int], prior: tuple[Array, Array] | None = None
    ) -> None:
        self._residuals, self._pools, self._prior = residuals, np.asarray(pools), prior
        self._firsts = np.cumsum(pools) - self._pools
        self._sds = np.sqrt(np.add.reduceat(residuals.inputs.var(axis=0), self._firsts))
        self._unit = float(np.mean(residuals.values**2))
        self._negligible = NEGLIGIBLE_ALONE if residuals.is_alone else NEGLIGIBLE_RATE
        limits = (math.log(self._negligible / 2), math.log(LARGEST_RATE))
        self._bounds = np.array([*[limits] * len(pools), *BOUNDS])

    def detail(self, logs: Array, pruned: bool = False) -> Detail:
        *_, smoothness, variance, gain, extra = np.exp(logs).tolist()
        rates = np.exp(logs[:-4])
        used = (self._sds > 0) & (rates >= min(self._negligible, rates.max()) * pruned)
        rates = np.repeat(used * rates / np.where(used, self._sds, 1), self._pools)
        variance, extra = variance * self._unit, extra * self._unit
        return Detail(rates, smoothness, variance, gain, extra, self._residuals.is_alone)

    def logs_of(self, detail: Detail) -> Array:
        own = (
            detail.smoothness,
            detail.variance / self._unit,
            detail.gain,
            detail.extra / self._unit,
        )
        values = np.concatenate([detail.rates[self._firsts] * self._sds, own])
        return np.log(np.clip(values, *np.exp(self._bounds.T)))

    def cost(self, logs: Array) -> float:
        return GAIN_PER_INPUT * np.count_nonzero(logs[:-4] > math.log(NOTABLE_RATE))

    def starts(self) -> Iterator[Array]:
        """The best with all inputs alike, and the best along the input with most structure."""
        n, rest = len(self._pools), np.log([2.0, 0.5, 0.3, 0.1])
        alone = np.arange(n) == np.argmax(self._serial_correlations())
        for rates, sizes in (
            (np.full(n, n**-0.5), (0.5, 1.5, 5) if self._residuals.is_alone else (1.5, 5, 20)),
            (np.where(alone, 1, 0.03 / n), (4, 16)),
        ):
            options = [np.concatenate([np.log(size * rates), rest]) for size in sizes]
            blocks = self._blocks(options[0])
            yield min(options, key=lambda logs: self._loss(logs, blocks, with_gradient=False)[0])

    def climb(self, start: Array, steps: int, in_full: bool = False) -> tuple[Array, float]:
        """The parameters reached, and their log evidence over that of having no detail."""
        blocks = self._blocks(start, in_full)
        scale = sum(map(len, blocks)) / 10  # so that the first step is of a sensible length

        def loss(logs: Array) -> tuple[float, Array]:
            value, gradient = self._loss(logs, blocks)
            if self._prior is not None:
                z = (logs - self._prior[0]) / self._prior[1]
                value, gradient = value + z @ z / 2, gradient + z / self._prior[1]
            return value / scale, gradient / scale

        options = {"maxiter": steps, "maxfun": steps + steps // 2, "ftol": 1e-5}
        best = scipy.optimize.minimize(loss, start, jac=True, bounds=self._bounds, options=options)
        return best.x, self._loss_without_detail(blocks) - best.fun * scale

    def _serial_correlations(self) -> Array:
        """For each pool, between the residuals of rows that are next in its first input."""
        inputs, values = self._residuals.inputs, self._residuals.values.mean(axis=1)
        ordered = (values[np.argsort(inputs[:, first], kind="stable")] for first in self._firsts)
        return np.array([each[1:] @ each[:-1] for each in ordered])

    def _blocks(self, logs: Array, in_full: bool = False) -> list[Residuals]:
        points = self.detail(logs).scaled(self._residuals.inputs)
        # Blocks cut rows off from their neighbours, so they grow with a large table.
        size = int(np.clip(len(points) // MOST_BLOCKS, BLOCK_ROWS, WHOLE_UP_TO))
        count = MOST_BLOCKS if in_full else TRIAL_BLOCKS // (1 + (size > 2 * BLOCK_ROWS))
        size = WHOLE_UP_TO if len(points) <= 2 * WHOLE_UP_TO else size
        blocks = [np.arange(len(points))]
        while len(blocks[0]) > size:
            blocks = [half for rows in blocks for half in _halves(rows, points[rows])]
        chosen = np.random.default_rng(0).permutation(len(blocks))[:count]
        return [self._residuals[blocks[i]] for i in chosen]

    def _loss(
        self, logs: Array, blocks: list[Residuals], with_gradient: bool = True
    ) -> tuple[float, Array]:
        """The negative log evidence of a typical draw, less a constant, and its gradient."""
        detail, loss = self.detail(logs), 0.0
        on_rates, on_rest = np.zeros(len(detail.rates)), np.zeros(4)
        for block in blocks:
            points = (block.inputs - block.inputs.mean(axis=0)) * detail.rates
            distances = squared_distances(points, points)
            log_base = detail.log_base(distances)
            covariance = detail.variance * np.exp(-detail.smoothness * log_base)
            matrix = covariance.copy()
            matrix.flat[:: len(block) + 1] += (
                detail.nugget(block.learned, block.fixed) / block.weights
            )
            root, failed = scipy.linalg.lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
            if failed:
                return 1e10, np.zeros(len(logs))
            solved = scipy.linalg.lapack.dpotrs(root, block.values, lower=True)[0]
            solved /= (n_draws := block.values.shape[1])
            loss += np.log(root.diagonal()).sum() + np.vdot(solved, block.values) / 2
            if not with_gradient:
                continue

            triangle = scipy.linalg.lapack.dpotri(root, lower=True, overwrite_c=True)[0]
            on_matrix = triangle + triangle.T
            on_matrix.flat[:: len(block) + 1] /= 2
            on_matrix = (on_matrix - n_draws * solved @ solved.T) / 2
            on_distances = on_matrix * detail.slope(distances, covariance)
            on_rates += 4 * (
                on_distances.sum(axis=0) @ points**2 - np.vecdot(points.T, points.T @ on_distances)
            )
            on_covariance, on_nugget = on_matrix * covariance, on_matrix.diagonal() / block.weights
            of_base = detail.smoothness * np.vdot(on_covariance, log_base)
            on_rest += [
                -of_base - np.vdot(on_distances, distances),
                on_covariance.sum(),
                detail.gain * on_nugget @ block.learned,
                detail.extra * on_nugget.sum(),
            ]
        return loss, np.concatenate([np.add.reduceat(on_rates, self._firsts), on_rest])

    def _loss_without_detail(self, blocks: list[Residuals]) -> float:
        """With the noise as free as it is beside detail."""
        columns = [(np.mean(b.values**2, axis=1), b.learned, b.fixed, b.weights) for b in blocks]
        squares, learned, fixed, weights = np.concatenate(columns, axis=1)

        def loss(logs: Array) -> float:
            variances = (
                np.exp(logs) @ [learned, np.full(len(fixed), self._unit)] + fixed
            ) / weights
            return np.mean(np.log(variances) + squares / variances) / 2

        return scipy.optimize.minimize(loss, np.log([0.7, 0.2]), bounds=BOUNDS[2:]).fun * len(
            squares
        )


def _halves(rows: Array, points: Array) -> list[Array]:
    """Split across the direction in which the points are widest."""
    widest = points[:, points.var(axis=0).argmax()] if points.size else rows
    return np.array_split(rows[np.argsort(widest, kind="stable")], 2)
