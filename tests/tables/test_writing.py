import csv
import io

import pandas as pd

from credent._io.tables.notation import Notation
from credent._io.tables.writing import join_results, with_decimal_points, write_csv


def written(*frames):
    write_csv(file := io.StringIO(newline=""), frames)
    return list(csv.reader(io.StringIO(file.getvalue(), newline="")))


def test_formulas_become_text_and_numbers_stay_numbers():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "=1\n+1"]
    harmless = ["-1.5e-3", "+7", "-", "a=b", "a\r=1", 'say "x", y', ""]
    rows = written(pd.DataFrame({"=name": formulas + harmless, "n": -1.5}))
    assert [row[0] for row in rows] == ["'=name", *("'" + cell for cell in formulas), *harmless]
    assert rows[1][1] == "-1.5"


def test_blocks_share_one_header():
    assert written(pd.DataFrame({"a": [1]}), pd.DataFrame({"a": [2]})) == [["a"], ["1"], ["2"]]


def test_results_overwrite_no_column_and_decimal_commas_become_points():
    cells = pd.DataFrame({"y_mean": ["1.234,5"], "y_mean_earlier": ["a, b"]})
    joined = join_results(
        with_decimal_points(cells, Notation(",")), pd.DataFrame({"y_mean": [2.0]})
    )
    assert joined.iloc[0].to_dict() == {
        "y_mean_earlier_earlier": "1234.5",
        "y_mean_earlier": "a, b",
        "y_mean": 2.0,
    }
