"""Test functions on the unit cube, to minimise, as Surjanovic and Bingham's library states them."""

import numpy as np

HARTMANN_DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
HARTMANN_RATES = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
HARTMANN_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def branin(x):
    a, b = 15 * x[:, 0] - 5, 15 * x[:, 1]
    valley = b - 5.1 * (a / (2 * np.pi)) ** 2 + 5 * a / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def hartmann(x):
    distances = np.sum(HARTMANN_RATES * (x[:, None] - HARTMANN_CENTRES) ** 2, axis=-1)
    return -np.exp(-distances) @ HARTMANN_DEPTHS


def branin_currin(x):
    a, b = x.T
    ratio = np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)
    return np.column_stack([branin(x), -np.expm1(-0.5 / np.maximum(b, 1e-12)) * ratio])


def six_hump_camel(x):
    a, b = 4 * x[:, 0] - 2, 2 * x[:, 1] - 1
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + 4 * (b**2 - 1) * b**2


def ackley(x):
    z = 7 * x - 3
    ripples = np.exp(np.cos(2 * np.pi * z).mean(axis=1))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(z**2, axis=1))) - ripples


def styblinski_tang(x):
    z = 10 * x - 5
    return np.sum(z**4 - 16 * z**2 + 5 * z, axis=1) / 2
