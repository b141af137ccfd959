"""The processor time of a build from source, and of a wheel with every instruction set.

Each starts from an empty build folder, and includes pip's installation of the build's tools. On
Linux with qemu-x86_64, the source build then fits a table on an emulated processor without AVX.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from common.markdown import print_header, print_row
from common.options import add_subset, make_parser
from common.timing import seconds_of_process

ROOT = Path(__file__).parents[1]
BUILDS = {"source": "OFF", "portable": "ON"}
OLD_PROCESSOR = "Nehalem"  # the oldest that NumPy's own wheels support
FIT = """
import numpy as np, credent
from credent._models.compiled.core import instruction_set
X = np.linspace(0, 1, 20)[:, None]
model = credent.BNNRegressor(effort=0.1, n_jobs=1, random_state=0).fit(X, 3 * X[:, 0])
print(f"{instruction_set()}, R² {model.score(X, 3 * X[:, 0]):.3f}")
"""


def install(folder, portable):
    """Install into `folder`/site, and return the processor time and the time on the clock."""
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", ROOT]
    command += ["--target", folder / "site", f"-Cbuild-dir={folder / 'build'}"]
    return seconds_of_process(command, env=os.environ | {"CREDENT_PORTABLE": portable})


def fit_on_old_processor(site):
    if not (qemu := shutil.which("qemu-x86_64")):
        return "not run: no qemu-x86_64"
    # Without site's hooks, an editable installation cannot take this one's place.
    command = [qemu, "-cpu", OLD_PROCESSOR, sys.executable, "-S", "-c", FIT]
    path = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    return subprocess.check_output(
        command, env=os.environ | {"PYTHONPATH": path}, text=True
    ).strip()


def main():
    parser = make_parser(__doc__)
    add_subset(parser, "--builds", BUILDS)
    options = parser.parse_args()
    print_header("Build", "Instruction sets", "Processor s", "Clock s", f"On a {OLD_PROCESSOR}")
    for name in options.builds:
        with tempfile.TemporaryDirectory() as folder:
            seconds, site = install(Path(folder), BUILDS[name]), Path(folder, "site")
            modules = sorted(site.glob("credent/_models/compiled/_core_*"))
            sets = ", ".join(x.name.removeprefix("_core_").partition(".")[0] for x in modules)
            moved = fit_on_old_processor(site) if name == "source" else ""
            print_row(name, sets, *(f"{x:.0f}" for x in seconds), moved)


if __name__ == "__main__":
    main()
