"""Whatever a release saved opens, whole, in this one."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fixtures import make
from numpy.testing import assert_allclose, assert_array_equal

import credent.torch
from credent import BNNClassifier, load
from credent._io.archive import read_archive
from credent._io.formats import FORMAT

FIXTURES = Path(__file__).parents[1] / "fixtures"


def each(pattern):
    files = sorted(FIXTURES.glob(f"format-*/{pattern}"))
    return pytest.mark.parametrize("file", files, ids=lambda x: f"{x.parent.name}/{x.stem}")


@each("*.credent")
def test_a_model_predicts_and_scores_as_it_did(file):
    model, expected = load(file), json.loads(file.with_suffix(".json").read_text())
    found = make.expectations(model, pd.DataFrame(expected.pop("rows")))
    for name, values in expected.items():
        # The forward pass is in float32, and processors sum in different orders.
        assert_allclose(found[name], values, rtol=1e-4, atol=1e-6, err_msg=name)
    verdict, scored = model.diagnostics_, read_archive(file, "model", FORMAT)["fit"]
    scored = scored.get("scored") or scored.get("checked")
    assert (verdict.held_out and verdict.held_out.n_rows) == (scored and len(scored["rows"]))
    # The sampled ones were kept small, and only those without chains have draws enough.
    assert verdict.ok == (model.trace_.method in ("exact", "laplace", "map")), verdict


@each("*.credent")
def test_a_model_survives_being_saved_again(file, tmp_path):
    model, rows = load(file), pd.DataFrame(make.NEW_ROWS)
    model.save(tmp_path / "again")
    assert make.expectations(load(tmp_path / "again"), rows) == make.expectations(model, rows)


@each("noise-free.credent")
def test_a_gaussian_process_is_among_the_saved_parts(file):
    assert load(file).diagnostics_.weights["gaussian_process"] > 0.5


@each("rating.credent")
@pytest.mark.filterwarnings("error:The chains start afresh")
def test_a_model_takes_a_warm_start(file):
    model, (X, y) = load(file), make.longer_table(48)
    dim = model.trace_.draws.shape[-1]
    assert model.set_params(warm_start=True).fit(X, y).trace_.draws.shape[-1] == dim
    assert len(model.loo().pointwise) == 48


@each("*.posterior")
def test_a_module_posterior_predicts_as_it_did(file):
    name = file.stem.removeprefix("module-")
    posterior = credent.torch.load(file, make.module(3 if name == "classes" else 1))
    expected = json.loads(file.with_suffix(".json").read_text())
    assert_allclose(make.module_expectations(posterior, name), expected, rtol=1e-9)


@each("*.checkpoint")
def test_a_checkpoint_runs_to_its_end_and_can_be_opened_again(file, tmp_path):
    history = read_archive(file, "checkpoint", FORMAT)["history"]
    run, path = make.RUNS[file.stem][0], shutil.copy(file, tmp_path)
    trace, done = run(path), min(chain["iteration"] for chain in history["chains"])
    energy = np.hstack([x["potential_energy"] for x in (trace.warmup_stats, trace.stats)])
    assert_array_equal(energy[:, :done], history["stats"][:, :done, 0])
    if (drawn := done - history["warmup"]) > 0:
        assert_array_equal(
            trace.draws[:, :drawn], history["draws"][:, -trace.draws.shape[1] :][:, :drawn]
        )
    assert not trace.partial
    assert np.ptp(trace.draws, axis=1).any()
    assert_array_equal(run(path).draws, trace.draws)


@each("[rdo]*[sgk].checkpoint")
def test_a_checkpoint_is_refused_for_other_data(file, tmp_path, monkeypatch):
    (frame, rating), fit = make.longer_table(), BNNClassifier.fit
    monkeypatch.setattr(
        make, "longer_table", lambda: (frame.assign(heat=frame.heat + 9 * rating), rating)
    )
    monkeypatch.setattr(BNNClassifier, "fit", lambda self, X, y, **more: fit(self, X, ~y, **more))
    path = shutil.copy(file, tmp_path)
    with pytest.raises(ValueError, match="made from other"):
        make.RUNS[file.stem][0](path)
    assert Path(path).read_bytes() == file.read_bytes()


@each("drawing.checkpoint")
def test_a_resumed_fit_still_scores_its_held_out_rows(file, tmp_path):
    held_out = make.default_fit(shutil.copy(file, tmp_path)).diagnostics_.held_out
    assert held_out.crps < held_out.mean.crps


def test_every_format_has_its_fixtures():
    for suffix in ("credent", "checkpoint", "posterior"):
        folders = {file.parent.name for file in FIXTURES.glob(f"*/*.{suffix}")}
        assert folders == {f"format-{number + 1}" for number in range(FORMAT)}
