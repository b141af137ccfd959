"""The `credent` command. It parses flags into a request, and prints what the workflow returns.

Nothing heavy is imported until a command runs, so that help is quick.
"""

import atexit
import gc
import os
import sys
import warnings

from credent._cli import terminal
from credent._cli.flags import as_flag
from credent._cli.parser import app
from credent._messages import BAD_INPUT, error_note, reworded

BAD_INPUT_STATUS = 2
# OpenBLAS's idle threads spin for 2 to this power of cycles, from the moment that it is loaded. At
# its own default, that would be a fifth of a short command's processor time.
SPIN_EXPONENT = "20"


def main() -> None:
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", SPIN_EXPONENT)
    atexit.register(gc.freeze)  # a last collection would take a tenth of a short command's time
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: terminal.warn(reworded(message, as_flag))
        try:
            # Typer would take `--missing ?` or a column's name for a pattern of file names.
            app(prog_name="credent", windows_expand_args=False)
        except BAD_INPUT as error:
            terminal.fail(reworded(error_note(error), as_flag))
            sys.exit(BAD_INPUT_STATUS)
