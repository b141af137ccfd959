"""A few whole values are taken as rounded measurements."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.estimators import TINY, regressor, wave

from credent import load

X, Y = wave(200, noise=0.3)
RATING = (5 + 2 * Y).round()
AUTOMATIC = {**TINY, "hidden": "auto"}


def fitted_values(model):
    problem = model._fitted.problem
    return problem.targets.scale.decode(problem.data.targets)


@pytest.mark.parametrize("likelihood", ["gaussian", "student", "lognormal"])
def test_only_the_rating_is_spread_and_a_saved_model_says_so(likelihood, tmp_path):
    y = pd.DataFrame({"stars": np.where(np.arange(200) % 9, RATING, np.nan), "mass": np.exp(Y)})
    model = regressor(**AUTOMATIC, likelihood=likelihood).fit(X, y)
    shifts = fitted_values(model) - y
    assert_array_equal(shifts.isna(), y.isna())
    assert shifts["stars"].abs().max() <= 0.5
    # The sd of 177 uniform values has a relative standard error of 3.4%.
    assert shifts["stars"].std() == pytest.approx(12**-0.5, rel=0.12)
    assert_allclose(shifts["mass"], 0, atol=1e-12)

    model.save(tmp_path / "model")
    (note,) = [note for note in load(tmp_path / "model").diagnostics_.notes if "rounded" in note]
    assert "'stars'" in note


@pytest.mark.parametrize(
    ("y", "settings", "y_err"),
    [
        (5 + Y, {}, None),
        ((50 * Y).round(), {}, None),
        (10 * RATING, {}, None),
        (1.0 * (Y > 0), {}, None),
        (RATING[:12], {}, None),
        (RATING, {"hidden": [3]}, None),
        (RATING, {"noise": 0.5}, None),
        (RATING, {"method": "exact"}, None),
        (RATING, {}, 0.5),
        (RATING - RATING.min() + 1e-9, {"likelihood": "lognormal"}, None),
    ],
)
def test_otherwise_the_values_stay(y, settings, y_err):
    model = regressor(**AUTOMATIC | settings).fit(X[: len(y)], y, y_err=y_err)
    assert_allclose(fitted_values(model)[:, 0], y, atol=1e-12)


@pytest.mark.filterwarnings("error")
def test_added_rows_leave_the_earlier_ones_alone():
    model = regressor(**AUTOMATIC, warm_start=True).fit(X[:150], RATING[:150])
    before = fitted_values(model)
    assert_array_equal(fitted_values(model.fit(X, RATING))[:150], before)
