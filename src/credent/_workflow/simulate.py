"""Simulating a process whose inputs vary, with a model that is already fitted."""

from pathlib import Path

from credent._decisions.process import Process
from credent._decisions.simulation import Simulation
from credent._design.space import Space
from credent._estimators.planning import check_space
from credent._estimators.study import Study
from credent._io.outputs import check_outputs, save_table
from credent._workflow.interface import PYTHON, Interface, public_function
from credent._workflow.predictions import open_model
from credent._workflow.requests import OptimizeRequest, SimulateRequest


@public_function(SimulateRequest)
def simulate(request: SimulateRequest) -> Study:
    """Find how the results vary and how often they fail, as `credent simulate` does.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    Study
        The samples, the probability of failure and the Sobol indices.

    See Also
    --------
    BNNRegressor.simulate : The same, as a method of the model.

    Examples
    --------
    >>> import credent
    >>> space = credent.Space({"heat": (100, 200)}, scatter={"heat": 5})
    >>> runs = space.sample(20)
    >>> runs["T"] = runs["heat"] + 0.1
    >>> model = credent.fit(runs, target="T", noise=0, effort=0.1, seed=0)
    >>> study = credent.simulate(model, space, at={"heat": 150}, limits="T<=160")
    >>> round(study.failure_probability.value, 2)
    0.02
    """
    return run_simulate(request)


def run_simulate(request: SimulateRequest, interface: Interface = PYTHON) -> Study:
    at = request.at if len(request.at) else None
    study = Study(Simulation(open_process(request), at, request.seed), interface.wording)
    if request.out is not None:
        save_table(request.out, [study.samples])
    if request.report is not None:
        study.report(request.report)
    return study


def open_process(request: SimulateRequest | OptimizeRequest) -> Process:
    check_outputs({"out": request.out, "report": request.report}, request.input_files())
    fit = open_model(request.model)[0]
    space = Space.read(request.space) if isinstance(request.space, Path) else request.space
    return Process(fit, space, check_space(fit, space, allows_others=True), dict(request.limits))
