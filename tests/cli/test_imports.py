"""Most of a short command's time is imports, so each may load only the slow libraries it needs."""

import subprocess
import sys

import pytest
from support.estimators import alloys

SLOW = {
    *("arviz_stats", "jinja2", "matplotlib", "openpyxl", "pandas", "sklearn"),
    *("scipy.linalg", "scipy.optimize", "scipy.stats", "credent._design"),
}
FOR_A_FIT = {"pandas", "scipy.linalg", "scipy.optimize"}
SCRIPT = """
import atexit, sys
from credent._cli import main
atexit.register(lambda: print(*sys.modules))
main()
"""


@pytest.fixture(scope="module")
def slow_imports(tmp_path_factory):
    folder, (X, strength) = tmp_path_factory.mktemp("imports"), alloys(40)
    X.assign(strength=strength, holds=strength > strength.median()).to_csv(
        folder / "runs.csv", index=False
    )

    def run(line):
        command = [sys.executable, "-c", SCRIPT, *line.split()]
        printed = subprocess.check_output(command, cwd=folder, text=True)
        return SLOW & set(printed.splitlines()[-1].split())

    return run


def test_fit_its_report_and_predict(slow_imports):
    fit = "fit runs.csv --target strength --effort 0.1 --out model.credent --report fit.html"
    assert slow_imports("fit runs.csv --target holds --effort 0.1 --out model.credent") <= FOR_A_FIT
    assert slow_imports(fit) - FOR_A_FIT == {"jinja2"}
    predict = "predict model.credent runs.csv --out new.csv"
    assert slow_imports(predict) <= {
        "pandas",
        "scipy.linalg",
    }
