"""A leapfrog step, one row's prediction and the command's start, beside the first release."""

import sys

from common.markdown import print_header, print_row
from common.options import make_parser
from common.processes import run_peer


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--release-python", required=True, help="one with Credent at c9bb798")
    parser.add_argument("--turns", type=int, default=2)
    options = parser.parse_args()
    pythons = [sys.executable, options.release_python] * options.turns
    runs = [run_peer(python, "credent_timings.py", {}) for python in pythons]
    print_header("Work", "Milliseconds", "c9bb798", "Ratio")
    for name in runs[0]:
        now, then = (min(run[name] for run in runs[side::2]) for side in (0, 1))
        print_row(name, f"{1e3 * now:.4g}", f"{1e3 * then:.4g}", f"{now / then:.2f}")


if __name__ == "__main__":
    main()
