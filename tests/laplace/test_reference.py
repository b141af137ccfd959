"""The float64 reference against SciPy's densities and finite differences."""

import numpy as np
import pytest
from scipy import stats
from support.networks import FAMILIES, name_of, problem

from credent._models import ACTIVATIONS
from credent._models.reference import Pass, ReferenceDensity, forward


def slopes(function, position):
    steps = 1e-6 * np.eye(len(position))
    return np.array([function(position + h) - function(position - h) for h in steps]) / 2e-6


def check_derivatives(model, data, position):
    density = ReferenceDensity(model, data)
    value, gradient = (lambda q, part=part: density.logp_and_grad(q)[part] for part in (0, 1))
    np.testing.assert_allclose(gradient(position), slopes(value, position), atol=1e-6)
    np.testing.assert_allclose(density.hessian(position), slopes(gradient, position), atol=1e-6)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_derivatives_for_each_activation(activation):
    check_derivatives(*problem(FAMILIES[0], activation))


@pytest.mark.parametrize("hidden", [(), (4, 3)])
@pytest.mark.parametrize("family", FAMILIES, ids=name_of)
def test_derivatives_for_each_family(family, hidden):
    check_derivatives(*problem(family, "tanh", hidden))


def test_the_prior_matches_scipy():
    model, data, position = problem(FAMILIES[2], "gelu")
    parameters = model.prior.parameters(position)
    raw = model.family.raw_values(forward(model.network, parameters, data.inputs), parameters)
    z, log_scales = np.split(position, [len(parameters)])
    expected = stats.norm(0, model.prior.sd).logpdf(z).sum()
    expected += (stats.halfnorm.logpdf(np.exp(log_scales)) + log_scales).sum()
    expected += model.family.log_likelihood(raw, data).sum()
    assert ReferenceDensity(model, data).logp_and_grad(position)[0] == pytest.approx(expected)


def test_jacobian_matches_differences():
    model, data, position = problem(FAMILIES[-1], "silu")
    network, weights = model.network, position[: model.network.n_weights]
    expected = slopes(lambda w: forward(network, w, data.inputs), weights).transpose(1, 2, 0)
    sweep, each_output = Pass(network, weights, data.inputs), np.tile(np.eye(3), (7, 1, 1))
    np.testing.assert_allclose(sweep.jacobian(each_output), expected, atol=1e-8)
    np.testing.assert_allclose(sweep.jacobian(each_output, 2), expected[..., -12:], atol=1e-8)
