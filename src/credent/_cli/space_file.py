"""A space, from the TOML file of --space."""

import math
import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from credent._design.axes import MOST_LEVELS
from credent._design.space import Space

LARGEST_FILE = 20_000_000
EXAMPLE = 'heat = {low = 100, high = 200, step = 20} or gas = ["air", "argon"]'


def read_space(path: Path) -> Space:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError(f"it is over {LARGEST_FILE:,} bytes. For a table, use --candidates.")
        return parse_space(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"--space {path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(
            f"--space {path} is not TOML: {error}. Under [inputs], write lines such as {EXAMPLE}, "
            "and put quotes around a name with spaces or symbols."
        ) from None
    except ValueError as error:
        raise ValueError(f"In --space {path}: {error}") from None


def parse_space(text: str) -> Space:
    content = tomllib.loads(text)
    if not isinstance(inputs := content.pop("inputs", None), dict) or not inputs:
        raise ValueError(f"it is empty. Write [inputs], and below that lines such as {EXAMPLE}.")
    for key in ("constraints", "shared"):
        if _is_misplaced(key, inputs):
            raise ValueError(f"`{key}` would be taken for an input. Move it above [inputs].")
    constraints, shared = content.pop("constraints", []), content.pop("shared", [])
    for key in content:
        raise ValueError(
            f"{key!r} is unknown. It may hold `constraints`, `shared`, and then [inputs]."
        )
    log = [name for name, x in inputs.items() if isinstance(x, dict) and x.get("log")]
    return Space({name: _values(name, x) for name, x in inputs.items()}, constraints, log, shared)


def _is_misplaced(key: str, inputs: dict[str, Any]) -> bool:
    """An input may be called "shared", but its labels would not be the others' names."""
    given = inputs.get(key)
    names = given if isinstance(given, list) else [given]
    return key in inputs and (key == "constraints" or all(str(x) in inputs for x in names))


def _values(name: str, given: Any) -> Any:
    match given:
        case list():
            return given
        case str() | int() | float():
            return [given]
        case {"low": int() | float() as low, "high": int() | float() as high, **rest} if (
            low <= high and math.isfinite(high - low) and isinstance(rest.pop("log", False), bool)
        ):
            if not rest:
                return low, high
            if isinstance(step := rest.pop("step", None), int | float) and step > 0 and not rest:
                return _steps(name, low, high, step)
    raise ValueError(
        f"input {name!r} must be a list, or have a `low` and a `high` that is no lower, and "
        f"perhaps a `step` above 0 or `log = true`, as in {EXAMPLE}."
    )


def _steps(name: str, low: float, high: float, step: float) -> Any:
    """Counted in decimals, so that three steps of 0.1 are 0.3."""
    if (high - low) / step >= MOST_LEVELS or math.isinf(step):
        raise ValueError(f"input {name!r} must have 1 to {MOST_LEVELS:,} steps. Leave out `step`.")
    first, last, stride = (Decimal(repr(x)) for x in (low, high, step))
    kind = int if isinstance(low + step, int) else float
    return np.array([kind(first + i * stride) for i in range(int((last - first) / stride) + 1)])
