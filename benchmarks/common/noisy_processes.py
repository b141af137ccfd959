"""Random processes whose inputs scatter and whose results are noisy. A seed names one.

There are 2 to 6 inputs on the unit interval. Each scatters by an sd of up to 4% of it, and in half
of the processes the last is uncontrolled. A result is a quadratic, a Gaussian peak or a smooth sum
of sinusoids, with noise of 3% to 20% of its sd. There are 8 to 20 runs for each input.
"""

import numpy as np
import pandas as pd
from scipy import stats

from credent import Space

TRUTH_SAMPLES = 2**14


def quadratic(rng, d):
    centre, root = rng.uniform(0.2, 0.8, d), np.eye(d) + rng.normal(0, 0.35, (d, d))
    return lambda X: -np.sum(((X - centre) @ root) ** 2, axis=1)


def peak(rng, d):
    bowl = quadratic(rng, d)
    return lambda X: np.exp(4 * bowl(X) / d)


def waves(rng, d):
    frequencies, phases = rng.normal(0, 2.5 / d**0.5, (d, 5)), rng.uniform(0, 2 * np.pi, 5)
    return lambda X: np.cos(X @ frequencies + phases).sum(axis=1)


class NoisyProcess:
    def __init__(self, seed, n_results, n_inputs=None):
        self._rng = rng = np.random.default_rng([seed, 5])
        d = n_inputs or rng.integers(2, 7)
        self._functions = [rng.choice([quadratic, peak, waves])(rng, d) for _ in range(n_results)]
        self._names, self._has_uncontrolled = [f"x{i}" for i in range(d)], rng.random() < 0.5
        self.controlled = self._names[: d - self._has_uncontrolled]
        self._sds = np.r_[
            rng.uniform(0.005, 0.04, len(self.controlled)), [0.12] * self._has_uncontrolled
        ]
        self._noise = self.truth(rng.random((4096, d))).std(axis=0) * rng.uniform(
            0.03, 0.2, n_results
        )
        self._scores = stats.norm.ppf(stats.qmc.Sobol(d, rng=0).random(TRUTH_SAMPLES))
        inputs = dict.fromkeys(self._names, stats.norm(0.5, 0.12)) | dict.fromkeys(
            self.controlled, (0, 1)
        )
        self.space = Space(inputs, scatter=dict(zip(self.controlled, self._sds, strict=False)))

    def truth(self, X):
        return np.column_stack([function(X) for function in self._functions])

    def runs(self):
        d = len(self._names)
        X = stats.qmc.LatinHypercube(d, rng=self._rng).random(d * self._rng.integers(8, 21))
        y = self._rng.normal(self.truth(X), self._noise)
        return pd.DataFrame(X, columns=self._names), pd.DataFrame(y).add_prefix("y")

    def limits(self):
        """Put a lower limit on the first result, and an upper one on the second.

        Each lets through 30% to 70% of the settings that the earlier one leaves.
        """
        values, limits = self.truth(self._rng.random((4096, len(self._names)))).T, {}
        low = np.quantile(values[0], self._rng.uniform(0.3, 0.7))
        limits["y0"] = low, None
        if len(values) > 1:
            limits["y1"] = (
                None,
                np.quantile(values[1, values[0] > low], self._rng.uniform(0.3, 0.7)),
            )
        return limits

    def rare_failure(self):
        """Return a setting, a limit that 0.1% to 10% of its runs fail, and their exact share."""
        at = pd.DataFrame(
            self._rng.uniform(0.2, 0.8, (1, len(self.controlled))), columns=self.controlled
        )
        values = self._around(at.to_numpy()[0])[:, 0]
        depth = stats.norm.isf(10 ** self._rng.uniform(-3, -1))
        limits = {"y0": (values.mean() - depth * np.hypot(values.std(), self._noise[0]), None)}
        return at, limits, 1 - self.probabilities(at, limits)[0]

    def probabilities(self, settings, limits):
        """Return the true probability of meeting the limits at each setting."""
        ends = np.tile([-np.inf, np.inf], (len(self._noise), 1))
        for name, pair in limits.items():
            ends[int(name[1:])] = np.where(pd.isna(list(pair)), [-np.inf, np.inf], pair)
        shares = (
            stats.norm.cdf(ends.T[:, None], self._around(x), self._noise)
            for x in settings.to_numpy()
        )
        return np.array([np.prod(up_to - below, axis=1).mean() for below, up_to in shares])

    def _around(self, setting):
        return self.truth(np.r_[setting, [0.5] * self._has_uncontrolled] + self._sds * self._scores)
