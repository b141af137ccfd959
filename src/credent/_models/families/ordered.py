"""Classes in an order, by proportional odds (McCullagh 1980)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from credent._models.blocks import ParameterBlock
from credent._models.data import Data
from credent._models.families.base import ClassFamily
from credent._models.operations import NUMPY, Operations
from credent._types import Array

SPAN = 4.0  # a typical gap is this divided by the number of classes, as in cpp/classes.hpp
LOG_GAP_SD = 1.5  # of the prior, which is wide enough for very rare and very common classes


@dataclass(frozen=True)
class Ordered(ClassFamily):
    """One function plus logistic noise falls between two cutpoints, which decides the class.

    The parameters are the logs of the gaps between cutpoints. The first and the last cutpoint are
    symmetric about 0, since the function's bias can shift them all.
    """

    kind = "ordered"
    has_laplace = False

    @property
    def n_functions(self) -> int:
        return 1

    @property
    def blocks(self) -> list[ParameterBlock]:
        return [
            ParameterBlock(
                "cutpoint gaps", (self.n_classes - 2,), start_sd=0.1, prior_sd=LOG_GAP_SD
            )
        ]

    def log_probabilities(self, raw: Array) -> Array:
        return np.concatenate(self._class_log_probabilities(raw, NUMPY), axis=-1)

    def log_density(self, raw: Array, data: Data, ops: Operations = NUMPY) -> Array:
        first, middle, last = self._class_log_probabilities(raw, ops)
        chosen = self._indicators(data, ops)
        ends = first * chosen[..., :1] + last * chosen[..., -1:]
        return ends + (middle * chosen[..., 1:-1]).sum(-1)[..., None]

    def _gradient(self, raw: Array, data: Data) -> Array:
        gaps, chosen = self._gaps(raw, NUMPY), self._indicators(data)
        margins = np.cumsum(np.hstack([self._first_margin(raw, gaps), gaps]), axis=1)
        on_cuts = chosen[:, :-1] * expit(-margins) - chosen[:, 1:] * expit(margins)
        on_later = np.cumsum(on_cuts[:, ::-1], axis=1)[:, ::-1]
        on_width = chosen[:, 1:-1] * np.exp(-gaps) / -np.expm1(-gaps)
        on_gaps = on_later[:, 1:] - on_later[:, :1] / 2 + on_width
        return np.hstack([-on_later[:, :1], on_gaps * gaps])

    def _gaps(self, raw: Array, ops: Operations) -> Array:
        return SPAN / self.n_classes * ops.exp(raw[..., 1:])

    def _first_margin(self, raw: Array, gaps: Array) -> Array:
        """Return how far the first cutpoint lies above the function."""
        return -gaps.sum(-1)[..., None] / 2 - raw[..., :1]

    def _class_log_probabilities(self, raw: Array, ops: Operations) -> tuple[Array, Array, Array]:
        """Return the log probabilities of the first class, the middle classes and the last."""
        gaps = self._gaps(raw, ops)
        first = self._first_margin(raw, gaps)
        upper = first + ops.cumsum(gaps)
        # σ(b) − σ(a) = σ(b)·σ(−a)·(1 − exp(a − b)), which avoids cancellation.
        middle = ops.log_sigmoid(upper) + ops.log_sigmoid(gaps - upper) + ops.log(-ops.expm1(-gaps))
        return ops.log_sigmoid(first), middle, ops.log_sigmoid(-upper[..., -1:])
