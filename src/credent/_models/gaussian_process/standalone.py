"""A Gaussian process that models the targets themselves: its mean and its hyperparameters."""

import math
from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any, Self

import numpy as np

from credent._models import Data
from credent._models.gaussian_process.kernel import Kernel
from credent._models.gaussian_process.likelihood import marginal_loss
from credent._models.gaussian_process.observations import Observations
from credent._models.gaussian_process.search import (
    FEW_BLOCKS,
    LARGE_BLOCK,
    MAX_STEPS,
    TRIAL_STEPS,
    KernelSearch,
)
from credent._models.posterior.base import EVERY_DRAW, Components, Posterior
from credent._types import Array

# The mean and sd of the normal prior on each log hyperparameter. It favours little noise, so that
# on a small table the ensemble has a member that treats the differences between rows as real.
LOG_PRIORS = {
    "inverse_length": (math.log(1.3), 1.4),
    "smoothness": (1.4, 1.5),
    "variance": (0.5, 1.5),
    "noise_factor": (-6, 3),
    "extra_noise": (-4.6, 3),
    "cluster_variance": (-2, 2),
    "linear": (-1, 1.5),
    "quadratic": (-3.5, 1.5),
    "main_inverse_length": (0, 0.8),
    "main_variance": (-3, 2.5),
}
MAX_MAIN_EFFECTS = 12  # each adds a covariance matrix to every step of the search
MAIN_BLOCKS = 2  # of rows, which are enough to show an effect of one input
MIN_MAIN_INFORMATION = 1.0  # in its log variance: about two degrees of freedom
MIN_MAIN_GAIN = 3.0  # in log posterior, for all of them together
STEPS_PER_SAMPLE = 8  # the thinning of the Markov chain over the hyperparameters


class StandaloneSearch(KernelSearch):
    """Finds the posterior mode of the hyperparameters, and samples from their posterior.

    The prior's length scales grow with the square root of the number of inputs (Hvarfner et al.,
    arXiv 2402.02229).
    """

    min_inverse_length = 0.0  # with no network, the process must follow the faintest trends too
    block_rows = LARGE_BLOCK

    def __init__(
        self,
        observations: Observations,
        group_sizes: Sequence[int],
        has_trend: bool = False,
        main_effects: Sequence[int] = (),
    ) -> None:
        super().__init__(observations, group_sizes, has_trend, main_effects)
        n = self._n_groups
        means, sds = np.transpose([LOG_PRIORS[x] for x in ["inverse_length"] * n + self._others])
        means[:n] -= math.log(n) / 2
        self._prior_means, self._prior_precisions = means, sds**-2

    def fit(self) -> Kernel:
        """Return the kernel at the posterior mode."""
        trials = [
            self._minimise(start, self._blocks(start, FEW_BLOCKS), TRIAL_STEPS)
            for start in self._starting_points(isotropic=0.8, leading=4, variance=1.0)
        ]
        return self._converged(min(trials, key=lambda trial: trial[1])[0])

    def add_main_effects(self, mode: Kernel) -> Kernel:
        """Add to the result of `fit` the main effects that the data support, if there are any."""
        if not (candidates := self._candidates_for_main_effects(mode)):
            return mode
        logs = self._logs_of(mode)
        blocks, trial = self._blocks(logs, MAIN_BLOCKS), self.with_main_effects(candidates)
        # The start gives the main effects the fine detail, which the mode has fitted otherwise.
        start = trial._logs_of(mode)
        start[: self._n_groups] = np.minimum(start, trial._prior_means)[: self._n_groups]
        start[trial._first_main :] = np.tile(np.log([1.5, 0.5 / len(candidates)]), len(candidates))
        found, _ = trial._minimise(start, blocks, 2 * TRIAL_STEPS)
        if not (supported := trial._supported_main_effects(found, blocks)):
            return mode
        search = self.with_main_effects(supported)
        found, loss = search._minimise(search._logs_of(trial._kernel(found)), blocks, MAX_STEPS)
        if not loss < self._minimise(logs, blocks, TRIAL_STEPS)[1] - MIN_MAIN_GAIN:
            return mode
        return search._converged(found)

    def with_main_effects(self, inputs: Sequence[int]) -> Self:
        """Return the same search, for kernels in which these inputs have main effects."""
        return type(self)(self._observations, [*self._group_sizes], self._has_trend, inputs)

    def _converged(self, logs: Array) -> Kernel:
        blocks = self._blocks(logs, FEW_BLOCKS, self.block_rows)
        return self._kernel(self._minimise(logs, blocks, MAX_STEPS)[0])

    def _candidates_for_main_effects(self, mode: Kernel) -> list[int]:
        """Return the inputs that can have a curved effect, those that matter most first."""
        inputs, strengths = self._observations.inputs, self._logs_of(mode)[: self._n_groups]
        order = np.argsort(-strengths, kind="stable")
        alone = self._group_starts[order][self._group_sizes[order] == 1].tolist()
        curved = [i for i in alone if len(np.unique(inputs[:, i])) > 2]
        return curved[:MAX_MAIN_EFFECTS] if np.count_nonzero(self._sds) > 1 else []

    def _supported_main_effects(self, logs: Array, blocks: list[Observations]) -> list[int]:
        if (loss := self._loss(logs, blocks)) is None:
            return []
        of_data = (loss.information.diagonal() - self._prior_precisions)[self._first_main + 1 :: 2]
        return list(compress(self._main_sds, of_data > MIN_MAIN_INFORMATION))

    def sample(self, mode: Kernel, n: int) -> list[Kernel]:
        """Draw `n` kernels from the posterior, by a Markov chain that starts near its `mode`.

        The proposals are preconditioned Crank-Nicolson steps (Cotter et al., arXiv 1202.0709),
        which preserve the Laplace approximation.
        """
        centre = self._logs_of(mode)
        blocks, rng = self._blocks(centre, FEW_BLOCKS), np.random.default_rng(0)
        at_mode = self._loss(centre, blocks)
        precision = np.diag(self._prior_precisions) if at_mode is None else at_mode.information
        values, vectors = np.linalg.eigh(precision)
        root = vectors / np.sqrt(np.maximum(values, self._prior_precisions.min()))

        def evaluate(z: Array) -> tuple[float, Kernel]:
            """Return the loss less that of the Laplace approximation, and the kernel."""
            logs = centre + root @ z
            loss = self._prior_precisions @ (logs - self._prior_means) ** 2 / 2 - z @ z / 2
            kernel = self._kernel(logs.clip(self._lower, self._upper))
            return loss + sum(marginal_loss(kernel, block) for block in blocks), kernel

        z, samples = rng.standard_normal(len(centre)), []
        loss, kernel = evaluate(z)
        for step in range(1, n * STEPS_PER_SAMPLE + 1):
            angle = (0.8, 0.4, 0.2)[step % 3]  # cycling through step sizes avoids tuning one
            proposal = math.cos(angle) * z + math.sin(angle) * rng.standard_normal(len(z))
            new_loss, new_kernel = evaluate(proposal)
            if new_loss < loss + rng.exponential():
                z, loss, kernel = proposal, new_loss, new_kernel
            if step % STEPS_PER_SAMPLE == 0:
                samples.append(kernel)
        return samples


class ZeroMean(Posterior):
    """The prior mean of a standalone process: zero in its `targets`, with a model's noise."""

    def __init__(self, noise_model: Posterior, targets: Iterable[int]) -> None:
        self.family, self._noise_model = noise_model.family, noise_model
        self._targets = list(targets)

    @property
    def shape(self) -> tuple[int, int]:
        return self._noise_model.shape

    @property
    def sampled(self) -> Posterior:
        return self._noise_model.sampled

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        raw = self._noise_model.raw(inputs, draws)
        raw[..., self._targets] = 0
        return raw

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        gradients = self._noise_model.gradients(inputs, draws)
        gradients[:, :, self._targets] = 0
        return gradients

    def components(self, inputs: Any) -> Components:
        return self._zeroed(self._noise_model.components(inputs))

    def left_out(self, data: Data, rows: Array) -> Components:
        return self._zeroed(self._noise_model.left_out(data, rows))

    def _zeroed(self, components: Components) -> Components:
        components.raw[..., self._targets] = 0
        return components
