"""How long each command takes from Enter to its end, beside `python -c "import pandas"`.

The table is the paper helicopter experiment, of 30 rows, from R's package rsm. The commands take
turns, and each figure is the median over the turns of its ratio to that turn's import of pandas.
"""

import compileall
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.timing import seconds_of_process

import credent

TABLE = "corpus/designed/rsm_heli.csv"
SPACE = "[inputs]\nblock = ['B1', 'B2']\n" + "".join(
    f"x{number} = {{low = -2, high = 2}}\n" for number in range(1, 5)
)
FIT = "fit runs.csv --target ave --seed 0 --out model.credent"
NEXT = "next runs.csv --space space.toml --goal ave=max --seed 0 --out batch.csv"
COMMANDS = {
    "help": "--help",
    "fit": FIT,
    "fit-report": f"{FIT} --report fit.html",
    "predict": "predict model.credent runs.csv --out predicted.csv",
    "next": NEXT,
    "next-report": f"{NEXT} --report round.html",
}


def seconds_of(arguments, folder, threads):
    """Run Python, and return its processor time and the time on the clock."""
    variables = {name: x for name, x in os.environ.items() if name != "OMP_NUM_THREADS"}
    variables |= {} if threads == "unset" else {"OMP_NUM_THREADS": threads}
    command = [sys.executable, *arguments]
    return seconds_of_process(command, cwd=folder, env=variables, stdout=subprocess.DEVNULL)


def main():
    parser = make_parser(__doc__, data=TABLE)
    add_subset(parser, "--commands", COMMANDS)
    add_subset(parser, "--threads", ("unset", "1"))
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    compileall.compile_dir(Path(credent.__file__).parent, quiet=1)  # as an installation does

    runs = {"import pandas": ["-c", "import pandas"]}
    runs |= {name: ["-m", "credent", *COMMANDS[name].split()] for name in options.commands}
    print_header("Command", "OMP_NUM_THREADS", "Processor s", "Ratio", "Clock s", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "runs.csv").write_bytes((options.data / TABLE).read_bytes())
        Path(folder, "space.toml").write_text(SPACE)
        seconds_of(["-m", "credent", *FIT.split()], folder, "1")  # for `predict` and the disk cache
        for threads in options.threads:
            seconds = np.empty((options.repeats, len(runs), 2))
            for turn in seconds:
                Path(folder, "batch.csv").unlink(missing_ok=True)
                turn[:] = [seconds_of(arguments, folder, threads) for arguments in runs.values()]
            medians = np.median([seconds, seconds / seconds[:, :1]], axis=1)
            for name, figures in zip(runs, medians.transpose(1, 2, 0), strict=True):
                print_row(name, threads, *(f"{figure:.2f}" for figure in figures.ravel()))


if __name__ == "__main__":
    main()
