import numpy as np
import pytest
from scipy.stats import kstest
from support.estimators import TINY, alloys, regressor

from credent._analysis.novelty import Novelty


@pytest.mark.parametrize("columns", [1, 5, 217])
def test_ordinary_rows_rank_evenly(columns):
    rows = np.random.default_rng(0).standard_normal((2000, columns))
    assert kstest(Novelty(rows[:1500])(rows[1500:]), "uniform").statistic < 0.1


def test_a_new_combination_of_familiar_values_stands_out():
    rng = np.random.default_rng(0)
    band = rng.uniform(0, 1, (400, 1)) + rng.normal(0, 0.03, (400, 2))
    model = regressor(**TINY).fit(band, band.sum(axis=1))
    rows = [[0.2, 0.8], [0.5, 0.5]]
    assert not model.outside_range(rows).any()
    across, along = model.novelty(rows)
    assert across == 1
    assert along < 0.7


def test_a_new_category_or_a_first_gap_is_as_novel_as_can_be():
    X, y = alloys()
    model = regressor(**TINY).fit(X, y)
    assert model.novelty(X).mean() < 0.5
    assert (model.novelty(X.assign(metal="gold")) == 1).all()
    assert (model.novelty(X.assign(heat=np.nan)) == 1).all()


def test_replicates_do_not_make_every_other_row_novel():
    rows = np.random.default_rng(0).random((400, 2))
    assert Novelty(rows[:200].repeat(9, axis=0))(rows[200:]).mean() == pytest.approx(0.5, abs=0.1)
    assert Novelty(np.ones((5, 2)))(np.array([[1.0, 1], [1, 2]])).tolist() == [0, 1]
