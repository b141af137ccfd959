import numpy as np
import pytest
from matplotlib import pyplot as plt
from scipy import stats

from credent import mc, plots


def test_convergence_shows_the_mean_and_sd_of_the_repeats(ax):
    assert plots.convergence([10, 100], [[1, 2, 3], [4, 4, 4]], truth=5, ax=ax) is ax
    assert np.allclose(ax.collections[0].get_segments(), [[[10, 1], [10, 3]], [[100, 4], [100, 4]]])
    assert list(ax.lines[-1].get_ydata()) == [5, 5]
    with pytest.raises(ValueError, match="repeats"):
        plots.convergence([10, 100], [1, 2], ax=ax)


def test_the_envelope_separates_accepted_from_rejected_points(ax):
    result = mc.rejection_sample(stats.norm.logpdf, stats.cauchy(), 200, log=True, seed=0)
    assert plots.rejection_envelope(result, limits=(-5, 5), ax=ax) is ax
    target, _, envelope = (line.get_ydata() for line in ax.lines)
    assert np.all(target <= envelope)
    accepted, rejected = (points.get_offsets().T for points in ax.collections)
    assert np.array_equal(accepted[0], result.samples)
    assert np.all(rejected[1] > stats.norm.pdf(rejected[0]))


def test_without_axes_each_call_gets_a_new_figure():
    plt.switch_backend("agg")
    first, second = (plots.convergence([10], [[1, 2]]).figure for _ in range(2))
    plt.close("all")
    assert first is not second
