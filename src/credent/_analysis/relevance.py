"""How much of the target's variation each of the user's columns accounts for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from credent._analysis.chunks import map_chunks
from credent._analysis.predictive import prediction_draws
from credent._analysis.scores import central_interval
from credent._inference.posterior import Posterior
from credent._model import Data
from credent._model.families import ValueFamily
from credent._types import Array

PAIRS = 1024
MAX_DRAWS = 200


def relevance(posterior: Posterior, data: Data, columns: Mapping[Any, Any]) -> pd.DataFrame:
    """Each column's total Sobol index, by Jansen's (1999) estimate, largest first.

    That is half the mean squared change in the prediction when a row takes the column's value
    from another row, over the target's whole variance, noise included. Every posterior draw gives
    one figure, and "lower" and "upper" bound the central 90% of them.

    columns: the encoded inputs that stand for each name. They are exchanged together.
    """
    rng, inputs = np.random.default_rng(0), data.inputs
    rows = np.resize(rng.permutation(len(inputs)), PAIRS)
    base, donors = inputs[rows], inputs[rng.permutation(rows)]
    before = prediction_draws(posterior, base, MAX_DRAWS)
    variance = _total_variance(posterior, replace(data, errors=None)[rows], before)
    # A Bayesian bootstrap, so that the intervals also allow for which pairs were taken.
    weights = rng.dirichlet(np.ones(PAIRS), size=len(before))

    shares = np.empty((len(before), len(columns)))
    for position, encoded in enumerate(columns.values()):
        mixed = base.copy()
        mixed[:, encoded] = donors[:, encoded]
        after = prediction_draws(posterior, mixed, MAX_DRAWS)
        change = (after - before) ** 2 / (2 * variance[:, None])
        shares[:, position] = np.sum(weights * change.mean(axis=-1), axis=1)

    table = pd.DataFrame(
        central_interval(shares).T,
        columns=["relevance", "lower", "upper"],
        index=pd.Index(list(columns), name="column"),
    )
    return table.sort_values("relevance", ascending=False, kind="stable")


def _total_variance(posterior: Posterior, data: Data, predictions: Array) -> Array:
    """Per draw: (draw, target), or for classes (draw, 1), the mean over their indicators."""
    if not isinstance(family := posterior.family, ValueFamily):
        shares = predictions.mean(axis=1)
        return np.mean(shares * (1 - shares), axis=1, keepdims=True) + np.finfo(float).tiny

    def noise_variance(rows: slice) -> Array:
        raw = posterior.components(data.inputs[rows]).raw
        return np.broadcast_to(
            family.scatter(raw, data[rows]), raw[..., : family.n_functions].shape
        ).mean(axis=0)

    return predictions.var(axis=1) + map_chunks(noise_variance, posterior, len(data)).mean(axis=0)
