"""The search for a kernel's hyperparameters, by damped Newton steps on the marginal likelihood.

A large table is split into blocks of neighbouring rows, which are treated as independent.
"""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from credent._models.gaussian_process.kernel import PARAMETERS, Kernel, MainEffect
from credent._models.gaussian_process.likelihood import Loss, loss_with_derivatives
from credent._models.gaussian_process.observations import Observations
from credent._types import Array

# A block costs the cube of its rows, so these limits bound the cost of a step.
SMALL_BLOCK = 128  # rows; a table is halved until its blocks are no larger,
LARGE_BLOCK = 256  # or until they have this many, where small blocks would span too little
FEW_BLOCKS = 8  # enough to compare starting points, or to adapt a kernel to a fold

TRIAL_STEPS = 4  # from each starting point, before the best is chosen
MAX_STEPS = 25  # from the best starting point
DAMPING = 0.5  # the first Levenberg-Marquardt damping
MAX_STEP_LENGTH = 1.5  # in any log hyperparameter, since the quadratic model is only local
# The search ends when a step promises less log likelihood than this, plus so much for each row.
MIN_STEP_GAIN = 0.1
MIN_ROW_GAIN = 0.001

TREND_REACH = 4  # in sds of an input

# The bounds of the log hyperparameters keep the covariance matrix well conditioned. Inverse length
# scales are per sd of their inputs, and variances are relative to the values' mean square.
# Those of the trend are taken at a typical distance from the origin.
INVERSE_LENGTH_BOUNDS = (math.log(1e-5), math.log(3e4))
OTHER_BOUNDS = {
    "smoothness": (-2.5, 4),
    "variance": (-8, 9),
    "noise_factor": (-20, 1),
    "extra_noise": (-20, 1),
    "cluster_variance": (-20, 1),
    "linear": (-20, 5),
    "quadratic": (-20, 5),
    "main_inverse_length": (-3, 3),
    "main_variance": (-20, 9),
}


class KernelSearch:
    """The optimiser that the standalone and the residual process share.

    It works on `logs`: the log inverse length scale of each ARD group, followed by the logs of
    the kernel's PARAMETERS, and of each main effect's two. Their prior is normal, and flat unless a
    subclass sets it.

    group_sizes: how many consecutive inputs share each length scale.
    has_trend: whether the kernel has one.
    main_effects: the inputs that have one.
    """

    min_inverse_length: ClassVar[float]
    """An input with a smaller inverse length scale is dropped from the kernel."""
    block_rows: int
    """The most rows in a block, once the starting point is chosen."""

    def __init__(
        self,
        observations: Observations,
        group_sizes: Sequence[int],
        has_trend: bool = False,
        main_effects: Sequence[int] = (),
    ) -> None:
        self._observations, self._group_sizes = observations, np.asarray(group_sizes)
        self._n_groups = len(group_sizes)
        self._group_starts = np.cumsum(group_sizes) - self._group_sizes
        # Subtracting a row first gives a constant input a variance of exactly 0.
        variances = np.var(observations.inputs - observations.inputs[:1], axis=0)
        self._sds = np.sqrt(np.add.reduceat(variances, self._group_starts))
        self._unit = float(np.mean(observations.values**2)) or 1.0
        self._has_clusters = len(np.unique(observations.clusters)) < len(observations)
        self._has_trend = has_trend and bool(self._sds.any())
        self._origin = observations.inputs.mean(axis=0, dtype=float) if self._has_trend else 0.0
        self._reach = TREND_REACH * np.repeat(self._sds, group_sizes)
        self._main_sds = {i: math.sqrt(variances[i]) for i in main_effects if variances[i] > 0}
        self._others = [
            *PARAMETERS,
            *["main_inverse_length", "main_variance"] * len(self._main_sds),
        ]
        self._first_main = self._n_groups + len(PARAMETERS)
        bounds = [INVERSE_LENGTH_BOUNDS] * self._n_groups + [OTHER_BOUNDS[x] for x in self._others]
        self._lower, self._upper = np.transpose(bounds)
        self._prior_means, self._prior_precisions = np.zeros((2, len(bounds)))
        # Sums the derivatives, which are by input, within each ARD group.
        self._grouping = np.repeat(np.eye(len(bounds)), [*group_sizes, *[1] * len(self._others)], 0)

    def refit(self, kernel: Kernel) -> Kernel:
        """Take one Newton step from a kernel that was fitted to these rows and a few more.

        This approximates a fit without the further rows, at a small part of its cost.
        """
        logs = self._logs_of(kernel)
        loss = self._loss(logs, self._blocks(logs, FEW_BLOCKS, self.block_rows))
        return self._kernel(logs if loss is None else self._newton_step(logs, loss, DAMPING)[0])

    def _kernel(self, logs: Array, prune: bool = True) -> Kernel:
        inverse_lengths = np.exp(logs[: self._n_groups])
        # Python floats, unlike NumPy's, do not promote float32 arrays to float64.
        smoothness, variance, factor, extra, cluster, linear, quadratic = np.exp(
            logs[self._n_groups : self._first_main]
        ).tolist()
        pairs = np.exp(logs[self._first_main :]).reshape(-1, 2).tolist()
        main_effects = tuple(
            MainEffect(i, inverse_length / self._main_sds[i], self._unit * share)
            for i, (inverse_length, share) in zip(self._main_sds, pairs, strict=True)
        )
        used = self._sds > 0
        if prune:
            used &= inverse_lengths >= min(self.min_inverse_length, inverse_lengths.max())
        by_group = used * inverse_lengths / np.where(used, self._sds, 1)
        squared_radius = float(used @ inverse_lengths**2) if self._has_trend else math.inf
        return Kernel(
            np.repeat(by_group, self._group_sizes),
            smoothness,
            variance=self._unit * variance,
            noise_factor=factor,
            extra_noise=self._unit * extra,
            cluster_variance=self._unit * cluster if self._has_clusters else 0.0,
            linear=self._unit * linear / squared_radius,
            quadratic=self._unit * quadratic / squared_radius**2,
            origin=self._origin,
            reach=self._reach,
            main_effects=main_effects,
        )

    def _logs_of(self, kernel: Kernel) -> Array:
        """Invert `_kernel`. What it set to zero takes its prior mean, or else its lower bound."""
        inverse_lengths = kernel.inverse_length_scales[self._group_starts] * self._sds
        squared_radius = inverse_lengths @ inverse_lengths
        others = [
            kernel.smoothness,
            kernel.variance / self._unit,
            kernel.noise_factor,
            kernel.extra_noise / self._unit,
            kernel.cluster_variance / self._unit,
            kernel.linear * squared_radius / self._unit,
            kernel.quadratic * squared_radius**2 / self._unit,
        ]
        effects = {position: pair for position, *pair in kernel.main_effects}
        for position, sd in self._main_sds.items():
            inverse_length, variance = effects.get(position, (0, 0))
            others += [inverse_length * sd, variance / self._unit]
        values = np.concatenate([inverse_lengths, others])
        logs = np.log(np.clip(values, np.exp(self._lower), np.exp(self._upper)))
        return np.where((values == 0) & (self._prior_precisions > 0), self._prior_means, logs)

    def _starting_points(self, isotropic: float, leading: float, variance: float) -> list[Array]:
        """Return an isotropic start, and one along the input on which the values depend most.

        isotropic, leading: the overall inverse length scale of each start.
        """
        n, others = self._n_groups, np.log([2.0, variance, 0.3, 0.03, 0.1, 0.3, 0.1])
        inputs, values = self._observations.inputs, self._observations.values.mean(axis=1)
        in_order = (values[np.argsort(inputs[:, i], kind="stable")] for i in self._group_starts)
        is_leading = np.arange(n) == np.argmax([each[1:] @ each[:-1] for each in in_order])
        return [
            np.r_[np.log(np.full(n, isotropic / math.sqrt(n))), others],
            np.r_[np.log(np.where(is_leading, leading, 0.3 / n)), others],
        ]

    def _minimise(self, logs: Array, blocks: list[Observations], steps: int) -> tuple[Array, float]:
        """Return the log hyperparameters after at most `steps` steps, and their loss."""
        loss, damping = self._loss(logs, blocks), DAMPING
        if loss is None:
            return logs, math.inf
        min_gain = MIN_STEP_GAIN + MIN_ROW_GAIN * sum(map(len, blocks))
        for _ in range(steps):
            proposal, predicted_gain = self._newton_step(logs, loss, damping)
            if predicted_gain < min_gain * min(damping, 1):
                break
            new_loss = self._loss(proposal, blocks)
            if new_loss is not None and new_loss.value < loss.value:
                logs, loss, damping = proposal, new_loss, max(damping / 2, 0.1)
            else:
                damping = 6 * max(damping, 1)
        return logs, loss.value

    def _newton_step(self, logs: Array, loss: Loss, damping: float) -> tuple[Array, float]:
        """Return the next point within the bounds, and the predicted decrease of the loss."""
        is_free = np.where(loss.gradient > 0, logs > self._lower, logs < self._upper)
        curvature = loss.information * np.outer(is_free, is_free) + damping * np.eye(len(logs))
        step = np.linalg.solve(curvature, -loss.gradient * is_free)
        moved = logs + step.clip(-MAX_STEP_LENGTH, MAX_STEP_LENGTH)
        return moved.clip(self._lower, self._upper), -step @ loss.gradient / 2

    def _loss(self, logs: Array, blocks: list[Observations]) -> Loss | None:
        """Return the negative log posterior, or None if a block's covariance is singular."""
        kernel = self._kernel(logs, prune=False)
        losses = [loss_with_derivatives(kernel, block) for block in blocks]
        if not all(losses):
            return None
        value, gradient, information = map(sum, zip(*losses, strict=True))
        jacobian, offsets = self._jacobian(logs), logs - self._prior_means
        return Loss(
            float(value + self._prior_precisions @ offsets**2 / 2),
            gradient @ jacobian + self._prior_precisions * offsets,
            jacobian.T @ information @ jacobian + np.diag(self._prior_precisions),
        )

    def _jacobian(self, logs: Array) -> Array:
        """Return the derivatives of the logs of the kernel's own fields in `logs`."""
        jacobian = self._grouping.copy()
        if self._has_trend:
            squares = np.exp(2 * logs[: self._n_groups]) * (self._sds > 0)
            of_trend = sum(self._group_sizes) + PARAMETERS.index("linear") + np.arange(2)
            jacobian[of_trend, : self._n_groups] = np.outer([-2, -4], squares / squares.sum())
        return jacobian

    def _blocks(self, logs: Array, count: int, size: int = SMALL_BLOCK) -> list[Observations]:
        """Return up to `count` random blocks of rows that are neighbours under this kernel."""
        if len(self._observations) <= size:
            return [self._observations]
        points = self._kernel(logs).scaled(self._observations.inputs)
        blocks = [np.arange(len(points))]
        while len(blocks[0]) > size:
            blocks = [half for rows in blocks for half in _halves(rows, points[rows])]
        chosen = np.random.default_rng(0).permutation(len(blocks))[:count]
        return [self._observations[blocks[i]] for i in chosen]


def _halves(rows: Array, points: Array) -> list[Array]:
    """Split the rows at the median of the coordinate with the largest variance."""
    widest = points[:, points.var(axis=0).argmax()] if points.size else rows
    return np.array_split(rows[np.argsort(widest, kind="stable")], 2)
