"""A whole campaign in a German Firefox, with decimal commas throughout."""

from marionette_driver import By, Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.keys import Keys
from support.app import running_app
from support.browser import PATIENCE, firefox, needs_firefox

pytestmark = needs_firefox


class Person:
    def __init__(self, browser):
        self.browser = browser

    def wait(self, condition, message=""):
        ignored = NoSuchElementException, StaleElementException
        return Wait(self.browser, PATIENCE, 0.3, ignored).until(condition, message=message)

    def find(self, selector):
        selector = f"body:not([inert]) :is({selector})"
        return self.wait(lambda browser: browser.find_element(By.CSS_SELECTOR, selector))

    def click(self, selector):
        self.find(selector).click()

    def go(self, page):
        self.click(f"nav a[href$='/{page}']")
        self.find(f"nav a[href$='/{page}'][aria-current]")

    def type(self, selector, text):
        field = self.find(selector)
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(text, Keys.ENTER)

    def value(self, selector):
        return self.find(selector).get_property("value")

    def sees(self, selector, text):
        def has_text(_):
            return text in (self.value(selector) or self.find(selector).text)

        self.wait(has_text, message=f"{selector} lacks {text!r}")


def test_a_campaign_from_nothing_with_decimal_commas(tmp_path):
    with running_app(tmp_path / "work") as address, firefox("de-DE", tmp_path) as browser:
        person = Person(browser)
        browser.navigate(address)
        person.click("[data-post$='/blank']")
        person.type("#add-input [name=name]", "Dosis")
        person.type("#column-1-low", "0,5")
        person.type("#column-1-high", "9,5")
        person.type("#column-1-step", "0,25")
        person.go("campaign")
        for id, name in enumerate(("Ausbeute", "Kosten"), 2):
            person.type("#add-result [name=name]", name)
            person.sees(f"#column-{id}-name", name)
        person.click("#column-3-aim [value=min]")
        person.type("#column-3-at_most", "90,5")
        person.type("#project-1-batch_size", "6")
        person.click("#order")

        for row in range(1, 7):
            dose = float(person.value(f"#row-{row}-1").replace(",", "."))
            assert dose % 0.25 == 0 and 0.5 <= dose <= 9.5
            for column, result in ((2, 80 - (dose - 8) ** 2), (3, 3.5 * dose)):
                person.type(f"#row-{row}-{column}", f"{result:.2f}".replace(".", ","))
        cost = person.value("#row-1-3")
        person.type("#row-1-3", "5.874")
        person.sees("#row-1-3-question", "Decimals, or thousands?")
        person.click("#row-1-3-question [value='5,874']")
        person.wait(lambda _: not person.find("#row-1-3").get_attribute("aria-invalid"))
        for text in ("5.874?", cost):
            person.click("#undo")
            person.sees("#row-1-3", text)

        person.go("data")
        browser.go_back()
        browser.refresh()
        person.sees("#column-3-at_most", "90,5")
        person.type("#project-1-batch_size", "2")
        person.click("#order")
        person.sees("#batch h2", "Batch 2")
        person.find("#front-1 .scatterlayer .trace:nth-child(3), #front-1 .errorbar")
        person.find("#front-1").send_keys(Keys.ARROW_RIGHT)
        person.sees("#inspected h2", "An untried point")
        dose = person.find("#inspected dd").text
        person.click("#inspected .primary")
        person.sees("#row-9-1", dose)

        person.go("fit")
        person.click("[data-post$='/fit']")
        person.find("#verdict")
        person.go("what-if")
        person.sees("#interval", "90% interval")
        person.type(".input-card input.tiny", "4,3")
        person.sees(".input-card input.tiny", "4,25")
