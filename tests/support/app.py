"""`credent app` as a user starts it."""

import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running_app(folder, *arguments):
    """Gives the address that it prints, and ends by killing it."""
    command = [sys.executable, "-m", "credent", "app", "--no-browser", "--folder", folder]
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()
