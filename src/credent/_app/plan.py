"""A campaign's space, rules and goals as its form holds them, and as a request takes them."""

import csv
import io
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd
import tomli_w
from pandas.api.types import is_numeric_dtype
from werkzeug.datastructures import MultiDict

from credent._design.mixtures import find_mixtures, quoted
from credent._io.tables.notation import parse_number
from credent._io.tables.training import Training

INPUT_FIELDS = ("name", "kind", "low", "high", "step", "values", "log", "shared")
GOAL_FIELDS = ("name", "aim", "value", "low", "high")
MAX_STEPS = 10_000  # in a range that is inferred from the table


@dataclass
class CampaignForm:
    """Inputs and goals are the texts of their fields. One without a name is ignored."""

    inputs: list[dict[str, str]] = field(default_factory=lambda: [{"kind": "range"}] * 2)
    rules: list[str] = field(default_factory=list)
    goals: list[dict[str, str]] = field(default_factory=lambda: [{"aim": "max"}])
    n: str = "5"

    @classmethod
    def of_training(cls, training: Training) -> Self:
        """Start from the table's own ranges, and any mixture in it."""
        X = training.X[[name for name in training.X if name in training.summaries]]
        inputs = [_spanning(values) for _, values in X.items() if values.dtype.kind not in "mM"]
        goals = [{"name": name, "aim": "none" if i else "max"} for i, name in enumerate(training.y)]
        return cls(inputs, [mixture.rule for mixture in find_mixtures(X)], goals)

    @classmethod
    def of_form(cls, form: MultiDict[str, str]) -> Self:
        def rows(group: str, fields: tuple[str, ...]) -> list[dict[str, str]]:
            places = form.getlist(group)
            return [{x: form.get(f"{group}-{i}-{x}", "").strip() for x in fields} for i in places]

        inputs, goals = rows("inputs", INPUT_FIELDS), rows("goals", GOAL_FIELDS)
        return cls(inputs, form.getlist("rules"), goals, form.get("n") or "5")

    @property
    def names(self) -> list[str]:
        return [each["name"] for each in self.inputs if each.get("name")]

    @property
    def targets(self) -> list[str]:
        return [each["name"] for each in self.goals if each.get("name")]

    def space_file(self) -> str:
        if not self.names or len({*self.names, *self.targets}) < len(self.names + self.targets):
            raise ValueError(
                "Name at least one input, and give each input and result its own name."
            )
        named = [each for each in self.inputs if each.get("name")]
        return tomli_w.dumps(
            {
                "constraints": [rule for rule in self.rules if rule.strip()],
                "shared": [each["name"] for each in named if each.get("shared")],
                "inputs": {each["name"]: _values(each) for each in named},
            }
        )

    def options(self) -> dict[str, Any]:
        """Return the goals, limits, further targets and batch size."""
        goals = [each for each in self.goals if each.get("name")]
        aims = {x["name"]: x.get("value") if x["aim"] == "value" else x["aim"] for x in goals}
        if set(aims.values()) <= {"none"}:
            raise ValueError("Name a result, and say what is wanted of it.")
        ends = {x["name"]: (x.get("low") or None, x.get("high") or None) for x in goals}
        return {
            "goal": {name: aim for name, aim in aims.items() if aim != "none"},
            "limits": {name: pair for name, pair in ends.items() if any(pair)},
            "target": [name for name, aim in aims.items() if aim == "none"],
            "n": self.n,
        }


def composed_rule(kind: str, form: MultiDict[str, str]) -> str:
    """Write a rule from the fields of the form's helper for that kind of rule."""
    if kind == "forbidden":
        sides = (
            [form[f"forbidden-{i}-{x}"].strip() for x in ("name", "sign", "value")] for i in "01"
        )
        tests = [f"{quoted(name)} {sign} {_literal(x)}" for name, sign, x in sides if name and x]
        return f"not ({' and '.join(tests)})" if tests else ""
    if not (names := list(map(quoted, form.getlist(f"{kind}-names")))):
        return ""
    if kind == "count":
        return f"nonzero({', '.join(names)}) <= {form['count-value']}"
    return f"{' + '.join(names)} {form['sum-sign']} {form['sum-value']}"


def _literal(text: str) -> str:
    return text if _number(text) is not None else f'"{text}"' if "'" in text else f"'{text}'"


def _spanning(values: pd.Series) -> dict[str, str]:
    if is_numeric_dtype(values):
        ends = {"low": f"{values.min():.12g}", "high": f"{values.max():.12g}"}
        return {"name": values.name, "kind": "range", "step": _step(values.dropna()), **ends}
    csv.writer(text := io.StringIO(), lineterminator="").writerow(values.cat.categories)
    return {"name": values.name, "kind": "labels", "values": text.getvalue()}


def _step(values: pd.Series) -> str:
    """Use the last digit that the table shows, since the lab could evidently set that."""
    for decimals in range(6):
        if (values.round(decimals) == values).all():
            n_steps = (values.max() - values.min()) * 10**decimals
            return f"{10.0**-decimals:.{decimals}f}" if n_steps <= MAX_STEPS else ""
    return ""


def _values(fields: dict[str, str]) -> Any:
    if fields["kind"] == "range":
        ends = {x: _number(fields[x]) for x in ("low", "high", "step") if fields.get(x)}
        if None in ends.values() or not {"low", "high"} <= ends.keys():
            raise ValueError(f"Give {fields['name']!r} its lowest and its highest value.")
        return ends | ({"log": True} if fields.get("log") else {})
    listed = next(csv.reader([fields.get("values", "")], skipinitialspace=True), [])
    labels = [label.strip() for label in listed if label.strip()]
    if fields["kind"] == "labels":
        return labels
    if None in (numbers := list(map(_number, labels))):
        raise ValueError(f"List numbers for {fields['name']!r}, such as 0.5, 1, 2.")
    return numbers


def _number(text: str) -> float | None:
    value = parse_number(text, ".")
    return int(value) if value is not None and value.is_integer() and abs(value) < 1e15 else value
