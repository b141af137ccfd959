"""A first design: rows that fill the space, before there is a model to ask."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from credent._design.factorial import MAX_EFFECTS, optimal_combinations
from credent._design.sizes import MAX_MEASURED_ROWS
from credent._types import Array

EXCHANGE_PASSES = 2  # after the greedy design, each row is chosen again this many times
RESOLUTION = 10  # gaps this many times smaller than an even spacing count as no gap
MAX_FACTOR_LEVELS = 5  # a number with no more levels has an effect for each, as a category does


def fill_space(
    shares: Array, sizes: Array, is_category: Array, n: int, n_taken: int, rng: np.random.Generator
) -> Array:
    """Return the positions of `n` rows that lie far from each other and the first `n_taken`.

    Inputs of few levels get a D-optimal design. Within that it is a maximum projection design
    (Joseph et al., 2015), so the rows also differ in each input alone. Categories are used evenly,
    and no row is used again while another is unused.

    shares: (row, input), from 0 to 1.
    sizes: (input,), how many values each has.
    """
    floors = 1 / np.minimum(sizes, RESOLUTION * (n + n_taken))
    crowding, matches, uses = np.zeros((3, len(shares)))
    uses[:n_taken] = np.inf
    combinations, wanted = _combinations(shares, sizes, is_category, n, n_taken, rng)

    def count(row: int, sign: int) -> None:
        gaps = np.abs(shares - shares[row])
        gaps[:, is_category] = gaps[:, is_category] > 0
        nearness = np.exp(-2 * np.log1p(gaps / floors).sum(axis=1) / max(1, len(sizes) / 4))
        crowding[:] += sign * nearness
        matches[:] += sign * (gaps[:, is_category] == 0).sum(axis=1)
        uses[:] += sign * ~gaps.any(axis=1)

    def least_crowded(place: int) -> int:
        allowed = combinations == wanted[place]
        allowed &= uses == uses[allowed].min()
        allowed &= matches == matches[allowed].min()
        count(row := int(np.where(allowed, crowding, np.inf).argmin()), +1)
        return row

    for row in range(n_taken)[-MAX_MEASURED_ROWS:]:
        count(row, +1)
    picks = [least_crowded(place) for place in range(n)]
    for place in list(range(n)) * EXCHANGE_PASSES:
        count(picks[place], -1)
        picks[place] = least_crowded(place)
    return np.array(picks)


def _combinations(
    shares: Array, sizes: Array, is_category: Array, n: int, n_taken: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Code the combinations of the factors' levels. Return each row's code, and the `n` to use."""
    is_factor = (sizes > 1) & (sizes <= np.where(is_category, n + n_taken, MAX_FACTOR_LEVELS))
    _, firsts = np.unique(shares, axis=0, return_index=True)
    if not 0 < sizes[is_factor].sum() <= MAX_EFFECTS or len(new := firsts[firsts >= n_taken]) < n:
        return np.zeros(len(shares)), np.zeros(n)
    levels, codes = np.unique(shares[:, is_factor], axis=0, return_inverse=True)
    available, taken = (
        np.bincount(x, minlength=len(levels)) for x in (codes[new], codes[:n_taken])
    )
    return codes, optimal_combinations(levels, is_category[is_factor], available, taken, n, rng)


def fill_from_candidates(candidates: pd.DataFrame, taken: pd.DataFrame, n: int, seed: int) -> Array:
    """Return the positions of a first design among candidates. Numbers count by their ranks."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(candidates))[: max(20_000, n)]
    rows = pd.concat([taken, candidates.iloc[order]]) if len(taken) else candidates.iloc[order]
    is_category = ~rows.dtypes.map(is_numeric_dtype).to_numpy(dtype=bool)
    codes = rows.apply(lambda x: pd.factorize(x, sort=is_numeric_dtype(x))[0]).to_numpy()
    sizes = codes.max(axis=0).clip(0) + 1
    return order[fill_space(codes / sizes, sizes, is_category, n, len(taken), rng) - len(taken)]
