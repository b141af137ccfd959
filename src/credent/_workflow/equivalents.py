"""A request written out as the command, or the Python call, that repeats it."""

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import Field
from pathlib import Path
from typing import Any

from credent._option_types import SWITCH
from credent._options import declaration_of, flag_of
from credent._workflow.requests import Request


def equivalents(request: Request) -> dict[str, Any]:
    """Return the command's words, the Python call, and the files that they read."""
    files = list(map(str, request.input_files()))
    return {"words": command_words(request), "python": python_call(request), "files": files}


def command_words(request: Request) -> list[str]:
    """Return the words that follow `credent`, with the output last."""
    given = sorted(request.given(), key=lambda pair: pair[0].name == "out")
    return [request.command, *(word for pair in given for word in option_words(*pair))]


def option_words(option: Field[Any], value: Any) -> Iterator[str]:
    declaration, flag = declaration_of(option), flag_of(option)
    if declaration.type is SWITCH:
        yield flag
        return
    for text in declaration.type.write(declaration.type.read(value)):
        if declaration.is_argument:
            yield text
        else:  # a separate word that starts with a dash would look like another flag
            yield from [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def as_command(words: Sequence[str]) -> str:
    return quote_for_shell(["credent", *words])


def quote_for_shell(words: Sequence[str]) -> str:
    if sys.platform != "win32":
        return shlex.join(words)
    # Both cmd and PowerShell take double quotes. `subprocess.list2cmdline` leaves > and ( bare.
    return " ".join(
        word if re.fullmatch(r"[\w./:=\\-]+", word) else '"{}"'.format(word.replace('"', '""'))
        for word in words
    )


def python_call(request: Request) -> str:
    given = sorted(request.given(), key=lambda pair: pair[0].name == "out")
    arguments = (
        _literal(value)
        if declaration_of(option).is_argument
        else f"{option.name}={_literal(value)}"
        for option, value in given
    )
    return f"credent.{request.function}({', '.join(arguments)})"


def _literal(value: Any) -> str:
    if isinstance(value, tuple) and len(value) == 1 and not isinstance(value[0], int):
        (value,) = value  # a repeatable option takes a single value too
    if isinstance(value, dict):
        return repr({key: str(x) if isinstance(x, Path) else x for key, x in value.items()})
    return repr(str(value) if isinstance(value, Path) else value)
