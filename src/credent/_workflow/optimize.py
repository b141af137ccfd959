"""Finding where to run a process, with a model that is already fitted."""

import math

import pandas as pd

from credent._analysis.scores import LEVEL
from credent._decisions.calibration import check_probability
from credent._decisions.optimum import Optimisation
from credent._decisions.window import Window
from credent._io.outputs import save_table
from credent._messages import Fix, InputError, Note, Option, Wording, reworded
from credent._report.decisions import aim, optimum_content, optimum_sentences, settings_table
from credent._report.rendering import write_page
from credent._types import PathLike
from credent._workflow.goals import UNNAMED
from credent._workflow.interface import PYTHON, Interface, public_function
from credent._workflow.requests import OptimizeRequest
from credent._workflow.simulate import open_process


class Optimum:
    """Where to run a process, as `credent.optimize` returns it.

    Attributes
    ----------
    best : data frame or None
        With a goal, the one row that `BNNRegressor.optimize` gives.
    window : data frame or None
        If it was asked for, the ranges that `BNNRegressor.operating_window` gives.
    notes : list of str
        Reasons for caution, such as limits that cannot be met, or settings beyond the data.

    Examples
    --------
    >>> import credent
    >>> space = credent.Space({"heat": (100, 200)})
    >>> runs = space.sample(20)
    >>> runs["yield"] = 80 - (runs["heat"] - 160) ** 2 / 100
    >>> model = credent.fit(runs, target="yield", effort=0.1, seed=0)
    >>> list(credent.optimize(model, space, goal="max").best)
    ['heat', 'yield_mean', 'yield_lower', 'yield_upper']
    """

    def __init__(
        self, optimisation: Optimisation | None, window: Window | None, wording: Wording
    ) -> None:
        self._optimisation, self._window = optimisation, window
        self.best = None if optimisation is None else optimisation.table
        self.window = None if window is None else window.ranges
        notes = (note for part in (optimisation, window) if part for note in part.notes)
        self.notes: list[Note] = [reworded(note, wording) for note in dict.fromkeys(notes)]

    def report(self, path: PathLike) -> None:
        """Write a self-contained page with the settings, their results and maps of the window.

        Parameters
        ----------
        path : str or path
            The HTML file to write.
        """
        content = optimum_content(self._optimisation, self._window)
        write_page(path, "optimum.html", notes=self.notes, **content)

    def __repr__(self) -> str:
        parts = self._optimisation, self._window
        table = pd.DataFrame(settings_table(*parts))
        lines = [table.to_string(index=False)] if len(table) else []
        return "\n".join([f"{aim(parts[0])}:", *lines, *optimum_sentences(*parts), *self.notes])

    def _as_row(self) -> pd.DataFrame:
        """Without a window, its ends are blank."""
        names = [] if self._window is None else list(self._window.centre)
        ends = pd.DataFrame(self.window, names).replace(math.nan, None).to_dict("index")
        columns = {f"{name}_{end}": [x] for name, own in ends.items() for end, x in own.items()}
        return pd.concat([self.best, pd.DataFrame(columns)], axis="columns")


@public_function(OptimizeRequest)
def optimize(request: OptimizeRequest) -> Optimum:
    """Find the best settings and the operating window, as `credent optimize` does.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    Optimum
        The best settings with their predictions, and the window.

    See Also
    --------
    BNNRegressor.optimize : The optimum alone, as a method of the model.
    BNNRegressor.operating_window : The window alone.

    Examples
    --------
    >>> import credent
    >>> space = credent.Space({"heat": (100, 200)})
    >>> runs = space.sample(20)
    >>> runs["yield"] = 80 - (runs["heat"] - 160) ** 2 / 100
    >>> model = credent.fit(runs, target="yield", effort=0.1, seed=0)
    >>> found = credent.optimize(model, space, goal="max", limits="yield>=76", window=0.95)
    >>> found.best["heat"].round(-1).tolist(), found.window.loc["heat"].round(-1).tolist()
    ([160.0], [140.0, 180.0])
    """
    return run_optimize(request)


def run_optimize(request: OptimizeRequest, interface: Interface = PYTHON) -> Optimum:
    if not request.goal and request.window is None:
        raise InputError(
            "There is nothing to find.",
            Fix("Give {}, or ask for a window with {}.", Option("goal"), Option("window", 0.95)),
        )
    if request.window is not None:
        check_probability("window", request.window)
    process, optimisation, window = open_process(request), None, None
    if request.goal:
        goal = request.goal[UNNAMED] if list(request.goal) == [UNNAMED] else request.goal
        probability = request.probability or request.window or LEVEL
        optimisation = Optimisation(process, goal, probability, request.seed)
    if request.window is not None:
        window = Window(process, request.window, request.confidence, request.seed)
    optimum = Optimum(optimisation, window, interface.wording)
    if request.out is not None:
        save_table(request.out, [optimum._as_row()])
    if request.report is not None:
        optimum.report(request.report)
    return optimum
