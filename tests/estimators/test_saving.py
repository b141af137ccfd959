import json
import subprocess
import sys
import zipfile
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from support.estimators import TINY, alloys, classifier, regressor, wave

from credent import HMC, BNNRegressor, load
from credent._io.archive import read_archive, write_archive
from credent._io.formats import FORMAT

X, Y = alloys(40)


@pytest.fixture
def path(tmp_path):
    regressor(**TINY).fit(*wave()).save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (regressor(**TINY, likelihood="lognormal"), Y),
        (regressor(**TINY, likelihood="student"), pd.DataFrame({"a": Y, "b": Y.where(Y > 50)})),
        (regressor(**TINY, method=HMC(n_steps=3), noise=2.0), Y.to_numpy()[:, None]),
        (regressor(hidden=[], method="exact"), Y),
        (regressor(**TINY, method="laplace"), Y),
        (regressor(**TINY, method="map"), Y),
        (classifier(**TINY), Y > 60),
        (classifier(**TINY), X["metal"]),
    ],
)
def test_a_loaded_model_is_whole(model, y, tmp_path):
    model.fit(X, y).save(tmp_path / "model")
    loaded = load(tmp_path / "model")

    assert type(loaded) is type(model)
    assert loaded.get_params() == model.get_params()
    assert loaded.target_names_ == model.target_names_
    assert_array_equal(loaded.predict(X), model.predict(X), strict=True)
    assert_array_equal(loaded.function_draws(X), model.function_draws(X))
    assert_array_equal(loaded.loo().pointwise, model.loo().pointwise)
    assert loaded.relevance().equals(model.relevance())
    assert str(loaded.diagnostics_) == str(model.diagnostics_)
    assert getattr(loaded, "log_evidence_", None) == getattr(model, "log_evidence_", None)


def test_a_kernels_main_effects_are_saved(tmp_path):
    X = np.random.default_rng(0).random((50, 3))
    model = BNNRegressor(effort=0.1, random_state=0).fit(
        X, np.sin(14 * X[:, 0]) + X[:, 1] * X[:, 2]
    )
    model.save(tmp_path / "model")
    assert model._fitted.ensemble.members["gaussian_process"].kernels[0].main_effects
    assert_array_equal(load(tmp_path / "model").function_draws(X / 2), model.function_draws(X / 2))


def test_a_new_process_predicts_the_same(path):
    code = "import credent, sys; print(credent.load(sys.argv[1]).predict([[0.5]]).item())"
    output = subprocess.check_output([sys.executable, "-c", code, path])
    assert float(output) == load(path).predict([[0.5]]).item()


def test_the_file_states_the_version_and_a_seed_that_repeats_the_fit(path):
    generator = np.random.default_rng(3)
    model = regressor(**{**TINY, "hidden": np.array([3]), "random_state": generator}).fit(*wave())
    model.save(path)
    with zipfile.ZipFile(path) as archive:
        record = json.loads(archive.read("manifest.json"))["record"]

    again = load(path).set_params(random_state=record["fit"]["seed"]).fit(*wave())

    assert record["credent"] == version("credent")
    assert_array_equal(again.trace_.draws, model.trace_.draws)


def test_the_command_lines_record_travels_with_the_model(path):
    model = load(path)
    assert model._table_record is None
    model._table_record = {"decimal": ",", "ignored": ["id"]}
    model.save(path)
    assert load(path)._table_record == model._table_record


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: record.pop("fit"),
        lambda record: record.update(estimator="Other"),
        lambda record: record["parameters"].update(unknown=1),
        lambda record: record["fit"]["result"]["trace"].update(draws=np.zeros((2, 8, 1))),
        lambda record: record["fit"]["model"]["network"].update(widths=[1, 300, 2]),
        lambda record: record["fit"]["model"]["network"].update(activation="other"),
        lambda record: record["fit"]["inputs"].update(columns=[]),
        lambda record: record["fit"]["data"].update(targets=np.zeros((3, 1))),
    ],
)
def test_a_file_whose_parts_do_not_fit_is_refused(path, damage):
    record = read_archive(path, "model", FORMAT)
    damage(record)
    write_archive(path, "model", FORMAT, record)
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def test_foreign_and_newer_files_are_refused(path):
    write_archive(path, "model", FORMAT + 1, {})
    with pytest.raises(ValueError, match="newer Credent"):
        load(path)
    path.write_text("heat,strength\n")
    with pytest.raises(ValueError, match="not a Credent model"):
        load(path)


def test_a_full_disk_leaves_the_earlier_model_whole(path):
    resource = pytest.importorskip("resource")
    before, model = path.read_bytes(), regressor(**TINY).fit(X, Y)
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2, hard))
    try:
        with pytest.raises(OSError, match="too large"):
            model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
