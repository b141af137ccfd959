"""The baselines' errors are possible ones, and every display gives the same figures."""

import re

import numpy as np
import pandas as pd
import pytest
from support.estimators import automatic

from credent._analysis.display import significant


@pytest.fixture(scope="module")
def viscosities():
    """One target spans ten decades, and the other is not on a log scale."""
    rng = np.random.default_rng(0)
    X = rng.random((60, 2))
    y = pd.DataFrame({"viscosity": 10 ** (10 * X[:, 0] ** 3 + rng.normal(0, 0.2, 60))})
    y["density"] = 5 + X[:, 1] + rng.normal(0, 0.1, 60)
    return automatic().fit(X, y), y


def test_the_plain_mean_is_the_average_of_the_values(viscosities):
    model, y = viscosities
    held_out = model.diagnostics_.held_out
    # Leaving out an eighth of the rows moves the mean a little.
    assert held_out.mean.rmse == pytest.approx(y.std(ddof=0), rel=0.05)
    assert (held_out.linear.rmse < y.max()).all()


def test_only_a_target_on_a_log_scale_has_an_error_factor(viscosities):
    model, y = viscosities
    held_out = model.diagnostics_.held_out
    assert np.log(held_out.mean.error_factor[0]) == pytest.approx(np.log(y.viscosity).std(), 0.05)
    assert np.isnan(held_out.error_factor[1])
    assert f"× {significant(held_out.error_factor[0])}" in held_out._repr_html_()


def test_the_plain_mean_of_counts_follows_the_exposure():
    rng = np.random.default_rng(0)
    hours = rng.uniform(10, 1000, 60)
    model = automatic(likelihood="count", effort=0.05)
    model.fit(rng.random((60, 1)), rng.poisson(hours), exposure=hours)
    # The RMSE of 60 rows has an error of about 11%.
    assert model.diagnostics_.held_out.mean.rmse == pytest.approx(hours.mean() ** 0.5, rel=0.3)


def test_with_run_outs_the_report_gives_the_verdicts_figures(tmp_path):
    rng = np.random.default_rng(0)
    stress = rng.uniform(0, 1, (50, 1))
    life = 10 ** (4.5 + 4 * (1 - stress[:, 0]) ** 2 + rng.normal(0, 0.15, 50))
    model = automatic(likelihood="lognormal", effort=0.1)
    model.fit(stress, np.minimum(life, 1e7), censored=1 * (life > 1e7))
    model.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    said = re.search(r"a factor of ([\d.]+), against ([\d.]+) for a linear", page).groups()
    assert list(map(float, re.findall(r"× ([\d.]+)</dd>", page))) == list(map(float, said))
    assert "RMSE" not in page
