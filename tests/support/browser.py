"""What a real browser makes of a page."""

import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

needs_browser = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")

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
