"""What a posterior predicts for new rows, in the user's own units."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from credent._analysis.copula import UNKNOWN, Copula, box_probability, is_measured, patterns
from credent._analysis.display import MAX_ROWS_SHOWN, render, to_precision
from credent._analysis.tails import Tails
from credent._checks import check_choice, check_count, check_fraction
from credent._data.limits import read_limits
from credent._data.observations import Observations, in_order
from credent._messages import Fix, InputError, Option
from credent._models import Count, Data
from credent._models.distributions import Distribution
from credent._models.distributions.counts import poisson_share
from credent._models.distributions.known import Known
from credent._models.distributions.stacking import Stack, stacked
from credent._models.families import ClassFamily, ValueFamily
from credent._models.posterior.base import Components, Posterior
from credent._models.posterior.chunks import map_chunks, spread_out, values_per_row
from credent._models.posterior.correlated import with_correlated_noise
from credent._models.posterior.mixture import common_family, common_raw
from credent._models.scale import Scales
from credent._types import Array

# A distribution keeps its mixture components if they are at most this many values: 32 MB.
CACHED_VALUES = 2**22


class PredictiveDistribution:
    """What a new measurement at each row could be, as `predict_dist` returns it.

    It is the mixture over the posterior's draws. Results are float64 in the target's own units, of
    shape (row,) if the fit's `y` was a vector and otherwise (row, target). Nothing is computed
    until it is asked for, and then a chunk of rows at a time.

    Attributes
    ----------
    mean, std : array
        Those of a new measurement.
    model_std, noise_std : array
        The part of `std` that more data would reduce, and the part that it would not.

    Examples
    --------
    >>> import numpy as np
    >>> from credent import BNNRegressor
    >>> X = np.linspace(0, 3, 40)[:, None]
    >>> y = np.sin(X[:, 0]) + np.random.default_rng(0).normal(0, 0.05, 40)
    >>> model = BNNRegressor(effort=0.1, random_state=0).fit(X, y)
    >>> dist = model.predict_dist([[0.5], [1.5]])
    >>> dist.mean.round(1)
    array([0.5, 1. ])
    >>> (1 - dist.cdf(0.75)).round(1)  # the probability of measuring over 0.75
    array([0., 1.])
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
        tails: Tails | None = None,
        copula: Callable[[], Copula] | None = None,
        known: Observations | None = None,
        n_jobs: int | None = 1,
    ) -> None:
        """errors, exposure: (row, target), in original units. flat: drop the target axis.

        tails: for tolerance bounds. Without them, the likelihood's shape is taken as known.
        copula: gives the targets' dependence, when it is first needed. Without it, there is none.
        known: the results that the posterior was given, which are predicted to be what they are.
        """
        self._tails, self._copula = tails, copula
        self._posterior, self._scales, self._names = posterior, scales, names
        self._family, self._n_jobs = cast(ValueFamily, posterior.family), n_jobs
        self._table = (len(inputs), posterior.family.n_functions)
        self._rows = Data(inputs, np.broadcast_to(np.nan, self._table), errors, exposure=exposure)
        if known is not None:
            lower, upper = np.where(np.isnan(known.values), UNKNOWN, known.ends)
            self._rows = replace(self._rows, lower=lower, upper=upper)
        self._shape = self._table[:1] if flat else self._table
        self._cache: dict[int, list[Distribution]] = {}

    def __repr__(self) -> str:
        family = self._family.name
        if family == "gaussian" and all(scale.log for scale in self._scales):
            family = "lognormal"
        return f"<PredictiveDistribution: {family}, shape {self._shape}>"

    def _repr_html_(self) -> str:
        """Show the first few predictions. No others are computed."""
        n_rows, n_targets = self._table
        rows, lines = self._rows[: max(1, MAX_ROWS_SHOWN // n_targets)], []
        if len(rows):
            head = PredictiveDistribution(
                self._posterior,
                rows.inputs,
                scales=self._scales,
            )
            head._rows = rows
            table = np.stack(
                [head.mean, *head.interval(), head.std, head.model_std, head.noise_std], axis=-1
            )
            for row, target in list(np.ndindex(table.shape[:2]))[:MAX_ROWS_SHOWN]:
                figures = to_precision(table[row, target], error=float(head.std[row, target]))
                lines.append((row, target, figures))
        return render(
            "predictive.html",
            n_rows=n_rows,
            names=self._names or (range(n_targets) if n_targets > 1 else ()),
            lines=lines,
            n_more=n_rows * n_targets - len(lines),
        )

    @property
    def mean(self) -> Array:
        """The mean of a new measurement, which is the prediction."""
        return self._moments[0].copy()

    @property
    def std(self) -> Array:
        """The standard deviation of a new measurement: std² = model_std² + noise_std²."""
        return np.sqrt(self._moments[1] + self._moments[2])

    @property
    def model_std(self) -> Array:
        """The (epistemic) uncertainty about the mean, which more data would reduce."""
        return np.sqrt(self._moments[1])

    @property
    def noise_std(self) -> Array:
        """The (aleatoric) scatter of measurements around the mean, `y_err` included."""
        return np.sqrt(self._moments[2])

    def interval(self, level: float = 0.9) -> tuple[Array, Array]:
        """Return the central prediction interval.

        Parameters
        ----------
        level : float, default 0.9
            The probability that a new measurement falls inside.

        Returns
        -------
        lower : array of shape (row[, target])
            The interval's lower end.
        upper : array of shape (row[, target])
            Its upper end.
        """
        tail = (1 - check_fraction("level", level)) / 2
        lower, upper = self.quantile([tail, 1 - tail])
        return lower, upper

    def quantile(self, q: ArrayLike) -> Array:
        """Return the least value up to which a share of new measurements would lie.

        Parameters
        ----------
        q : float or list of float
            The share, between 0 and 1. The median is 0.5.

        Returns
        -------
        array of shape ([share, ]row[, target])
            A list of shares adds the leading axis.
        """
        shares = [check_fraction("q", share) for share in np.ravel(q).tolist()]
        result = self._map(lambda each, *_: np.array(list(map(each.quantile, shares)), ndmin=2))
        return result.reshape(*np.shape(q), *self._shape)

    def tolerance_bound(
        self, content: float = 0.9, confidence: float = 0.95, side: str = "lower"
    ) -> Array:
        """Return a design allowable: a value that most of the population passes, with confidence.

        A quantile averages over the model's uncertainty. This bound takes its unfavourable end.
        After an automatic fit, that includes the shape of the noise's tail, and the variance
        between groups.

        Parameters
        ----------
        content : float, default 0.9
            The share of the population. It is 0.9 for a B-basis value, and 0.99 for an A-basis one.
        confidence : float, default 0.95
            The posterior probability that so large a share passes.
        side : {"lower", "upper"}, default "lower"
            Whether that share lies above the bound, or below it.

        Returns
        -------
        array of shape (row[, target])
            In the target's own units.
        """
        shares = check_fraction("content", content), check_fraction("confidence", confidence)
        is_lower = check_choice("side", side, ("lower", "upper")) == "lower"
        of_population, of_draws = (1 - share if is_lower else share for share in shares)
        n_draws, needed = math.prod(self._posterior.shape), round(2 / min(of_draws, 1 - of_draws))
        if n_draws < needed:
            raise InputError(
                f"A confidence of {confidence} takes at least {needed:,} draws, and the fit has "
                f"{n_draws:,}. Lower it.",
                Fix("Or fit again with more {}.", Option("draws")),
            )

        shifts = self._tails.shifts(of_population) if self._tails else None

        def each_draw_alone(rows: slice) -> list[Stack]:
            raw = self._posterior.raw(self._rows.inputs[rows])
            if shifts is not None:
                functions, noise = np.split(raw, [self._family.n_functions], axis=-1)
                functions += shifts[:, None] * np.sqrt(self._family.noise.variance(noise))
            pairs = np.tile(np.arange(len(self._rows))[rows], n_draws)
            new = replace(self._rows, inputs=self._rows.targets)[pairs]
            each = self._build(Components(raw.reshape(1, len(pairs), -1), np.zeros(())), new)
            return [([target], distribution) for target, distribution in enumerate(each)]

        def bound(each: Distribution, *_: Any) -> Array:
            quantiles = each.quantile(of_population).reshape(n_draws, -1)
            return np.quantile(
                quantiles, of_draws, axis=0, method="lower" if is_lower else "higher"
            )

        return self._map(bound, each_draw_alone)

    def cdf(self, y: ArrayLike) -> Array:
        """Return the probability of a measurement at or below `y`.

        Parameters
        ----------
        y : float, array or data frame
            One number, one per target, or one per result. NaN gives NaN. A frame's columns are
            matched to the targets by name.

        Returns
        -------
        array of shape (row[, target])
            From 0 to 1. One minus it is the probability of exceeding `y`.
        """
        return self._at(y, "cdf")

    def logpdf(self, y: ArrayLike) -> Array:
        """Return the log density at `y`.

        Parameters
        ----------
        y : float, array or data frame
            One number, one per target, or one per result. NaN gives NaN. A frame's columns are
            matched to the targets by name.

        Returns
        -------
        array of shape (row[, target])
            Per unit of the target. At a count or a bound, it is a log probability.
        """
        return self._at(y, "logpdf")

    def crps(self, y: ArrayLike) -> Array:
        """Score the predictions against `y`, by the continuous ranked probability score.

        Parameters
        ----------
        y : float, array or data frame
            One number, one per target, or one per result. NaN gives NaN. A frame's columns are
            matched to the targets by name.

        Returns
        -------
        array of shape (row[, target])
            Like an absolute error that also judges the error bars: in the target's units, and
            lower is better.
        """
        return self._at(y, "squared_tails").sum(axis=0)

    def sample(self, n: int = 1, *, seed: int | np.random.Generator | None = None) -> Array:
        """Simulate measurements. A row's targets are drawn jointly, so they vary together.

        Parameters
        ----------
        n : int, default 1
            How many at each row.
        seed : int or numpy.random.Generator, optional
            The same seed gives the same values.

        Returns
        -------
        array of shape (n, row[, target])
            Each uses one kept draw for all the rows, so they vary together as the posterior says.
        """
        rng = np.random.default_rng(seed)
        draws = rng.integers(math.prod(self._posterior.shape), size=check_count("n", n))
        entropy = int(rng.integers(2**63))

        def simulate(rows: slice) -> Array:
            # Whole draws are used, since marginal variances do not say how rows vary together.
            raw, n_targets = self._posterior.raw(self._rows.inputs[rows]), self._table[1]
            scores: Any = [None] * n_targets
            if self._copula and not self._copula().is_independent:
                stream = np.random.default_rng([entropy, rows.start, n_targets])
                functions, normal = raw[..., :n_targets], np.empty((n, raw.shape[1], n_targets))
                noise = self._family.scatter(raw, self._rows[rows]) + np.zeros(functions.shape)
                for places, correlations in self._correlations(rows):
                    functions[:, places], normal[:, places] = with_correlated_noise(
                        functions[:, places], noise[:, places], correlations, draws, stream
                    )
                scores = np.moveaxis(normal, -1, 0)
            each = enumerate(self._build(Components(raw, np.zeros(())), self._rows[rows]))
            return np.dstack(
                [
                    x.sample(draws, np.random.default_rng([entropy, rows.start, i]), scores[i])
                    for i, x in each
                ]
            )

        samples = map_chunks(
            simulate, self._posterior, len(self._rows), axis=1, n_jobs=self._n_jobs
        )
        return samples.reshape(n, *self._shape)

    def probability(self, limits: Mapping[Any, tuple[float | None, float | None]]) -> Array:
        """Return the probability that a new measurement meets all the limits at once.

        Parameters
        ----------
        limits : dict
            `(low, high)` by a target's name or a pattern such as "viscosity_*", with None for an
            open end. A value that equals a limit meets it.

        Returns
        -------
        array of shape (row,)
            It allows for how the targets vary together.
        """
        n_targets = self._table[1]
        ranges = read_limits(limits, self._names or [f"y{i}" for i in range(n_targets)])
        targets = list(ranges)

        def of_chunk(rows: slice) -> Array:
            each, n_rows = self._distributions(rows), len(self._rows[rows])
            ends = [each[i].cdf_between(*ranges[i], n_rows) for i in targets]
            (below, up_to), probabilities = np.stack(ends, axis=-1), np.empty(n_rows)
            for places, correlations in self._correlations(rows):
                among = correlations[:, targets][..., targets]
                probabilities[places] = box_probability(below[places], up_to[places], among)
            return probabilities

        return map_chunks(of_chunk, self._posterior, len(self._rows), n_jobs=self._n_jobs)

    @cached_property
    def _moments(self) -> Array:
        return self._map(lambda each, *_: each.moments())

    def _distributions(self, rows: slice) -> list[Distribution]:
        if rows.start in self._cache:
            return self._cache[rows.start]
        built = self._build(self._posterior.components(self._rows.inputs[rows]), self._rows[rows])
        if len(self._rows) * values_per_row(self._posterior) <= CACHED_VALUES:
            self._cache[rows.start] = built
        return built

    def _build(self, components: Components, new: Data) -> list[Distribution]:
        each = _distributions(self._family, components, self._scales, new)
        if new.lower is None or new.upper is None:
            return each
        return list(map(Known, each, new.lower.T, new.upper.T))

    def _correlations(self, rows: slice) -> Iterator[tuple[Array, Array]]:
        """Yield the rows of a chunk that have the same results known, and their correlations."""
        new, identity = self._rows[rows], np.eye(self._table[1])
        if self._copula is None:
            yield np.arange(len(new)), np.tile(identity, (len(new), 1, 1))
            return
        is_known, shares = np.zeros(new.targets.shape, dtype=bool), np.zeros(new.targets.shape)
        if new.lower is not None:
            is_known = is_measured(np.array([new.lower, new.upper]))
        if isinstance(self._family, Count):
            mean, *variances = np.stack([x.moments() for x in self._distributions(rows)], axis=-1)
            shares = poisson_share(mean, np.sum(variances, axis=0))
        for places, pattern in patterns(is_known):
            yield places, self._copula().correlations_given(pattern, shares[places])

    def _map(
        self,
        function: Callable[[Distribution, slice, list[int]], Array],
        stacks: Callable[[slice], list[Stack]] | None = None,
    ) -> Array:
        """Join results (..., row) over chunks of rows and over stacks of targets."""

        def of_chunk(rows: slice) -> Array:
            results, order = [], []
            for targets, each in (stacks or self._stacks)(rows):
                result = function(each, rows, targets)
                results.append(result.reshape(*result.shape[:-1], len(targets), -1).mT)
                order += targets
            return np.concatenate(results, axis=-1)[..., np.argsort(order)]

        result = map_chunks(
            of_chunk, self._posterior, len(self._rows), axis=-2, n_jobs=self._n_jobs
        )
        return result.reshape(*result.shape[:-2], *self._shape)

    def _stacks(self, rows: slice) -> list[Stack]:
        size = len(self._rows[rows]) * math.prod(self._posterior.shape)
        return stacked(self._distributions(rows), size)

    def _at(self, y: ArrayLike, method: str) -> Array:
        values = self._check(y)
        return self._map(
            lambda each, rows, targets: getattr(each, method)(values[rows, targets].T.ravel())
        )

    def _check(self, y: ArrayLike) -> Array:
        """Return `y` as (row, target). Refuse shapes whose broadcast would pair the wrong rows."""
        y = in_order(y, self._names, "y") if self._names else y
        values = np.ma.filled(np.asanyarray(y, dtype=np.float64), np.nan)
        n_rows, n_targets = self._table
        if n_targets == 1 and values.shape == (n_rows,):
            return values[:, None]
        if values.shape not in ((), (n_targets,), self._table):
            raise ValueError(f"y must be a number or have shape {self._shape}; got {values.shape}.")
        return np.broadcast_to(values, self._table)


def class_probabilities(posterior: Posterior, inputs: Any, *, n_jobs: int | None = 1) -> Array:
    """Return the posterior mean probabilities (row, class)."""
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
    """Return `predictions_of` any number of rows, from at most `max_draws` evenly spaced draws."""
    kept = spread_out(math.prod(posterior.shape), max_draws)
    return map_chunks(
        lambda rows: predictions_of(posterior, inputs[rows], kept), posterior, len(inputs), axis=1
    )


def moments_by_draw(
    posterior: Posterior, inputs: Any, draws: Array, scales: Scales
) -> tuple[Array, Array]:
    """The mean and variance of a measurement under each draw: (draw, row, target), in its units."""
    raw, family = posterior.raw(inputs, draws), cast(ValueFamily, posterior.family)
    new = Data(raw[0], raw[0])
    each = _distributions(family, Components(raw, np.zeros(())), scales, new)
    means, variances, _ = zip(*(x.component_moments() for x in each), strict=True)
    return np.transpose(means), np.transpose(variances)


def _distributions(
    family: ValueFamily, components: Components, scales: Scales, new: Data
) -> list[Distribution]:
    raw, variance = components
    if family.n_functions > 1:  # so that the noise of all is not worked out anew for each
        family, raw = cast(ValueFamily, common_family(family)), common_raw(family, raw)
    return [family.distribution(raw, variance, i, scale, new) for i, scale in enumerate(scales)]


def predictions_of(posterior: Posterior, inputs: Any, draws: Array) -> Array:
    """Values on the model's scale, or probabilities: (draw, row, target or class)."""
    raw, family = posterior.raw(inputs, draws), posterior.family
    if isinstance(family, ClassFamily):
        return np.exp(family.log_probabilities(raw))
    return raw[..., : family.n_functions]
