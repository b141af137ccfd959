"""The estimators' methods for decisions under variation.

Each imports `_decisions` when it is called, so that a fit does not wait for it.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pandas as pd

from credent._fitting.fit import Fit
from credent._messages import as_keyword, reworded

if TYPE_CHECKING:
    from credent._decisions.process import Process
    from credent._design.space import Space
    from credent._estimators.study import Study


class DecisionMethods(ABC):
    @property
    @abstractmethod
    def _fitted(self) -> Fit: ...

    def simulate(
        self, space: "Space", at: Any = None, limits: Any = None, seed: int = 0
    ) -> "Study":
        """Find how the results vary as the inputs do, why, and how often they fail their limits.

        If the inputs reach beyond the data, there is a warning.

        Parameters
        ----------
        space : Space
            The model's inputs, with their scatter and distributions, and any derived quantities.
        at : dict or data frame of one row, optional
            The values to which controlled inputs are set, such as the row from `optimize`. One that
            is left out is spread evenly over its range.
        limits : dict, optional
            `(low, high)` by target, pattern or derived quantity, with None for an open end. They
            concern a measurement, noise included. For classes they bound a probability.
        seed : int, default 0
            The same seed gives the same study.

        Returns
        -------
        Study
            With `samples`, `summary`, `failure_probability` and `sobol`.

        Examples
        --------
        >>> from credent import BNNRegressor, Space
        >>> space = Space({"load": (0, 2), "span": (0, 1)})
        >>> runs = space.sample(20)
        >>> model = BNNRegressor(noise=0, effort=0.1, random_state=0)
        >>> model = model.fit(runs, (runs["load"] + runs["span"]).rename("sag"))
        >>> model.simulate(space).sobol.loc["sag", "total"].round(1).tolist()
        [0.8, 0.2]
        """
        from credent._decisions.simulation import Simulation
        from credent._estimators.study import Study

        study = Study(Simulation(self._process(space, limits), at, seed), as_keyword)
        _warn_of(study.notes)
        return study

    def optimize(
        self,
        space: "Space",
        goal: Any = "max",
        limits: Any = None,
        probability: float = 0.9,
        seed: int = 0,
    ) -> pd.DataFrame:
        """Find the settings with the best predicted result, averaged over the inputs' variation.

        Parameters
        ----------
        space : Space
            The model's inputs. With scatter or distributions, the optimum is the robust one.
        goal : "max", "min", float or dict, default "max"
            A number is a value to hit. A dict names a target or a derived quantity. Several goals
            are balanced by the product of their gains over the worst in the space.
        limits : dict, optional
            `(low, high)` by target, pattern or derived quantity, with None for an open end.
        probability : float, default 0.9
            With which a run must meet all the limits, given the variation, the noise and the
            model's uncertainty. It is at most 0.999. If no setting reaches it, the nearest is
            returned, with a warning.
        seed : int, default 0
            The same seed gives the same row.

        Returns
        -------
        data frame of one row
            The controlled inputs; for each result `T`, its `T_mean`, and `T_lower` and `T_upper`,
            between which 90% of runs lie; and with limits, `p_in_limits`.

        See Also
        --------
        propose : Where to measure next, which is not always where the prediction is best.

        Examples
        --------
        >>> from credent import BNNRegressor, Space
        >>> space = Space({"heat": (100, 200)})
        >>> runs = space.sample(12)
        >>> model = BNNRegressor(effort=0.1, random_state=0)
        >>> model = model.fit(runs, (80 - (runs["heat"] - 160) ** 2 / 100).rename("yield"))
        >>> model.optimize(space, goal={"yield": "max"})[["heat", "yield_mean"]].round(-1)
            heat  yield_mean
        0  160.0        80.0
        """
        from credent._decisions.optimum import Optimisation

        optimisation = Optimisation(self._process(space, limits), goal, probability, seed)
        _warn_of(optimisation.notes)
        return optimisation.table

    def operating_window(
        self,
        space: "Space",
        limits: Any,
        probability: float = 0.95,
        confidence: float = 0.95,
        seed: int = 0,
    ) -> pd.DataFrame:
        """Find the widest ranges in which the inputs may be set, with the limits still met.

        Parameters
        ----------
        space : Space
            The model's inputs, with their scatter and distributions.
        limits : dict
            `(low, high)` by target, pattern or derived quantity, with None for an open end.
        probability : float, default 0.95
            The share of runs that must meet all the limits, at any setting in the window, given
            the variation and the noise. It is at most 0.999.
        confidence : float, default 0.95
            The posterior probability that the whole window has that share.
        seed : int, default 0
            The same seed gives the same window.

        Returns
        -------
        data frame with a row for each controlled input
            Its `low` and `high`, which for a category are one label. The product of the widths is
            as large as the search can make it. If there is no window, the frame is empty, and a
            warning says how near the safest setting comes.

        Examples
        --------
        >>> from credent import BNNRegressor, Space
        >>> space = Space({"heat": (100, 200)})
        >>> runs = space.sample(20)
        >>> model = BNNRegressor(effort=0.1, random_state=0)
        >>> model = model.fit(runs, (80 - (runs["heat"] - 160) ** 2 / 100).rename("yield"))
        >>> window = model.operating_window(space, limits={"yield": (76, None)})
        >>> window.loc["heat"].round(-1).tolist()
        [140.0, 180.0]
        """
        from credent._decisions.window import Window

        window = Window(self._process(space, limits), probability, confidence, seed)
        _warn_of(window.notes)
        return window.ranges

    def _process(self, space: "Space", limits: Any) -> "Process":
        from credent._decisions.process import Process
        from credent._estimators.planning import check_space

        columns = check_space(self._fitted, space, allows_others=True)
        return Process(self._fitted, space, columns, limits)


def _warn_of(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(reworded(note, as_keyword), stacklevel=3)
