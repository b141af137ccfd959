"""BayBE's default recommender on a candidate set.

Usage: python baybe_campaigns.py PROBLEM.npz RESULT.npz ROUNDS BATCH

The columns are SMILES, in BayBE's default encoding. Where some rows are not `allowed`, the first
column is its task. Each row of `starts` begins a campaign to maximise `y`.
"""

import sys
import warnings

import numpy as np
import pandas as pd
import torch
from baybe import Campaign
from baybe.parameters import SubstanceParameter, TaskParameter
from baybe.searchspace import SearchSpace
from baybe.targets import NumericalTarget


def run_campaign(X, y, rows, allowed, rounds, batch, seed):
    torch.manual_seed(seed)
    parameters = [SubstanceParameter(name, {x: x for x in set(X[name])}) for name in X]
    if not allowed.all():
        parameters[0] = TaskParameter(
            "x0", sorted(set(X.x0)), active_values=[X.x0[allowed].iloc[0]]
        )
    space = SearchSpace.from_dataframe(X[allowed], parameters)
    campaign = Campaign(
        space, NumericalTarget("y").to_objective(), allow_recommending_already_measured=False
    )
    new = rows
    for _ in range(rounds):
        campaign.add_measurements(X.iloc[new].assign(y=y[new]))
        new = campaign.recommend(batch).merge(X.reset_index())["index"].to_numpy()
        rows = np.append(rows, new)
    return rows


def main():
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    problem, (rounds, batch) = np.load(sys.argv[1]), map(int, sys.argv[3:])
    X = pd.DataFrame(problem["X"]).add_prefix("x")
    campaigns = enumerate(zip(problem["starts"], problem["allowed"], strict=True))
    found = [run_campaign(X, problem["y"], *each, rounds, batch, seed) for seed, each in campaigns]
    np.savez(sys.argv[2], rows=found)


if __name__ == "__main__":
    main()
