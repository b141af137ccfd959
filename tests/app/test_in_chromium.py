"""Whole jobs in Chromium, on a desktop and on a tablet."""

import io
import re
import shutil
from contextlib import ExitStack

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from support.app import COATING, running_app
from support.browser import PATIENCE, free_port, needs_browser

pytestmark = needs_browser
expect.set_options(timeout=1000 * PATIENCE)

PASTE = """(cell, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  cell.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


@pytest.fixture
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def new_context(browser):
    """No page may raise an error, or ask for anything beyond this computer."""
    faults = []

    def make(**options):
        context = browser.new_context(**options)
        context.set_default_timeout(1000 * PATIENCE)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("request", lambda x: "//127.0.0.1:" in x.url or faults.append(x.url))
        context.on("response", lambda x: x.status < 500 or faults.append(x.url))
        return context

    yield make
    assert faults == []


def go(page, title):
    with page.expect_navigation():
        page.locator("nav").get_by_role("link", name=title, exact=True).click()


def enter(page, selector, text):
    page.fill(selector, text)
    page.press(selector, "Enter")
    expect(page.locator("#saving")).to_have_text(re.compile("^Saved"))


def card(page, name):
    return page.locator(f".input-card[data-name^='{name}']")


def value_box(page, name):
    return card(page, name).locator("input.tiny")


def test_a_labs_week(new_context, tmp_path):
    rows = pd.read_csv(io.BytesIO(COATING))[:36]
    right = str(rows.iloc[17, 4])
    rows.iloc[17, 4] = round(10 * rows.iloc[17, 4])
    rows.to_csv(tmp_path / "week.csv", index=False)
    arguments = tmp_path / "work", "--port", str(free_port())
    desktop = new_context(viewport={"width": 1366, "height": 850})
    page = desktop.new_page()

    with ExitStack() as server:
        page.goto(address := server.enter_context(running_app(*arguments)))
        page.set_input_files("[data-upload]", tmp_path / "week.csv")
        page.wait_for_selector("body:not([inert]) #table")
        mark_and_undo(page)
        correct_an_outlier(page, right)
        ask_what_if(page)
        other = desktop.new_page()
        other.goto(address)  # it is spent, but this browser has been let in
        with other.expect_navigation(url="**/data"):
            other.click("#projects a")
        run_a_batch_in_two_tabs(page, other)
        other.close()

        server.close()
        page.fill("#row-40-5", "77,7")
        page.press("#row-40-5", "Enter")
        expect(page.locator("#saving")).to_have_text("Not saved")
        other = desktop.new_page()
        other.goto(server.enter_context(running_app(*arguments)))
        expect(page.locator("#saving")).to_have_text("Saved")
        page.reload()
        for row, text in ((38, "91.5"), (39, "failed"), (40, "77.7")):
            expect(page.locator(f"#row-{row}-5")).to_have_value(text)
        go(page, "Export")
        with page.expect_download() as download:
            page.locator("li", has_text="The whole project").get_by_role("link").click()
        download.value.save_as(exported := tmp_path / download.value.suggested_filename)

        state = desktop.storage_state()
        desktop.close()
        tablet = new_context(
            viewport={"width": 820, "height": 700}, has_touch=True, storage_state=state
        ).new_page()
        tablet.goto(address)
        tablet.set_input_files("[data-upload]", exported)
        use_a_tablet(tablet)


def mark_and_undo(page):
    cell = page.locator("#row-3-4")
    cell.fill("7o.5")  # and the cell keeps the focus
    expect(page.locator("#row-3-4-question")).to_contain_text("not a number")
    expect(cell).to_be_focused()
    page.keyboard.press("Control+z")
    expect(cell).to_have_value("89")
    cell.evaluate(PASTE, "90,5\t26\n")
    expect(cell).to_have_value("90.5")
    page.get_by_role("button", name="Undo").last.click()
    expect(page.locator("#row-3-5")).to_have_value("25.2")


def correct_an_outlier(page, right):
    go(page, "Fit")
    page.click("#fit-settings summary")
    page.select_option("#project-1-effort", label="Quick")
    page.get_by_role("button", name="Fit a model").click()
    expect(page.locator("#outliers tbody").first).to_have_attribute("data-row", "19")
    page.fill("#outliers #row-19-5", right)
    page.click("text=Fit again")
    expect(page.locator("#outlying-19")).to_have_count(0)
    page.locator(".plot .scatterlayer").wait_for()
    page.locator(".plot").press("ArrowRight")
    expect(page.locator("#chosen .cell, #outliers .cell").first).to_be_visible()


def ask_what_if(page):
    go(page, "Space")
    enter(page, "#column-4-step", "5")
    page.fill("#new-rule input", "Cure (°C) <= 162,5")
    page.press("#new-rule input", "Enter")
    expect(page.locator("#rule-2-text")).to_have_value("Cure (°C) <= 162.5")
    go(page, "What if")
    filler = value_box(page, "Filler")
    expect(filler).not_to_have_value("")
    filler.fill("12,5")
    filler.press("Enter")
    expect(filler).to_have_value("12.5")
    with page.expect_response(lambda x: '"locked":["Filler' in (x.request.post_data or "")):
        card(page, "Filler").get_by_label("Lock").check()
    go(page, "Export")
    page.go_back()
    expect(card(page, "Filler").get_by_label("Lock")).to_be_checked()

    page.select_option("#across", "Filler (%)")
    page.select_option("#up", "Cure (°C)")
    expect(page.locator("#map .ytitle")).to_have_text("Cure (°C)")
    cure = value_box(page, "Cure").input_value()
    page.locator("#map .nsewdrag").click(position={"x": 12, "y": 200}, force=True)
    expect(value_box(page, "Cure")).not_to_have_value(cure)
    page.click("text=Find it")
    expect(page.locator("#found")).to_contain_text("Cure (°C)")
    expect(filler).to_have_value("12.5")
    assert value_box(page, "Cure").input_value() in ("140", "145", "150", "155", "160")
    parts = (value_box(page, name).input_value() for name in ("Resin", "Hardener", "Filler"))
    assert sum(map(float, parts)) == pytest.approx(100)


def run_a_batch_in_two_tabs(page, other):
    go(page, "Campaign")
    enter(page, "#project-1-batch_size", "3")
    expect(page.locator(".job, #batch")).to_have_count(0)  # Enter orders nothing
    page.click("#order")
    expect(page.locator("#batch tbody")).to_have_count(3)
    go(other, "Campaign")
    other.route("**/state", lambda route: route.abort())  # as if it were asleep
    enter(page, "#row-38-5", "91,5")
    other.fill("#row-38-5", "12")
    other.press("#row-38-5", "Enter")
    expect(other.locator(".toast.error")).to_contain_text("changed elsewhere to “91.5”")
    expect(other.locator("#row-38-5")).to_have_value("91.5")
    other.keyboard.type("failed\n")
    expect(page.locator("#row-39-5")).to_have_value("failed")
    expect(page.locator("#progress")).to_contain_text("1 pending, 1 failed")


def use_a_tablet(page):
    expect(page.locator("#row-40-5")).to_have_value("77.7")
    page.locator("nav").get_by_role("link", name="What if").tap()
    expect(value_box(page, "Filler")).to_have_value("12.5")
    before = value_box(page, "Cure").input_value()
    curve = card(page, "Cure").locator(".curve")
    curve.scroll_into_view_if_needed()
    top, box = page.evaluate("scrollY"), curve.bounding_box()
    touch = page.context.new_cdp_session(page)
    for kind, rise in [("Start", 0), *(("Move", 25 * step) for step in range(1, 9)), ("End", None)]:
        points = [] if rise is None else [{"x": box["x"] + 50, "y": box["y"] + 90 - rise}]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    page.wait_for_function(f"() => scrollY > {top}")
    expect(page.locator("#predicted")).to_be_in_viewport()
    page.reload()
    expect(value_box(page, "Cure")).to_have_value(before)
    card(page, "Cure").locator("[type=range]").tap(position={"x": 10, "y": 16})
    expect(value_box(page, "Cure")).not_to_have_value(before)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_from_an_optimum_to_a_window(new_context, tmp_path):
    page = new_context(viewport={"width": 420, "height": 800}).new_page()
    (tmp_path / "coating.csv").write_bytes(COATING)
    with running_app(tmp_path / "work") as address:
        page.goto(address)
        page.set_input_files("[data-upload]", tmp_path / "coating.csv")
        page.wait_for_selector("body:not([inert]) #table")
        go(page, "Decide")
        page.get_by_role("button", name="Fit a model").click()
        expect(page.locator("#terms .effects")).to_contain_text("aliased with")
        go(page, "Decide")
        enter(page, "#column-5-at_least", "60")
        page.get_by_role("button", name="Optimise").click()
        page.click("#take-optimum")
        expect(page.locator("#column-4-at")).not_to_have_value("")
        expect(page.locator("#result-1 .point").first).to_be_attached()
        page.get_by_role("button", name="Find the window").click()
        expect(page.locator("#map-1 .scatterlayer path")).to_have_count(1)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        go(page, "What if")
        expect(page.locator("#map .js-line")).to_have_count(1)
