"""A surrogate whose draws are known exactly, for the campaign layer."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from credent._design.goals import Goals
from credent._design.state import CampaignState

IDENTITY = pd.DataFrame(np.eye(4))


@dataclass(frozen=True, eq=False)
class Linear:
    """Each draw is linear in the rows, with `weights` (draw, column, output)."""

    weights: np.ndarray
    measured: pd.DataFrame
    has_baseline: bool = True

    def values(self, rows):
        return rows.to_numpy(dtype=float) @ self.weights

    def slopes(self, rows):
        return np.repeat(self.weights.mT[:, None], len(rows), axis=1)

    def fingerprints(self, rows):
        return pd.util.hash_pandas_object(rows, index=False).to_numpy()

    def thinned(self, n_draws):
        return replace(self, weights=self.weights[:n_draws])


def lab(means, sds, aims=("max",), limits=None, measured=None, n_draws=800, **state):
    """Row i of IDENTITY has independent normal values, with means (4[, output])."""
    means = np.reshape(np.broadcast_to(means, np.shape(means) or 4), (4, -1))
    sds = np.reshape(sds, (4, -1)) if np.ndim(sds) else sds
    weights = np.random.default_rng(0).normal(means, sds, (n_draws, *means.shape))
    model = Linear(
        weights, 0 * IDENTITY[:1] if measured is None else measured, measured is not None
    )
    return CampaignState(model, Goals.of(dict(enumerate(aims)), limits or {}), **state)
