"""Columns that were saved in format 3 keep their meaning."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from credent._data.inputs import InputEncoding
from credent._data.scaling import Scaling
from credent._io.archive import read_archive
from credent._io.formats.old_columns import upgrade_inputs

FOLDER = Path(__file__).parents[1] / "fixtures/80e20af/models"
TABLE = pd.read_csv(FOLDER / "chemistry.csv").drop(columns="yield")


@pytest.fixture(scope="module")
def saved():
    record = read_archive(FOLDER / "chemistry.credent", "model", 3)["fit"]
    return InputEncoding.from_record(upgrade_inputs(record["inputs"])), record["data"]["inputs"]


def test_the_training_rows_are_encoded_as_they_were(saved):
    encoding, matrix = saved
    assert [column.kind for column in encoding.columns] == ["molecule", "formula", "described"]
    np.testing.assert_allclose(encoding.encode(TABLE), matrix, atol=1e-9)


def test_formulas_keep_their_old_levels_and_properties(saved):
    column = saved[0].columns[1]
    assert column.standard("C2H4") == column.standard("C3H6")
    assert column.describe(["He"])["mean MeltingT"][0] == 1211.4
    assert not np.isnan(column.properties).any()


def test_chains_can_continue_on_the_same_table(saved):
    encoding = saved[0]
    base = encoding.columns[2]
    descriptors = pd.DataFrame(base.values, base.listed, base.descriptors)
    kinds = {"solvent": "molecule", "oxide": "formula", "base": descriptors}
    kept = InputEncoding.learn(TABLE, Scaling(), kinds).scaled_like(encoding)
    np.testing.assert_allclose(kept.encode(TABLE), saved[1], atol=1e-9)
