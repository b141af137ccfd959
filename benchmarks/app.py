"""The app in Chromium: a drag on concrete, and an edit in a table of 100,000 rows.

Both are timed in the page. A drag lasts from a slider's event until the frame after all its curves
are drawn. An edit lasts from leaving a cell until the server has written it to disk and answered.
The pauses between edits vary, so that some come while the server is reading the whole table again.
The browser shares the cores with the server.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common.markdown import print_header, print_row
from common.options import make_parser
from common.timing import timed
from playwright.sync_api import sync_playwright
from sklearn.datasets import make_friedman1

N_ROWS = 100_000
DRAG = """async () => {
  const [page, slider] = ["#what-if", "[type=range]"].map((x) => document.querySelector(x));
  const times = [];
  for (let step = 0; step < 40; step++) {
    const start = performance.now();
    slider.value = (slider.max * (step + 5)) / 50;
    slider.dispatchEvent(new Event("input"));
    await new Promise((done) => page.addEventListener("drawn", done, { once: true }));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push(performance.now() - start);
  }
  return times;
}"""
EDIT = """async () => {
  const times = [];
  for (const cell of [...document.querySelectorAll("td.target .cell")].slice(0, 32)) {
    const start = performance.now();
    cell.value = "12,5";
    for (const kind of ["input", "change"]) cell.dispatchEvent(new Event(kind, { bubbles: true }));
    await new Promise((done) => cell.addEventListener("saved", done, { once: true }));
    times.push(performance.now() - start);
    await new Promise((done) => setTimeout(done, [300, 600, 1200, 2000][times.length % 4]));
  }
  return times;
}"""


def open_table(page, start, path):
    page.goto(start)
    page.set_input_files("[data-upload]", path)
    page.wait_for_selector("body:not([inert]) #table")


def drag(page):
    page.get_by_role("button", name="Fit a model").click()
    page.wait_for_selector(".ranking")
    page.get_by_role("link", name="Ask what if").click()
    page.wait_for_selector("#map svg")
    return page.evaluate(DRAG)


def edit(page):
    page.goto(f"{page.url}?row={N_ROWS // 2}")
    return page.evaluate(EDIT)


def write_long_table(path):
    X, y = make_friedman1(N_ROWS, 10, noise=1, random_state=0)
    pd.DataFrame(X).add_prefix("x").assign(y=y).round(4).to_csv(path, index=False)
    return path


def main():
    options = make_parser(__doc__, data="uci/").parse_args()
    print_header("Table", "Seconds to open it", "Action", "Median, ms", "90th percentile, ms")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        command = [sys.executable, "-m", "credent", "app", "--no-browser", "--folder", folder]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1366, "height": 850})
            page.set_default_timeout(600_000)
            page.goto(server.stdout.readline().strip())
            start = page.url
            for name, path, action in (
                ("concrete", options.data / "uci" / "concrete.csv", drag),
                (f"{N_ROWS:,} rows", write_long_table(Path(folder, "long.csv")), edit),
            ):
                seconds = timed(lambda path=path: open_table(page, start, path))[0]
                times = (f"{x:.0f}" for x in np.quantile(action(page), [0.5, 0.9]))
                print_row(name, f"{seconds:.1f}", action.__name__, *times)
        finally:
            server.kill()


if __name__ == "__main__":
    main()
