"""Writing a file so that it replaces an earlier one whole, or not at all."""

import os
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from credent._types import PathLike

# On Windows, a colon would even send the data to a hidden stream of another file.
RESERVED_CHARACTERS = '<>:"|?*' if sys.platform == "win32" else ""
RETRY_SECONDS = (0.05, 0.15, 0.5, 1.5)


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Give a temporary path that replaces `path` if the block succeeds, and vanishes if not."""
    target = check_destination(path)
    temporary = _temporary_beside(target)
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            with suppress(OSError):  # many network shares refuse it
                shutil.copymode(target, temporary)
        _replace(temporary, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def check_destination(path: PathLike) -> Path:
    """The file that writing to `path` would replace. Call it early to fail before long work."""
    if any(character in Path(path).name for character in RESERVED_CHARACTERS):
        raise ValueError(
            f"Cannot write to {path}: Windows allows none of {RESERVED_CHARACTERS} in a name. "
            "Choose another."
        )
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot write to {path}: it is a folder or a device. Name a file.")
    if target.exists() and not target.stat().st_mode & 0o222:
        raise ValueError(f"Cannot write to {path}: it is write-protected. Choose another name.")
    if not target.parent.is_dir():
        raise ValueError(f"Cannot write to {path}: its folder does not exist. Create it first.")
    # On Windows and network shares, only a trial tells.
    trial = _temporary_beside(target)
    try:
        trial.touch()
    except OSError as error:
        raise ValueError(
            f"Cannot write to {path}: its folder is read-only or full ({error.strerror}). "
            "Choose another."
        ) from error
    trial.unlink()
    return target


def _temporary_beside(target: Path) -> Path:
    return target.with_name(f".credent-{secrets.token_hex(8)}{target.suffix}")


def _replace(temporary: Path, target: Path) -> None:
    """Windows replaces no open file. A virus scanner soon lets go of one; Excel does not."""
    for pause in (0, *RETRY_SECONDS):
        time.sleep(pause)
        with suppress(PermissionError):
            temporary.replace(target)
            return
    spare = temporary.rename(target.with_stem(f"{target.stem}-{secrets.token_hex(4)}"))
    raise PermissionError(
        f"Cannot replace {target}: another program has it open, or it is not yours. "
        f"The new file is {spare.name}, beside it. Close the old one, and rename the new."
    )
