"""The `credent` command. Nothing heavy is imported until a command runs, so help is quick."""

import atexit
import gc
import sys
import warnings

from credent._cli import terminal
from credent._cli.app import app

BAD_INPUT = 2


def main() -> None:
    atexit.register(gc.freeze)  # a last collection would take a tenth of a short command's time
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: terminal.warn(str(message))
        try:
            # Typer would take `--missing ?` or a column's name for a pattern of file names.
            app(prog_name="credent", windows_expand_args=False)
        except (ValueError, OSError, MemoryError) as error:
            terminal.fail(explain(error))
            sys.exit(BAD_INPUT)


def explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer rows, a smaller --hidden or a lower --effort."
    if isinstance(error, OSError) and error.strerror:
        place = f": {error.filename}" if error.filename else ""
        return f"{error.strerror}{place}."
    return str(error)
