"""The app's wording of an option: the control that sets it."""

from credent._app.forms import KINDS, MONOTONIC, ROLES
from credent._messages import Option, as_note, error_note, reworded
from credent._option_types import as_list, write_value

LABELS = {
    "separator": "Separator",
    "decimal": "Decimal mark",
    "date_order": "Dates",
    "header": "Header row",
    "missing": "Missing value mark",
    "sheet": "Sheet",
    "encoding": "Encoding",
    "task": "The target holds",
    "ordered": "Classes in order",
    "noise": "Noise",
    "effort": "Effort",
    "above": "Add the chance of exceeding",
    "goal": "Goal",
    "limits": "At least” and “At most",
    "bounds": "Lowest possible” and “Highest possible",
    "n": "Experiments in a batch",
}
CHOICES = {
    "separator": {
        "comma": "Comma",
        "semicolon": "Semicolon",
        "tab": "Tab",
        "space": "Spaces",
        "bar": "Bar",
    },
    "decimal": {".": "Point: 1.5", ",": "Comma: 1,5"},
    "date_order": {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"},
    "task": {"regression": "Values", "classification": "Classes"},
    "noise": {"varying": "Learn it", "constant": "The same everywhere", "0": "None: a simulation"},
    "effort": {"0.3": "Quick", "1": "Usual", "3": "Thorough"},
}
COLUMN_CONTROLS = {"role": ROLES, "kind": KINDS, "effect": MONOTONIC}


def as_control(option: Option) -> str | None:
    """Return None for an option, or a value, that no control offers."""
    name, value = option.name, option.value
    for control, choices in COLUMN_CONTROLS.items():
        if name in choices:
            return _column_control(control, choices[name], value)
    if name not in LABELS or isinstance(value, dict):
        return None
    if value is None:
        return f"“{LABELS[name]}”"
    if name in CHOICES:
        choice = CHOICES[name].get(
            write_value(_offered_effort(value) if name == "effort" else value)
        )
        return choice and f"“{LABELS[name]}” to “{choice}”"
    texts = (write_value(each) or "blank" for each in as_list(value))
    return f"“{LABELS[name]}” to {' and '.join(texts)}"


def worded(message: str | BaseException) -> str:
    note = error_note(message) if isinstance(message, BaseException) else as_note(message)
    return str(reworded(note, as_control) or note)


def _column_control(control: str, choice: str, column: object) -> str:
    if isinstance(column, dict):  # the word that marks an exact value
        return f"“Word for an exact value” of {', '.join(map(repr, column))}"
    if column is None:
        return f"the {control} “{choice}”"
    return f"the {control} of {column!r} to “{choice}”"


def _offered_effort(effort: float) -> float | None:
    """Round a suggested effort to the choice nearest to it, unless it is far above them all."""
    nearest = min(map(float, CHOICES["effort"]), key=lambda offered: abs(offered - effort))
    return nearest if effort < 2 * nearest else None
