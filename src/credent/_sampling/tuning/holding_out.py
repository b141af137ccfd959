"""Warm-up in which each chain leaves out a fold of the rows, and then takes it back."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from credent._engines import compiled
from credent._engines.chain import Block, Chain, Tuning
from credent._models import Data, Model
from credent._models.data import NO_FOLD
from credent._sampling.tuning import Tuner
from credent._types import Array

MOST_WATCHED = 512  # rows of a fold
# A descent overfits once its fold's error has stayed this far above its least, for this many blocks
# and for a third of its length.
OVERFITTED, PATIENCE = 1.08, 4


@dataclass(frozen=True, eq=False)
class HoldingOut:
    """Chain i leaves out fold i modulo their number, for its first `iterations`.

    watched: some rows of each fold, which stop a descent early.
    """

    tuner: Tuner
    model: Model
    watched: list[Data]
    iterations: int

    @classmethod
    def around(cls, tuner: Tuner, model: Model, data: Data, iterations: int) -> Self:
        folds, rng = data.fields["folds"][:, 0], np.random.default_rng(0)
        rows = (np.flatnonzero(folds == fold) for fold in range(int(folds.max()) + 1))
        return cls(
            tuner, model, [data[rng.permutation(x)[:MOST_WATCHED]] for x in rows], iterations
        )

    @property
    def blocks_per_iteration(self) -> int:
        return self.tuner.blocks_per_iteration

    def initial(self, previous: Tuning | None, index: int = 0) -> Tuning:
        return replace(self.tuner.initial(previous, index), held_out=index % len(self.watched))

    def update(self, chain: Chain, block: Block, done: int) -> None:
        fold = chain.tuning.held_out
        if chain.tuning.descending and "overfitted" not in chain.notes:
            self._stop_early(chain, done)
        self.tuner.update(chain, block, done)
        is_held = done < self.iterations * self.blocks_per_iteration
        chain.tuning.held_out = fold if is_held else NO_FOLD

    def errors(self, positions: Array, index: int) -> Array:
        """(row, target): of the mean over a chain's `positions` (draw, dim), on its own fold."""
        model, rows = self.model, self.watched[index % len(self.watched)]
        parameters = model.prior.parameters(positions)
        outputs = compiled.forward(model.network, parameters, rows.inputs)
        raw = model.family.raw_values(outputs, parameters).mean(axis=0)
        return model.family.errors(raw, rows) * rows.fields.get("weights", 1)

    def _stop_early(self, chain: Chain, done: int) -> None:
        """A sampler is slow to unlearn the noise that an optimiser has fitted."""
        notes, error = chain.notes, self.errors(chain.position[None], chain.tuning.held_out).mean()
        if error < notes.get("least error", math.inf):
            notes["least error"] = error
            notes["best"] = [chain.position.copy(), chain.logp, chain.gradient.copy()]
        if error <= OVERFITTED * notes.get("least error", math.inf):
            notes["last good"] = done
        elif done - notes.get("last good", done) >= max(PATIENCE, done / 3):
            chain.position, chain.logp, chain.gradient = notes.pop("best")
            notes["overfitted"] = True
