"""Errors and notes as records: what happened, where, and which option fixes it.

A note is also a string, worded for Python. The command line and the app word it again from its
record, so that an option appears as a keyword, a flag or a control, and nobody parses text.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Option:
    """An option of the commands, by its keyword in `credent.fit` and its like.

    value: the value to give it, if the message has one in mind.
    parameter: how an estimator's user writes it, where that differs, such as "groups" for "group".
    """

    name: str
    value: Any = None
    parameter: str | None = None


Wording = Callable[[Option], str | None]
"""How an interface writes an option, or None if it does not offer that option."""


def as_keyword(option: Option) -> str:
    return f"`{option.name}`" if option.value is None else f"`{option.name}={option.value!r}`"


def as_parameter(option: Option) -> str:
    return f"`{option.parameter}`" if option.parameter else as_keyword(option)


class Fix:
    """A sentence on what to do, with a {} for each of its arguments: options, or plain values.

    The template is always a constant, so that braces in a user's text are never interpreted.
    """

    def __init__(self, template: str, *arguments: Any) -> None:
        self.template, self.arguments = template, arguments

    def __repr__(self) -> str:
        return f"Fix({', '.join(map(repr, (self.template, *self.arguments)))})"

    @property
    def options(self) -> list[Option]:
        return [each for each in self.arguments if isinstance(each, Option)]

    def worded(self, wording: Wording) -> str | None:
        """None if the interface lacks one of its options."""
        words = [wording(x) if isinstance(x, Option) else str(x) for x in self.arguments]
        return None if None in words else self.template.format(*words)


def change_with(option: str) -> Fix:
    """The fix for something that was inferred, and that an option can overrule."""
    return Fix("To change that, use {}.", Option(option))


class Note(str):
    """What happened, in `text`, which names no option; its `fixes`; and its `row` and `column`."""

    text: str
    fixes: tuple[Fix, ...]
    row: int | None
    column: str | None

    def __new__(
        cls,
        text: str,
        *fixes: Fix,
        row: int | None = None,
        column: str | None = None,
        wording: Wording = as_parameter,
    ) -> Self:
        note = super().__new__(
            cls, " ".join(filter(None, [text, *(x.worded(wording) for x in fixes)]))
        )
        note.text, note.fixes, note.row, note.column = text, fixes, row, column
        return note

    @property
    def options(self) -> list[Option]:
        return [option for fix in self.fixes for option in fix.options]


class InputError(ValueError):
    """Bad input that an option can fix, or that lies in a known cell. `note` is its record."""

    def __init__(
        self, text: str, *fixes: Fix, row: int | None = None, column: str | None = None
    ) -> None:
        super().__init__(as_note(text, *fixes, row=row, column=column))

    @property
    def note(self) -> Note:
        return self.args[0]


def as_note(
    message: str | BaseException, *fixes: Fix, row: int | None = None, column: str | None = None
) -> Note:
    """The record of a text, an error or a warning, with any further fixes and its place."""
    if isinstance(message, BaseException):
        message = (
            message.args[0] if message.args and isinstance(message.args[0], Note) else str(message)
        )
    if not isinstance(message, Note):
        return Note(message, *fixes, row=row, column=column)
    row, column = message.row if row is None else row, column or message.column
    return Note(message.text, *message.fixes, *fixes, row=row, column=column)


def reworded(message: str | BaseException, wording: Wording) -> Note:
    """The same record, in the words of another interface."""
    note = as_note(message)
    return Note(note.text, *note.fixes, row=note.row, column=note.column, wording=wording)


BAD_INPUT = (ValueError, OSError, MemoryError)
"""The exceptions that an interface reports as a message. Any other is a bug."""


def error_note(error: BaseException) -> Note:
    """Return the record of an error, with the operating system's errors put plainly."""
    if isinstance(error, MemoryError):
        return Note(
            "Out of memory. Use fewer rows.",
            Fix("Or lower {}.", Option("effort")),
            Fix("Or set smaller widths in {}.", Option("hidden")),
        )
    if isinstance(error, OSError) and error.strerror:
        return Note(
            f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
        )
    return as_note(error)


VERBS = {"max": "maximise", "min": "minimise", "explore": "explore"}


def describe_limits(limits: Mapping[str, tuple[float | None, float | None]]) -> str:
    """Return a phrase such as "cost at most 0.06 and pH from 7 to 8"."""
    phrases = []
    for name, ends in limits.items():
        low, high = (None if end is None or math.isinf(end) else f"{end:.10g}" for end in ends)
        if low and high:
            phrases.append(f"{name} from {low} to {high}")
        elif low or high:
            phrases.append(f"{name} at least {low}" if low else f"{name} at most {high}")
    return " and ".join(phrases)


def describe_aims(aims: Mapping[str, Any]) -> str:
    """Return a phrase such as "maximise yield and bring pH to 7.4"."""
    return " and ".join(
        f"{VERBS[aim]} {name}" if isinstance(aim, str) else f"bring {name} to {aim:.10g}"
        for name, aim in aims.items()
    )
