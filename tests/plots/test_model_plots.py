"""The figures show the numbers that the model gives."""

import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.special import expit

import credent
from credent import BNNClassifier, BNNRegressor, plots

X = np.array([[-2.0], [-1.0], [0.5], [1.0], [2.0]])
GRID = np.linspace(-3, 3, 20)
SMALL = {"hidden": [], "prior": 1.0, "chains": 2, "draws": 50, "random_state": 0}
NOT_A_FORMULA = r"cost $\oops$"


@pytest.fixture(scope="module")
def regressor():
    return BNNRegressor(method="hmc", warmup=100, **SMALL).fit(X, np.hstack([X, -X]))


@pytest.fixture
def plane():
    """No estimator: its two draws of the logit are x₁ ± x₂."""

    def logits(X):
        first, second = np.asarray(X).T
        return np.array([[first + second, first - second]])

    def probabilities(X):
        chance = expit(np.asarray(X)[:, 0] + 2 * np.asarray(X)[:, 1])
        return np.column_stack([1 - chance, chance])

    return SimpleNamespace(function_draws=logits, predict_proba=probabilities)


def test_prior_functions_need_no_fit(ax):
    model = BNNRegressor(hidden=[4], prior=1.0, random_state=0)
    assert plots.prior_functions(model, GRID[::-1], n=3, ax=ax) is ax
    drawn = [line.get_ydata() for line in ax.lines]
    assert np.allclose(drawn, model.prior_functions(GRID[:, None], 3))


def test_posterior_functions_are_draws_in_their_chain_s_colour(regressor, ax):
    assert plots.posterior_functions(regressor, GRID, n=2, output=1, ax=ax) is ax
    ends = regressor.function_draws(GRID[:, None])[..., 1][:, [0, -1]]
    assert np.allclose([line.get_ydata() for line in ax.lines], ends.reshape(4, -1))
    assert [line.get_color() for line in ax.lines] == ["C0", "C0", "C1", "C1"]


def test_each_chain_has_its_own_band(regressor, ax):
    assert plots.chain_bands(regressor, GRID, ax=ax) is ax
    chains = regressor.function_draws(GRID[:, None])[..., 0]
    for draws, line, band in zip(chains, ax.lines, ax.collections, strict=True):
        assert np.allclose(line.get_ydata(), draws.mean(axis=0))
        top = band.get_paths()[0].vertices[:, 1].max()
        assert top == pytest.approx(np.max(draws.mean(axis=0) + 2 * draws.std(axis=0)))


def test_a_labelled_band_pools_the_chains(regressor, ax):
    plots.chain_bands(regressor, GRID, sds=1, label="reference", ax=ax)
    mean, _, upper = (line.get_ydata() for line in ax.lines)
    pooled = regressor.function_draws(GRID[:, None])[..., 0]
    assert np.allclose(upper - mean, pooled.std(axis=(0, 1)))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["reference"]


def test_trace_plots_take_a_model_or_its_trace(regressor, ax):
    trace = regressor.trace_
    assert plots.potential_energy(regressor, ax=ax) is ax
    assert np.array_equal([line.get_ydata() for line in ax.lines], trace.stats["potential_energy"])
    assert plots.pair_scatter(trace, dims=(2, 0), ax=ax) is ax
    assert np.array_equal(ax.collections[0].get_offsets(), np.concatenate(trace.draws)[:, [2, 0]])


def test_covariance_takes_a_laplace_model_or_a_diagonal(ax):
    model = BNNRegressor(method="laplace", noise=0.1, **SMALL).fit(X, X[:, 0])
    assert plots.covariance(model, ax=ax) is ax
    plots.covariance([1, 2], ax=ax)
    assert np.array_equal(ax.images[0].get_array(), model.laplace_.covariance)
    assert np.array_equal(ax.images[1].get_array(), [[1, 0], [0, 2]])


def test_surfaces_put_each_value_at_its_pixel(plane, ax):
    where = {"X": [[0, 0]], "extent": (0, 4, 0, 2), "resolution": 40, "ax": ax}
    assert plots.decision_surface(plane, **where) is ax
    assert plots.uncertainty_surface(plane, of="logit", **where) is ax
    plots.uncertainty_surface(plane, **where)
    x1, x2 = np.meshgrid(np.arange(0.05, 4, 0.1), np.arange(0.025, 2, 0.05))
    expected = [expit(x1 + 2 * x2), x2, (expit(x1 + x2) - expit(x1 - x2)) / 2]
    assert np.allclose([image.get_array() for image in ax.images], expected)
    assert {image.origin for image in ax.images} == {"lower"}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("surface", [plots.decision_surface, plots.uncertainty_surface])
def test_names_of_columns_and_classes_stay_text(surface):
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(30, 2)), columns=[NOT_A_FORMULA, "b"]
    )
    classes = np.array([NOT_A_FORMULA, "x", "y"])[np.digitize(frame["b"], [-0.5, 0.5])]
    model = BNNClassifier(method="laplace", **SMALL).fit(frame, classes)
    figure = Figure()
    ax = surface(model, frame, classes, resolution=10, ax=figure.subplots())
    figure.savefig(io.BytesIO())
    assert ax.get_xlabel() == NOT_A_FORMULA
    assert sum(len(points.get_offsets()) for points in ax.collections) == 30


def test_a_named_series_serves_a_model_fitted_on_a_frame(ax):
    model = BNNRegressor(method="exact", noise=0.1, **SMALL).fit(pd.DataFrame({"t": X[:, 0]}), X)
    assert plots.chain_bands(model, pd.Series(GRID, name="t"), ax=ax).get_xlabel() == "t"


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda model: plots.chain_bands(model, np.ones((5, 2))), "single input"),
        (lambda model: plots.posterior_functions(model, GRID, output=2), "from 0 to 1"),
        (lambda model: plots.pair_scatter(model, dims=(0, 99)), "dims"),
        (lambda model: plots.covariance(model), "Laplace fit"),
        (lambda model: plots.decision_surface(model, X), "two columns"),
        (lambda model: plots.decision_surface(model, [[0, 0]], extent=(1, 0, 0, 1)), "extent"),
        (lambda _: plots.potential_energy(BNNRegressor()), "fit it"),
    ],
)
def test_bad_arguments_are_named(regressor, draw, message):
    with pytest.raises(ValueError, match=message):
        draw(regressor)


def test_a_pytorch_posterior_can_be_drawn_too(ax):
    torch = pytest.importorskip("torch")
    options = {"optimise": True, "prior": 1.0, "chains": 2, "draws": 20, "seed": 0}
    line = credent.torch.fit(torch.nn.Linear(1, 1), X, X[:, 0], likelihood="gaussian", **options)
    plots.chain_bands(line, GRID, ax=ax)
    assert np.allclose(ax.lines[0].get_ydata(), line.function_draws(GRID[:, None])[0].mean(axis=0))
    assert plots.potential_energy(line, ax=ax) is ax

    points, classes = np.hstack([X, X**2]), X[:, 0] > 0
    split = credent.torch.fit(
        torch.nn.Linear(2, 1), points, classes, likelihood="bernoulli", **options
    )
    plots.decision_surface(split, points, classes, resolution=5, ax=ax)
    plots.uncertainty_surface(split, points, resolution=5, ax=ax)
    chances, sds = (image.get_array() for image in ax.images)
    assert np.all(chances[:, 0] < chances[:, -1])
    assert np.all(sds > 0)
