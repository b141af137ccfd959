"""Models whose answers are known in closed form."""

from functools import cache

import numpy as np
import pandas as pd

from credent import BNNRegressor

SQUARE = {"a": (0, 1), "b": (0, 1)}


@cache
def plane(noise=0.1, n_rows=4000, **slopes):
    """y = a + 2b, or the given `slopes`, with a known noise. Many rows make it all but exact.

    Each row is measured twice with opposite errors, so the posterior is centred on the truth.
    """
    slopes, rng = slopes or {"a": 1, "b": 2}, np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 2, (n_rows // 2, len(slopes))), columns=list(slopes))
    errors = noise * rng.standard_normal(len(X))
    X = pd.concat([X, X], ignore_index=True)
    y = (X @ pd.Series(slopes)).rename("y") + np.r_[errors, -errors]
    return BNNRegressor(hidden=[], method="exact", noise=noise, random_state=0).fit(X, y)


def quick_fit(X, y, **options):
    return BNNRegressor(effort=0.3, random_state=0, n_jobs=1, progress=False, **options).fit(X, y)
