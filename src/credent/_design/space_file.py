"""The TOML form of a space."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from credent._design.inputs import EXAMPLE, Declaration

MAX_FILE_BYTES = 20_000_000  # anything larger is not a space, and would take minutes to parse
LIST_KEYS = ("constraints", "shared")


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"The file has over {MAX_FILE_BYTES:,} bytes, too many for a space.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError("The file is not UTF-8 text. Save it as UTF-8.") from None


def parse_toml(text: str) -> dict[str, Any]:
    """Return the keyword arguments of the `Space` that the text describes."""
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(
            f"The file is not TOML: {error}. Under [inputs], write lines such as {EXAMPLE}, "
            "and put quotes around a name with spaces or symbols."
        ) from None
    except ValueError:  # Python refuses to parse an integer of thousands of digits
        raise ValueError("A number has too many digits. Write numbers below 1e308.") from None

    inputs = content.get("inputs")
    if not isinstance(inputs, dict) or not inputs:
        raise ValueError(
            f"The space is empty. Write [inputs], and below that lines such as {EXAMPLE}."
        )
    for key in LIST_KEYS:
        if _is_misplaced(key, inputs):
            raise ValueError(f"`{key}` would be taken for an input. Move it above [inputs].")
    if unknown := [key for key in content if key not in (*LIST_KEYS, "inputs", "derived")]:
        raise ValueError(
            f"{unknown[0]!r} is unknown. The file may hold `constraints`, `shared`, and then "
            "[inputs] and [derived]."
        )
    return content


def format_toml(
    inputs: Mapping[str, Declaration],
    constraints: list[str],
    shared: list[str],
    derived: Mapping[str, str],
) -> str:
    """Write one line for each input, so that the inputs keep their order."""
    lists = {key: x for key, x in zip(LIST_KEYS, (constraints, shared), strict=True) if x}
    lines = [tomli_w.dumps(lists)] if lists else []
    lines.append("[inputs]")
    for name, declaration in inputs.items():
        if not isinstance(declaration.get("distribution", ""), str):
            raise ValueError(
                f"The distribution of {name!r} is not in scipy.stats, so a file cannot hold it."
            )
        is_bare_list = declaration.keys() == {"values"} and name not in LIST_KEYS
        value = declaration["values"] if is_bare_list else declaration
        key = tomli_w.dumps({name: 0}).removesuffix(" = 0\n")
        lines.append(f"{key} = {_inline(value)}")
    if derived:
        lines += ["", tomli_w.dumps({"derived": derived}).removesuffix("\n")]
    return "\n".join(lines) + "\n"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_inline(x)}" for key, x in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"x": value}).removeprefix("x = ").removesuffix("\n")


def _is_misplaced(key: str, inputs: dict[str, Any]) -> bool:
    """Tell whether a top-level list was written below [inputs], where TOML makes it an input.

    An input may really be called "shared", but then its labels are not the names of inputs.
    """
    given = inputs.get(key)
    if given is None or isinstance(given, dict):
        return False
    names = given if isinstance(given, list) else [given]
    return key == "constraints" or all(isinstance(x, str) and x in inputs for x in names)
