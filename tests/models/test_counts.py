"""A mixture's running sums and its searches must agree with SciPy's cdf at every count."""

import numpy as np
import pytest
from scipy.stats import nbinom

from credent._models.distributions.counts import Counts

# The components' means and size, and the CRPS's tolerance, which is wider where it interpolates.
CASES = {
    "rare": ([0.01, 0.2], 2, 1e-4),
    "long tail": ([3, 40], 0.3, 1e-4),
    "narrow and far from zero": ([5000, 5100], 1e6, 1e-4),
    "a component that would underflow": ([1, 1500], 1e6, 0.02),
    "a tail beyond the longest sum": ([100, 500], 0.1, 0.02),
    "large": ([2e4, 3e4], 20, 1e-3),
}


@pytest.mark.parametrize("case", CASES)
def test_quantiles_and_the_crps(case):
    means, size, tolerance = CASES[case]
    counts = np.arange(100_000)[:, None]
    cdf = nbinom.cdf(counts, size, size / (size + np.array(means))).mean(axis=1, keepdims=True)
    y = np.array([0, means[0] + 0.25, 2 * means[1], 99_999])
    rows = Counts(np.log([means] * len(y)), np.full((len(y), 2), size))
    for q in (1e-4, 0.05, 0.4, 0.95, 0.9999):
        np.testing.assert_array_equal(rows.quantile(q), np.argmax(cdf >= q))
    under = np.clip(y - counts, 0, 1)
    expected = np.sum(under * cdf**2 + (1 - under) * (1 - cdf) ** 2, axis=0)
    np.testing.assert_allclose(rows.squared_tails(y).sum(axis=0), expected, tolerance)
