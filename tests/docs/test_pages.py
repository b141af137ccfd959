"""Every ```python block of the README and the manual runs, a page's blocks in one namespace."""

import re
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[2]
CODE = {
    page.name: blocks
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])
    if not page.name.startswith("tutorial")  # test_tutorial.py runs those
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
}


@pytest.mark.parametrize("page", CODE)
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    namespace = {"__name__": "__main__"}
    for block in CODE[page]:
        exec(compile(block, page, "exec"), namespace)
    plt.close("all")
