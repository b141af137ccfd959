"""From a CSV file to the inputs and targets of a fit, beside `pyarrow.csv.read_csv`.

Each table has ten inputs and a target. Times are wall-clock, on all cores, and the best of three.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv
from common.markdown import print_header, print_row
from common.options import make_parser
from common.timing import best_seconds

from credent._io.tables.table import Table
from credent._io.tables.training import read_training
from credent._options import ColumnOptions, FileOptions


def tables(n_rows):
    rng = np.random.default_rng(0)
    numbers = {name: rng.normal(size=n_rows).round(6) for name in "abcdefghijy"}
    yield "Numbers", numbers
    gaps = pa.array(numbers["a"], mask=rng.random(n_rows) < 0.05)
    labels = rng.choice(["steel, cold", "brass", "tin"], n_rows)
    yield (
        "With missing values, counts and quoted labels",
        numbers | {"a": gaps, "b": rng.integers(100, size=n_rows), "c": labels},
    )


def compare(path, repeats):
    programs = {
        "credent": lambda: read_training(
            Table(path, FileOptions()), ColumnOptions(target=["y"]), None
        ),
        "arrow": lambda: pa.csv.read_csv(path),
    }
    return best_seconds(programs, repeats).values()


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print_header(f"{options.rows:,} rows", "Seconds", "pyarrow.csv", "Ratio")
    with TemporaryDirectory() as folder:
        for name, columns in tables(options.rows):
            pa.csv.write_csv(pa.table(columns), path := Path(folder) / "table.csv")
            ours, theirs = compare(path, options.repeats)
            print_row(name, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.1f}")


if __name__ == "__main__":
    main()
