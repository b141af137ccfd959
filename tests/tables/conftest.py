import pytest

from credent._io.tables.table import Table
from credent._io.tables.training import read_training
from credent._options import ColumnOptions, FileOptions


@pytest.fixture
def take(tmp_path):
    """Read text, or a file, as `credent fit` would."""

    def take(content, target="y", *, task=None, options=None, **choices):
        path = content
        if isinstance(content, str):
            path = tmp_path / "table.csv"
            path.write_text(content, encoding="utf-8")
        targets = [target] if isinstance(target, str) else target
        return read_training(
            Table(path, FileOptions(**options or {})),
            ColumnOptions(target=targets, **choices),
            task,
        )

    return take
