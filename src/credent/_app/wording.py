"""The app's words: for its controls, and for the options that the workflow's messages name."""

from collections.abc import Mapping
from typing import Any

from credent._messages import Option, as_note, error_note, reworded
from credent._option_types import as_list, write_value

LABELS = {
    "name": "Name",
    "role": "Role",
    "kind": "Holds",
    "effect": "Effect",
    "order": "Order, lowest first",
    "run_out": "Marks a run-out",
    "floor": "Lowest possible",
    "ceiling": "Highest possible",
    "space": "Space",
    "low": "From",
    "high": "To",
    "step": "Step",
    "values": "Only these values",
    "log": "Log scale",
    "shared": "Same for a whole batch",
    "scatter": "Scatter (sd)",
    "distribution": "Set by",
    "mean": "Mean",
    "sd": "Sd",
    "mode": "Most likely",
    "shape": "Shape",
    "scale": "Scale",
    "text": "Rule",
    "aim": "Goal",
    "aim_value": "Value to aim for",
    "at_least": "At least",
    "at_most": "At most",
    "batch_size": "Experiments in a batch",
    "cost": "Cost to measure",
    "budget": "Budget for a batch",
    "at": "Operating point",
    "probability": "Runs that must meet the limits",
    "ignores_scatter": "Ignore the inputs' scatter",
    "wanted_class": "Wanted class",
    "least_chance": "Its chance, at least",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "date_order": "Dates",
    "header": "Header row",
    "missing": "Marks for a missing value",
    "sheet": "Sheet",
    "encoding": "Encoding",
    "noise": "Size of the scatter",
    "likelihood": "Shape of the scatter",
    "effort": "Effort",
    "above": "Chance of exceeding",
    "format": "Save as",
    "explain": "Add each input's contribution",
    "known": "Use the results that the file has",
    "limits": "Add the chance of meeting the limits",
}
CHOICES = {
    "role": {
        "": "Automatic",
        "target": "Target",
        "use": "Input",
        "ignore": "Leave out",
        "group": "Groups of rows",
        "observed": "Run-out marks",
        "error_column": "Known error",
        "weight": "Weight",
        "exposure": "Exposure",
    },
    "kind": {
        "": "Automatic",
        "number": "Numbers",
        "categorical": "Categories",
        "ordered": "Ordered grades",
        "molecule": "Molecules (SMILES)",
        "formula": "Chemical formulas",
    },
    "effect": {
        "": "Any effect",
        "rising": "Increases the target",
        "falling": "Decreases the target",
    },
    "distribution": {
        "": "You",
        "normal": "Chance: normal",
        "uniform": "Chance: uniform",
        "lognormal": "Chance: lognormal",
        "triangular": "Chance: triangular",
        "weibull": "Chance: Weibull",
    },
    "aim": {
        "": "Automatic",
        "max": "As high as possible",
        "min": "As low as possible",
        "value": "Close to a value",
        "explore": "Learn about it",
        "boundary": "Find where limits are crossed",
        "none": "No goal",
    },
    "separator": {
        "": "Automatic",
        "comma": "Comma",
        "semicolon": "Semicolon",
        "tab": "Tab",
        "space": "Spaces",
        "bar": "Bar",
    },
    "decimal": {"": "Automatic", ".": "Point: 1.5", ",": "Comma: 1,5"},
    "date_order": {"": "Automatic", "dmy": "Day first", "mdy": "Month first", "ymd": "Year first"},
    "noise": {"": "Learn it", "constant": "The same everywhere", "0": "None: a simulation"},
    "likelihood": {
        "": "Automatic",
        "gaussian": "Bell-shaped",
        "student": "With outliers",
        "lognormal": "Skewed",
        "count": "Counts",
    },
    "effort": {"0.3": "Quick", "": "Usual", "3": "Thorough"},
    "probability": {
        "0.5": "50%",
        "0.8": "80%",
        "0.9": "90%",
        "": "95%",
        "0.99": "99%",
        "0.999": "99.9%",
    },
    "least_chance": {"": "No limit", "0.5": "50%", "0.8": "80%", "0.9": "90%", "0.95": "95%"},
    "format": {"": "CSV", "xlsx": "Excel workbook"},
}
ROLE_HELP = {
    "": "An input, unless it looks like an id or a note.",
    "target": "A result that you want predicted.",
    "use": "Something that you set or know beforehand, and that may affect the result.",
    "ignore": "Kept in the table, and never shown to the model.",
    "group": "Rows that belong together, such as one lot or one patient, and so may err together.",
    "observed": "Says which tests were stopped early, so that their true value is higher.",
    "error_column": "How far each measurement may be off, as one standard deviation.",
    "weight": "How many rows each row stands for: 2 counts twice, and 0 not at all.",
    "exposure": "The time, area or size over which a count was taken. The model learns the rate.",
}

# The page and the control for each option, and the controls that a column has.
_SETTINGS = {
    **{name: ("data.file", name) for name in ("sheet", "header", "separator", "encoding")},
    **{name: ("data.file", name) for name in ("decimal", "missing", "date_order")},
    **{name: ("fit.show", name) for name in ("noise", "likelihood", "effort")},
    "n": ("campaign.show", "batch_size"),
    "costs": ("campaign.show", "cost"),
    "budget": ("campaign.show", "budget"),
    "goal": ("campaign.show", "aim"),
    "at": ("decide.show", "at"),
    **dict.fromkeys(("probability", "window"), ("decide.show", "probability")),
    "above": ("predict.show", "above"),
    "known": ("predict.show", "known"),
    "explain": ("predict.show", "explain"),
    "space": ("space.show", "space"),
}
_COLUMN_CONTROLS = ("role", "kind", "effect")
_DEFAULTS = ("auto", "varying", "1")


def as_control(option: Option) -> str | None:
    """Return None for an option, or a value, that no control offers."""
    name, value = option.name, option.value
    if name == "task":
        choice = {"regression": "Numbers", "classification": "Categories"}.get(value)
        return "the target's “Holds”" + f" to “{choice}”" * bool(choice)
    if name in ("bounds", "limits"):
        return _ends(("floor", "ceiling") if name == "bounds" else ("at_least", "at_most"), value)
    for control in _COLUMN_CONTROLS:
        if name and name in CHOICES[control]:
            return _column_control(control, CHOICES[control][name], value)
    if name not in _SETTINGS or isinstance(value, dict):
        return None
    label = LABELS[field := _SETTINGS[name][1]]
    if value is None:
        return f"“{label}”"
    if field in CHOICES:
        text = write_value(_offered_effort(value) if name == "effort" else value)
        choice = text and CHOICES[field].get("" if text in _DEFAULTS else text)
        return f"“{label}” to “{choice}”" if choice else None
    return f"“{label}” to {' and '.join(map(write_value, as_list(value)))}"


def message(source: str | BaseException, ids: Mapping[str, int] | None = None) -> dict[str, Any]:
    """Word a note or an error for a page, with its cell and the controls that would fix it.

    ids: the columns' ids by name, so that the message still finds a column that is renamed.
    """
    note = error_note(source) if isinstance(source, BaseException) else as_note(source)
    offered = [x for fix in note.fixes if fix.worded(as_control) for x in fix.options]
    named = (x for option in offered for x in as_list(option.value) if isinstance(x, str))
    column = next((id for x in (note.column, *named) if (id := (ids or {}).get(x or ""))), None)
    return {
        "text": str(reworded(note, as_control) or note or type(source).__name__),
        "row": None if note.row is None else int(note.row),
        "column": column,
        "options": list(dict.fromkeys(option.name for option in offered)),
    }


def control_of(option: str) -> tuple[str, str]:
    """Return the page that has an option's control, and the field that it sets."""
    if option == "limits":
        return "campaign.show", "at_least"
    fields = {"bounds": "floor", "task": "kind"} | {
        name: control for control in _COLUMN_CONTROLS for name in CHOICES[control]
    }
    return _SETTINGS.get(option) or ("data.columns", fields.get(option, "role"))


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _ends(fields: tuple[str, str], value: Any) -> str:
    if not isinstance(value, tuple):
        return " and ".join(f"“{LABELS[field]}”" for field in fields)
    pairs = zip(fields, value, strict=True)
    return " and ".join(
        f"“{LABELS[x]}” to {write_value(end)}" for x, end in pairs if end is not None
    )


def _column_control(control: str, choice: str, column: Any) -> str:
    if isinstance(column, dict):  # the word that marks an exact value
        return f"“{LABELS['run_out']}” of {', '.join(column)}"
    if column is None:
        return f"“{choice}” under “{LABELS[control]}”"
    return f"“{LABELS[control]}” of {', '.join(map(str, as_list(column)))} to “{choice}”"


def _offered_effort(effort: float) -> float | None:
    """Round a suggested effort to the choice nearest to it, unless it is far above them all."""
    nearest = min((float(x or 1) for x in CHOICES["effort"]), key=lambda x: abs(x - effort))
    return nearest if effort < 2 * nearest else None
