"""A log density with its gradient: all that a sampler knows of its target."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from credent._checks import check_count
from credent._extras import import_extra
from credent._types import Array


class Density:
    """A log density over vectors, known up to a constant.

    `function` maps a float64 vector q to (log density, gradient). Outside the support it may
    return NaN or −inf. If `dim` is None, the starting point sets the dimension.
    """

    has_gradient = True

    def __init__(self, function: Callable[[Array], Any], dim: int | None = None) -> None:
        _check_callable(function, "a credent.Density or a function q -> (logp, grad)")
        self._function = function
        self.dim = None if dim is None else check_count("dim", dim)

    def logp_and_grad(self, q: ArrayLike) -> tuple[float, Array]:
        position = np.array(q, dtype=np.float64)
        if position.ndim != 1 or self.dim not in (None, len(position)):
            raise ValueError(f"q must have shape ({self.dim or 'dim'},); got {position.shape}.")
        result = self._function(position)
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise ValueError(
                "The density must return the pair (logp, grad). Wrap a function that gives logp "
                "alone in Density.from_torch, Density.from_jax or Density.from_logp."
            )
        logp, gradient = _as_real("log density", result[0]), _as_real("gradient", result[1])
        if logp.size != 1:
            raise ValueError(f"The log density must be one number; got shape {logp.shape}. Sum it.")
        if gradient.shape != position.shape:
            raise ValueError(
                f"The gradient has shape {gradient.shape}, but must have q's: {position.shape}."
            )
        return float(logp.item()), gradient

    @staticmethod
    def from_logp(function: Callable[[Array], Any], dim: int | None = None) -> "Density":
        """From q -> log density, for the methods that need no gradient."""
        _check_callable(function)
        density = Density(lambda q: (function(q), np.zeros_like(q)), dim)
        density.has_gradient = False
        return density

    @staticmethod
    def from_torch(function: Callable[[Any], Any], dim: int | None = None) -> "Density":
        """From a PyTorch function of a float64 tensor, differentiated by autograd."""
        _check_callable(function)
        import_extra("torch")

        def logp_and_grad(q: Array) -> tuple[Array, Array]:
            import torch

            with torch.enable_grad():
                position = torch.from_numpy(q).requires_grad_()
                logp = torch.as_tensor(function(position))
                # A branch that returns a constant, such as −inf off the support, has no graph.
                if not logp.requires_grad:
                    return logp.cpu().numpy(), np.zeros_like(q)
                (gradient,) = torch.autograd.grad(logp.sum(), position)
            return logp.detach().cpu().numpy(), gradient.numpy()

        return Density(logp_and_grad, dim)

    @staticmethod
    def from_jax(function: Callable[[Any], Any], dim: int | None = None) -> "Density":
        """From a JAX function, which is compiled and runs in float64 whatever JAX's own setting."""
        _check_callable(function)
        jax = import_extra("jax")
        compiled = jax.jit(jax.value_and_grad(function))

        def logp_and_grad(q: Array) -> Any:
            with jax.enable_x64(True):
                return compiled(q)

        return Density(logp_and_grad, dim)


def as_density(density: Any) -> Density:
    return density if isinstance(density, Density) else Density(density)


def _check_callable(function: Any, expected: str = "a function q -> logp") -> None:
    if not callable(function):
        raise ValueError(f"A density is {expected}; got {type(function).__name__}.")


def _as_real(name: str, value: Any) -> Array:
    """A float64 copy. A plain cast would take None for NaN, and drop an imaginary part."""
    with suppress(ValueError):  # a ragged sequence
        if (array := np.asarray(value)).dtype.kind in "iuf":
            return np.array(array, dtype=np.float64, ndmin=1)
    raise ValueError(f"The {name} must be real and numeric; the function gave {value!r:.80}.")
