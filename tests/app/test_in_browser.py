"""The app as a user meets it, in Chromium."""

import re
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from support.app import running_app
from support.browser import needs_browser

pytestmark = needs_browser
expect.set_options(timeout=60_000)
MARKUP = "<img src=x onerror=alert(1)>"
PASTE = """text => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  document.activeElement.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
}"""


@contextmanager
def visiting(address, width=1366):
    """No page may raise an error, open a dialog or ask anything of another host."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, faults, hosts = browser.new_page(viewport={"width": width, "height": 900}), [], set()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda x: "Content Security" in x.text and faults.append(x.text))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
        page.goto(address)
        yield page
        assert (faults, hosts - {""}) == ([], {urlsplit(address).netloc})


def fits_its_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(("width", "has_classes"), [(1366, False), (768, True)])
def test_from_a_file_to_predictions(tmp_path, width, has_classes):
    rng, heat = np.random.default_rng(0), f"<b>heat</b> {MARKUP}"
    table = pd.DataFrame({heat: rng.uniform(0, 100, 60), "gas": rng.choice([MARKUP, "air"], 60)})
    y = table[heat] + 20 * (table.gas == "air") + rng.normal(0, 3, 60)
    table["y"] = np.where(y > 60, MARKUP, "soft") if has_classes else y
    table.to_csv(path := tmp_path / "runs.csv", index=False)
    before = path.read_bytes()

    with running_app(tmp_path / "work") as address, visiting(address, width) as page:
        page.set_input_files("[data-drop]", path)
        page.get_by_label(f"How the target moves with {heat}").wait_for()
        page.get_by_label("Role of gas").select_option("ignore")
        expect(page.locator("#command")).to_contain_text("--ignore gas")
        page.get_by_label("Role of gas").select_option("")
        assert fits_its_window(page)
        page.get_by_role("button", name="Fit a model").click()
        expect(page.locator("#verdict h2")).to_contain_text("OK: the checks")
        expect(page.locator(".ranking th").first).to_have_text(heat)
        page.locator(".scatterlayer .point").nth(7).click(force=True)
        expect(page.locator("#row td").first).to_be_visible()
        number = int(page.locator("#row h2").inner_text().split()[1])
        assert float(page.locator("#row td").first.inner_text()) == table[heat][number - 2]

        page.get_by_role("link", name="Ask what if").click()
        expect(
            page.locator("#map .xtitle, #map .ytitle").filter(has_text="<b>heat")
        ).to_be_visible()
        page.locator("#output").select_option("0", force=True)
        slider, box = page.get_by_role("slider"), page.get_by_label(f"Value of {heat}")
        slider.press("End")
        expect(box).to_have_value(f"{table[heat].max():.2f}")
        expect(page.locator("#predicted")).to_have_text(re.compile(r"9\d|1[012]\d"))
        page.locator(".input-card .plot").first.click(position={"x": 50, "y": 50})
        expect(page.locator("#predicted")).to_have_text(re.compile(r"^(<|−?[12]?\d\b)"))
        box.fill("250")
        box.press("Enter")
        expect(page.locator("#extrapolation")).to_contain_text(f"Outside the data: {heat}")
        assert fits_its_window(page)

        page.get_by_role("link", name="Predict", exact=True).click()
        page.set_input_files("[data-drop]", path)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the predictions").click()
        assert pd.read_csv(download.value.path()).outside_range.tolist() == [False] * 60
        assert page.locator("main img").count() == 0
    assert path.read_bytes() == before


def test_a_campaign_from_nothing_outlives_its_server(tmp_path):
    with running_app(tmp_path) as address, visiting(address) as page:
        page.get_by_role("button", name="No table yet").click()
        page.get_by_label("Name of result 1").fill("yield")
        page.get_by_label("Experiments in a batch").fill("6")
        for place, name in enumerate("ab", 1):
            page.get_by_label(f"Name of input {place}").fill(name)
            page.get_by_label(f"Lowest input {place}").fill("0")
            page.get_by_label(f"Highest input {place}").fill("100")
        page.get_by_text("A total, as of a mixture").click()
        for name in "ab":
            page.locator("#sum-names").get_by_label(name).check()
        page.get_by_role("button", name="Add this total").click()
        expect(page.get_by_label("Rule 1", exact=True)).to_have_value("a + b == 100")
        page.get_by_role("button", name="Get a batch").click()

        a, b = (
            np.array(
                [page.get_by_label(f"{x} in row {i}").input_value() for i in range(2, 8)], float
            )
            for x in "ab"
        )
        assert a + b == pytest.approx(100)
        results = [f"{y:.2f}" for y in 80 - (a - 60) ** 2 / 50]
        page.get_by_label("yield in row 2").press_sequentially(results[0] + "\n")
        page.evaluate(PASTE, "\r\n".join(results[1:]) + "\r\n")
        expect(page.locator("#saved")).to_have_text("Saved")

    with running_app(tmp_path) as address, visiting(address, 768) as page:
        page.get_by_role("link", name="A new campaign").click()
        typed = [page.get_by_label(f"yield in row {i}").input_value() for i in range(2, 8)]
        assert typed == results
        page.get_by_role("button", name="Get the next batch").click()
        expect(page.locator("#outlook")).to_contain_text(f"so far is {max(map(float, results)):g}")
        expect(page.locator("#progress img")).to_be_visible()
        assert fits_its_window(page)
