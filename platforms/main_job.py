"""What most users do, on whatever Credent is installed: `fit`, `predict` and `next`.

The arguments are the command to run, by default `python -m credent`. It needs none of the extras.
"""

import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

COMMAND = sys.argv[1:] or [sys.executable, "-m", "credent"]
TARGET, NOISE = "σ (µm)", 0.1
SPACE = """
constraints = ["BMI + dose <= 1.5"]
[inputs]
BMI = {low = 0, high = 1}
dose = {low = 0, high = 1}
gas = ["air", "N₂"]
"""


def credent(line: str, *more: str) -> None:
    print("credent", line.split()[0], flush=True)
    # The code page that Windows gives a redirected stream. It lacks the target's name.
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*COMMAND, *line.split(), *more], env=narrow, capture_output=True)
    said = (done.stdout + done.stderr).decode("cp1252")
    assert done.returncode == 0 and "Warning" not in said, ascii(said)


def truth(rows: pd.DataFrame) -> pd.Series:
    return np.sin(3 * rows["BMI"]) + rows["dose"] + (rows["gas"] == "N₂")


def random_rows(rng: np.random.Generator, n: int) -> pd.DataFrame:
    rows = pd.DataFrame(rng.uniform(size=(n, 2)).round(3), columns=["BMI", "dose"])
    return rows.assign(gas=rng.choice(["air", "N₂"], n))


def main() -> None:
    rng = np.random.default_rng(0)
    runs, new = random_rows(rng, 60), random_rows(rng, 200)
    runs[TARGET] = (truth(runs) + rng.normal(0, NOISE, len(runs))).round(3)
    runs["cost"] = (runs["dose"] + rng.normal(0, NOISE, len(runs))).round(3)
    runs.to_csv("runs.csv", index=False)
    runs.to_excel("runs.xlsx", index=False)
    new.to_parquet("new.parquet")
    Path("space.toml").write_text(SPACE, encoding="utf-8")
    Path("predicted.csv").write_text("an earlier file")

    credent("fit --help")
    # Were "*" taken for a pattern, it would become the names of the files here.
    flags = "--ignore cost --missing * --seed 0 --out 模型.credent --report fit.html"
    credent(f"fit runs.csv {flags} --target", TARGET)
    assert TARGET in Path("fit.html").read_text(encoding="utf-8")

    credent("predict 模型.credent new.parquet --out predicted.csv")
    predicted = pd.read_csv("predicted.csv")
    error = np.sqrt(np.mean((predicted[f"{TARGET}_mean"] - truth(new)) ** 2))
    measured = truth(new) + rng.normal(0, NOISE, len(new))
    coverage = measured.between(predicted[f"{TARGET}_lower"], predicted[f"{TARGET}_upper"]).mean()
    print(f"  RMSE {error:.3f}, at a noise of {NOISE}; 90% intervals cover {coverage:.0%}")
    assert error < NOISE and coverage > 0.8

    flags = "--space space.toml --n 4 --out batch.xlsx --report next.html --goal cost=min"
    credent(f"next runs.xlsx {flags} --goal", f"{TARGET}=max")
    batch = pd.read_excel("batch.xlsx", engine="calamine")
    assert len(batch) == 4 and (batch["BMI"] + batch["dose"] <= 1.5 + 1e-6).all()
    # At any cost, the best rows have this gas, and lie near the sine's peak.
    shortfall = 2 + batch["dose"] - truth(batch)
    print(f"  the batch is {shortfall.median():.3f} below the true front")
    assert shortfall.median() < 2 * NOISE


if __name__ == "__main__":
    with TemporaryDirectory(prefix="Müller's données ") as folder, chdir(folder):
        main()
