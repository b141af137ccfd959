import numpy as np
import pytest
from support.posteriors import LinearDraws

from credent import BNNRegressor, Space
from credent._analysis.relevance import relevance
from credent._analysis.unexplained import Unexplained
from credent._models import Data

X = np.random.default_rng(0).standard_normal((5000, 4))
COLUMNS = {"idle": [0], "pair": [1, 2], "main": [3]}


def slopes(mean, sd):
    return np.random.default_rng(1).normal(mean, sd, (2, 100, len(mean)))[..., None]


def shares(posterior, inputs=X, columns=COLUMNS, squared_error=0.0):
    """The noise is stated, and 1,000 held-out rows have this squared error."""
    errors, rows = np.full((1000, 1), squared_error), np.arange(1000)
    noise = posterior.noise and np.square([posterior.noise])
    unexplained = Unexplained(len(inputs), noise, errors, np.ones(1000), rows)
    strengths = np.mean(posterior.weights**2, axis=(0, 1, 3))
    return relevance(posterior, Data(inputs, inputs[:, :1]), columns, strengths, unexplained)


def test_a_linear_model_gives_shares_of_variance():
    table = shares(LinearDraws(slopes([0, 1, 1, 2], 0), noise=2.0))
    assert list(table.index) == ["main", "pair", "idle"]
    # A mean of 2,048 squared Gaussians has a relative error of 3.1%, and the total adds 1.9%.
    assert table["relevance"].to_numpy() == pytest.approx([0.4, 0.2, 0], rel=0.11)


def test_intervals_show_what_the_posterior_does_not_know():
    table = shares(LinearDraws(slopes([1, 0, 0, 1], [0, 0, 0, 0.5]), noise=5.0))
    widths = table["upper"] - table["lower"]
    assert widths["main"] > 5 * widths["idle"] > 0


def test_intervals_allow_for_the_rows_being_a_sample():
    posterior, rng = LinearDraws(slopes([0, 1, 1, 2], 0), noise=2.0), np.random.default_rng(2)
    tables = [shares(posterior, rng.standard_normal((60, 4))).loc["main"] for _ in range(40)]
    # 90% of 40 is 36, with an sd of 1.9.
    assert sum(row["lower"] <= 0.4 <= row["upper"] for row in tables) >= 31


def test_held_out_error_beyond_the_noise_could_belong_to_any_column():
    posterior = LinearDraws(slopes([0, 1, 1, 2], 0), noise=2.0)
    right, wrong = (shares(posterior, squared_error=x) for x in (4.0, 7.0))
    assert right.loc["idle", "upper"] == pytest.approx(0)
    # The excess is 0.3 of the variance. The 95% point of 200 uniform draws has an error of 3.4%.
    assert wrong.loc["idle", "upper"] == pytest.approx(0.9 * 0.3, rel=0.12)
    assert wrong.loc["main", "lower"] < right.loc["main", "lower"] - 0.15
    assert wrong["relevance"].equals(right["relevance"])


@pytest.mark.parametrize("noise", [0, "varying"])
def test_an_input_that_few_runs_hide_is_not_called_irrelevant(noise):
    runs = Space(dict.fromkeys("abc", (-np.pi, np.pi))).sample(60, seed=3)
    ishigami = np.sin(runs.a) * (1 + 0.1 * runs.c**4) + 7 * np.sin(runs.b) ** 2
    table = BNNRegressor(noise=noise, effort=0.3, random_state=0).fit(runs, ishigami).relevance()
    assert table.loc["b", "upper"] > 0.3  # its index is 0.44


def test_correlated_columns_that_cancel_stay_below_one():
    twins = X[:, :1] + 0.05 * X
    table = shares(LinearDraws(slopes([20, 0, 0, -20], 0), noise=0.1), twins)
    assert table["upper"].max() <= 1
    assert table.loc[["idle", "main"], "relevance"].min() > 0.5


def test_a_column_that_decides_the_class_takes_all():
    table = shares(LinearDraws(slopes([0, 0, 0, 100], 0.01)), X[:30])
    assert table["relevance"].to_numpy() == pytest.approx([1, 0, 0], abs=0.1)


def test_a_wide_table_costs_a_fixed_number_of_passes(monkeypatch):
    weights, passes = np.r_[np.full(198, 0.1), 1, 2], []
    posterior = LinearDraws(slopes(weights, 0)[:1, :4], noise=1.0)
    raw = posterior.raw
    monkeypatch.setattr(posterior, "raw", lambda *args: passes.append(1) or raw(*args))
    wide = np.random.default_rng(0).standard_normal((2000, 200))
    table = shares(posterior, wide, {f"x{i}": [i] for i in range(200)})
    assert len(passes) < 60
    expected = np.sort(weights**2)[::-1] / (1 + weights @ weights)
    assert table["relevance"].to_numpy() == pytest.approx(expected, rel=0.25)
