"""The settings of each method. Whatever is left as None is tuned during warm-up.

Each sampler also has private methods that interpret its statistics.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from credent._checks import check_choice, check_count, check_fraction, check_positive
from credent._types import Array

MAX_STEPS = 2**30  # in one iteration; it only keeps the core's counters from overflowing
MAX_TREE_DEPTH = 20  # a million steps for one draw


@dataclass(frozen=True, kw_only=True)
class Sampler:
    """The settings that all samplers share. Each subclass documents them."""

    name: ClassVar[str]
    _uses_gradient: ClassVar[bool] = True
    _min_dimensions: ClassVar[int] = 1
    _default_iterations: ClassVar[int] = 500
    # For the warning on divergences: the unit that diverges, and how to take smaller steps.
    _diverging: ClassVar[tuple[str, str]] = (
        "draws",
        "a target_acceptance nearer to 1 in the method's settings",
    )

    step_size: float | None = None
    inverse_mass: ArrayLike | None = None
    metric: str = "auto"

    def __post_init__(self) -> None:
        check_choice("metric", self.metric, ("auto", "diagonal", "dense", "identity"))
        for name, value in vars(self).items():
            if value is not None and name in _CHECKS:
                _CHECKS[name](name, value)

    def _progress_note(self, acceptance: Array) -> str:
        return f", acceptance {acceptance.mean():.2f}"

    def _diverging_shares(self, stats: dict[str, Array]) -> Array:
        """Return the share of each chain's draws that diverged, as (chain,)."""
        return np.mean(stats["divergences"] > 0, axis=1)


@dataclass(frozen=True, kw_only=True)
class RandomWalk(Sampler):
    """Random-walk Metropolis with a Gaussian proposal. It needs no gradient.

    Parameters
    ----------
    step_size : float, optional
        The proposal's sd, in units of the metric. By default it is tuned in warm-up.
    inverse_mass : array-like of shape (dim,) or (dim, dim), optional
        The inverse mass matrix, ideally the posterior's covariance. By default it is tuned.
    metric : {"auto", "diagonal", "dense", "identity"}, default "auto"
        What kind of `inverse_mass` to tune. "auto" is diagonal.
        With a given `step_size`, "auto" is the identity. "dense" takes up to 5,000 dimensions.
    target_acceptance : float, default 0.3
        The acceptance rate that the step is tuned for. Nearer to 1, steps are smaller.

    Examples
    --------
    >>> import credent
    >>> method = credent.RandomWalk(step_size=1.5)
    >>> credent.sample(lambda q: (-q @ q / 2, -q), [1.0, -1.0], method, draws=3000)
    <Trace of random-walk: 4 chains × 3000 draws × 2 dimensions, ...>
    """

    name = "random-walk"
    _uses_gradient = False
    _default_iterations = 10_000
    target_acceptance: float = 0.3


@dataclass(frozen=True, kw_only=True)
class HMC(Sampler):
    """Hamiltonian Monte Carlo (Neal, arXiv 1206.1901).

    Parameters
    ----------
    step_size : float, optional
        In the coordinates that the metric whitens. By default it is tuned in warm-up.
    inverse_mass : array-like of shape (dim,) or (dim, dim), optional
        The inverse mass matrix, ideally the posterior's covariance. By default it is tuned.
    metric : {"auto", "diagonal", "dense", "identity"}, default "auto"
        What kind of `inverse_mass` to tune. "auto" is diagonal, but `sample` turns it
        dense on strong correlations in up to 64 dimensions.
        With a given `step_size`, "auto" is the identity. "dense" takes up to 5,000 dimensions.
    n_steps : int, optional
        Steps per trajectory. A given number is used exactly. A tuned one is the mean of a length
        that varies, which prevents periodic paths.
    target_acceptance : float, default 0.8
        The acceptance rate that the step is tuned for. Nearer to 1, steps are smaller.

    Examples
    --------
    >>> import credent
    >>> method = credent.HMC(step_size=0.3, n_steps=5)
    >>> credent.sample(lambda q: (-q @ q / 2, -q), [1.0, -1.0], method, warmup=200)
    <Trace of hmc: 4 chains × 1000 draws × 2 dimensions, ...>
    """

    name = "hmc"
    n_steps: int | None = None
    target_acceptance: float = 0.8


@dataclass(frozen=True, kw_only=True)
class NUTS(Sampler):
    """The no-U-turn sampler, in its multinomial form (Betancourt, arXiv 1701.02434).

    Parameters
    ----------
    step_size : float, optional
        In the coordinates that the metric whitens. By default it is tuned in warm-up.
    inverse_mass : array-like of shape (dim,) or (dim, dim), optional
        The inverse mass matrix, ideally the posterior's covariance. By default it is tuned.
    metric : {"auto", "diagonal", "dense", "identity"}, default "auto"
        What kind of `inverse_mass` to tune. "auto" is diagonal, but `sample` turns it
        dense on strong correlations in up to 64 dimensions.
        With a given `step_size`, "auto" is the identity. "dense" takes up to 5,000 dimensions.
    max_depth : int, default 10
        A trajectory takes at most 2 to this power steps.
    target_acceptance : float, default 0.8
        The acceptance rate that the step is tuned for. Nearer to 1, steps are smaller.

    Examples
    --------
    >>> import credent
    >>> method = credent.NUTS(metric="dense", target_acceptance=0.9)
    >>> credent.sample(lambda q: (-q @ q / 2, -q), [1.0, -1.0], method, warmup=200)
    <Trace of nuts: 4 chains × 1000 draws × 2 dimensions, ...>
    """

    name = "nuts"
    max_depth: int = 10
    target_acceptance: float = 0.8


@dataclass(frozen=True, kw_only=True)
class MAMS(Sampler):
    """Metropolis-adjusted microcanonical sampling (arXiv 2503.01707).

    It is exact, and needs at least two dimensions.

    Parameters
    ----------
    step_size : float, optional
        In the coordinates that the metric whitens. By default it is tuned in warm-up.
    inverse_mass : array-like of shape (dim,) or (dim, dim), optional
        The inverse mass matrix, ideally the posterior's covariance. By default it is tuned.
    metric : {"auto", "diagonal", "dense", "identity"}, default "auto"
        What kind of `inverse_mass` to tune. "auto" is diagonal, but `sample` turns it
        dense on strong correlations in up to 64 dimensions.
        With a given `step_size`, "auto" is the identity. "dense" takes up to 5,000 dimensions.
    n_steps : int, optional
        Steps per trajectory. A given number is used exactly. A tuned one is the mean of a length
        that varies, which prevents periodic paths.
    target_acceptance : float, default 0.9
        The acceptance rate that the step is tuned for. Nearer to 1, steps are smaller.

    Examples
    --------
    >>> import credent
    >>> method = credent.MAMS(target_acceptance=0.95)
    >>> credent.sample(lambda q: (-q @ q / 2, -q), [1.0, -1.0], method, warmup=200)
    <Trace of mams: 4 chains × 1000 draws × 2 dimensions, ...>
    """

    name = "mams"
    _min_dimensions = 2
    n_steps: int | None = None
    target_acceptance: float = 0.9


@dataclass(frozen=True, kw_only=True)
class MCLMC(Sampler):
    """Microcanonical Langevin Monte Carlo (arXiv 2303.18221), the default for networks.

    It has no accept test, so it has a small bias. It needs at least two dimensions.

    Parameters
    ----------
    step_size : float, optional
        In the coordinates that the metric whitens. By default it is tuned in warm-up.
    inverse_mass : array-like of shape (dim,) or (dim, dim), optional
        The inverse mass matrix, ideally the posterior's covariance. By default it is tuned.
    metric : {"auto", "diagonal", "dense", "identity"}, default "auto"
        What kind of `inverse_mass` to tune. "auto" is diagonal, but `sample` turns it
        dense on strong correlations in up to 64 dimensions, and an estimator rotates each layer.
        With a given `step_size`, "auto" is the identity. "dense" takes up to 5,000 dimensions.
    n_steps : int, optional
        The steps between draws, over which the velocity also loses its memory. In an estimator
        the memory is longer.
    energy_variance : float, optional
        The target for a step's squared energy error per dimension. Less gives less bias and
        smaller steps. It is 5e-4 in `sample`; the estimators choose it from the data's size.

    Examples
    --------
    >>> import credent
    >>> method = credent.MCLMC(energy_variance=1e-4)
    >>> credent.sample(lambda q: (-q @ q / 2, -q), [1.0, -1.0], method, warmup=200)
    <Trace of mclmc: 4 chains × 1000 draws × 2 dimensions, ...>
    """

    name = "mclmc"
    _min_dimensions = 2
    _diverging = ("steps", "method=MCLMC(energy_variance=1e-5)")
    n_steps: int | None = None
    energy_variance: float | None = None

    def _progress_note(self, acceptance: Array) -> str:
        return ""

    def _diverging_shares(self, stats: dict[str, Array]) -> Array:
        return stats["divergences"].sum(axis=1) / np.maximum(stats["gradients"].sum(axis=1), 1)


@dataclass(frozen=True, kw_only=True)
class Laplace:
    """The Laplace approximation: a Gaussian over the weights, around the posterior's mode.

    It is a `method` for the estimators and `credent.torch.fit`. For any density, see `laplace`.

    Parameters
    ----------
    curvature : {"gauss-newton", "hessian"}, default "gauss-newton"
        That of the linearised network, which is never negative; or the exact second derivatives.
    covariance : {"full", "diagonal", "last-layer", "kronecker"}, default "full"
        All weights jointly, up to 10,000 of them; all independently; the last layer's jointly,
        with the rest at the mode; or, for a PyTorch module only, Kronecker factors (K-FAC).
    predictive : {"linearised", "sampled"}, default "linearised"
        Predict from the network linearised at the mode, or push weight draws through the network
        itself, which often predicts far worse. Linearised, `predict_proba` for three or more
        classes is the probit approximation, and not an average over draws.

    Examples
    --------
    >>> from credent import BNNRegressor, Laplace
    >>> model = BNNRegressor(hidden=[], method=Laplace(covariance="diagonal"), noise=0.1)
    >>> model.fit([[0], [1], [2]], [0.0, 1.0, 2.0]).predict([[1]]).round(1)
    array([1.])
    """

    name: ClassVar[str] = "laplace"
    curvature: str = "gauss-newton"
    covariance: str = "full"
    predictive: str = "linearised"

    def __post_init__(self) -> None:
        check_choice("curvature", self.curvature, ("gauss-newton", "hessian"))
        check_choice("covariance", self.covariance, ("full", "diagonal", "last-layer", "kronecker"))
        check_choice("predictive", self.predictive, ("linearised", "sampled"))


SAMPLERS: dict[str, type[Sampler]] = {
    sampler.name: sampler for sampler in (MCLMC, MAMS, NUTS, HMC, RandomWalk)
}


def as_sampler(method: Any) -> Sampler:
    if isinstance(method, Sampler):
        return method
    return SAMPLERS[check_choice("method", method, SAMPLERS)]()


_CHECKS: dict[str, Any] = {
    "step_size": check_positive,
    "energy_variance": check_positive,
    "target_acceptance": check_fraction,
    "n_steps": lambda name, value: check_count(name, value, maximum=MAX_STEPS),
    "max_depth": lambda name, value: check_count(name, value, maximum=MAX_TREE_DEPTH),
}
