"""The scores of the peers in peers/regressors.py."""

import numpy as np
from scipy.stats import norm

from common.processes import number_splits, run_peer
from credent._analysis.scores import LEVEL, ClassPredictions

COMPONENTS = 25


def peer_scores(python, names, splits):
    """For each split of numbers (X, y, X_test, y_test), the scores by peer."""
    result = run_peer(python, "regressors.py", number_splits(splits), *names)
    return [
        {name: _scores(result, name, i, split[3]) for name in names}
        for i, split in enumerate(splits)
    ]


def _scores(result, name, split, y):
    seconds = {"seconds": float(result[f"{name} seconds {split}"])}
    if (chances := result.get(f"{name} chances {split}")) is not None:
        return seconds | {"log_loss": ClassPredictions(y, chances).scores()["log_loss"]}
    mean, sd = (result[f"{name} {part} {split}"] for part in ("mean", "sd"))
    step = max(1, mean.shape[1] // COMPONENTS)
    mean, sd = mean[:, ::step], sd[:, ::step]
    # Grimit et al. (2006): E|X − y| − E|X − X′| / 2, for a mixture of normals.
    to_truth = _mean_distance(mean - y[:, None], sd).mean()
    apart = _mean_distance(mean[:, None] - mean[..., None], np.hypot(sd[:, None], sd[..., None]))
    covered = np.abs(norm.cdf(y[:, None], mean, sd).mean(axis=1) - 0.5) <= LEVEL / 2
    return seconds | {"crps": to_truth - apart.mean() / 2, "coverage": covered.mean()}


def _mean_distance(mean, sd):
    return mean * (2 * norm.cdf(mean / sd) - 1) + 2 * sd * norm.pdf(mean / sd)
