"""Fit time and peak memory as rows grow, and the cost of predicting a million rows.

The data is Friedman's first function with 20 inputs. Each step runs in a process of its own, so
its peak memory is that of a user's whole script.
"""

import resource
import sys
import tempfile
from pathlib import Path

from common.markdown import print_header, print_row
from common.options import make_parser
from common.processes import in_new_process
from common.scoring import regressor
from common.timing import timed
from sklearn.datasets import make_friedman1
from sklearn.metrics import root_mean_squared_error

import credent

N_INPUTS = 20
NOISE = 1.0


def table(n_rows, seed):
    return make_friedman1(n_rows, N_INPUTS, noise=NOISE, random_state=seed)


def fit(n_rows, effort, path):
    X, y = table(n_rows, seed=0)
    seconds, model = timed(regressor(0, effort).fit, X, y)
    model.save(path)
    X, y = table(2000, seed=1)
    return seconds, root_mean_squared_error(y, model.predict(X)), peak_megabytes()


def predict(n_rows, path):
    model, (X, y) = credent.load(path), table(n_rows, seed=1)
    seconds, (mean, _) = timed(lambda: model.predict(X, return_std=True))
    return seconds, root_mean_squared_error(y, mean), peak_megabytes()


def peak_megabytes():
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e6


def run(label, step, n_rows, *arguments):
    seconds, error, megabytes = in_new_process(step, n_rows, *arguments)
    print_row(label, f"{n_rows:,}", f"{seconds:.1f}", f"{megabytes:,.0f}", f"{error:.3f}")
    return seconds


def main():
    parser = make_parser(__doc__, effort=1.0)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--predict", type=int, default=1_000_000, help="rows to predict")
    options = parser.parse_args()

    print_header("Step", "Rows", "Seconds", "Peak MB", f"Test RMSE (noise {NOISE:g})")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model"
        seconds = [run("fit", fit, n_rows, options.effort, path) for n_rows in options.rows]
        run("predict mean and sd", predict, options.predict, path)
    growth = options.rows[-1] / options.rows[0]
    print(f"\n{growth:g}× the rows took {seconds[-1] / seconds[0]:.1f}× the time to fit.")


if __name__ == "__main__":
    main()
