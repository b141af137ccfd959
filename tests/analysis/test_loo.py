import numpy as np
import pytest
from scipy import special, stats
from support.posteriors import LinearDraws, conjugate, linear_posterior

from credent import BNNRegressor
from credent._analysis.loo import loo
from credent._models import Data


def by_refitting(X, y, noise):
    """Each row's predictive distribution, from a linear regression on the others."""
    fits = [linear_posterior(np.delete(X, i, 0), np.delete(y, i), noise) for i in range(len(y))]
    moments = np.array([(x @ m, x @ c @ x) for x, (m, c) in zip(X, fits, strict=True)])
    return stats.norm(moments[:, 0], np.sqrt(moments[:, 1] + noise**2))


def test_importance_sampling_matches_refitting():
    posterior, data = conjugate(40, draws=2000)
    y = data.targets[:, 0]
    exact, result = by_refitting(data.inputs, y, 0.3), loo([(1.0, posterior)], data)
    # With 8,000 draws and weights of variance below 1, a row's standard error is under 0.012.
    np.testing.assert_allclose(result.pointwise, exact.logpdf(y), atol=0.05)
    assert result.coverage == pytest.approx(np.mean(abs(exact.cdf(y) - 0.5) < 0.45), abs=1.01 / 40)
    assert result.reliable
    assert "unreliable" not in str(result)


def test_the_exact_method_has_an_exact_score():
    _, data = conjugate(15)
    X, y = data.inputs, data.targets[:, 0]
    model = BNNRegressor(hidden=[], method="exact", prior=1.0, noise=0.3, standardize=False).fit(
        X, y
    )
    expected = by_refitting(np.column_stack([X, np.ones(15)]), y, 0.3).logpdf(y)
    np.testing.assert_allclose(model.loo().pointwise, expected, atol=1e-5)
    assert model.loo().reliable


def test_scores_are_in_the_targets_units():
    _, data = conjugate(10)
    scores = [
        BNNRegressor(method="exact").fit(data.inputs, unit * data.targets).loo().pointwise
        for unit in (100, 1)
    ]
    np.testing.assert_allclose(np.subtract(*scores), -np.log(100))


def test_rows_that_decide_their_own_fit_are_called_unreliable():
    posterior, data = conjugate(3, noise=0.01)
    result = loo([(1.0, posterior)], data)
    assert not result.reliable
    assert "unreliable" in str(result)
    assert "Use cross-validation" in str(result)


@pytest.mark.parametrize("weights", [np.ones((2, 50, 3, 1)), np.arange(9.0).reshape(1, 3, 3, 1)])
def test_a_point_or_a_handful_of_draws_gives_no_score(weights):
    result = loo([(1.0, LinearDraws(weights, 0.3))], conjugate(10)[1])
    assert not result.reliable
    assert "no leave-one-out score" in str(result)


def test_classes_match_quadrature():
    rng = np.random.default_rng(0)
    x = rng.standard_normal(50)
    y = rng.random(50) < special.expit(x)
    slopes = np.linspace(-5, 5, 20_001)
    terms = special.log_expit(slopes[:, None] * x * (2 * y - 1))
    joint = stats.norm.logpdf(slopes) + terms.sum(axis=1)
    exact = special.logsumexp(joint) - special.logsumexp(joint[:, None] - terms, axis=0)
    draws = rng.choice(slopes, (1, 4000, 1, 1), p=special.softmax(joint))
    result = loo([(1.0, LinearDraws(draws))], Data(x[:, None], y[:, None].astype(int)))
    np.testing.assert_allclose(result.pointwise, exact, atol=0.04)
    assert result.coverage is None


def test_of_too_many_rows_some_are_scored_in_their_places(monkeypatch):
    _, data = conjugate(15)
    model = BNNRegressor(hidden=[], method="exact", noise=0.3).fit(data.inputs, data.targets[:, 0])
    whole = model.loo().pointwise
    monkeypatch.setattr("credent._fitting.fit.MAX_LEFT_OUT", 6)
    some = model.loo().pointwise
    scored = ~np.isnan(some)
    assert np.count_nonzero(scored) == 6
    np.testing.assert_allclose(some[scored], whole[scored])
