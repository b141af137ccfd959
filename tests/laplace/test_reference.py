"""The float64 reference against SciPy's densities and finite differences."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, softmax
from support.networks import LIKELIHOODS, problem

from credent._engines.reference import Pass, ReferenceDensity, forward, likelihood_terms
from credent._model import ACTIVATIONS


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
    check_derivatives(*problem(LIKELIHOODS[0], activation))


@pytest.mark.parametrize("hidden", [(), (4, 3)])
@pytest.mark.parametrize("likelihood", LIKELIHOODS, ids=lambda x: f"{x.family}-{x.noise}")
def test_derivatives_for_each_likelihood(likelihood, hidden):
    check_derivatives(*problem(likelihood, "tanh", hidden))


@pytest.mark.parametrize("likelihood", LIKELIHOODS, ids=lambda x: f"{x.family}-{x.noise}")
def test_log_density_matches_scipy(likelihood):
    model, data, position = problem(likelihood, "gelu")
    parameters = model.prior.parameters(position)
    outputs = forward(model.network, parameters, data.inputs)
    z, log_scales = np.split(position, [len(parameters)])
    expected = stats.norm(0, model.prior.sd).logpdf(z).sum()
    expected += (stats.halfnorm.logpdf(np.exp(log_scales)) + log_scales).sum()
    if likelihood.family == "bernoulli":
        expected += stats.bernoulli(expit(outputs)).logpmf(data.targets).sum()
    elif likelihood.family == "categorical":
        expected += np.log(np.take_along_axis(softmax(outputs, axis=1), data.targets, 1)).sum()
    else:
        raw = {"constant": parameters[-2:], "varying": outputs[:, 2:]}.get(likelihood.noise)
        noise = likelihood.noise_unit if raw is None else likelihood.learned_sd(raw)
        shape = stats.t(4) if likelihood.family == "student" else stats.norm()
        scale = np.hypot(noise, data.errors) / shape.std()
        expected += np.nansum(shape.logpdf((data.targets - outputs[:, :2]) / scale) - np.log(scale))
    assert ReferenceDensity(model, data).logp_and_grad(position)[0] == pytest.approx(expected)


def test_jacobian_matches_differences():
    model, data, position = problem(LIKELIHOODS[-1], "silu")
    network, weights = model.network, position[: model.network.n_weights]
    expected = slopes(lambda w: forward(network, w, data.inputs), weights).transpose(1, 2, 0)
    sweep, each_output = Pass(network, weights, data.inputs), np.tile(np.eye(3), (7, 1, 1))
    np.testing.assert_allclose(sweep.jacobian(each_output), expected, atol=1e-8)
    np.testing.assert_allclose(sweep.jacobian(each_output, 2), expected[..., -12:], atol=1e-8)


@pytest.mark.parametrize("likelihood", [LIKELIHOODS[i] for i in (0, 3, 6, 7)], ids=repr)
def test_information_is_the_variance_of_the_gradient(likelihood):
    rng, n = np.random.default_rng(0), 100_000
    outputs = np.tile(rng.normal(size=likelihood.n_outputs), (n, 1))
    if likelihood.family == "bernoulli":
        targets = rng.random((n, 1)) < expit(outputs)
    elif likelihood.family == "categorical":
        targets = rng.choice(3, (n, 1), p=softmax(outputs[0]))
    else:
        shape = stats.t(4) if likelihood.family == "student" else stats.norm()
        targets = outputs + shape.rvs((n, 2), rng) / shape.std() * likelihood.noise_unit
    terms = likelihood_terms(likelihood, outputs, targets)
    root, gradient = terms.information_root()[0], terms.gradient()
    products = gradient[:, :, None] * gradient[:, None]
    assert (abs(products.mean(axis=0) - root.T @ root) < 5 * products.std(axis=0) / n**0.5).all()
