"""Bad input, interrupts and a full disk leave the user's files as they were."""

import errno
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.tables import alloys

from credent import load
from credent._inference import job
from credent._inference.sampling.trace import Interrupted


def snapshot():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.fixture
def no_sampling(monkeypatch):
    monkeypatch.setattr(job, "sample_network", lambda *_, **__: pytest.fail("It sampled."))


@pytest.mark.usefixtures("no_sampling")
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target Hardnes", "Did you mean 'Hardness'"),
        ("--efort 2", "No such option"),
        ("--effort 0", "effort must be"),
        ("--effort nan", "effort must be"),
        ("--seed -1", "--seed"),
        ("--hidden wide", "--hidden must be"),
        ("--noise loud", "noise must be"),
        ("--separator ::", "--separator must be"),
        ("--task classification --noise 1", "Classification takes no"),
        ("--target 3 --likelihood lognormal", "zero or negative in rows"),
        ("--out alloys.csv", "one of this command's inputs"),
        ("--out symbolic", "one of this command's inputs"),
        ("--report hard", "one of this command's inputs"),
        ("--checkpoint ./model", "another of this command's outputs"),
        ("--out model.csv", "cannot write .csv"),
        ("--report page.pdf", "cannot write .pdf"),
        ("--out .", "it is a folder"),
        ("--report nowhere/page.html", "folder does not exist"),
    ],
)
def test_bad_fit(flags, message, fit):
    Path("model").write_text("an earlier model")
    Path("symbolic").symlink_to("alloys.csv")
    Path("hard").hardlink_to("alloys.csv")
    before = snapshot()
    assert message in fit(flags if "--target" in flags else f"--target 6 {flags}", code=2).err
    assert snapshot() == before


def test_an_unknown_device(fit):
    assert "'tpu'" in fit("--target 6 --device tpu", code=2).err


def test_bad_predict(credent, fit):
    fit()
    Path("out.csv").write_text("earlier predictions")
    alloys().drop(columns="Quench").to_csv("narrow.csv", index=False)
    alloys().assign(**{"Cu (%)": ["1"] * 39 + ["oops"]}).to_csv("stray.csv", index=False)
    before = snapshot()
    for line, message in {
        "model alloys.csv --out model": "one of this command's inputs",
        "model alloys.csv --out out.ods": "cannot write .ods",
        "model alloys.csv --out out.csv --level 90": "--level must be between",
        "model alloys.csv --out out.csv --above nan": "--above must be",
        "model narrow.csv --out out.csv": "lacks 1 of the model's inputs: 'Quench'",
        "model stray.csv --out out.csv": "Row 41 of column 'Cu (%)' holds 'oops'",
        "model absent.csv --out out.csv": "absent.csv does not exist",
        "absent alloys.csv --out out.csv": "No such file or directory: absent",
        "alloys.csv alloys.csv --out out.csv": "not a Credent model",
    }.items():
        error = credent(f"predict {line}", code=2).err
        assert message in error
        assert error.count("\n") == 1
    assert snapshot() == before


def test_a_full_disk(credent, fit, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    fit()
    Path("out.csv").write_text("earlier predictions")
    before = snapshot()
    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in fit("--target 6 --seed 2", code=2).err
    assert "No space left" in credent("predict model alloys.csv --out out.csv", code=2).err
    assert snapshot() == before


def test_an_interrupt_keeps_the_draws_and_every_earlier_file(credent, fit, monkeypatch):
    sample = job.sample_network

    def interrupted(*arguments, **options):
        raise Interrupted(replace(sample(*arguments, **options), partial=True))

    monkeypatch.setattr(job, "sample_network", interrupted)
    for name in ("model", "model.partial", "model.partial2"):
        before = snapshot()
        assert f"to {name}, marked as partial" in fit(code=130).err
        assert load(name).trace_.partial
        assert before.items() < snapshot().items()
    assert "is partial" in credent("predict model alloys.csv --out out.csv").err


@pytest.mark.usefixtures("credent")
def test_a_real_ctrl_c_exits_cleanly():
    line = "fit alloys.csv --target 6 --out model --effort 1000 --checkpoint progress"
    with subprocess.Popen(
        [sys.executable, "-m", "credent", *line.split()],
        # A shell starts its background jobs deaf to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not Path("progress").exists():
            time.sleep(0.05)
        time.sleep(0.5)  # let the chains get under way
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert load("model").trace_.partial


def test_a_checkpoint_gives_the_same_draws_and_refuses_other_data(fit):
    fit()
    draws = load("model").trace_.draws
    for _ in range(2):
        fit("--target Hardness --checkpoint progress")
        np.testing.assert_array_equal(load("model").trace_.draws, draws)
    alloys(seed=1).to_csv("alloys.csv", index=False)
    assert "progress" in fit("--target Hardness --checkpoint progress", code=2).err


@pytest.mark.usefixtures("no_sampling")
def test_a_scheduler_needs_the_extra(fit, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "[dask]" in fit("--target 6 --scheduler tcp://127.0.0.1:0", code=2).err
