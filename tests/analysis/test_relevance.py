import numpy as np
import pytest
from support.posteriors import LinearDraws

from credent._analysis.effects import effect
from credent._analysis.relevance import relevance
from credent._encoding.inputs import InputEncoding
from credent._encoding.scaling import Scaling
from credent._model import Data
from credent._model.scale import Scale, Scales

X = np.random.default_rng(0).standard_normal((5000, 4))
COLUMNS = {"idle": [0], "pair": [1, 2], "main": [3]}


def slopes(mean, sd):
    return np.random.default_rng(1).normal(mean, sd, (2, 100, 4))[..., None]


def test_a_linear_model_gives_shares_of_variance():
    table = relevance(LinearDraws(slopes([0, 1, 1, 2], 0), noise=2.0), Data(X, X[:, :1]), COLUMNS)
    assert list(table.index) == ["main", "pair", "idle"]
    # A mean of 1,024 squared Gaussians has a relative error of 4.4%, and the total adds 2.7%.
    assert table["relevance"].to_numpy() == pytest.approx([0.4, 0.2, 0], rel=0.16)


def test_intervals_show_what_the_posterior_does_not_know():
    table = relevance(
        LinearDraws(slopes([1, 0, 0, 1], [0, 0, 0, 0.5]), noise=5.0), Data(X, X[:, :1]), COLUMNS
    )
    widths = table["upper"] - table["lower"]
    assert widths["main"] > 5 * widths["idle"] > 0


def test_a_column_that_decides_the_class_takes_all():
    table = relevance(LinearDraws(slopes([0, 0, 0, 100], 0.01)), Data(X, X[:, :1])[:30], COLUMNS)
    assert table["relevance"].to_numpy() == pytest.approx([1, 0, 0], abs=0.1)


def test_an_effect_is_in_the_users_units():
    encoding = InputEncoding.learn(10 * X + 50, Scaling())
    column, scale = encoding.columns[3], Scales((Scale(unit=7.0),))
    posterior = LinearDraws(slopes([1, 1, 1, 2], [0, 0, 0, 0.1]), noise=1.0)
    curve = effect(posterior, encoding.encode(10 * X + 50), column, [3], scale)
    assert (curve.grid.min(), curve.grid.max()) == (column.low, column.high)
    slope = np.polyfit(curve.grid, curve.centre[:, 0], 1)[0]
    assert slope == pytest.approx(7 * np.median(posterior.weights[:, :, 3]) / column.scale)
    widths = (curve.upper - curve.lower)[:, 0]
    assert widths[0] > 5 * widths[16] > 0
