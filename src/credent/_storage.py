"""Atomic writes, and the archive that holds models and checkpoints: JSON and arrays, no pickle."""

import hashlib
import json
import math
import os
import secrets
import shutil
import sys
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from credent._types import Array

PathLike = str | os.PathLike[str]
Upgrade = Callable[[Any], Any]

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_MANIFEST_BYTES = 64 * 2**20
MANIFEST = "manifest.json"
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


def kind_of_archive(path: PathLike) -> str | None:
    """None for any other file, or none at all."""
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

    upgrades: for each older format, how its record becomes one of the next.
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
    """Blame the file for whatever goes wrong while its contents are interpreted."""
    try:
        yield
    except Exception as error:
        raise ValueError(
            f"{path} is damaged, or is not a Credent {kind} file ({error}). "
            "Check the path, restore the file from a copy, or fit again."
        ) from error


def digest(record: Any) -> str:
    """A fingerprint of nested dicts, lists, scalars and arrays."""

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
    """Replace what JSON cannot hold by one-key tags. A key's own "$" is doubled."""
    match value:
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
        case {"$float": text}:
            return float(text)
        case dict():
            return {key.replace("$$", "$"): _unpack(item, arrays) for key, item in value.items()}
        case list():
            return [_unpack(item, arrays) for item in value]
    return value
