import numpy as np
import pytest
from support.estimators import alloys, regressor

from credent import plots


@pytest.fixture(scope="module")
def model():
    X, strength = alloys(60)
    return regressor().fit(X, strength + X["heat"] * X["annealed"] / 10)


def test_bars_are_the_largest_effects_in_order(model):
    table, ax = model.effects().droplevel("target"), plots.effects(model, n=4)
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names == table.effect.drop("annealed^2").abs().nlargest(4).index.tolist()
    assert [bar.get_width() for bar in ax.patches] == table.effect[names].tolist()


def test_an_interactions_lines_differ_in_slope_by_twice_its_effect(model):
    ax = plots.interaction(model, ("annealed", "heat"))
    low, high = (np.diff(bars.lines[0].get_ydata())[0] for bars in ax.containers)
    effect = model.effects().effect["y", "heat:annealed"]
    assert (high - low) / 2 == pytest.approx(effect, rel=0.15)
    assert ax.get_xlabel() == "heat"
    with pytest.raises(ValueError, match="such as"):
        plots.interaction(model, ("heat", "colour"))
