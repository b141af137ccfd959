"""A default fit on two cores against one, on small data and on concrete."""

from functools import partial

import numpy as np
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.scoring import regressor
from common.timing import best_seconds
from problems import SMALL, simulate, uci_split

SIMULATED = {"sine": "sine, 25 × 3", "friedman": "Friedman #1, 200 × 10"}


def main():
    parser = make_parser(__doc__, data="uci/", effort=1.0)
    add_subset(parser, "--sets", [*SIMULATED, "concrete"])
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the best time of")
    options = parser.parse_args()

    print_header("Data", "Rows", "1 core, s", f"{options.cores} cores, s", "Speed-up", "Same draws")
    for name in options.sets:
        if name in SIMULATED:
            X, y, _, _ = simulate(*SMALL[SIMULATED[name]], seed=0)
        else:
            X, y, _, _ = uci_split(options.data, name, split=0)
        models = [regressor(0, options.effort, n_jobs=cores) for cores in (1, options.cores)]
        fits = {i: partial(model.fit, X, y) for i, model in enumerate(models)}
        one, many = best_seconds(fits, options.repeats).values()
        same = "yes" if np.array_equal(*(model.trace_.draws for model in models)) else "no"
        print_row(name, len(X), f"{one:.2f}", f"{many:.2f}", f"{one / many:.2f}×", same)


if __name__ == "__main__":
    main()
