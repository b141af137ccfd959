import numpy as np
import pandas as pd
import pytest
import torch
from botorch import acquisition as acquisitions
from botorch.acquisition import qLogExpectedImprovement, qLogNoisyExpectedImprovement
from botorch.acquisition.multi_objective import logei
from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
from botorch.acquisition.objective import (
    ExpectationPosteriorTransform,
    ScalarizedPosteriorTransform,
)
from botorch.exceptions import UnsupportedError
from botorch.models.ensemble import EnsembleModel
from botorch.optim import optimize_acqf
from botorch.sampling import SobolQMCNormalSampler

import credent

QUICK = {"effort": 0.25, "random_state": 0, "n_jobs": 1, "progress": False}
X = np.random.default_rng(0).uniform([0, 100], [1, 200], (30, 2))
Y = np.column_stack([-((X[:, 0] - 0.3) ** 2) - (X[:, 1] / 100 - 1.6) ** 2, X[:, 0]])
BOUNDS = torch.tensor([[0.0, 100], [1, 200]], dtype=torch.double)


@pytest.fixture(autouse=True)
def without_botorchs_compiled_kernel(monkeypatch):
    """BoTorch would spend half a minute compiling a faster form of its own hypervolume."""
    monkeypatch.setattr(logei, "_load_attempted", True, raising=False)


@pytest.fixture(scope="module")
def one_target():
    return credent.BNNRegressor(**QUICK).fit(X, Y[:, 0])


@pytest.fixture(scope="module")
def both():
    return credent.BNNRegressor(**QUICK).fit(pd.DataFrame(X, columns=["a", "heat"]), Y)


def test_its_draws_and_gradients_equal_the_estimators(both):
    model, points = credent.botorch.model(both), torch.tensor(X[:6].reshape(3, 2, 2))
    values = model.posterior(points.requires_grad_()).values
    assert isinstance(model, EnsembleModel)
    assert model.num_outputs == 2
    draws = both.function_draws(X[:6]).reshape(-1, 3, 2, 2).swapaxes(0, 1)
    assert values.detach().numpy() == pytest.approx(draws)
    values[..., 0].mean(dim=1).sum().backward()
    slopes = both.function_gradients(X[:6])[..., 0].mean(axis=(0, 1))
    assert points.grad.reshape(6, 2).numpy() == pytest.approx(slopes)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("is_noisy", [False, True])
def test_botorch_finds_the_optimum(one_target, is_noisy):
    torch.manual_seed(0)
    model = credent.botorch.model(one_target)
    if is_noisy:
        acquisition = qLogNoisyExpectedImprovement(model, torch.tensor(X))
    else:
        acquisition = qLogExpectedImprovement(model, best_f=Y[:, 0].max())
    best = optimize_acqf(acquisition, BOUNDS, 1, num_restarts=3, raw_samples=64)[0][0]
    assert best.numpy() / [1, 100] == pytest.approx([0.3, 1.6], abs=0.08)


@pytest.mark.filterwarnings("ignore")
def test_hypervolume_prefers_a_point_on_the_front(both):
    torch.manual_seed(0)
    model = credent.botorch.model(both)
    acquisition = qLogNoisyExpectedHypervolumeImprovement(model, [-1.0, 0.0], torch.tensor(X))
    on_front, behind = acquisition(torch.tensor([[[0.7, 160.0]], [[0.1, 110]]], dtype=torch.double))
    assert on_front > behind + 3


FIRST = ScalarizedPosteriorTransform(torch.tensor([1.0, 0.0], dtype=torch.double))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("is_sobol", [False, True])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("qLogExpectedImprovement", {"best_f": -0.05}),
        ("qLogNoisyExpectedImprovement", {"X_baseline": torch.tensor(X)}),
        ("qProbabilityOfImprovement", {"best_f": -0.05}),
        ("qUpperConfidenceBound", {"beta": 2.0}),
        ("qSimpleRegret", {}),
    ],
)
def test_the_value_of_a_batch_does_not_depend_on_the_other_batches(both, name, arguments, is_sobol):
    sampler = SobolQMCNormalSampler(torch.Size([64]), seed=0) if is_sobol else None
    worth = getattr(acquisitions, name)(
        credent.botorch.model(both), sampler=sampler, posterior_transform=FIRST, **arguments
    )
    batches = torch.tensor(X[:8].reshape(4, 2, 2) * [0.5, 1])
    alone = [worth(batch[None]).item() for batch in batches]
    assert worth(batches).tolist() == pytest.approx(alone, rel=1e-4)


@pytest.mark.filterwarnings("ignore")
def test_measuring_a_row_again_gains_nothing(both):
    model, rows = credent.botorch.model(both), torch.tensor(X)
    gain = acquisitions.qNoisyExpectedImprovement(
        model, rows, posterior_transform=FIRST, prune_baseline=False
    )
    assert gain(rows[:, None]).max() < 1e-6
    volume = qLogNoisyExpectedHypervolumeImprovement(model, [-1.0, 0.0], rows)
    assert volume(rows[:, None]).exp().max() < 1e-4


def test_whole_numbers_are_not_truncated_and_transforms_apply(both):
    model, rows = credent.botorch.model(both), torch.tensor([[1, 150]])
    mean = model.posterior(rows).mean.numpy()
    assert mean == pytest.approx(both.predict(rows.numpy()), abs=1e-3)
    assert model.posterior(rows, posterior_transform=FIRST).mean.item() == pytest.approx(mean[0, 0])


def test_what_draws_cannot_do_is_refused(both):
    model, rows = credent.botorch.model(both), torch.tensor(X[:2])
    with pytest.raises(UnsupportedError, match="noise-free"):
        model.posterior(rows, observation_noise=True)
    with pytest.raises(UnsupportedError, match="objective"):
        model.posterior(rows, posterior_transform=ExpectationPosteriorTransform(2))
    with pytest.raises(UnsupportedError, match="imagined results"):
        acquisitions.qKnowledgeGradient(model, 2, posterior_transform=FIRST)(
            rows.repeat(2, 1)[None]
        )


def test_categories_are_refused():
    fitted = credent.BNNRegressor(hidden=[], method="exact").fit(
        pd.DataFrame({"c": list("aabb")}), [1, 2, 3, 4]
    )
    with pytest.raises(ValueError, match="column 'c' is a category"):
        credent.botorch.model(fitted)
