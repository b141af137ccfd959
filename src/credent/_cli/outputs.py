"""Checks of where a command will write, made before it does any work."""

import sys
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from credent._storage import atomic_path, check_destination, kind_of_archive
from credent._tables.table import OPENERS
from credent._tables.writing import write_csv

# Without a byte-order mark, Excel reads a file in the local code page, and garbles "µm" or "°C".
CSV_ENCODING = "utf-8-sig" if sys.platform == "win32" else "utf-8"


def check_outputs(
    outputs: dict[str, Path | None], inputs: list[Path], saves_model: bool = False
) -> None:
    """`outputs` are by flag. None may be an input or another output, under any name.

    Only a model may replace a model.
    """
    taken = [(path, "one of this command's inputs") for path in inputs]
    for flag, path in outputs.items():
        if path is None:
            continue
        target = check_destination(path)
        if path.suffix.lower() in OPENERS:
            raise ValueError(
                f"{flag} cannot write {path.suffix} files. Choose another name: "
                "tables are written as .csv, which spreadsheets open."
            )
        for other, role in taken:
            if target == other or (target.exists() and other.exists() and target.samefile(other)):
                raise ValueError(f"{flag} {path} is {role}. Choose another name.")
        if kind_of_archive(target) == "model" and not (saves_model and flag == "--out"):
            raise ValueError(f"{flag} {path} is a saved model. Choose another name, or delete it.")
        if target.exists() and _is_locked(target):
            raise ValueError(
                f"{flag} {path} is open in another program, or is not yours to change. "
                "Close it, or choose another name."
            )
        taken.append((target, f"also the file for {flag}"))


def _is_locked(path: Path) -> bool:
    try:
        path.open("rb+").close()
    except PermissionError:
        return True
    return False


def save_csv(path: Path, frames: Iterable[pd.DataFrame]) -> int:
    with (
        atomic_path(path) as temporary,
        temporary.open("w", encoding=CSV_ENCODING, newline="") as file,
    ):
        return write_csv(file, frames)
