"""The settings of each method. Whatever is left as None is tuned during warm-up."""

from dataclasses import dataclass
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from credent._checks import check_choice, check_count, check_fraction, check_positive

MAX_STEPS = 2**30
MAX_TREE_DEPTH = 20


@dataclass(frozen=True, kw_only=True)
class Sampler:
    """What all samplers share.

    step_size: in the coordinates that the metric whitens.
    inverse_mass: (dim,) or (dim, dim), ideally the posterior's covariance.
    metric: what to tune if `inverse_mass` is not given: "diagonal", "dense" or "identity".
        "auto" is "diagonal", or Kronecker-factored for MCLMC in an estimator. With a fixed
        `step_size` it is "identity", so that the step means what it says.
    """

    name: ClassVar[str]
    step_size: float | None = None
    inverse_mass: ArrayLike | None = None
    metric: str = "auto"

    def __post_init__(self) -> None:
        check_choice("metric", self.metric, ("auto", "diagonal", "dense", "identity"))
        for name, value in vars(self).items():
            if value is not None and name in _CHECKS:
                _CHECKS[name](name, value)


@dataclass(frozen=True, kw_only=True)
class RandomWalk(Sampler):
    """Metropolis with a Gaussian proposal of sd `step_size`. It needs no gradient."""

    name = "random-walk"
    target_acceptance: float = 0.3


@dataclass(frozen=True, kw_only=True)
class HMC(Sampler):
    """Hamiltonian Monte Carlo (Neal, arXiv 1206.1901). A tuned `n_steps` is jittered."""

    name = "hmc"
    n_steps: int | None = None
    target_acceptance: float = 0.8


@dataclass(frozen=True, kw_only=True)
class NUTS(Sampler):
    """The multinomial no-U-turn sampler (Betancourt, arXiv 1701.02434)."""

    name = "nuts"
    max_depth: int = 10
    target_acceptance: float = 0.8


@dataclass(frozen=True, kw_only=True)
class MAMS(Sampler):
    """Metropolis-adjusted microcanonical sampling (arXiv 2503.01707). It is exact."""

    name = "mams"
    n_steps: int | None = None
    target_acceptance: float = 0.9


@dataclass(frozen=True, kw_only=True)
class MCLMC(Sampler):
    """Microcanonical Langevin Monte Carlo (arXiv 2303.18221). It has no accept test.

    n_steps: the steps between draws, over which the velocity also loses its memory.
    energy_variance: a step's squared energy error per dimension, on average. It sets the bias.
    """

    name = "mclmc"
    n_steps: int | None = None
    energy_variance: float | None = None


@dataclass(frozen=True, kw_only=True)
class Laplace:
    """A Gaussian around the posterior's mode.

    curvature: "gauss-newton", or "hessian" for the exact second derivatives.
    covariance: "full", "diagonal", "last-layer", or for a PyTorch module "kronecker".
    predictive: "linearised", or "sampled" to push weight draws through the network itself.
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


def _check_at_most(name: str, value: Any, maximum: int) -> None:
    if check_count(name, value) > maximum:
        raise ValueError(f"{name} must be at most {maximum:,}; got {value!r}.")


_CHECKS: dict[str, Any] = {
    "step_size": check_positive,
    "energy_variance": check_positive,
    "target_acceptance": check_fraction,
    "n_steps": lambda name, value: _check_at_most(name, value, MAX_STEPS),
    "max_depth": lambda name, value: _check_at_most(name, value, MAX_TREE_DEPTH),
}
