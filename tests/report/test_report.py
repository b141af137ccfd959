import base64
import re
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from support.browser import needs_browser, seen_in_browser
from support.estimators import TINY, alloys, automatic, classifier, regressor, wave

from credent import load
from credent._report import accuracy

COLUMN = '"><script>document.title="run"</script>'
TARGET = "<b>$\\cost^{$</b> 硬度"
LABEL = "$\\x$ <i>\x1b&"


def report(folder, model, X, y, table=None, **fields):
    """The report of a model that was fitted, saved and loaded."""
    model._table_record, path = table, folder / "report.html"
    model.fit(X, y, **fields).save(folder / "model.credent")
    load(folder / "model.credent").report(path)
    return path.read_text(encoding="utf-8")


def pictures(page):
    return [base64.b64decode(data) for data in re.findall(r'svg\+xml;base64,([^"]+)', page)]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    X, strength = alloys(60)
    X = X.rename(columns={"heat": COLUMN}).replace({"tin": LABEL})
    X = X.assign(soak=pd.to_timedelta(X.pop("grain"), "h"), batch=1.0)
    targets = pd.DataFrame({TARGET: strength, "gappy": strength.where(X.index % 3 > 0) ** 2})
    classes = pd.Series(np.array(["soft", LABEL, "hard"])[pd.qcut(strength, 3, labels=False)])
    folder = tmp_path_factory.mktemp("pages")
    table = {"source": COLUMN, "notes": [COLUMN], "columns_read": [[COLUMN, "in kelvin"]]}
    return {
        "values": report(folder, regressor(**TINY), X, targets, table),
        "classes": report(
            folder,
            classifier(**TINY | {"chains": 16, "draws": 2}),
            X,
            classes.rename(TARGET),
            table,
        ),
    }


@pytest.mark.parametrize("kind", ["values", "classes"])
def test_a_page_stands_alone_and_keeps_names_as_text(pages, kind):
    page = pages[kind]
    assert "<script" not in page
    assert not re.search(r'(src|href)="(?!data:)|url\(|@import', page)
    assert TARGET in unescape(page)
    texts = {text for svg in pictures(page) for text in ElementTree.fromstring(svg).itertext()}
    assert LABEL.replace("\x1b", " ") in texts


@needs_browser
@pytest.mark.parametrize(("kind", "width", "images"), [("values", 1200, 22), ("classes", 500, 17)])
def test_in_a_browser(pages, kind, width, images, tmp_path):
    seen = seen_in_browser(pages[kind], width, tmp_path)
    assert seen["sections"] == [
        "verdict",
        "accuracy",
        "relevance",
        "terms",
        "effects",
        "fit",
        "table",
    ]
    assert seen["heading"].startswith(TARGET)
    assert seen["title"].endswith("Credent report")
    assert seen["drawn"] == [True] * images
    assert not seen["overflow"]
    for words in (COLUMN, "Not OK", "Too few draws", "held-out", "linear model", "in kelvin"):
        assert words in seen["text"]


def test_the_confusion_table_counts_every_row(pages):
    counts = re.findall(r'class="(?:hit|miss)"[^>]*>(\d+)<', pages["classes"])
    assert sum(map(int, counts)) == 60


def test_too_few_rows_are_labelled_as_not_held_out(tmp_path):
    page = report(tmp_path, regressor(hidden=[], method="exact"), *wave(3))
    assert "Predicted against observed, not held out" in page
    assert "held-out" not in page
    assert '<section id="verdict" class="not-checked">' in page
    assert "no traces" in page


def test_narrow_held_out_intervals_are_flagged_beside_the_verdict(tmp_path):
    page = report(tmp_path, regressor(hidden=[], method="exact", noise=0.1), *wave(60))
    assert "Take care" in page.split('id="accuracy"')[0]


def test_a_large_table_holds_out_one_fold(tmp_path, monkeypatch):
    monkeypatch.setattr(accuracy, "ENOUGH_ROWS", 10)
    X, y = wave(60)
    page = report(tmp_path, classifier(method="laplace"), X, y > 0, groups=np.arange(60) // 2)
    assert "fitted to 48 rows, and predicted 10 others" in page
    assert "stayed together" in page


def test_an_automatic_fit_is_not_repeated_and_a_skewed_target_gets_log_axes(tmp_path, monkeypatch):
    X, y = wave(60)
    y = 10 ** (2 * y)
    model = automatic(effort=0.05).fit(X, y)
    monkeypatch.setattr(accuracy, "cross_validate", None)
    model.report(tmp_path / "report.html")
    page = unescape((tmp_path / "report.html").read_text("utf-8"))
    assert model.diagnostics_.summary[0] in page
    assert "Each of these 60 rows was predicted during the fit" in page
    scatter, _, effect, *_ = (list(ElementTree.fromstring(x).itertext()) for x in pictures(page))
    for decade in ("0.1", "1", "10"):
        assert scatter.count(decade) == 2 and decade in effect
