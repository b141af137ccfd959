"""Eight posteriordb posteriors in JAX, which posteriordb.py and its peer share.

Each model gives its dimension and a function from an unconstrained position to the log density,
Jacobian included, and the parameters as the reference names them.
"""

import jax
import numpy as np
from jax import numpy as jnp
from jax.scipy.stats import beta, cauchy, norm

jax.config.update("jax_enable_x64", True)


def normal(x, mean, sd):
    return norm.logpdf(x, mean, sd).sum()


def eight_schools(data):
    def model(q):
        z, mu, tau = q[:8], q[8], jnp.exp(q[9])
        theta = mu + tau * z
        prior = normal(z, 0, 1) + normal(mu, 0, 5) + cauchy.logpdf(tau, 0, 5) + q[9]
        likelihood = normal(data["y"], theta, data["sigma"])
        return prior + likelihood, {"theta": theta, "mu": mu, "tau": tau}

    return 10, model


def kidiq(data):
    def model(q):
        sigma = jnp.exp(q[2])
        likelihood = normal(data["kid_score"], q[0] + q[1] * data["mom_iq"], sigma)
        return cauchy.logpdf(sigma, 0, 2.5) + q[2] + likelihood, {"beta": q[:2], "sigma": sigma}

    return 3, model


def autoregression(data):
    lags = np.column_stack([data["y"][5 - lag : -lag] for lag in range(1, 6)])

    def model(q):
        alpha, slopes, sigma = q[0], q[1:6], jnp.exp(q[6])
        prior = normal(q[:6], 0, 10) + cauchy.logpdf(sigma, 0, 2.5) + q[6]
        likelihood = normal(data["y"][5:], alpha + lags @ slopes, sigma)
        return prior + likelihood, {"alpha": alpha, "beta": slopes, "sigma": sigma}

    return 7, model


def garch(data):
    def model(q):
        mu, alpha0, alpha1, share = q[0], jnp.exp(q[1]), *jax.nn.sigmoid(q[2:])
        beta1 = (1 - alpha1) * share

        def step(variance, y):
            return alpha0 + alpha1 * (y - mu) ** 2 + beta1 * variance, variance

        _, variances = jax.lax.scan(step, jnp.float64(data["sigma1"] ** 2), data["y"])
        jacobian = q[1] + jnp.log(alpha1 * (1 - alpha1) ** 2 * share * (1 - share))
        parameters = {"mu": mu, "alpha0": alpha0, "alpha1": alpha1, "beta1": beta1}
        return jacobian + normal(data["y"], mu, jnp.sqrt(variances)), parameters

    return 4, model


def mixture(data):
    def model(q):
        mu = jnp.stack([q[0], q[0] + jnp.exp(q[1])])
        sigma, theta = jnp.exp(q[2:4]), jax.nn.sigmoid(q[4])
        prior = normal(mu, 0, 2) + normal(sigma, 0, 2) + beta.logpdf(theta, 5, 5)
        jacobian = q[1:4].sum() + jnp.log(theta * (1 - theta))
        likelihood = jnp.logaddexp(
            jnp.log(theta) + norm.logpdf(data["y"], mu[0], sigma[0]),
            jnp.log1p(-theta) + norm.logpdf(data["y"], mu[1], sigma[1]),
        )
        return prior + jacobian + likelihood.sum(), {"mu": mu, "sigma": sigma, "theta": theta}

    return 5, model


def regression(data):
    def model(q):
        slopes, sigma = q[:5], jnp.exp(q[5])
        prior = normal(slopes, 0, 10) + normal(sigma, 0, 10) + q[5]
        likelihood = normal(data["y"], data["X"] @ slopes, sigma)
        return prior + likelihood, {"beta": slopes, "sigma": sigma}

    return 6, model


def earn_height(data):
    def model(q):
        sigma = jnp.exp(q[2])
        likelihood = normal(data["earn"], q[0] + q[1] * data["height"], sigma)
        return q[2] + likelihood, {"beta": q[:2], "sigma": sigma}

    return 3, model


def arma11(data):
    def model(q):
        mu, phi, theta, sigma = *q[:3], jnp.exp(q[3])

        def step(last_error, surprise):
            error = surprise - theta * last_error
            return error, error

        previous = jnp.concatenate([mu[None], data["y"][:-1]])
        _, errors = jax.lax.scan(step, jnp.float64(0), data["y"] - mu - phi * previous)
        prior = normal(mu, 0, 10) + normal(q[1:3], 0, 2) + cauchy.logpdf(sigma, 0, 2.5) + q[3]
        parameters = {"mu": mu, "phi": phi, "theta": theta, "sigma": sigma}
        return prior + normal(errors, 0, sigma), parameters

    return 4, model


# By the name of their data.
POSTERIORS = {
    "eight_schools": eight_schools,
    "kidiq": kidiq,
    "arK": autoregression,
    "garch": garch,
    "low_dim_gauss_mix": mixture,
    "sblrc": regression,
    "earnings": earn_height,
    "arma": arma11,
}
