"""BoTorch's default model and acquisitions, as its tutorials use them. Every goal is to maximise.

Inputs lie in the unit cube. The limit `at_most` concerns the last target, which is then no goal.
"""

import warnings

import numpy as np
import torch
from botorch.acquisition import qLogNoisyExpectedImprovement
from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
from botorch.acquisition.objective import GenericMCObjective
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf, optimize_acqf_discrete
from botorch.sampling import SobolQMCNormalSampler
from gpytorch.mlls import ExactMarginalLogLikelihood

RESTARTS, RAW_SAMPLES, HYPERVOLUME_SAMPLES = 10, 512, 128


def acquisition(X, Y, seed, at_most, reference):
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    X, Y = torch.tensor(X), torch.tensor(Y)
    model = SingleTaskGP(X, Y)
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    if reference is not None:
        sampler = SobolQMCNormalSampler(torch.Size([HYPERVOLUME_SAMPLES]))
        return qLogNoisyExpectedHypervolumeImprovement(
            model, list(reference), X, sampler, prune_baseline=True
        )
    if at_most is None:
        return qLogNoisyExpectedImprovement(model, X)
    return qLogNoisyExpectedImprovement(
        model,
        X,
        objective=GenericMCObjective(lambda draws, X=None: draws[..., 0]),
        constraints=[lambda draws: (draws[..., -1] - at_most) / Y[:, -1].std()],
    )


def next_batch(X, Y, n, seed, candidates=None, at_most=None, reference=None):
    """Points, or positions among the `candidates`. With a `reference`, it pursues hypervolume."""
    with warnings.catch_warnings(action="ignore"):
        worth = acquisition(X, Y, seed, at_most, reference)
        if candidates is None:
            cube = torch.tensor([[0.0], [1.0]], dtype=torch.double).expand(2, X.shape[1])
            options = {"sequential": reference is not None}
            return optimize_acqf(worth, cube, n, RESTARTS, RAW_SAMPLES, **options)[0].numpy()
        picks = optimize_acqf_discrete(worth, n, torch.tensor(candidates), max_batch_size=256)[0]
    return np.array([np.abs(candidates - pick).sum(axis=1).argmin() for pick in picks.numpy()])
