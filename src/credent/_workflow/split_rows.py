"""Join the rows of a table that hold different results of one experiment."""

import numpy as np
import pandas as pd


def join_split_rows(cells: pd.DataFrame, keys: pd.DataFrame, has: pd.DataFrame) -> pd.DataFrame:
    """Fill each row's blanks from an earlier one with equal `keys` and none of the same results.

    That earlier row is dropped. A row that repeats a result is a replicate, and stays apart.

    cells: the table, as text.
    has: (row, target), whether the row holds that result. It and `keys` may leave out some rows.
    """
    partial = has[has.any(axis="columns") & ~has.all(axis="columns")]
    points = pd.util.hash_pandas_object(keys.loc[partial.index], index=False)
    cells, absorbed = cells.copy(), []
    for _, rows in partial[points.duplicated(keep=False)].groupby(points, sort=False):
        waiting: dict[int, np.ndarray] = {}
        for row, own in zip(rows.index, rows.to_numpy(dtype=bool), strict=True):
            for earlier, other in list(waiting.items()):
                if not (own & other).any():
                    is_blank = (cells.loc[row] == "") | cells.columns.isin(has.columns[other])
                    cells.loc[row, is_blank] = cells.loc[earlier, is_blank]
                    own = own | waiting.pop(earlier)
                    absorbed.append(earlier)
            waiting[row] = own
    return cells.drop(absorbed)
