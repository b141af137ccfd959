"""The choices that `credent.torch` makes for the user: layers, rows and devices."""

import numpy as np
import pytest
import torch
from support.modules import mlp, near, rows, seeded
from torch import nn
from torch.nn.utils.parametrizations import weight_norm
from torch.utils import data

import credent
from credent import HMC, Laplace

X = rows(23, 2)
MODULE = mlp(2, 3, 1)
Y = near(MODULE, X)
DATASET = data.TensorDataset(X, Y)


def fit(module=MODULE, X=X, y=Y, **settings):
    return credent.torch.fit(module, X, y, **{"chains": 2, "warmup": 3, "draws": 5, **settings})


class Ending(nn.Module):
    def __init__(self, ending):
        super().__init__()
        self.shift, self.gain = nn.Parameter(torch.ones(2)), nn.Parameter(torch.ones(1))
        self.matrix = nn.Parameter(torch.ones(1, 2))
        self.first, self.unused = nn.Linear(2, 2), nn.Linear(2, 1)
        self.attention = nn.MultiheadAttention(2, 1, bias=False, batch_first=True)
        self.normed = weight_norm(nn.Linear(2, 1, bias=False))
        self.ending = ending

    def forward(self, x):
        return self.ending(self, self.first(x + self.shift))


def attend(module, hidden):
    sequence = torch.stack([hidden, hidden.tanh()], dim=1)
    return module.attention(sequence, sequence, sequence)[0].mean(1)


@pytest.mark.parametrize(
    ("ending", "names"),
    [
        (attend, ["attention.in_proj_weight", "attention.out_proj.weight"]),
        (lambda m, h: h.to(m.matrix.dtype), ["first.weight", "first.bias"]),
        (lambda m, h: h * m.gain, ["gain", "first.weight", "first.bias"]),
        (lambda m, h: h @ m.matrix.T + m.gain, ["gain", "matrix"]),
        (lambda m, h: nn.functional.linear(h, m.unused.weight), ["unused.weight"]),
        (lambda m, h: m.normed(h), [f"normed.parametrizations.weight.original{i}" for i in (0, 1)]),
    ],
)
def test_the_last_layer_is_what_the_forward_pass_uses_last(ending, names):
    module = seeded(lambda: Ending(ending)).double()
    assert fit(module, y=near(module, X), parameters="last-layer").parameter_names_ == names


class Stream(data.IterableDataset):
    def __iter__(self):
        return zip(X, Y, strict=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("loader", "n_rows"),
    [
        (data.DataLoader(DATASET, 16, shuffle=True, drop_last=True), 23),
        (data.DataLoader(DATASET, 64, drop_last=True), 23),
        (data.DataLoader(Stream(), 16, drop_last=True), 23),
        (
            data.DataLoader(
                DATASET, 8, sampler=data.SubsetRandomSampler(range(12)), drop_last=True
            ),
            12,
        ),
    ],
)
def test_a_loader_gives_every_intended_row(loader, n_rows):
    expected = fit(X=X[:n_rows], y=Y[:n_rows]).log_evidence_
    assert fit(X=loader, y=None).log_evidence_ == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sampler": data.WeightedRandomSampler([1] * 23, 23)}, "with replacement"),
        ({"sampler": data.RandomSampler(DATASET, num_samples=9)}, "only 9 of its 23"),
        ({"batch_sampler": data.BatchSampler(range(23), 10, True)}, "only 20 of its 23"),
    ],
)
def test_a_loader_that_loses_or_repeats_rows_is_pointed_out(settings, message):
    with pytest.warns(RuntimeWarning, match=message) as caught:
        fit(X=data.DataLoader(DATASET, **settings), y=None)
    assert caught[0].filename == __file__


class MakesTensors(nn.Sequential):
    def forward(self, x):
        return super().forward(x + torch.ones(2))


@pytest.mark.parametrize(
    "method", [Laplace(), Laplace(covariance="kronecker"), HMC(n_steps=2)], ids=str
)
def test_the_default_device_and_autocasting_change_nothing(method, tmp_path):
    module = MakesTensors(*mlp(2, 3, 1)).float()
    y = near(module, X.float())

    def run():
        fit(module, y=y, method=method).save(tmp_path / "posterior")
        posterior = credent.torch.load(tmp_path / "posterior", module)
        return posterior.predict_dist(X).std, posterior.trace_.stats["potential_energy"]

    expected = run()
    torch.set_default_device("meta")
    try:
        with torch.autocast("cpu"):
            found = run()
    finally:
        torch.set_default_device(None)
    np.testing.assert_equal(found, expected)


def test_several_classes_use_the_probit_approximation_that_the_docstring_gives():
    module = mlp(2, 3)
    posterior = fit(
        module, y=module(X).argmax(1), likelihood="categorical", prior=1.0, draws=20_000
    )
    logits = posterior.function_draws(X).reshape(-1, len(X), 3)
    logits -= logits.mean(axis=-1, keepdims=True)
    shrunk = logits.mean(axis=0) / np.sqrt(1 + np.pi / 8 * logits.var(axis=0))
    assert posterior.predict_proba(X) == pytest.approx(
        torch.tensor(shrunk).softmax(1).numpy(), abs=0.01
    )
