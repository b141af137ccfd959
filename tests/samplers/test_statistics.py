import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from credent._inference.sampling.statistics import ess, rhat


@pytest.mark.parametrize("shape", [(2, 4), (3, 7), (16, 25), (4, 12), (4, 301)])
def test_rhat_and_ess_are_arvizs(shape):
    """On chains that alternate, mix, crawl, disagree, repeat values, or hold a NaN."""
    noise = np.random.default_rng(0).normal(size=(8, *shape))
    kinds = [lfilter([1], [1, -memory], noise) for memory in (-0.8, 0, 0.5, 0.99)]
    kinds += [
        noise + np.arange(shape[0])[:, None],
        noise.round(1),
        np.where(noise > 2, np.nan, noise),
    ]
    quantities = np.concatenate(kinds)
    draws = np.moveaxis(quantities, 0, -1)
    np.testing.assert_allclose(rhat(draws), array_stats.rhat(quantities), rtol=1e-9)
    np.testing.assert_allclose(ess(draws), array_stats.ess(quantities), rtol=1e-9)
