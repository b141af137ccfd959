"""The verdict's notes are records, which each interface words in its own terms."""

import json

import numpy as np
import pytest
from support.estimators import TINY, regressor, wave

from credent import load
from credent._analysis.verdict.data_notes import note_on
from credent._data.findings import Finding


def as_flag(option):
    return f"--{option.name}" if option.name in ("weight", "effort") else None


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    """A fit with too few draws, to rows of which six were entered twice."""
    (X, y), path = wave(30), tmp_path_factory.mktemp("notes") / "model"
    regressor(**TINY).fit(np.r_[X, X[:6]], np.r_[y, y[:6]]).save(path)
    return load(path)


def test_a_loaded_model_words_its_notes_for_each_interface(loaded, monkeypatch):
    verdict = loaded.diagnostics_
    assert "row 33 repeats row 3 and 2 more." in verdict.notes[0]
    assert verdict.notes[0].endswith("with `sample_weight`.")
    assert verdict._reworded(as_flag).notes[0].endswith("with --weight.")
    monkeypatch.setattr(loaded, "_table_record", {})
    assert loaded.diagnostics_.notes[0].endswith("with `weight`.")


def test_a_fix_is_dropped_where_its_option_is_not_offered(loaded):
    verdict = loaded.diagnostics_
    assert verdict.outcome == "not ok"
    assert "Ask for more `draws`." in " ".join(verdict.problems)
    text = str(verdict._reworded(as_flag))
    assert "--effort" in text and "`" not in text


def test_no_option_is_named_outside_a_fix(loaded):
    verdict = loaded.diagnostics_
    for note in (*verdict.summary, *verdict.problems, *verdict.notes, *verdict.details):
        assert not {"`", "="} & set(note.text) and "--" not in note.text


def test_findings_are_saved_as_facts_and_earlier_sentences_still_show(loaded):
    (record,) = json.loads(json.dumps(loaded._fitted.problem.to_record()["notes"]))
    assert (record["kind"], record["count"]) == ("duplicates", 6)
    old = Finding.from_record("Give {x} --weight.")
    assert note_on(Finding.from_record(old.to_record())) == "Give {x} --weight."
