"""Checks of the limits, functions and proposals that users pass."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from credent._types import Array

Function = Callable[[Array], ArrayLike]
Seed = int | np.random.Generator | None


def check_limits(low: ArrayLike, high: ArrayLike) -> tuple[Array, Array]:
    """Return both limits as floats, of shape () or (dim,)."""
    try:
        lower, upper = np.broadcast_arrays(np.asarray(low, float), np.asarray(high, float))
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The limits must be numbers, or vectors of one length; got {low!r} and {high!r}."
        ) from error
    if lower.ndim > 1 or lower.size == 0 or not np.all(lower < upper):
        raise ValueError(
            f"The limits must be numbers or vectors with low < high; got {low!r} and {high!r}."
        )
    return lower, upper


def check_interval(low: ArrayLike, high: ArrayLike) -> tuple[float, float]:
    lower, upper = check_limits(low, high)
    if lower.ndim:
        raise ValueError("This method works in one dimension: give each limit as a single number.")
    return float(lower), float(upper)


def check_proposal(proposal: Any, *methods: str) -> None:
    if missing := [method for method in methods if not hasattr(proposal, method)]:
        raise ValueError(
            "proposal must be a frozen continuous SciPy distribution, such as "
            f"scipy.stats.cauchy(0, 1); {type(proposal).__name__} has no {missing[0]}()."
        )


def open_uniform(rng: np.random.Generator, shape: int | tuple[int, ...]) -> Array:
    """Uniform draws that are never 0 or 1, where quantile functions are infinite."""
    return (rng.integers(2**52, size=shape) + 0.5) / 2**52


def evaluate(name: str, function: Function, points: Array) -> Array:
    """Call the user's function on points (n,) or (n, dim), and check that it returns (n,)."""
    if not callable(function):
        raise ValueError(f"{name} must be a function; got {type(function).__name__}.")
    # Overflow far out in a tail is expected; callers judge the values themselves.
    with np.errstate(all="ignore"):
        values = np.asarray(function(points.copy()))
    if values.shape not in [(len(points),), (len(points), 1)] or values.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} must return one real number for each point: given shape {points.shape}, it "
            f"returned {values.dtype} of shape {values.shape}. Write it with NumPy operations, "
            "or wrap it in numpy.vectorize."
        )
    return values.astype(float).ravel()


def check_finite(name: str, values: Array, points: Array, advice: str) -> None:
    if (bad := np.flatnonzero(~np.isfinite(values))).size:
        raise ValueError(f"{name} is {values[bad[0]]} at {points[bad[0]]}. {advice}")


@dataclass(frozen=True)
class Target:
    """A density on (low, high), known up to a constant. With `log`, `function` gives its log."""

    function: Function
    low: float
    high: float
    log: bool

    def unchecked_logpdf(self, x: Array) -> Array:
        """Return the log density, which is NaN or infinite wherever the function is."""
        logs = np.full(x.shape, -np.inf)
        inside = (self.low <= x) & (x <= self.high)
        if inside.any():
            values = evaluate("pdf", self.function, x[inside])
            with np.errstate(divide="ignore", invalid="ignore"):
                logs[inside] = values if self.log else np.log(values)
            if not self.log and (values < 0).any():
                self.refuse(x[inside][values.argmin()])
        return logs

    def logpdf(self, x: Array) -> Array:
        logs = self.unchecked_logpdf(x)
        if (bad := ~(logs < np.inf)).any():
            self.refuse(x[bad][0])
        return logs

    def pdf(self, x: ArrayLike) -> Array:
        return np.exp(self.logpdf(np.asarray(x, float)))

    def refuse(self, x: float) -> NoReturn:
        value = evaluate("pdf", self.function, np.array([x]))[0]
        hint = "" if self.log else " For a log density, pass log=True."
        raise ValueError(
            f"pdf is {value:.6g} at x = {x:.6g}, which no density can be. "
            f"Narrow the range to where it is defined.{hint}"
        )
