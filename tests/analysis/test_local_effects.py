import numpy as np
import pytest
from support.posteriors import LinearDraws

from credent._analysis.local_effects import local_effect
from credent._data.inputs import InputEncoding
from credent._data.scaling import Scaling
from credent._models.scale import Scale, Scales

X = np.random.default_rng(0).uniform(40, 60, (500, 2))
IDENTITY = Scales.identity(1)


def first_effect(X, posterior, scales=IDENTITY, transforms=False):
    encoding = InputEncoding.learn(X, Scaling(transforms=transforms))
    return local_effect(
        posterior, encoding.encode(X), encoding.columns[0], encoding.blocks["x0"], scales
    )


def line(n_inputs=2):
    return LinearDraws(np.random.default_rng(1).normal(2, 0.1, (2, 100, n_inputs, 1)), noise=1.0)


def test_an_effect_is_in_the_users_units():
    curve = first_effect(X, line(), Scales((Scale(unit=7.0),)))
    (centre, lower, upper), column = curve.bands[..., 0], curve.column
    assert (curve.grid.min(), curve.grid.max()) == pytest.approx((column.low, column.high))
    slope = np.polyfit(curve.grid, centre, 1)[0]
    assert slope == pytest.approx(7 * np.median(line().weights[:, :, 0]) / column.scale)
    assert (upper - lower)[0] > 5 * (upper - lower).min() > 0


def test_nothing_is_drawn_across_a_gap():
    curve = first_effect(X[np.abs(X[:, 0] - 50) > 4], line())
    (blank,) = np.flatnonzero(np.isnan(curve.bands[0, :, 0]))
    assert curve.grid[blank - 1] < 46
    assert curve.grid[blank + 1] > 54


def test_no_row_is_moved_far_from_the_data():
    class WildAwayFromTheDiagonal(LinearDraws):
        def raw(self, inputs, draws=slice(None)):
            return super().raw(inputs, draws) + 1e3 * (np.ptp(inputs, axis=1) > 1)[:, None]

    twins = X[:, :1] + 0.02 * X
    wild = first_effect(twins, WildAwayFromTheDiagonal(**vars(line())))
    assert wild.bands == pytest.approx(first_effect(twins, line()).bands)


def test_decades_are_spread_evenly():
    curve = first_effect(10 ** (X[:, :1] / 2 - 25), line(), transforms=True)
    assert curve.is_logarithmic
    assert np.diff(np.log10(curve.grid)).max() < 0.5
    assert np.isfinite(curve.bands).all()
