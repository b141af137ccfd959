"""How `calibrate` matches its arguments, and its summary of many observations."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from credent import BNNRegressor, Space
from credent._estimators.calibration import N_PILOT, _by_target, _Emulator
from credent._estimators.calibration_inputs import read_observed
from credent._estimators.calibration_summary import MAX_PIVOTS

TARGETS = ["u", "v"]
SEEN = pd.DataFrame({"x": [1, 2], "u": [3, 4], "v": [5, 6], "sd": [0.1, 0.2]}, index=["p", "q"])
BY_ROW, BY_TARGET = [[0.1, 0.1], [0.2, 0.2]], [[0.1, 0.2], [0.1, 0.2]]


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (SEEN.sd, BY_ROW),
        (SEEN.sd[::-1], BY_ROW),
        (SEEN[["sd"]].to_numpy(), BY_ROW),
        ({"v": SEEN.sd[::-1], "u": SEEN.sd}, BY_ROW),
        ({"v": 0.2, "u": 0.1}, BY_TARGET),
        (pd.Series({"v": 0.2, "u": 0.1}), BY_TARGET),
        ([[0.1, 0.2]], BY_TARGET),
    ],
)
def test_errors_and_known_inputs_are_matched_by_index_and_name(error, expected):
    data = read_observed(SEEN[TARGETS], error, SEEN[["x"]][::-1], TARGETS)
    assert data.errors.tolist() == expected
    assert data.known.x.tolist() == [1, 2]


def test_a_plain_list_beside_a_square_array_goes_by_target_with_a_warning():
    with pytest.warns(UserWarning, match="one value for each target"):
        data = read_observed(np.eye(2), [0.1, 0.2], SEEN[["x"]], TARGETS)
    assert data.errors.tolist() == BY_TARGET


def test_a_series_of_observations_is_a_column():
    data = read_observed(SEEN.v, SEEN.sd, SEEN[["x"]], TARGETS)
    assert np.isnan(data.values[:, 0]).all()
    assert data.values[:, 1].tolist() == [5, 6]
    assert data.errors[:, 1].tolist() == [0.1, 0.2]


@pytest.mark.parametrize(
    ("observed", "error", "message"),
    [
        (SEEN[TARGETS], [0.1, 0.2], "more than one way"),
        (SEEN[["v"]], SEEN.sd.to_numpy(), "more than one way"),
        (SEEN[["v", "u"]], BY_TARGET, "more than one way"),
        (SEEN[TARGETS], [0.1, 0.2, 0.3], "error has shape"),
        (SEEN[TARGETS], SEEN.sd.set_axis(["r", "s"]), "another index"),
        (SEEN.sd, 0.1, "its name or its index"),
        ({"u": 1, "v": [1, 2]}, 0.1, "as many values"),
    ],
)
def test_what_is_ambiguous_is_refused(observed, error, message):
    with pytest.raises(ValueError, match=message):
        read_observed(observed, error, SEEN[["x"]], TARGETS)


def test_a_summary_of_many_observations_gives_their_posterior():
    def simulate(rows):
        return pd.DataFrame({"u": np.sin(rows.k * rows.x), "v": rows.k + rows.x})

    rng, runs = np.random.default_rng(0), Space({"k": (0, 2), "x": (1, 3)}).sample(40)
    model = BNNRegressor(noise=0, effort=0.25, random_state=0, n_jobs=1).fit(runs, simulate(runs))
    at = pd.DataFrame({"x": rng.uniform(1, 3, 100)})
    observed = (simulate(at.assign(k=1.2)) + rng.normal(0, 0.05, (100, 2))).mask(
        rng.random((100, 2)) < 0.2
    )
    data = read_observed(observed, 0.05, at, TARGETS)
    emulator, complete = (
        _Emulator(model._fitted, Space({"k": (0, 2)}), data.known),
        _by_target(data),
    )
    summaries = emulator.summaries(complete, rng.uniform(0, 2, (N_PILOT, 1)))
    assert sum(len(each.rows) for each in summaries.values()) < MAX_PIVOTS

    grid = np.linspace(1.17, 1.23, 61)[:, None]
    exact, summarised = (softmax(emulator.compare(x, grid)[0]) for x in (complete, summaries))
    assert exact[[0, -1]].max() < 1e-3
    assert np.abs(exact - summarised).sum() / 2 < 0.05  # their total variation distance
