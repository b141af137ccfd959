import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.estimators import TINY, alloys, classifier, regressor, wave

from credent import MCLMC
from credent._fitting import fit

QUICK = {**TINY, "method": MCLMC(n_steps=10), "warmup": 40}
# test_measurements.py checks this on the density, and under the exact method.
NOT_BIT_FOR_BIT = {"check_sample_weight_equivalence_on_dense_data": "Draws are random."}


@parametrize_with_checks(
    [regressor(**QUICK), classifier(**QUICK)], expected_failed_checks=lambda _: NOT_BIT_FOR_BIT
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_cross_validation_takes_frames_and_errors_and_skips_the_diagnostics(monkeypatch):
    monkeypatch.setattr(fit, "diagnose_fit", lambda *_, **__: pytest.fail("diagnosed"))
    X, y = alloys()
    scores = cross_val_score(regressor(), X, y, cv=2, params={"y_err": np.full(len(y), 0.5)})
    assert scores.min() > 0.9


def test_a_search_over_a_pipeline_finds_the_better_model():
    pipeline = make_pipeline(PolynomialFeatures(), regressor(hidden=[], method="exact"))
    search = GridSearchCV(pipeline, {"polynomialfeatures__degree": [1, 5]}, cv=2).fit(*wave())
    assert search.best_params_ == {"polynomialfeatures__degree": 5}


@pytest.mark.parametrize("method", ["auto", "laplace"])
def test_a_pickle_keeps_the_fit_and_a_clone_drops_it(method):
    X, y = alloys()
    model = regressor(**TINY, method=method).fit(X, y)
    expected, verdict = model.predict(X), str(model.diagnostics_)

    copy = pickle.loads(pickle.dumps(model))

    assert_array_equal(copy.predict(X), expected)
    assert str(copy.diagnostics_) == verdict
    assert not hasattr(clone(model), "trace_")


def test_a_notebook_can_show_the_estimator_before_and_after_a_fit():
    model = regressor(**TINY)
    assert "BNNRegressor" in model._repr_html_()
    assert "BNNRegressor" in model.fit(*wave())._repr_html_()
