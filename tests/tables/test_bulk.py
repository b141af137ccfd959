"""Most of a long file is parsed by Arrow. That must give just what reading row by row does."""

import numpy as np
import pandas as pd
import pytest

from credent._io.tables import delimited
from credent._io.tables.notation import Notation, parse_number
from credent._io.tables.table import Table
from credent._options import FileOptions

ODD_LINES = [
    "",
    ",,",
    "# a comment",
    "1,2",
    "1,2,3,,",
    "1,2,3,4",
    ' 1 ,\t2\u00a0,"a, ""b"" "',
    '1,2,"two\nlines"',
    '1,2,"many' + "\nlines" * 300 + '"',
    '1,2,5" pipe',
    '1, "2,5",c',
    '1,2,"a"b',
    '1,2,"open',
    "\ufeff1,2,3",
    "1,2,µ\x00",
    "Total,9,",
]


def outcome(path):
    try:
        cells = (table := Table(path, FileOptions())).read()
    except ValueError as error:
        return str(error)
    return list(cells.itertuples()), table.notes


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("odd", ODD_LINES)
def test_an_odd_line_anywhere_reads_as_it_does_row_by_row(odd, ending, tmp_path, monkeypatch):
    path, parse, parsed = tmp_path / "long.csv", delimited.parse_columns, []
    monkeypatch.setattr(delimited, "BULK_CHARACTERS", 1500)
    monkeypatch.setattr(
        delimited, "parse_columns", lambda *a: parsed.append(parse(*a)) or parsed[-1]
    )
    for place in (480, 801):
        lines = ["x,y,z", *(f"{i},{i / 7:.3f},{'ab'[i % 2]}" for i in range(800))]
        lines.insert(place, odd)
        path.write_bytes((ending.join(lines) + ending * 3).encode())
        found = outcome(path)
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "SAMPLE_ROWS", 10**6)
            assert found == outcome(path)
    assert any(parsed)


@pytest.mark.parametrize(
    "cell", ["+1", "1.", ".5", "1e5", "1e", "0x10", "1_0", "1d5", "1e999", "-inf", "nan", "1f", "-"]
)
def test_arrow_takes_for_a_number_only_what_the_reader_does(cell):
    found = Notation(".").numbers(pd.Series([cell, "2"], dtype="string[pyarrow]"))
    np.testing.assert_equal(found[0], np.float64(parse_number(cell, ".")))
