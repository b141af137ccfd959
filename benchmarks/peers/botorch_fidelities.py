"""BoTorch's multi-fidelity search: its multi-fidelity model, and GIBBON per unit of cost.

Inputs lie in the unit cube. The last is the fidelity, and the goal is to maximise where it is 1.
"""

import warnings

import torch
from botorch.acquisition.cost_aware import InverseCostWeightedUtility
from botorch.acquisition.max_value_entropy_search import qMultiFidelityLowerBoundMaxValueEntropy
from botorch.acquisition.utils import project_to_target_fidelity
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskMultiFidelityGP
from botorch.models.cost import AffineFidelityCostModel
from gpytorch.mlls import ExactMarginalLogLikelihood


def next_measurement(X, y, candidates, low_cost, seed, start=None):
    """Return a position among the `candidates`, and the model, as the next fit's `start`.

    The high fidelity costs 1.
    """
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    X, y, candidates = map(torch.tensor, (X, y[:, None], candidates))
    fidelity = X.shape[1] - 1
    cost = AffineFidelityCostModel({fidelity: 1 - low_cost}, fixed_cost=low_cost)
    with warnings.catch_warnings(action="ignore"):
        model = SingleTaskMultiFidelityGP(X, y, data_fidelities=[fidelity])
        if start is not None:
            model.load_state_dict(dict(start.named_parameters()), strict=False)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        worth = qMultiFidelityLowerBoundMaxValueEntropy(
            model,
            candidates[candidates[:, -1] == 1],
            cost_aware_utility=InverseCostWeightedUtility(cost),
            project=lambda X: project_to_target_fidelity(X, {fidelity: 1.0}, d=fidelity + 1),
        )
        with torch.no_grad():
            return int(worth(candidates[:, None]).argmax()), model
