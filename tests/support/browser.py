"""What a real browser makes of a page."""

import json
import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from html import unescape

import pytest

PATIENCE = 120  # seconds, so that a loaded machine fails no test
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")

needs_browser = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
needs_firefox = pytest.mark.skipif(not FIREFOX, reason="needs firefox on PATH")

# Appended to a copy of a page, to read back what the browser made of it.
INSPECT = """<script>addEventListener("load", () => document.body.textContent = JSON.stringify({
  title: document.title,
  heading: document.querySelector("h1").textContent,
  text: document.body.innerText,
  sections: [...document.querySelectorAll("section")].map(section => section.id),
  drawn: [...document.images].map(image => image.naturalWidth > 0),
  overflow: document.documentElement.scrollWidth > innerWidth,
}))</script>"""


def seen_in_browser(page, width, tmp_path):
    # Without its policy, the page has only its escaping to keep a column's script from running.
    page = re.sub(r'<meta http-equiv="Content-Security-Policy".*>', "", page)
    (path := tmp_path / "page.html").write_text(page + INSPECT, encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += (
        f" --disable-background-networking --disable-component-update --window-size={width},800"
    )
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " --no-sandbox"
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120)
    return json.loads(unescape(re.search("<body>(.*)</body>", dom.stdout, re.DOTALL)[1]))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def firefox(language, folder):
    """Playwright drives only its own build of Firefox, and Marionette drives any."""
    from marionette_driver.marionette import Marionette

    browser = Marionette(
        bin=FIREFOX,
        port=free_port(),
        headless=True,
        prefs={"intl.accept_languages": language},
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
        startup_timeout=PATIENCE,
    )
    try:
        browser.start_session()
        browser.set_window_rect(width=1366, height=1000)
        yield browser
    finally:
        # Marionette's own clean-up leaves a profile whose finaliser fails as Python shuts down.
        instance, browser.instance = browser.instance, None
        instance.profile.restore = False
        browser.cleanup()
        instance.close()
