"""The result of a simulation."""

from functools import cached_property
from typing import Any

import pandas as pd

from credent._decisions.failure import Estimate
from credent._decisions.simulation import Simulation
from credent._messages import Note, Wording, reworded
from credent._report.decisions import failure_sentence, results_table, study_content
from credent._report.rendering import render, write_page
from credent._types import PathLike


class Study:
    """What a process would yield as its inputs vary, as `simulate` returns it.

    Its results are the model's targets, or its classes' probabilities, and then the space's derived
    quantities. Intervals hold 90%.

    Attributes
    ----------
    notes : list of str
        Reasons for caution, such as inputs that reach beyond the data.

    Examples
    --------
    >>> from credent import BNNRegressor, Space
    >>> space = Space({"heat": (100, 200)}, scatter={"heat": 5})
    >>> runs = space.sample(20)
    >>> model = BNNRegressor(noise=0, effort=0.1, random_state=0).fit(runs, runs.heat.rename("T"))
    >>> study = model.simulate(space, at={"heat": 150}, limits={"T": (None, 160)})
    >>> round(study.failure_probability.value, 2)
    0.02
    """

    def __init__(self, simulation: Simulation, wording: Wording) -> None:
        self._simulation = simulation
        self.notes: list[Note] = [reworded(note, wording) for note in simulation.notes]

    @property
    def samples(self) -> pd.DataFrame:
        """The inputs and results of 2,048 simulated runs, with the noise and the model's error."""
        return self._simulation.samples

    @property
    def summary(self) -> pd.DataFrame:
        """The distribution of each result, as a row.

        It has the `mean`, with the interval `mean_lower` to `mean_upper`; the `std`; and the range
        `lower` to `upper` that holds 90% of the runs. `input_share` is the share of the variance
        between runs that the inputs cause, and the rest is noise. With limits, `out_of_limits` is
        the probability that the result fails its own.
        """
        return self._simulation.summary

    @property
    def failure_probability(self) -> Estimate | None:
        """The probability that a run fails any of the limits, or None without limits."""
        return self._simulation.failure_probability

    @property
    def sobol(self) -> pd.DataFrame:
        """The Sobol indices, by (target, input). They are computed on first use.

        `first` is the share of a result's variance that an input causes alone, and `total` adds its
        interactions. Each has a `_lower` and an `_upper` end. Noise is left out of that variance.
        Inputs that constraints tie together count as one.
        """
        return self._simulation.sobol

    def report(self, path: PathLike) -> None:
        """Write a self-contained page with the distributions, the failures and the Sobol indices.

        Parameters
        ----------
        path : str or path
            The HTML file to write.
        """
        write_page(path, "simulation.html", **self._content)

    def __repr__(self) -> str:
        table = pd.DataFrame(results_table(self._simulation)).to_string(index=False)
        return "\n".join(filter(None, [failure_sentence(self._simulation), *self.notes, table]))

    def _repr_html_(self) -> str:
        return render("study.html", **self._content)

    @cached_property
    def _content(self) -> dict[str, Any]:
        return study_content(self._simulation) | {"notes": self.notes}
