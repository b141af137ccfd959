"""The `credent` command. It parses flags into a request, and prints what the workflow returns.

Nothing heavy is imported until a command runs, so that help is quick.
"""

import atexit
import gc
import sys
import warnings

from credent._cli import terminal
from credent._cli.flags import as_flag
from credent._cli.parser import app
from credent._messages import BAD_INPUT, error_note, reworded

BAD_INPUT_STATUS = 2
# Imports make several hundred thousand lasting objects. At Python's own threshold, searching those
# for garbage would take a sixth of a short command's time.
OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # a last collection would take a tenth of a short command's time
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: terminal.warn(reworded(message, as_flag))
        try:
            # Typer would take `--missing ?` or a column's name for a pattern of file names.
            app(prog_name="credent", windows_expand_args=False)
        except BAD_INPUT as error:
            terminal.fail(reworded(error_note(error), as_flag))
            sys.exit(BAD_INPUT_STATUS)
