"""A note keeps its record wherever it goes, and each interface words it from that."""

import copy
import pickle

import pytest

from credent._io.archive import read_archive, write_archive
from credent._messages import Fix, InputError, Note, Option, as_keyword, as_note, reworded

NOTE = Note(
    "Row 3 of column '{lot}' is blank.",
    Fix("Fill it in."),
    Fix("Or set {} and {}, not {}.", Option("group", parameter="groups"), Option("n", 5), "{x}"),
    row=3,
    column="{lot}",
)


def test_a_note_is_worded_for_each_interface():
    start = "Row 3 of column '{lot}' is blank. Fill it in."
    assert f"{start} Or set `groups` and `n=5`, not {{x}}." == NOTE
    assert reworded(NOTE, as_keyword) == f"{start} Or set `group` and `n=5`, not {{x}}."
    assert reworded(NOTE, lambda option: None) == start


def saved_and_read(note, path):
    write_archive(path, "test", 1, {"notes": [note]})
    return read_archive(path, "test", 1)["notes"][0]


@pytest.mark.parametrize(
    "carry",
    [
        saved_and_read,
        lambda note, _: copy.deepcopy(note),
        lambda note, _: pickle.loads(pickle.dumps(InputError(note))).note,
        lambda note, _: as_note(UserWarning(note)),
    ],
)
def test_a_note_keeps_its_record(carry, tmp_path):
    note = carry(NOTE, tmp_path / "file")
    assert (note, note.row, note.column, note.options) == (NOTE, 3, "{lot}", NOTE.options)
