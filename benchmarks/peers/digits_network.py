"""The network and the timing that both sides of benchmarks/pytorch.py share.

Run as a script, in the peer's environment, this is laplace-torch's side.
"""

import json
import sys
import time
import warnings

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

# (which weights, covariance, whether the prior is tuned or has an sd of 1). A full covariance over
# all weights is left out, since it takes laplace-torch more than a minute.
SETTINGS = [
    ("last-layer", "kronecker", True),
    ("last-layer", "full", True),
    ("all", "kronecker", True),
    ("all", "kronecker", False),
    ("all", "diagonal", True),
]
PEER_NAMES = {"last-layer": "last_layer", "kronecker": "kron", "diagonal": "diag"}


def network():
    return nn.Sequential(
        *(nn.Conv2d(1, 8, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(8, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(64, 10)),
    )


def measure(predict, path, repeats):
    """For each setting, the test log loss and the best time to fit, tune and predict."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Weight decay leaves denormal numbers, which are slow.
    saved, module = torch.load(path), network()
    module.load_state_dict(saved["weights"])
    X, y = saved["test"]
    results = []
    for setting in SETTINGS:
        seconds = []
        for _ in range(repeats):
            start = time.perf_counter()
            chances = torch.as_tensor(predict(module, saved["train"], X, *setting))
            seconds.append(time.perf_counter() - start)
        results.append((nn.functional.nll_loss(chances.log(), y).item(), min(seconds)))
    return results


def predict_with_peer(module, train, X, weights, covariance, tuned):
    from laplace import Laplace

    names = (PEER_NAMES.get(name, name) for name in (weights, covariance))
    posterior = Laplace(module, "classification", *names)
    # Its Jacobians over all weights cost the square of the batch, so small batches are fastest.
    jacobians = weights == "all"
    batch_size = 16 if jacobians and covariance != "kronecker" else 256
    posterior.fit(DataLoader(TensorDataset(*train), batch_size))
    if tuned:
        posterior.optimize_prior_precision("glm", method="marglik", prior_structure="scalar")
    return torch.cat(
        [posterior(batch, link_approx="probit") for batch in X.split(4 if jacobians else 256)]
    )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "By default `link_approx`")
    print(json.dumps(measure(predict_with_peer, sys.argv[1], int(sys.argv[2]))))
