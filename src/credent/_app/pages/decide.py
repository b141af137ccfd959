"""How the results vary at an operating point, the best such point, and the operating window."""

import shutil
from contextlib import suppress
from typing import Any

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue

from credent._analysis.display import percent
from credent._app.decision import Decision
from credent._app.digits import Digits
from credent._app.pages.fit import is_stale, model_of, required_fit, title_of
from credent._app.pages.shared import (
    changing,
    digits_of,
    done,
    done_and_undoable,
    latest,
    noting,
    project,
    reading,
    sheet,
    start,
)
from credent._app.pages.what_if import saved_point
from credent._app.state.project import DECISIONS, MODEL
from credent._app.state.store import StaleError
from credent._messages import BAD_INPUT

page = Blueprint("decide", __name__)


class Naming:
    """Today's titles and digits for the names in a run's result."""

    def __init__(self, result: dict[str, Any]) -> None:
        self._result = result

    def title(self, name: str) -> str:
        return f"Chance of {name}" if self._is_class(name) else title_of(self._result, name)

    def digits(self, name: str) -> Digits:
        if self._is_class(name):
            return Digits(sheet().settings.decimal, is_percent=True)
        return digits_of(sheet().columns.get(self._result["ids"].get(name)))

    def value(self, name: str, value: float | str) -> str:
        return value if isinstance(value, str) else self.digits(name).exact(float(f"{value:.10g}"))

    def axis(self, name: str) -> dict[str, Any]:
        return {"title": self.title(name), "is_percent": self.digits(name).is_percent}

    def _is_class(self, name: str) -> bool:
        return name in self._result["classes"]


@page.get("/decide")
def show() -> ResponseReturnValue:
    content: dict[str, Any] = {"fit": (fit := latest("fit")), "naming": Naming}
    if fit is not None:
        content["is_stale"] = is_stale(fit)
        content["runs"] = runs = {kind: latest(kind) for kind in DECISIONS}
        with noting(content):
            content["decision"] = decision = _decision(fit)
            content["outdated"] = [
                kind for kind, run in runs.items() if run and not _is_current(run, kind, decision)
            ]
    return render_template("decide.html", **content)


@page.app_template_filter()
def chance(share: float) -> str:
    """Unlike `percent`, it keeps the digits of a very small probability."""
    return percent(share).replace(".", sheet().settings.decimal)


@page.post("/decide/<any(simulate, optimize, window):kind>")
def run(kind: str) -> ResponseReturnValue:
    _start(kind)
    return done()


@page.post("/decide/point/what-if")
def take_what_if() -> ResponseReturnValue:
    return _set_point(saved_point(fit := required_fit()).dropna().to_dict(), fit, "What if's point")


@page.post("/decide/point/<name>")
def take_optimum(name: str) -> ResponseReturnValue:
    if (optimum := latest("optimize")) is None or optimum["run"] != name:
        raise StaleError("That optimum has been replaced by a newer one, which is now shown.")
    return _set_point(optimum["setting"], optimum, "the optimum")


def _set_point(values: dict[str, Any], source: dict[str, Any], what: str) -> ResponseReturnValue:
    """Set the operating point from values by the names in `source`, and simulate it."""
    settable = {each.column.id for each in _decision(required_fit()).settable.values()}
    with changing() as change:
        for name, value in values.items():
            if (id := source["ids"].get(name)) in settable:
                digits = Digits(is_percent=digits_of(sheet().columns[id]).is_percent)
                text = value if isinstance(value, str) else digits.exact(float(f"{value:.10g}"))
                change.update("column", id, {"at": text})
        change.label = f"Operate at {what}"
    _start("simulate")
    answer = done_and_undoable(change, f"The operating point is now {what}.")
    return answer | {"go": url_for("decide.show")}


def _start(kind: str) -> None:
    current, decision = project(), _decision(fit := required_fit())
    task = decision.request(kind)
    about = {"fit": fit["run"], "ids": fit["ids"], "classes": decision.classes}
    about["fingerprint"] = decision.fingerprint(kind)
    folder = current.new_subfolder(kind)
    # With its own copy, the run can be repeated whatever is fitted later.
    shutil.copyfile(current.path_of(f"{fit['run']}/{MODEL}"), folder / MODEL)
    start(task, lambda name, result: current.keep_as_latest(kind, name, result | about), folder)


def _decision(fit: dict[str, Any]) -> Decision:
    return Decision(reading(), model_of(fit)._fitted, fit["ids"], saved_point(fit))


def _is_current(result: dict[str, Any], kind: str, decision: Decision) -> bool:
    with suppress(*BAD_INPUT):
        is_same = result["fingerprint"] == decision.fingerprint(kind)
        return is_same and result["fit"] == sheet().records.note("fit")
    return False
