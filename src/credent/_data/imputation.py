"""Multiple imputation at prediction time: each posterior draw fills in unknown inputs afresh."""

from collections.abc import Callable
from typing import Any

import numpy as np

from credent._data.inputs import InputEncoding
from credent._data.unknowns import PartlyKnown, split_unknown
from credent._models import Data
from credent._models.posterior.base import EVERY_DRAW, Components, Posterior
from credent._models.reference import row_chunks
from credent._types import Array

ROWS_PER_CALL = 256
MAX_DRAWS_PER_CALL = 32


class ImputingPosterior(Posterior):
    """A posterior that also accepts `PartlyKnown` rows.

    Each draw takes all its missing values from one training row (its donor), and samples each new
    level once. So a draw is still one fixed function of the user's rows.
    """

    def __init__(self, known: Posterior, encoding: InputEncoding, training: Array) -> None:
        self.family, self._known = known.family, known
        self._encoding, self._training = encoding, training
        self._n_draws = known.shape[0] * known.shape[1]

    @property
    def shape(self) -> tuple[int, int]:
        return self._known.shape

    def raw(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self._with_imputation(self._known.raw, inputs, draws)

    def left_out(self, data: Data, rows: Array) -> Components:
        return self._known.left_out(data, rows)

    def gradients(self, inputs: Any, draws: slice | Array = EVERY_DRAW) -> Array:
        return self._with_imputation(self._known.gradients, inputs, draws)

    def components(self, inputs: Any) -> Components:
        matrix, unknown = split_unknown(inputs)
        raw, variance = self._known.components(matrix)
        if len(unknown):
            raw = np.broadcast_to(raw, (self._n_draws, *raw.shape[1:])).copy()
            variance = variance + np.zeros((1, len(matrix), self.family.n_functions))
            raw[:, unknown], variance[:, unknown] = self.raw(inputs[unknown]), 0
        return Components(raw, variance)

    def probabilities(self, inputs: Any) -> Array:
        matrix, unknown = split_unknown(inputs)
        probabilities = self._known.probabilities(matrix)
        if len(unknown):
            probabilities[unknown] = super().probabilities(inputs[unknown])
        return probabilities

    def _with_imputation(
        self, method: Callable[..., Array], inputs: Any, draws: slice | Array
    ) -> Array:
        matrix, unknown = split_unknown(inputs)
        result = method(matrix, draws)
        numbers = np.arange(self._n_draws)[draws]
        for rows in row_chunks(len(unknown), self._n_draws * matrix.shape[1]):
            filled = self._fill(inputs[unknown[rows]])
            # To spare calls, a few draws are each evaluated at the rows of all of them.
            n_rows = filled.shape[1]
            size = int(np.clip(ROWS_PER_CALL // n_rows, 1, MAX_DRAWS_PER_CALL))
            for first in range(0, len(numbers), size):
                group = numbers[first : first + size]
                crossed = method(filled[group].reshape(-1, matrix.shape[1]), group)
                crossed = crossed.reshape(len(group), len(group), n_rows, *result.shape[2:])
                own = np.arange(len(group))
                result[first : first + size, unknown[rows]] = crossed[own, own]
        return result

    def _fill(self, rows: PartlyKnown) -> Array:
        """Return the rows as each draw imputes them: (draw, row, input)."""
        filled = np.repeat(rows.matrix[None], self._n_draws, axis=0)
        donors = np.random.default_rng(0).permutation(len(self._training))
        donors, blocks = np.resize(donors, self._n_draws), list(self._encoding.blocks.values())
        for position, keys in rows.keys.items():
            block = slice(blocks[position][0], blocks[position][-1] + 1)
            for key in np.unique(keys[keys > 0]).tolist():
                filled[:, keys == key, block] = self._encoding.columns[position].fill(
                    key,
                    np.random.default_rng([position, key]),
                    self._training[donors, block],
                    rows.matrix[keys == key, block],
                )
        return filled
