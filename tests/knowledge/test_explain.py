"""`explain`, against Shapley values from their definition."""

from itertools import permutations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from support.estimators import alloys, automatic

from credent import BNNClassifier, BNNRegressor, plots
from credent._analysis import explanation


def by_definition(predict, row, X):
    cache = {}

    def coalition_value(known):
        if known not in cache:
            cache[known] = predict(X.assign(**{name: row[name] for name in known})).mean(axis=0)
        return cache[known]

    orders = list(permutations(X))
    before = {name: [frozenset(order[: order.index(name)]) for order in orders] for name in X}
    return np.array(
        [
            np.mean([coalition_value(x | {name}) - coalition_value(x) for x in before[name]], 0)
            for name in X
        ]
    )


def table(n_rows, n_columns):
    X = pd.DataFrame(
        np.random.default_rng(0).random((n_rows, n_columns)), columns=list("abcdef")[:n_columns]
    )
    return X, 4 * X.a * X.b + X.c**2 + 2 * X.a * X.b * X.c + np.random.default_rng(1).normal(
        0, 0.03, n_rows
    )


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "link"), [(60, 3, np.exp), (240, 3, None), (60, 6, None)]
)
def test_it_matches_exact_shapley_values(n_rows, n_columns, link):
    X, y = table(n_rows, n_columns)
    model = automatic(likelihood="lognormal" if link else "auto").fit(X, link(y / 2) if link else y)
    parts, expected = model.explain(X[3:5]), by_definition(model.predict, X.iloc[4], X)
    np.testing.assert_allclose(parts.values[1], expected, atol=0.02 * model.predict(X).std())
    np.testing.assert_allclose(parts.base + parts.values.sum(axis=1), model.predict(X[3:5]))
    assert (parts.lower <= parts.values).all() and (parts.values <= parts.upper).all()
    assert parts.columns == list(X)


def test_a_linear_models_intervals_are_those_of_its_slopes():
    X, y = table(40, 3)
    model = BNNRegressor(hidden=[], method="exact", noise=0.5, random_state=0).fit(X, y)
    parts, offsets = model.explain(X[:1]), (X.iloc[0] - X.mean()).to_numpy()
    sds = model.function_gradients(X[:1]).std(axis=(0, 1))[0] * np.abs(offsets)
    np.testing.assert_allclose((parts.upper - parts.lower)[0], 3.29 * sds, rtol=0.3)


def test_classes_are_explained_in_probability_with_one_value_per_column():
    X, y = alloys()
    grades = pd.Categorical.from_codes(
        np.digitize(y, [55, 75]), ["low", "fair", "best"], ordered=True
    )
    model = BNNClassifier(ordered=True, effort=0.05, random_state=0).fit(X, grades)
    rows = X[:2].assign(metal=["zinc", "lead"], heat=[600, np.nan])
    parts = model.explain(rows)
    assert parts.values.shape == (2, 5, 3) and parts.outputs == list(model.classes_)
    np.testing.assert_allclose(parts.base + parts.values.sum(axis=1), model.predict_proba(rows))
    assert parts.values[0, 1, 0] > 0.05 > -0.05 > parts.values[0, 1, 2]
    ax = plots.explanation(parts, 0, 0)
    assert "metal = zinc" in [label.get_text() for label in ax.get_yticklabels()]
    assert sorted(bar.get_width() for bar in ax.patches) == sorted(parts.values[0, :, 0])
    plt.close("all")


def test_its_evaluations_grow_linearly_with_the_columns():
    rows, shares = np.arange(50), np.full(50, 0.02)
    counts = [len(explanation._coalitions(n, rows, shares).masks) for n in (10, 20, 40)]
    assert counts[2] - counts[1] == 2 * (counts[1] - counts[0])
