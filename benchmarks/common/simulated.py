"""Random regression problems of many shapes, on which to judge the verdict. A seed names one."""

from dataclasses import dataclass

import numpy as np

TEST_ROWS = 1000
STARVED_EFFORT = 0.01


def linear(rng, d):
    slopes = rng.normal(size=d) * (np.arange(d) < 8)
    return lambda X: X @ slopes


def smooth(rng, d):
    """A random sum of slow sinusoids in up to four inputs."""
    used = min(d, 4)
    waves, phases = rng.normal(0, 3, (used, 6)), rng.uniform(0, 2 * np.pi, 6)
    return lambda X: np.cos(X[:, :used] @ waves + phases).sum(axis=1)


def ripples(rng, d):
    periods, slope = rng.uniform(2, 8), rng.uniform(0, 3)
    return lambda X: np.sin(2 * np.pi * periods * X[:, 0]) + slope * X[:, -1]


def steps(rng, d):
    inputs, edges, heights = rng.integers(d, size=3), rng.uniform(0.2, 0.8, 3), rng.normal(size=3)
    return lambda X: (X[:, inputs] > edges) @ heights + 0.5 * X[:, 0]


def peak(rng, d):
    used = min(d, 2)
    centre, width = rng.uniform(0.25, 0.75, used), rng.uniform(0.04, 0.12)

    def function(X):
        return 4 * np.exp(-np.sum((X[:, :used] - centre) ** 2, axis=1) / (2 * width**2)) + X[:, -1]

    return function


def products(rng, d):
    """No input has a slope of its own."""
    pairs = rng.integers(d, size=(2, 2))
    return lambda X: np.prod(X[:, pairs] - 0.5, axis=2).sum(axis=1)


def growth(rng, d):
    rates = rng.uniform(0.5, 3, d) * (np.arange(d) < 3)
    return lambda X: np.exp(X @ rates)


def pure_noise(rng, d):
    return lambda X: np.zeros(len(X))


SHAPES = (linear, smooth, ripples, steps, peak, products, growth, pure_noise)
TWISTS = (
    "none",
    "uneven",
    "outliers",
    "skew",
    "piles",
    "rounded",
    "duplicates",
    "starved",
    "exact",
)


@dataclass(frozen=True)
class Simulated:
    name: str
    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    effort: float


def simulate_noise_free(seed):
    """20 to 150 runs of any shape but pure noise."""
    rng, shape = np.random.default_rng([seed, 1]), SHAPES[seed % 7]
    n, d = round(20 * 7.5 ** rng.random()), rng.choice([1, 2, 3, 4, 6, 10])
    X = rng.random((n + TEST_ROWS, d))
    y = shape(rng, d)(X)
    return Simulated(f"{shape.__name__}, exact, {n} × {d}", X[:n], y[:n], X[n:], y[n:], 1.0)


def simulate_classes(seed):
    """Two to four classes, cut from a noisy function."""
    rng, shape = np.random.default_rng([seed, 2]), SHAPES[seed % 8]
    n, d, k = round(40 * 25 ** rng.random()), rng.choice([2, 3, 4, 6, 10]), rng.integers(2, 5)
    X = rng.random((n + TEST_ROWS, d))
    truth = shape(rng, d)(X)
    latent = truth / (truth.std() or 1) + rng.uniform(0.1, 0.8) * rng.standard_normal(len(X))
    y = np.searchsorted(np.quantile(latent, np.arange(1, k) / k), latent)
    return Simulated(f"{shape.__name__}, {k} classes, {n} × {d}", X[:n], y[:n], X[n:], y[n:], 1.0)


def simulate(seed):
    """Any 72 consecutive seeds pair every shape with every twist."""
    rng, shape, twist = np.random.default_rng(seed), SHAPES[seed % 8], TWISTS[seed % 9]
    n, d = round(40 * 50 ** rng.random()), rng.choice([1, 2, 3, 4, 6, 10, 20])
    X = rng.random((n + TEST_ROWS, d))
    truth = shape(rng, d)(X)
    truth = truth / (truth.std() or 1)
    noise = np.exp(rng.uniform(np.log(0.05), np.log(0.7))) * rng.standard_normal(len(X))
    if twist == "uneven":
        noise *= 5 ** (X[:, 0] - 0.5)
    elif twist == "outliers":
        noise *= np.where(rng.random(len(X)) < 0.04, 12, 1)
    elif twist == "skew":
        noise = noise.std() * rng.lognormal(0, 0.9, len(X)) / 1.7
    elif twist == "exact" and truth.any():
        noise *= 0
    y = truth + noise
    if twist == "piles":
        y = np.maximum(y - np.quantile(y, rng.uniform(0.2, 0.7)), 0)
    elif twist == "rounded":
        y = np.round(y / y.std() * rng.uniform(1, 3))
    rows = np.resize(np.arange(2 * n // 3), n) if twist == "duplicates" else np.arange(n)
    name = f"{shape.__name__}, {twist}, {n} × {d}"
    effort = STARVED_EFFORT if twist == "starved" else 1.0
    return Simulated(name, X[rows], y[rows], X[n:], y[n:], effort)
