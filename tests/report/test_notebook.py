"""What a notebook shows for a model and for its results."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.pipeline import make_pipeline
from support.estimators import TINY, alloys, classifier, regressor

COLUMN, TARGET, LABEL = "<script>heat</script>", "<img src=x> strength", "<b>tin</b>"
X, STRENGTH = alloys(40)
X = X.rename(columns={"heat": COLUMN}).replace({"tin": LABEL})
TARGETS = pd.DataFrame({TARGET: STRENGTH, "cost": STRENGTH / 7 + X.index % 3})


def text_of(html):
    without_tags = re.sub(r"<style>.*</style>|<[^>]+>", " ", html, flags=re.S)
    return " ".join(unescape(without_tags).split())


@pytest.fixture(scope="module")
def model():
    return regressor(**TINY).fit(X, TARGETS)


@pytest.fixture(scope="module")
def displays(model):
    classes = classifier(**TINY).fit(X, np.where(STRENGTH > 65, TARGET, "1"))
    shown = {
        "model": model,
        "classifier": classes,
        "verdict": model.diagnostics_,
        "scores": model.diagnostics_.held_out,
        "distribution": model.predict_dist(X),
        "explanation": model.explain(X[:4]),
        "explained class": classes.explain(X[:1]),
    }
    return {name: each._repr_html_() for name, each in shown.items()}


def test_text_is_escaped_styles_are_scoped_and_nothing_is_fetched(displays):
    for name, html in displays.items():
        assert not re.search(r"<script|<img|<b>tin|href=|url\(|@import", html), name
        assert TARGET in text_of(html) or name == "classifier", name
        selectors = re.findall(r"^(.+?) \{", re.search(r"<style>(.*)</style>", html, re.S)[1], re.M)
        assert all(x.startswith(".credent") for rule in selectors for x in rule.split(", "))


def test_a_model_shows_its_columns_and_its_verdict(model, displays):
    text, verdict = text_of(displays["model"]), model.diagnostics_
    assert text.startswith(f"BNNRegressor predicts {TARGET}, cost from 5 columns Fitted to 40 rows")
    for words in (verdict.headline, verdict.summary[1], "metal 3 categories", "day dates, 2024-"):
        assert words in text
    assert f"cost This model {verdict.held_out.rmse[1]:#.3g}" in text
    assert model._repr_mimebundle_() == {"text/plain": repr(model), "text/html": displays["model"]}
    assert "Accuracy Log loss" in text_of(displays["classifier"])


def test_a_model_of_a_file_shows_how_that_was_read(model, monkeypatch):
    table = {"source": "runs.xlsx", "columns_read": [["heat", "in kelvin"]], "notes": ["A note."]}
    monkeypatch.setattr(model, "_table_record", table)
    text = text_of(model._repr_html_())
    assert "40 rows of runs.xlsx" in text and "heat in kelvin A note." in text


def test_a_distribution_shows_its_first_predictions(model, displays):
    text = text_of(displays["distribution"])
    shown = float(re.search(r" 4 cost ([\d.]+) ", text)[1])
    assert shown == pytest.approx(model.predict(X)[4, 1], abs=0.05)
    assert text.endswith("And 70 more predictions.")


def test_an_explanation_adds_up_to_the_prediction(model, displays):
    text = text_of(displays["explanation"])
    assert f"Row 2: {model.predict(X)[2, 0]:.3g} " in text
    assert text.endswith("Not shown: other rows (1), other targets (1).")


def test_scikit_learn_keeps_its_own_diagrams(model):
    assert "sk-container" in regressor()._repr_mimebundle_()["text/html"]
    assert "sk-container" in make_pipeline(model)._repr_html_()
    with config_context(display="text"):
        assert not hasattr(model, "_repr_html_")
        assert model._repr_mimebundle_() == {"text/plain": repr(model)}
