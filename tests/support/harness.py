"""The statistical harness that every sampler, on every engine, must pass.

It drives a sampler through a function `run(density, plan, starts) -> Trace`. `run_function` is one
for any density, and `run_network` one for any engine: `partial(run_network, device="cuda")`.

Chains are independent, so the spread of their averages gives the Monte Carlo error with no
estimate of autocorrelation.
"""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
from scipy import stats

import credent
from credent import HMC, MAMS, MCLMC, NUTS, RandomWalk, Trace
from credent._inference.sampling.driver import Options
from credent._inference.sampling.network import sample_network
from credent._inference.sampling.plan import Plan

FALSE_ALARM_RATE = 1e-4  # for each call of a check
# MCLMC has no accept test, so it is held to the same standard at a step that hides its bias.
SAMPLERS = (RandomWalk(), HMC(), NUTS(), MAMS(), MCLMC(energy_variance=1e-7))
METRICS = ("diagonal", "dense")


def run_function(density, plan, starts):
    return credent.sample(
        density, starts, method=plan.sampler, warmup=plan.warmup, draws=plan.draws, n_jobs=1
    )


def run_network(density, plan, starts, **engine_options):
    options = Options(seed=0, n_jobs=1, progress=False)
    previous = Trace(starts[:, None], {}, "exact")
    return sample_network(
        density.model, density.data, plan, options, previous=previous, **engine_options
    )


def check_invariance(run, target, sampler, metric, *, chains=100, draws=500):
    """Chains that start from exact draws must stay exact under a fixed kernel, and must move."""
    plan = Plan(fixed_kernel(target, sampler, metric), chains, 0, draws)
    _compare(run(target.density, plan, target.exact[:chains]).draws, _summary_of(target, chains))


def check_convergence(run, target, sampler, metric, *, chains=16, warmup=300, draws=2000):
    """Chains that start far out and tune themselves must find the exact answer."""
    centre = target.exact.mean(axis=0)
    starts = centre + 3 * (target.exact[:chains] - centre)
    plan = Plan(replace(sampler, metric=metric), chains, warmup, draws)
    _compare(run(target.density, plan, starts).draws, _summary_of(target, chains))


def fixed_kernel(target, sampler, metric):
    """Settings whose step is so coarse that a sampler with no accept test would be far off."""
    covariance = np.cov(target.exact, rowvar=False)
    if metric == "diagonal":
        covariance = np.diag(covariance.diagonal())
    gradients = np.array([target.density.logp_and_grad(q)[1] for q in target.exact[:2000]])
    narrowest = np.linalg.eigvals(covariance @ np.cov(gradients, rowvar=False)).real.max() ** -0.5
    speed = np.sqrt(len(covariance))
    step, lengths = {
        "random-walk": (1.2, {}),
        "hmc": (0.9, {"n_steps": 4}),
        "nuts": (0.9, {}),
        "mams": (0.9 * speed, {"n_steps": 4}),
        "mclmc": (0.1 * speed, {"n_steps": 16}),
    }[sampler.name]
    inverse_mass = covariance.diagonal() if metric == "diagonal" else covariance
    return replace(sampler, step_size=step * narrowest, inverse_mass=inverse_mass, **lengths)


def check_draws(draws, exact):
    """Compare independent chains (chain, draw, dim) with exact draws (draw, dim)."""
    _compare(draws, _Summary(exact))


class _Summary:
    """The exact draws' whitening and the moments of their features, which are slow to compute."""

    def __init__(self, exact):
        self.n_draws, self.centre = len(exact), exact.mean(axis=0)
        self.whitening = np.linalg.inv(np.linalg.cholesky(np.cov(exact, rowvar=False)))
        features = _features(exact, self)
        self.means, self.variances = features.mean(axis=0), features.var(axis=0)


@cache
def _summary_of(target, n_starts):
    return _Summary(target.exact[n_starts:])


def _compare(draws, exact):
    averages = _features(draws, exact).mean(axis=1)
    between = averages.var(axis=0, ddof=1)
    worth = np.median(exact.variances / between)
    assert worth > 3, f"The chains hardly move: each is worth {worth:.1f} independent draws."

    errors = np.sqrt(between / len(draws) + exact.variances / exact.n_draws)
    scores = np.abs(averages.mean(axis=0) - exact.means) / errors
    limit = stats.t(len(draws) - 1).isf(FALSE_ALARM_RATE / 2 / len(scores))
    assert scores.max() < limit, (
        f"The draws are biased: feature {scores.argmax()} is off by {scores.max():.1f} standard "
        f"errors, over the limit of {limit:.1f}."
    )


def _features(draws, exact):
    """Location and spread along each whitened axis, their pairwise products, and overall radius.

    Each is bounded, so that its average is close to normal. Shape (chain, draw, feature).
    """
    axes = np.tanh((draws - exact.centre) @ exact.whitening.T / 2)
    first, second = np.transpose(list(combinations(range(axes.shape[-1]), 2)))
    radius = np.sum(axes**2, axis=-1, keepdims=True)
    return np.concatenate([axes, axes**2, axes[..., first] * axes[..., second], radius], axis=-1)


def check_uniform(ranks):
    """For ranks (repeat, quantity) from simulation-based calibration, scaled to lie in (0, 1)."""
    # Folding turns bands that are too wide or too narrow into a shift, which the test sees better.
    uniforms = np.hstack([ranks, np.abs(2 * np.array(ranks) - 1)])
    chances = stats.kstest(uniforms, "uniform").pvalue
    assert chances.min() > FALSE_ALARM_RATE / len(chances), f"Miscalibrated: p = {chances}."
