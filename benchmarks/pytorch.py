"""credent.torch beside laplace-torch on digits, and beside an autograd leapfrog loop on circles.

Both sides get one thread. laplace-torch runs in the environment of peers/laplace-torch.txt, on the
same trained weights; without --peer-python its columns stay empty.
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import torch
from common.markdown import print_header, print_row
from common.options import make_parser
from peers import digits_network
from sklearn.datasets import load_digits, make_circles
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits
from torch import nn

import credent

EPOCHS = 40
STEP_SIZE = 0.05
N_STEPS = 50


def train_on_digits(path):
    """Save the split and the trained weights, and return the network's own test log loss."""
    X, y = load_digits(return_X_y=True)
    parts = train_test_split(X.reshape(-1, 1, 8, 8).astype("float32") / 16, y, random_state=0)
    X, X_test, y, y_test = map(torch.tensor, parts)
    module = digits_network.network()
    optimiser = torch.optim.Adam(module.parameters(), lr=0.01, weight_decay=1 / len(X))
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(X)).split(128):
            optimiser.zero_grad()
            nn.functional.cross_entropy(module(X[batch]), y[batch]).backward()
            optimiser.step()
    torch.save({"weights": module.state_dict(), "train": (X, y), "test": (X_test, y_test)}, path)
    return nn.functional.cross_entropy(module(X_test), y_test).item()


def predict(module, train, X, weights, covariance, tuned):
    posterior = credent.torch.fit(
        module,
        *train,
        likelihood="categorical",
        method=credent.Laplace(covariance=covariance),
        parameters=weights,
        prior="hierarchical" if tuned else 1.0,
    )
    return posterior.predict_proba(X)


def compare_laplace(peer_python, repeats):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "digits.pt"
        print(f"The trained network alone has a test log loss of {train_on_digits(path):.3f}.\n")
        ours = digits_network.measure(predict, path, repeats)
        theirs = [None] * len(ours)
        if peer_python:
            command = [peer_python, digits_network.__file__, path, str(repeats)]
            theirs = json.loads(subprocess.check_output(command))
    scores = "Log loss", "laplace-torch", "Seconds", "laplace-torch"
    print_header("Weights", "Covariance", "Prior", *scores)
    for setting, (loss, seconds), peer in zip(digits_network.SETTINGS, ours, theirs, strict=True):
        peer_loss, peer_seconds = (f"{value:.3f}" for value in peer) if peer else ("", "")
        cells = [*setting[:2], "tuned" if setting[2] else "sd 1", f"{loss:.3f}", peer_loss]
        print_row(*cells, f"{seconds:.3f}", peer_seconds)


def autograd_rate(module, X, y, n_steps):
    """Leapfrog steps a second, in place on the module's parameters and with no accept test."""
    positions = list(module.parameters())
    momenta = [torch.randn_like(position) for position in positions]
    start = time.perf_counter()
    for _ in range(n_steps):
        misfit = nn.functional.binary_cross_entropy_with_logits(module(X)[:, 0], y, reduction="sum")
        gradients = torch.autograd.grad(misfit, positions)
        with torch.no_grad():
            for position, momentum, gradient in zip(positions, momenta, gradients, strict=True):
                momentum.sub_(gradient + position, alpha=STEP_SIZE)
                position.add_(momentum, alpha=STEP_SIZE)
    return n_steps / (time.perf_counter() - start)


def credent_rate(module, X, y, n_steps):
    """Leapfrog steps a second over a whole call of `fit`, its checks included."""
    method = credent.HMC(step_size=STEP_SIZE, n_steps=N_STEPS)
    settings = {"prior": 1.0, "chains": 1, "warmup": 0, "draws": n_steps // N_STEPS}
    start = time.perf_counter()
    posterior = credent.torch.fit(module, X, y, likelihood="bernoulli", method=method, **settings)
    return posterior.trace_.stats["gradients"].sum() / (time.perf_counter() - start)


def compare_sampling(repeats):
    X, y = (torch.tensor(part).float() for part in make_circles(100, noise=0.02, random_state=42))
    module = nn.Sequential(nn.Linear(2, 8), nn.ReLU(), nn.Linear(8, 1))
    ours = max(credent_rate(module, X, y, 500_000) for _ in range(repeats))
    theirs = max(autograd_rate(module, X, y, 5000) for _ in range(repeats))
    print()
    print_header("Leapfrog steps a second", "Credent", "Autograd loop", "Ratio")
    print_row("Circles, 2 → 8 ReLU → 1", f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.0f}×")


def main():
    parser = make_parser(__doc__)
    parser.add_argument("--peer-python", help="an interpreter that has laplace-torch")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the best time of")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        compare_laplace(arguments.peer_python, arguments.repeats)
        compare_sampling(arguments.repeats)


if __name__ == "__main__":
    main()
