"""Reading a table into a data frame."""

import pandas as pd

from credent._io.tables.table import Table
from credent._io.tables.values import column_values
from credent._messages import as_keyword, reworded
from credent._workflow.interface import public_function
from credent._workflow.requests import ReadRequest


@public_function(ReadRequest)
def read_table(request: ReadRequest) -> pd.DataFrame:
    """Read a table as the commands see it, whatever its format, separator and decimal mark.

    Titles, rows of units, comments and totals are left out. Fitting the result gives the same model
    as fitting the file.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    data frame
        Numbers, dates, durations and labels, with NaN for a missing value. A cell such as "<0.5",
        "12 ± 3" or "failed" stays text among its column's numbers. `attrs["notes"]` lists what was
        inferred or left out.

    Examples
    --------
    >>> import credent
    >>> from pathlib import Path
    >>> _ = Path("runs.csv").write_text("Week 12\\nheat;yield\\n150;61,5\\n160;<0,5\\n170;70,2\\n")
    >>> credent.read_table("runs.csv")
       heat yield
    0   150  61.5
    1   160  <0.5
    2   170  70.2
    """
    table = Table(request.table, request)
    cells = table.read()
    frame = pd.DataFrame({name: column_values(table, column) for name, column in cells.items()})
    frame.attrs["notes"] = [reworded(note, as_keyword) for note in table.notes]
    return frame.reset_index(drop=True)
