import json
import math
import stat
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from credent._io import atomic
from credent._io.archive import MANIFEST, read_archive, write_archive
from credent._io.atomic import atomic_path


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "archive"
    write_archive(path, "model", 1, {"weights": np.arange(50.0), "name": "first"})
    return path


def test_a_record_comes_back_as_it_was(path):
    matrix = np.arange(6, dtype=np.float32).reshape(2, 3).T
    plain = {
        "text": "é\n",
        "none": None,
        "$array": "a column's name",
        "limits": [-math.inf, 1e-300],
    }
    write_archive(path, "model", 1, {"plain": plain, "nested": ({"a": matrix}, np.int64(3))})

    record = read_archive(path, "model", 1)

    assert record["plain"] == plain
    assert record["nested"][1] == 3
    np.testing.assert_array_equal(record["nested"][0]["a"], matrix, strict=True)


def test_the_manifest_is_strict_json(path):
    write_archive(path, "model", 1, [math.nan])
    with zipfile.ZipFile(path) as archive:
        json.loads(archive.read(MANIFEST), parse_constant=pytest.fail)
    assert math.isnan(read_archive(path, "model", 1)[0])


def test_every_truncation_is_refused(path):
    whole = path.read_bytes()
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="damaged"):
            read_archive(path, "model", 1)


def test_a_changed_byte_is_refused_or_harmless(path):
    whole, refusals = path.read_bytes(), 0
    for position in range(len(whole)):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        try:
            record = read_archive(path, "model", 1)
        except ValueError:
            refusals += 1
        else:
            assert (record["name"], record["weights"].tolist()) == ("first", list(range(50)))
    assert refusals > len(whole) / 2


def test_other_kinds_and_newer_formats_are_named(path):
    with pytest.raises(ValueError, match="holds a 'model', but a 'checkpoint' is needed"):
        read_archive(path, "checkpoint", 1)
    write_archive(path, "model", 2, {})
    with pytest.raises(ValueError, match=r"newer Credent.*Upgrade"):
        read_archive(path, "model", 1)
    assert read_archive(path, "model", 3) == {}


def test_pickles_are_neither_written_nor_read(path):
    objects = np.array([{}], dtype=object)
    with pytest.raises(ValueError, match="allow_pickle"):
        write_archive(path, "model", 1, objects)
    with zipfile.ZipFile(path, "a") as archive, archive.open("arrays/1.npy", "w") as member:
        np.save(member, objects, allow_pickle=True)
    with pytest.raises(ValueError, match="damaged"):
        read_archive(path, "model", 1)


def test_the_unpacked_size_is_limited_both_ways(path, monkeypatch):
    monkeypatch.setattr("credent._io.archive.MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(ValueError, match="too large"):
        write_archive(path, "model", 1, np.zeros(2**18))
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("arrays/1.npy", bytes(2**21))
    assert path.stat().st_size < 2**14
    with pytest.raises(ValueError, match=r"too large.*2 MiB"):
        read_archive(path, "model", 1)


def test_a_failed_write_leaves_only_the_earlier_file(path):
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such permissions")
def test_replacing_keeps_links_and_permissions(path):
    path.chmod(0o640)
    link = path.with_name("link")
    link.symlink_to(path)
    with atomic_path(link) as temporary:
        temporary.write_text("second")
    assert link.is_symlink()
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("second", 0o640)


@pytest.mark.parametrize(("name", "cause"), [(".", "is a folder"), ("no/file", "does not exist")])
def test_an_impossible_destination_is_named(tmp_path, name, cause):
    with pytest.raises(ValueError, match=cause):
        write_archive(tmp_path / name, "model", 1, {})


def test_saving_works_where_chmod_is_refused_and_a_full_disk_names_the_file(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr("os.chmod", refuse)
    for text in ("old", "new"):
        with atomic_path(tmp_path / "file") as temporary:
            temporary.write_text(text)
    with pytest.raises(OSError, match=r"No space: .*file"), atomic_path(tmp_path / "file"):
        raise OSError(28, "No space")
    assert (tmp_path / "file").read_text() == "new"


def test_a_folder_that_takes_no_file_is_found_before_the_work(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "touch", refuse)
    with pytest.raises(ValueError, match=r"folder is read-only.*Access is denied"):
        atomic.check_destination(tmp_path / "file")


@pytest.fixture
def reader(path, monkeypatch):
    """Holds `path` open. Other systems are made to refuse its replacement, as Windows does."""
    replace = Path.replace

    def replace_unless_open(self, target):
        if not file.closed:
            raise PermissionError
        return replace(self, target)

    if sys.platform != "win32":
        monkeypatch.setattr(Path, "replace", replace_unless_open)
    with path.open("rb") as file:
        yield file


def test_a_file_that_is_open_for_a_moment_is_replaced(path, reader, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: seconds and reader.close())
    write_archive(path, "model", 1, "second")
    assert read_archive(path, "model", 1) == "second"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.usefixtures("reader")
def test_a_file_that_stays_open_is_kept_and_so_is_the_new_one(path, monkeypatch):
    monkeypatch.setattr(atomic, "RETRY_SECONDS", (0,))
    with pytest.raises(PermissionError, match="another program has it open") as refusal:
        write_archive(path, "model", 1, "second")
    (spare,) = set(path.parent.iterdir()) - {path}
    assert spare.name in str(refusal.value)
    assert read_archive(spare, "model", 1) == "second"
    assert read_archive(path, "model", 1)["name"] == "first"
