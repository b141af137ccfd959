"""Join the rows of a table that hold different results of one experiment."""

import pandas as pd

from credent._data.split_rows import split_rows


def join_split_rows(cells: pd.DataFrame, keys: pd.DataFrame, has: pd.DataFrame) -> pd.DataFrame:
    """Fill each row's blanks from the earlier rows that `split_rows` pairs it with, and drop those.

    cells: the table, as text.
    has: (row, target), whether the row holds that result. It and `keys` may leave out some rows.
    """
    cells, absorbed = cells.copy(), []
    for *places, moved in split_rows(keys.loc[has.index], has.to_numpy(dtype=bool)):
        row, earlier = has.index[places]
        is_blank = (cells.loc[row] == "") | cells.columns.isin(has.columns[moved])
        cells.loc[row, is_blank] = cells.loc[earlier, is_blank]
        absorbed.append(earlier)
    return cells.drop(absorbed)
