import gc
from types import SimpleNamespace

import pytest
from support.tables import alloys

from credent._cli import main


@pytest.fixture
def credent(monkeypatch, capsys, tmp_path):
    """Run the command in a folder that holds alloys.csv. A string is split at its spaces."""
    monkeypatch.chdir(tmp_path)
    alloys().to_csv("alloys.csv", index=False)

    def run(line, *more, code=0):
        monkeypatch.setattr("sys.argv", ["credent", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert stop.value.code == code, err
        return SimpleNamespace(out=out, err=err)

    thresholds = gc.get_threshold()  # a command raises them for its whole process
    yield run
    gc.set_threshold(*thresholds)


@pytest.fixture
def fit(credent):
    """A quick fit of alloys.csv to the file `model`."""

    def fit(flags="--target Hardness", *more, table="alloys.csv", code=0):
        quick = "--out model --hidden 8 --effort 0.05 --seed 1"
        return credent(f"fit {table} {quick} {flags}", *more, code=code)

    return fit
