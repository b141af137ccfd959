"""The app in Chromium: from a dropped file to the verdict, beside `credent fit`, and a drag.

A drag is timed in the page, from a slider's event until the frame after all its curves are drawn.
The browser shares the cores with the server.
"""

import shutil
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.options import make_parser
from common.timing import timed
from playwright.sync_api import sync_playwright
from sklearn.datasets import make_friedman1

LOOKING_MS = 3000  # the time that a person spends on the first page
DRAG = """async () => {
  const [page, slider] = ["#what-if", "[type=range]"].map((x) => document.querySelector(x));
  const times = [];
  for (let value = 20; value < 180; value += 4) {
    const start = performance.now();
    slider.value = value;
    slider.dispatchEvent(new Event("input"));
    await new Promise((done) => page.addEventListener("drawn", done, { once: true }));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push(performance.now() - start);
  }
  return times;
}"""
CREDENT = [sys.executable, "-m", "credent"]


def tables(data, folder):
    yield "concrete", data / "uci" / "concrete.csv"
    for name, rows, columns in (("100,000 rows", 100_000, 10), ("300 columns", 500, 299)):
        X, y = make_friedman1(rows, columns, noise=1, random_state=0)
        path = folder / f"{rows}.csv"
        pd.DataFrame(X).add_prefix("x").assign(y=y).round(4).to_csv(path, index=False)
        yield name, path


def measure(page, address, path, folder):
    def open_table():
        page.set_input_files("[data-drop]", path)
        page.wait_for_selector(".columns")

    def fit():
        page.click("text=Fit a model")
        page.wait_for_selector("#verdict")

    page.goto(address)
    page.wait_for_timeout(LOOKING_MS)
    command = [*CREDENT, "fit", path, "--target", "y", "--seed", "0", "--out", folder / "model"]
    alone = timed(lambda: subprocess.run(command, check=True, capture_output=True))[0]
    opening, fitting = timed(open_table)[0], timed(fit)[0]
    page.wait_for_selector(".ranking")
    page.click("text=Ask what if")
    page.wait_for_selector("#map svg")
    median, slow = np.quantile(page.evaluate(DRAG), [0.5, 0.9])
    whole = opening + fitting
    times = (f"{x:.1f}" for x in (opening, whole, alone))
    return *times, f"{whole / alone:.2f}", f"{median:.0f} ({slow:.0f})"


def main():
    parser = make_parser(__doc__, data="uci/")
    parser.add_argument("--tables", type=int, default=3, help="how many of the three")
    options = parser.parse_args()
    titles = "Seconds to the table", "To the verdict", "`credent fit`", "Ratio"
    print_header("Table", *titles, "A drag, ms: median (90%)")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        command = [*CREDENT, "app", "--no-browser", "--folder", folder]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            address = server.stdout.readline().strip()
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1366, "height": 850})
            page.set_default_timeout(600_000)
            for name, path in islice(tables(options.data, Path(folder)), options.tables):
                print_row(name, *measure(page, address, path, Path(folder)))
        finally:
            server.kill()


if __name__ == "__main__":
    main()
