"""Where a command writes and in which format, checked before it does any work."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import pandas as pd

from credent._io.archive import kind_of_archive
from credent._io.atomic import atomic_path, check_destination
from credent._io.tables.dialect import Dialect
from credent._io.tables.table import OPENERS
from credent._io.tables.typed import write_parquet, write_workbook
from credent._io.tables.writing import write_csv
from credent._messages import Fix, InputError, Option

# Without a byte-order mark, Excel reads a file in the local code page, and garbles "µm" or "°C".
CSV_ENCODING = "utf-8-sig" if sys.platform == "win32" else "utf-8"


def _write_text(
    path: Path, frames: Iterable[pd.DataFrame], separator: str = ",", encoding: str | None = None
) -> int:
    try:
        with path.open("w", encoding=encoding or CSV_ENCODING, newline="") as file:
            return write_csv(file, frames, separator)
    except UnicodeEncodeError as error:
        raise ValueError(
            f"The table is in {encoding}, which cannot hold {error.object[error.start]!r}. Save it "
            "as UTF-8, or end the output's name in .xlsx."
        ) from None


# A name that says no format, such as a temporary file's, gets CSV.
WRITERS: dict[str, Callable[[Path, Iterable[pd.DataFrame]], int]] = {
    ".csv": _write_text,
    **dict.fromkeys((".tsv", ".tab"), partial(_write_text, separator="\t")),
    ".xlsx": write_workbook,
    **dict.fromkeys((".parquet", ".pq"), write_parquet),
}
PAGES = {".html", ".htm"}
OTHER_FORMATS = {
    *(".xlsb", ".fods", ".numbers", ".docx", ".odt", ".pdf", ".md", ".tex", ".png", ".svg"),
    *(".json", ".jsonl", ".xml", ".yaml", ".yml", ".toml", ".feather", ".arrow", ".orc"),
    *(".h5", ".hdf5", ".nc", ".npy", ".npz", ".mat", ".pkl", ".pickle", ".rds", ".sav", ".dta"),
    *(".db", ".sqlite", ".zip", ".gz", ".bz2", ".xz", ".zst", ".credent"),
}


def check_outputs(
    outputs: dict[str, Path | None], inputs: list[Path], saves_model: bool = False
) -> None:
    """Refuse an output, given by option, that is an input or another output under any name.

    Only a model may replace a model.
    """
    taken = [(path, "one of this command's inputs") for path in inputs]
    for option, path in outputs.items():
        if path is None:
            continue
        target = check_destination(path)
        rename = Fix("Choose another name for {}.", Option(option))
        for other, role in taken:
            if target == other or (target.exists() and other.exists() and target.samefile(other)):
                raise InputError(f"{path} is {role}.", rename)
        is_model = saves_model and option == "out"
        if kind_of_archive(target) == "model" and not is_model:
            raise InputError(f"{path} is a saved model, which only a model may replace.", rename)
        _check_format(option, path.suffix.lower(), option in ("out", "effects") and not is_model)
        if target.exists() and _is_locked(target):
            text = f"{path} is open in another program, or is not yours to change."
            raise InputError(text, Fix("Close it, or choose another name for {}.", Option(option)))
        taken.append((target, "already another of this command's outputs"))


def _check_format(option: str, suffix: str, is_table: bool) -> None:
    refused = {*WRITERS, *OPENERS}
    if is_table:
        refused = (refused | PAGES | OTHER_FORMATS) - WRITERS.keys()
        endings = ".csv, .tsv, .xlsx or .parquet"
    elif option == "report":
        refused, endings = refused | OTHER_FORMATS, ".html"
    else:
        refused, endings = refused | PAGES, ".credent"
    if suffix in refused:
        fix = Fix("End the name for {} in {}.", Option(option), endings)
        raise InputError(f"Credent cannot write {suffix} files here.", fix)


def _is_locked(path: Path) -> bool:
    try:
        path.open("rb+").close()
    except PermissionError:
        return True
    return False


def save_table(path: Path, frames: Iterable[pd.DataFrame]) -> int:
    """Write the frames in the format that the name says, and return the number of rows."""
    with atomic_path(path) as temporary:
        return WRITERS.get(path.suffix.lower(), _write_text)(temporary, frames)


def save_batch(path: Path, batch: pd.DataFrame, dialect: Dialect) -> None:
    """Write a batch. As text, it takes the dialect of the table that it will be pasted into."""
    writer = WRITERS.get(path.suffix.lower(), _write_text)
    if writer in (write_workbook, write_parquet):
        save_table(path, [batch])
        return
    separator = dialect.separator if writer is _write_text else "\t"
    with atomic_path(path) as temporary:
        _write_text(temporary, [dialect.format(batch)], separator, dialect.encoding)
