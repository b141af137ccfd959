"""The share of one core's FMA peak that a whole default fit reaches, on rows of concrete.

It counts the matrix products of the sampler's gradients, over the time of all that `fit` does.
"""

from functools import partial

from common.fma_peak import gradient_flops, peak_flops
from common.markdown import print_header, print_row
from common.options import make_parser
from common.scoring import regressor
from common.timing import best_seconds, pin_to_one_core
from problems import uci_split

from credent._engines.core import instruction_set


def main():
    parser = make_parser(__doc__, data="uci/")
    parser.add_argument("--rows", type=int, nargs="+", default=[40, 200, 927])
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the best time of")
    options = parser.parse_args()
    pin_to_one_core()
    peak, (X, y, _, _) = peak_flops(instruction_set()), uci_split(options.data, "concrete", 0)
    models = {n_rows: regressor(0, 1.0, n_jobs=1) for n_rows in options.rows}
    fits = {n: partial(model.fit, X[:n], y[:n]) for n, model in models.items()}

    print_header("Rows", "Gradients", "Seconds", f"Share of {peak / 1e9:.0f} GFLOP/s")
    for n_rows, seconds in best_seconds(fits, options.repeats).items():
        fit = models[n_rows]._fitted
        count = fit.trace.warmup_stats["gradients"].sum() + fit.trace.stats["gradients"].sum()
        flops = count * gradient_flops(n_rows, fit.model.network.widths)
        print_row(n_rows, f"{count:,.0f}", f"{seconds:.2f}", f"{flops / seconds / peak:.0%}")


if __name__ == "__main__":
    main()
