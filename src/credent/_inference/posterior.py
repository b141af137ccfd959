"""What every method hands to the analysis: a posterior over functions."""

from typing import Any, NamedTuple, Protocol

from credent._model import Likelihood
from credent._types import Array


class Components(NamedTuple):
    """An equally weighted mixture, on the model's scale, in float64.

    Each field broadcasts to (component, row, function). A sampler gives a component per draw,
    with no `variance`; a Gaussian posterior over functions may give a single one.
    """

    location: Array
    variance: Array
    noise_variance: Array


class Posterior(Protocol):
    """Methods take one chunk of rows. A row's result never depends on the others in the chunk."""

    @property
    def likelihood(self) -> Likelihood: ...

    @property
    def shape(self) -> tuple[int, int]:
        """(chain, draw)."""

    def functions(self, inputs: Any) -> Array:
        """Noise-free values or logits, (chain, draw, row, function), joint over rows and calls."""

    def components(self, inputs: Any) -> Components:
        """The predictive mixture of a regression. A sampler's components run chain by chain."""
