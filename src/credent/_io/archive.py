"""The archive that holds models and checkpoints: JSON and arrays, no pickle."""

import hashlib
import json
import math
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from credent._io.atomic import atomic_path
from credent._messages import Fix, Note, Option
from credent._types import Array, PathLike

Upgrade = Callable[[Any], Any]

# A file is refused beyond these sizes, so that a damaged or hostile one cannot exhaust the memory.
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_MANIFEST_BYTES = 64 * 2**20
MANIFEST = "manifest.json"


def kind_of_archive(path: PathLike) -> str | None:
    """Return the kind of a Credent archive, or None if the path is missing or another file."""
    with (
        suppress(OSError, KeyError, ValueError, TypeError, zipfile.BadZipFile),
        zipfile.ZipFile(path) as archive,
    ):
        if archive.getinfo(MANIFEST).file_size <= MAX_MANIFEST_BYTES:
            return str(json.loads(archive.read(MANIFEST))["kind"])
    return None


def write_archive(path: PathLike, kind: str, version: int, record: Any) -> None:
    """Write nested dicts, lists, scalars and arrays. Tuples come back as lists."""
    arrays: dict[str, Array] = {}
    header = {"kind": kind, "version": version, "record": _pack(record, arrays)}
    manifest = json.dumps(header, indent=1).encode()
    _check_size(path, len(manifest), sum(array.nbytes for array in arrays.values()))
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(MANIFEST), manifest)
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_archive(
    path: PathLike, kind: str, version: int, upgrades: Mapping[int, Upgrade] | None = None
) -> Any:
    """Read the record of an archive of this `kind`, whose format is `version` or older.

    upgrades: for each older format, the function that converts its record to the next format.
    """
    with Path(path).open("rb") as file:
        with reading(path, kind):
            archive = zipfile.ZipFile(file)
            manifest_bytes = archive.getinfo(MANIFEST).file_size
        members = [info for info in archive.infolist() if info.filename != MANIFEST]
        _check_size(path, manifest_bytes, sum(info.file_size for info in members))
        with reading(path, kind):
            header = json.loads(archive.read(MANIFEST))
            found_kind, found_version = header["kind"], int(header["version"])
        if found_kind != kind:
            raise ValueError(f"{path} holds a {found_kind!r}, but a {kind!r} is needed here.")
        if found_version > version:
            raise ValueError(
                f"{path} was written by a newer Credent, in format {found_version}; "
                f"this one reads up to format {version}. Upgrade Credent."
            )
        with reading(path, kind):
            arrays = {info.filename: _read_array(archive, info) for info in members}
            record = _unpack(header["record"], arrays)
            for older, upgrade in sorted((upgrades or {}).items()):
                record = upgrade(record) if older >= found_version else record
            return record


@contextmanager
def reading(path: PathLike, kind: str) -> Iterator[None]:
    """Report any error raised while a file's contents are interpreted as damage to that file."""
    try:
        yield
    except Exception as error:
        raise ValueError(
            f"{path} is damaged, or is not a Credent {kind} file ({error}). "
            "Check the path, restore the file from a copy, or fit again."
        ) from error


def digest(record: Any) -> str:
    """Return a hash of nested dicts, lists, scalars and arrays."""

    def describe(value: Any) -> list[Any]:
        # At the kernel's precision, since scaling the data rounds differently on other machines.
        with np.errstate(over="ignore"):
            array = np.ascontiguousarray(value, dtype="<f4")
        return [array.shape, hashlib.sha256(array.data).hexdigest()]

    return hashlib.sha256(json.dumps(record, sort_keys=True, default=describe).encode()).hexdigest()


def _check_size(path: PathLike, manifest_bytes: int, array_bytes: int) -> None:
    for part, size, limit in (
        ("description", manifest_bytes, MAX_MANIFEST_BYTES),
        ("arrays", array_bytes, MAX_UNPACKED_BYTES),
    ):
        if size > limit:
            raise ValueError(
                f"{path} is too large: unpacked, its {part} would take {size / 2**20:,.0f} MiB, "
                f"and the limit is {limit / 2**20:,.0f} MiB. Fit with fewer draws or weights."
            )


def _read_array(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Array:
    with archive.open(info) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        # The checksum is only compared at a member's end.
        if member.read(1):
            raise ValueError(f"{info.filename} is longer than its header says")
    return array


def _pack(value: Any, arrays: dict[str, Array]) -> Any:
    """Replace what JSON cannot hold by tags that start with "$". A "$" in a key is doubled."""
    match value:
        case Note():
            fixes = [[fix.template, *fix.arguments] for fix in value.fixes]
            return {"$note": _pack([value.text, fixes, value.row, value.column], arrays)}
        case Option():
            return {"$option": _pack(vars(value), arrays)}
        case np.ndarray():
            stored = (name for name, array in arrays.items() if array is value)
            name = next(stored, f"arrays/{len(arrays)}.npy")
            arrays[name] = value
            return {"$array": name}
        case np.generic():
            return _pack(value.item(), arrays)
        case float() if not math.isfinite(value):
            return {"$float": str(value)}
        case dict():
            return {key.replace("$", "$$"): _pack(item, arrays) for key, item in value.items()}
        case list() | tuple():
            return [_pack(item, arrays) for item in value]
    return value


def _unpack(value: Any, arrays: dict[str, Array]) -> Any:
    match value:
        case {"$array": name}:
            return arrays[name]
        case {"$note": parts}:
            text, fixes, row, column = _unpack(parts, arrays)
            return Note(text, *(Fix(*fix) for fix in fixes), row=row, column=column)
        case {"$option": fields}:
            return Option(**_unpack(fields, arrays))
        case {"$float": text}:
            return float(text)
        case dict():
            return {key.replace("$$", "$"): _unpack(item, arrays) for key, item in value.items()}
        case list():
            return [_unpack(item, arrays) for item in value]
    return value
