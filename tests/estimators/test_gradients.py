"""`function_gradients` against differences of `function_draws`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support.estimators import TINY, automatic, classifier, regressor

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "heat": RNG.uniform(300, 900, 260),
        "dose": 10 ** RNG.uniform(-3, 2, 260),
        "metal": RNG.choice(["tin", "zinc"], 260),
        "grain": np.where(np.arange(260) % 9 == 8, np.nan, RNG.random(260)),
    }
)
Y = np.sin(X.heat / 15) + X.heat / 200 + np.log10(X.dose) / 3 + 2 + RNG.normal(0, 0.05, 260)
NEW = X[:4].assign(dose=[0.01, 0.5, 7, 900], metal=["tin", "zinc", "gold", "tin"])
CASES = {
    "ensemble": (automatic(effort=0.1), Y),
    "log scale": (regressor(**TINY, likelihood="lognormal"), np.exp(Y)),
    "bounds": (regressor(**TINY, bounds=(5, None)), Y.clip(lower=5)),
    "counts": (regressor(**TINY, likelihood="count"), Y.round()),
    "two targets": (regressor(**TINY), np.column_stack([Y, -50 * Y])),
    "linearised": (regressor(**TINY, method="laplace"), Y),
    "classes": (classifier(**TINY), np.digitize(Y, [4, 5])),
}


@pytest.mark.parametrize("case", CASES)
def test_each_draws_slope_in_the_users_units(case, monkeypatch):
    def equal_weights(problem, members, earlier):
        return dict.fromkeys(members, 1 / len(members)), None

    monkeypatch.setattr("credent._fitting.steps.weigh", equal_weights)
    model, y = CASES[case]
    gradients = model.fit(X, y).function_gradients(NEW)
    assert case != "ensemble" or len(model._fit.ensemble.members) == 3
    assert np.isnan(gradients[:, :, :, 2]).all()
    for position, name in ((0, "heat"), (1, "dose"), (3, "grain")):
        step = {"heat": 0.15, "dose": 0.005 * NEW.dose.to_numpy(), "grain": 0.0015}[name]
        ahead, behind = (
            model.function_draws(NEW.assign(**{name: NEW[name] + x})) for x in (step, -step)
        )
        steps = np.reshape(step, (-1, *[1] * (ahead.ndim - 3)))
        # Draws are float32, and at a bound a step can straddle the kink.
        close = np.isclose(
            2 * steps * gradients[:, :, :, position],
            ahead - behind,
            rtol=0.01,
            atol=3e-6 * np.abs(ahead).max(),
        )
        assert close.mean() >= (0.95 if case == "bounds" else 1)
        assert np.any(ahead != behind)


def test_a_missing_value_has_no_slope_but_its_neighbours_do():
    model = regressor(**TINY).fit(X, Y)
    gradients = model.function_gradients(NEW.assign(heat=np.nan, grain=np.nan))
    assert gradients.shape == (2, 8, 4, 4)
    assert_allclose(np.isnan(gradients).mean(axis=(0, 1, 2)), [1, 0, 1, 1])
