"""What a posterior predicts for new rows, in the user's own units."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from credent._analysis.chunks import map_chunks, spread_out, values_per_row
from credent._checks import check_count, check_fraction
from credent._encoding.observations import in_order
from credent._inference.posterior import Components, Posterior
from credent._model import Data
from credent._model.distributions import Distribution
from credent._model.families import ClassFamily, ValueFamily
from credent._model.scale import Scales
from credent._types import Array

CACHED_VALUES = 2**22


class PredictiveDistribution:
    """The distribution of a new measurement at each row: a mixture over the posterior's draws.

    Results are float64, of shape (row,) for one target and (row, target) for several. Where a
    method takes `y`, it is one number, one per target, or one per result; NaN gives NaN. A data
    frame's columns are matched to the targets by name.
    Nothing is computed until it is asked for, and then a chunk of rows at a time.
    """

    def __init__(
        self,
        posterior: Posterior,
        inputs: Any,
        *,
        scales: Scales,
        errors: Array | None = None,
        exposure: Array | None = None,
        names: Sequence[str] = (),
        flat: bool = False,
        n_jobs: int | None = 1,
    ) -> None:
        """errors, exposure: (row, target), in original units. flat: drop the target axis."""
        self._posterior, self._scales, self._names = posterior, scales, names
        self._family, self._n_jobs = cast(ValueFamily, posterior.family), n_jobs
        self._table = (len(inputs), posterior.family.n_functions)
        self._rows = Data(inputs, np.broadcast_to(np.nan, self._table), errors, exposure=exposure)
        self._shape = self._table[:1] if flat else self._table
        self._cache: dict[int, list[Distribution]] = {}

    def __repr__(self) -> str:
        family = self._family.name
        if family == "gaussian" and all(scale.log for scale in self._scales):
            family = "lognormal"
        return f"<PredictiveDistribution: {family}, shape {self._shape}>"

    @property
    def mean(self) -> Array:
        return self._moments[0].copy()

    @property
    def std(self) -> Array:
        """std² = model_std² + noise_std²."""
        return np.sqrt(self._moments[1] + self._moments[2])

    @property
    def model_std(self) -> Array:
        """The uncertainty about the mean, which more data would reduce."""
        return np.sqrt(self._moments[1])

    @property
    def noise_std(self) -> Array:
        """The scatter of measurements around the mean, `y_err` included."""
        return np.sqrt(self._moments[2])

    def interval(self, level: float = 0.9) -> tuple[Array, Array]:
        """The lower and upper ends of the central interval that holds `level` of the mass."""
        tail = (1 - check_fraction("level", level)) / 2
        lower, upper = self.quantile([tail, 1 - tail])
        return lower, upper

    def quantile(self, q: ArrayLike) -> Array:
        """The least value up to which the share `q` lies. A list of shares adds a leading axis."""
        shares = [check_fraction("q", share) for share in np.ravel(q).tolist()]
        result = self._map(lambda each, *_: np.array(list(map(each.quantile, shares)), ndmin=2))
        return result.reshape(*np.shape(q), *self._shape)

    def cdf(self, y: ArrayLike) -> Array:
        """The chance of a measurement at or below `y`."""
        return self._at(y, "cdf")

    def logpdf(self, y: ArrayLike) -> Array:
        """The log density at `y`, per unit of the target; at a count or a bound, the log chance."""
        return self._at(y, "logpdf")

    def crps(self, y: ArrayLike) -> Array:
        """The continuous ranked probability score, in the target's units. Lower is better."""
        return self._at(y, "squared_tails").sum(axis=0)

    def sample(self, n: int = 1, *, seed: int | np.random.Generator | None = None) -> Array:
        """Simulated measurements (n, row[, target]). Each uses one draw for all the rows."""
        rng = np.random.default_rng(seed)
        draws = rng.integers(math.prod(self._posterior.shape), size=check_count("n", n))
        entropy = int(rng.integers(2**63))

        def simulate(each: Distribution, rows: slice, target: int) -> Array:
            return each.sample(draws, np.random.default_rng([entropy, rows.start, target]))

        def by_draw(rows: slice) -> list[Distribution]:
            """A Gaussian posterior's variances would not say how rows vary together."""
            raw = self._posterior.raw(self._rows.inputs[rows])
            return self._build(Components(raw, np.zeros(())), rows)

        return self._map(simulate, by_draw)

    @cached_property
    def _moments(self) -> Array:
        return self._map(lambda each, *_: each.moments())

    def _distributions(self, rows: slice) -> list[Distribution]:
        if rows.start in self._cache:
            return self._cache[rows.start]
        built = self._build(self._posterior.components(self._rows.inputs[rows]), rows)
        if len(self._rows) * values_per_row(self._posterior) <= CACHED_VALUES:
            self._cache[rows.start] = built
        return built

    def _build(self, components: Components, rows: slice) -> list[Distribution]:
        return [
            self._family.distribution(*components, target, scale, self._rows[rows])
            for target, scale in enumerate(self._scales)
        ]

    def _map(
        self,
        function: Callable[[Distribution, slice, int], Array],
        distributions: Callable[[slice], list[Distribution]] | None = None,
    ) -> Array:
        """Join results (..., row) over chunks of rows and over targets."""

        def of_chunk(rows: slice) -> Array:
            targets = enumerate((distributions or self._distributions)(rows))
            return np.stack([function(each, rows, target) for target, each in targets], axis=-1)

        result = map_chunks(
            of_chunk, self._posterior, len(self._rows), axis=-2, n_jobs=self._n_jobs
        )
        return result.reshape(*result.shape[:-2], *self._shape)

    def _at(self, y: ArrayLike, method: str) -> Array:
        values = self._check(y)
        return self._map(lambda each, rows, target: getattr(each, method)(values[rows, target]))

    def _check(self, y: ArrayLike) -> Array:
        """`y` as (row, target), without the broadcasts that would pair the wrong rows."""
        y = in_order(y, self._names, "y") if self._names else y
        values = np.ma.filled(np.asanyarray(y, dtype=np.float64), np.nan)
        n_rows, n_targets = self._table
        if n_targets == 1 and values.shape == (n_rows,):
            return values[:, None]
        if values.shape not in ((), (n_targets,), self._table):
            raise ValueError(f"y must be a number or have shape {self._shape}; got {values.shape}.")
        return np.broadcast_to(values, self._table)


def class_probabilities(posterior: Posterior, inputs: Any, *, n_jobs: int | None = 1) -> Array:
    """(row, class)."""
    return map_chunks(
        lambda rows: posterior.probabilities(inputs[rows]), posterior, len(inputs), n_jobs=n_jobs
    )


def function_draws(posterior: Posterior, inputs: Any, scales: Scales | None = None) -> Array:
    """Noise-free values (chain, draw, row, function): logits for classes, medians if lognormal."""

    def evaluate(rows: slice) -> Array:
        values = posterior.functions(inputs[rows])
        return values if scales is None else scales.decode(values)

    return map_chunks(evaluate, posterior, len(inputs), axis=2)


def prediction_draws(posterior: Posterior, inputs: Any, max_draws: int) -> Array:
    """`predictions_of` any number of rows, by thinned draws."""
    kept = spread_out(math.prod(posterior.shape), max_draws)
    return map_chunks(
        lambda rows: predictions_of(posterior, inputs[rows], kept), posterior, len(inputs), axis=1
    )


def predictions_of(posterior: Posterior, inputs: Any, draws: Array) -> Array:
    """Values on the model's scale, or probabilities: (draw, row, target or class)."""
    raw, family = posterior.raw(inputs, draws), posterior.family
    if isinstance(family, ClassFamily):
        return np.exp(family.log_probabilities(raw))
    return raw[..., : family.n_functions]
