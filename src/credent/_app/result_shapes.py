"""The shapes of the results that `results.py` makes, against which imported ones are checked."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class ByKey:
    """A dict with any keys, whose values all have one shape."""

    shape: Any


# A dict needs these keys, and a tuple offers alternatives. A list of one shape holds any number of
# it, and a longer list holds exactly those.
NUMBER = (float, int, None)
MESSAGE = {"text": str, "row": (int, None), "column": (int, None), "options": [str]}
VERDICT = {
    **dict.fromkeys(("summary", "problems", "notes"), [MESSAGE]),  # noqa: RUF024
    **dict.fromkeys(("outcome", "headline"), str),
}
VALUES = ("observed", "median", "lower", "upper")
SCORES = dict.fromkeys(("credent", "linear", "mean"), ByKey(NUMBER))
PANEL = {"column": int, "rows": [int], "scores": SCORES}
INTERVAL = dict.fromkeys(("mean", "lower", "upper"), float)
HOLES = {"rows": [int], "targets": ByKey(int), "fingerprint": str}
DECISION = {"notes": [MESSAGE], "fit": str, "ids": ByKey(int), "classes": [str], "fingerprint": str}
RESULT = {"name": str} | dict.fromkeys(("mean", "lower", "upper"), NUMBER)
SOBOL = {f"{x}{end}": float for x in ("first", "total") for end in ("", "_lower", "_upper")}
SHAPES = {
    "simulate": DECISION
    | {
        "results": [
            RESULT
            | dict.fromkeys(("std", "input_share", "out_of_limits"), NUMBER)
            | {"sobol": [SOBOL | {"input": str}]}
            | {name: [NUMBER] for name in ("edges", "within", "every", "limits")}
        ],
        "n_results": int,
        "failure": ([(float, int)] * 3, None),
    },
    "optimize": DECISION | {"setting": ByKey((str, float)), "results": [RESULT], "chance": NUMBER},
    "window": DECISION
    | {
        "ranges": ByKey(([str, str], [float, float])),
        "probability": float,
        "confidence": float,
        "maps": [{"axes": [{"name": str, "values": [float]}], "chances": [[NUMBER]]}],
    },
    "fit": {
        "verdict": VERDICT,
        "n_rows": int,
        "fingerprint": str,
        "ids": ByKey(int),
        "panels": [
            (
                PANEL | {name: [NUMBER] for name in VALUES},
                PANEL | {"observed": [int], "chance": [NUMBER], "classes": [str]},
            )
        ],
        "outliers": [
            (
                {"row": int, "column": int} | dict.fromkeys(VALUES, NUMBER),
                {"row": int, "column": int, "chance": float},
            )
        ],
    },
    "predict": {"notes": [MESSAGE], "source": str, "output": str, "fit": str},
    "next": {
        "verdict": (VERDICT, None),
        "gain": (
            dict.fromkeys(("expected", "upper", "of_batch"), float)
            | {"can_stop": bool, "column": (int, None)},
            None,
        ),
        "summary": [MESSAGE],
        "choices": [{"inputs": ByKey((str, float)), "predicted": ByKey(INTERVAL)}],
    },
}


def check_result(command: str, result: Any) -> bool:
    shape = SHAPES[command] | {"warnings": [MESSAGE]}  # type: ignore[operator]
    is_of_holes = command == "predict" and isinstance(result, dict) and "rows" in result
    return _has_shape(result, shape | HOLES if is_of_holes else shape)


def _has_shape(value: Any, shape: Any) -> bool:
    match shape:
        case tuple():
            return any(_has_shape(value, each) for each in shape)
        case [each]:
            return isinstance(value, list) and all(_has_shape(x, each) for x in value)
        case list():
            is_as_long = isinstance(value, list) and len(value) == len(shape)
            return is_as_long and all(map(_has_shape, value, shape))
        case ByKey(each):
            return isinstance(value, dict) and all(_has_shape(x, each) for x in value.values())
        case dict():
            is_complete = isinstance(value, dict) and shape.keys() <= value.keys()
            return is_complete and all(_has_shape(value[key], x) for key, x in shape.items())
    return value is None if shape is None else type(value) is shape
