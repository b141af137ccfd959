import numpy as np
import pandas as pd
import pytest
import torch
from botorch.acquisition import qLogExpectedImprovement, qLogNoisyExpectedImprovement
from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
from botorch.models.ensemble import EnsembleModel
from botorch.optim import optimize_acqf

import credent

QUICK = {"effort": 0.25, "random_state": 0, "n_jobs": 1, "progress": False}
X = np.random.default_rng(0).uniform([0, 100], [1, 200], (30, 2))
Y = np.column_stack([-((X[:, 0] - 0.3) ** 2) - (X[:, 1] / 100 - 1.6) ** 2, X[:, 0]])
BOUNDS = torch.tensor([[0.0, 100], [1, 200]], dtype=torch.double)


@pytest.fixture(scope="module")
def both():
    return credent.BNNRegressor(**QUICK).fit(pd.DataFrame(X, columns=["a", "heat"]), Y)


def test_its_members_and_their_slopes_are_the_estimators(both):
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
def test_botorch_finds_the_optimum(is_noisy):
    torch.manual_seed(0)
    model = credent.botorch.model(credent.BNNRegressor(**QUICK).fit(X, Y[:, 0]))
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


def test_categories_are_refused():
    fitted = credent.BNNRegressor(hidden=[], method="exact").fit(
        pd.DataFrame({"c": list("aabb")}), [1, 2, 3, 4]
    )
    with pytest.raises(ValueError, match="column 'c' is a category"):
        credent.botorch.model(fitted)
