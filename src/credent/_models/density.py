"""A log density with its gradient, which is the interface between a model and a sampler."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from credent._checks import check_count
from credent._extras import import_extra
from credent._types import Array


class Density:
    """A log density over vectors, known up to a constant, with its gradient.

    Parameters
    ----------
    function : callable
        Maps a float64 array of shape (dim,) to the pair (log density, gradient). Outside the
        support it may return NaN or −inf.
    dim : int, optional
        The dimension, against which positions are checked. By default, that of the start.

    Attributes
    ----------
    has_gradient : bool
        False for a density made by `from_logp`.

    Examples
    --------
    >>> from credent import Density
    >>> density = Density(lambda q: (-q @ q / 2, -q), dim=2)
    >>> density.logp_and_grad([1.0, 2.0])
    (-2.5, array([-1., -2.]))
    """

    has_gradient = True

    def __init__(self, function: Callable[[Array], Any], dim: int | None = None) -> None:
        _check_callable(function, "a credent.Density or a function q -> (logp, grad)")
        self._function = function
        self.dim = None if dim is None else check_count("dim", dim)

    def logp_and_grad(self, q: ArrayLike) -> tuple[float, Array]:
        """Evaluate the density at one position.

        Parameters
        ----------
        q : array-like of shape (dim,)
            The position.

        Returns
        -------
        logp : float
            The log density.
        gradient : array of shape (dim,)
            Its gradient, or zeros if the density has none.
        """
        position = np.array(q, dtype=np.float64)
        if position.ndim != 1 or self.dim not in (None, len(position)):
            raise ValueError(f"q must have shape ({self.dim or 'dim'},); got {position.shape}.")
        result = self._function(position)
        if not isinstance(result, (tuple, list)) or len(result) != 2:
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
        """Wrap a log density that has no gradient, for `RandomWalk` or `laplace`.

        Parameters
        ----------
        function : callable
            Maps a float64 array to the log density.
        dim : int, optional
            The dimension, against which positions are checked. By default, that of the start.

        Returns
        -------
        Density
            For `sample` or `laplace`.

        Examples
        --------
        >>> from credent import Density
        >>> Density.from_logp(lambda q: -abs(q).sum()).has_gradient
        False
        """
        _check_callable(function)
        density = Density(lambda q: (function(q), np.zeros_like(q)), dim)
        density.has_gradient = False
        return density

    @staticmethod
    def from_torch(function: Callable[[Any], Any], dim: int | None = None) -> "Density":
        """Wrap a PyTorch log density, which autograd differentiates.

        Parameters
        ----------
        function : callable
            Maps a float64 tensor on the CPU to the log density.
        dim : int, optional
            The dimension, against which positions are checked. By default, that of the start.

        Returns
        -------
        Density
            For `sample` or `laplace`.

        Examples
        --------
        >>> from credent import Density
        >>> density = Density.from_torch(lambda q: -q.square().sum() / 2)
        >>> density.logp_and_grad([1.0, 2.0])
        (-2.5, array([-1., -2.]))
        """
        _check_callable(function)
        import_extra("torch")

        def logp_and_grad(q: Array) -> tuple[Array, Array]:
            import torch

            with torch.enable_grad():
                position = torch.from_numpy(q).requires_grad_()
                logp = torch.as_tensor(function(position), device="cpu")
                # A branch that returns a constant, such as −inf off the support, has no graph.
                if not logp.requires_grad:
                    return logp.numpy(), np.zeros_like(q)
                (gradient,) = torch.autograd.grad(logp.sum(), position)
            return logp.detach().numpy(), gradient.numpy()

        return Density(logp_and_grad, dim)

    @staticmethod
    def from_jax(function: Callable[[Any], Any], dim: int | None = None) -> "Density":
        """Wrap a JAX log density, which is compiled and runs in float64 whatever JAX's setting.

        Parameters
        ----------
        function : callable
            Maps an array to the log density. It must work under `jax.jit`.
        dim : int, optional
            The dimension, against which positions are checked. By default, that of the start.

        Returns
        -------
        Density
            For `sample` or `laplace`.

        Examples
        --------
        >>> from credent import Density
        >>> density = Density.from_jax(lambda q: -(q**2).sum() / 2)
        >>> density.logp_and_grad([1.0, 2.0])
        (-2.5, array([-1., -2.]))
        """
        _check_callable(function)
        jax = import_extra("jax")

        @jax.jit
        def packed(q: Any) -> Any:
            # As one array, since fetching a result from JAX costs more than a small gradient.
            logp, gradient = jax.value_and_grad(function)(q)
            return jax.numpy.append(gradient, logp)

        def logp_and_grad(q: Array) -> tuple[float, Array]:
            with jax.enable_x64(True):
                values = np.asarray(packed(q))
            return values[-1], values[:-1]

        return Density(logp_and_grad, dim)


def as_density(density: Any) -> Density:
    return density if isinstance(density, Density) else Density(density)


def _check_callable(function: Any, expected: str = "a function q -> logp") -> None:
    if not callable(function):
        raise ValueError(f"A density is {expected}; got {type(function).__name__}.")


def _as_real(name: str, value: Any) -> Array:
    """Return a float64 copy. A plain cast would turn None into NaN, and drop an imaginary part."""
    try:
        if (array := np.array(value, ndmin=1)).dtype.kind in "iuf":
            return array.astype(np.float64, copy=False)
    except ValueError:  # a ragged sequence
        pass
    raise ValueError(f"The {name} must be real and numeric; the function gave {value!r:.80}.")
