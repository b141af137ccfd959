"""Whatever a release saved opens, whole, in this one."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fixtures import make
from numpy.testing import assert_allclose, assert_array_equal
from typer.testing import CliRunner

import credent.torch
from credent import BNNClassifier, load
from credent._cli.parser import app
from credent._data.encoding import encode
from credent._ensemble.gaussian_process import GaussianProcessMember
from credent._ensemble.network import ResidualProcessMember
from credent._io.archive import read_archive, write_archive
from credent._io.formats import FORMAT
from credent._io.formats.old_rules import settings_of

FIXTURES = Path(__file__).parents[1] / "fixtures"


def each(pattern, *folders):
    files = sorted(x for folder in folders or ["*"] for x in FIXTURES.glob(f"{folder}/{pattern}"))
    assert files
    names = [file.relative_to(FIXTURES).with_suffix("").as_posix() for file in files]
    return pytest.mark.parametrize("file", files, ids=names)


@each("*.credent")
def test_a_model_predicts_and_scores_as_it_did_and_can_be_saved_again(file, tmp_path):
    model, expected = load(file), json.loads(file.with_suffix(".json").read_text())
    rows = pd.DataFrame(expected.pop("rows"))
    found = make.expectations(model, rows)
    for name, values in expected.items():
        # The forward pass is in float32, and processors sum in different orders.
        assert_allclose(found[name], values, rtol=1e-4, atol=1e-6, err_msg=name)
    verdict, scored = model.diagnostics_, read_archive(file, "model", FORMAT)["fit"]
    scored = scored.get("scored") or scored.get("checked")
    assert (verdict.held_out and verdict.held_out.n_rows) == (scored and len(scored["rows"]))
    # The sampled models were kept small, so only those without chains have enough draws to be OK.
    assert verdict.ok == (model.trace_.method in ("exact", "laplace", "map")), verdict

    model.save(tmp_path / "again")
    assert make.expectations(load(tmp_path / "again"), rows) == found


@each("*.credent", "80e20af/models")
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_model_of_the_command_line_reads_its_table_and_predicts_as_it_did(
    file, saved_again, tmp_path
):
    if "chemistry" in file.stem:
        pytest.importorskip("rdkit")
    model, path, out = load(file), file, tmp_path / "predicted.csv"
    assert model.diagnostics_.held_out.n_rows == len(model.loo().pointwise) == 24
    if saved_again:
        model.save(path := tmp_path / "again.credent")
    words = ["predict", str(path), str(file.with_suffix(".csv")), "--out", str(out)]
    result = CliRunner().invoke(app, words)
    assert result.exit_code == 0, result.output
    found, expected = (pd.read_csv(x) for x in (out, file.with_suffix(".predicted.csv")))
    pd.testing.assert_frame_equal(found, expected, rtol=1e-4)


@each("noise-free.credent")
def test_a_standalone_gaussian_process_is_restored(file):
    ensemble = load(file)._fit.ensemble
    assert isinstance(ensemble.members["gaussian_process"], GaussianProcessMember)
    assert ensemble.weights["gaussian_process"] > 0.5


def test_a_model_of_format_2_may_have_a_standalone_process_in_only_one_target():
    (member,) = load(FIXTURES / "format-2/two-targets.credent")._fit.ensemble.members.values()
    assert isinstance(member.noise_model, ResidualProcessMember)
    assert (list(member.noise_model.kernels), list(member.kernels)) == ([0], [1])


@each("kernel-samples.credent")
def test_samples_of_a_kernel_are_restored(file):
    assert load(file)._fit.ensemble.members["gaussian_process"].kernel_samples


@each("residual-process.credent")
def test_a_residual_process_is_restored(file):
    assert isinstance(load(file)._fit.ensemble.members["network"], ResidualProcessMember)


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


@each("*.checkpoint", "*", "*/checkpoints")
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


@pytest.mark.parametrize("saved_draws", [3, 12])
def test_an_old_warm_up_runs_to_its_end_if_it_planned_another_number_of_draws(
    saved_draws, tmp_path
):
    record = read_archive(FIXTURES / "format-2/rounds.checkpoint", "checkpoint", FORMAT)
    history, path = record["history"], tmp_path / "run"
    for name in ("stats", "draws"):  # both end with room for the 6 draws that were planned
        history[name] = np.pad(history[name][:, :-6], [(0, 0), (0, saved_draws), (0, 0)])
    write_archive(path, "checkpoint", 2, record)
    trace = make.default_run(path)
    assert not trace.partial
    assert trace.draws.shape[1] == 6


@each("[rdo]*[sgk].checkpoint", "*", "*/checkpoints")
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


@each("drawing.checkpoint", "*", "*/checkpoints")
def test_a_resumed_fit_still_scores_its_held_out_rows(file, tmp_path):
    held_out = make.default_fit(shutil.copy(file, tmp_path)).diagnostics_.held_out
    assert held_out.crps < held_out.mean.crps


def test_every_format_has_its_fixtures():
    for suffix in ("credent", "checkpoint", "posterior"):
        folders = {file.parent.name for file in FIXTURES.glob(f"*/*.{suffix}")}
        assert folders == {f"format-{number + 1}" for number in range(FORMAT)}


def test_a_checkpoint_keeps_the_rows_that_its_release_chose(tmp_path):
    """That release dropped the six copies and kept the tie, which today's rule would drop."""
    path = shutil.copy(FIXTURES / "80e20af/checkpoints/copies.run", tmp_path)
    for _ in range(2):  # the second time, from the file in today's format
        model = make.copies_fit(path)
        assert not model.trace_.partial
        assert len(model._fitted.problem.data) == 42


def test_an_old_checkpoints_table_gets_no_floor_that_its_release_lacked():
    X, y = (
        np.arange(10.0)[:, None],
        np.array([0.13, 0.21, 0.17, 0.9, 0.55, 1.4, 2.6, 1.9, 5.3, 8.2]),
    )
    model = credent.BNNRegressor()
    rows, today = model._read(X, y), model._settings
    old = replace(today, **settings_of({"is_automatic": True, "old_rules": True}))
    scales = [encode(rows, model._task(each), each).targets.scales[0] for each in (today, old)]
    assert [scale.recording.bounds[0] for scale in scales] == [0, -np.inf]
