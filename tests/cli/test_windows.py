"""What only Windows shows. `make windows` runs these."""

import codecs
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


def test_a_file_that_excel_has_open_stops_the_command_before_its_work(credent):
    import _winapi as win

    Path("out.csv").write_text("earlier predictions")
    share_only_reading = 1
    held = win.CreateFile(
        "out.csv", win.GENERIC_WRITE, share_only_reading, 0, win.OPEN_EXISTING, 0, 0
    )
    error = credent("predict no-model alloys.csv --out out.csv", code=2).err
    win.CloseHandle(held)
    assert "out.csv is open in another program" in error


@pytest.mark.parametrize("name", ["12:30.credent", "why?.credent"])
def test_a_name_that_windows_forbids(fit, name):
    assert "Windows allows none of" in fit("--target 6 --out", name, code=2).err
    assert [path.name for path in Path().iterdir()] == ["alloys.csv"]


def test_an_input_in_other_letters_is_not_overwritten(fit):
    assert "one of this command's inputs" in fit("--target 6 --out ALLOYS.CSV", code=2).err


def test_predictions_are_marked_for_excel_and_can_be_read_back(credent, fit):
    fit()
    credent("predict model alloys.csv --out out.csv")
    written = Path("out.csv").read_bytes()
    assert written.startswith(codecs.BOM_UTF8)
    assert written.count(codecs.BOM_UTF8) == 1 and b"\r\r" not in written
    assert "Wrote 40 rows" in credent("predict model out.csv --out again.csv").out
