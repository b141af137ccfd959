"""The model file. docs/file-format.md describes it, and tests/fixtures holds one of each format."""

from importlib import import_module
from importlib.metadata import version
from typing import Any

from credent._estimators import format1
from credent._estimators.fit import Fit
from credent._estimators.settings import parameters_from_record, parameters_of, parameters_to_record
from credent._models import ACTIVATIONS
from credent._models.blocks import size_of
from credent._storage import PathLike, read_archive, reading, write_archive

KIND = "model"
FORMAT = 2

# By name, because the estimators import this module.
_ESTIMATORS = {
    "BNNRegressor": "credent._estimators.regressor",
    "BNNClassifier": "credent._estimators.classifier",
}


def write_model(path: PathLike, estimator: Any, fit: Fit) -> None:
    record = {
        "credent": version("credent"),
        "estimator": "BNNClassifier" if fit.problem.targets.scales is None else "BNNRegressor",
        "parameters": parameters_to_record(parameters_of(estimator)),
        "fit": fit.to_record(),
        "table": estimator._table_record,
    }
    write_archive(path, KIND, FORMAT, record)


def load(path: PathLike) -> Any:
    """Read a model that `save` or `credent fit` wrote. Nothing in the file is run as code.

    Parameters
    ----------
    path : str or path
        The model's file.

    Returns
    -------
    BNNRegressor or BNNClassifier
        The fitted estimator.

    Raises
    ------
    ValueError
        If the file is damaged, or of a newer format.

    Examples
    --------
    >>> from credent import BNNRegressor, load
    >>> line = BNNRegressor(hidden=[], method="exact", noise=0.1)
    >>> line.fit([[0], [1], [2], [3]], [0.0, 2.1, 3.9, 6.0]).save("line.credent")
    >>> load("line.credent").predict([[4]]).round()
    array([8.])
    """
    fit, record = read_model(path)
    with reading(path, KIND):
        name = record["estimator"]
        build = getattr(import_module(_ESTIMATORS[name]), name)
        estimator = build(**parameters_from_record(record["parameters"]))
        estimator._fit, estimator._table_record = fit, record["table"]
    return estimator


def read_model(path: PathLike) -> tuple[Fit, dict[str, Any]]:
    """The fit and the file's whole record, which need no scikit-learn."""
    record = read_archive(path, KIND, FORMAT, {1: format1.upgrade_model})
    with reading(path, KIND):
        _check_parts_agree(fit := Fit.from_record(record["fit"]))
    return fit, record


def _check_parts_agree(fit: Fit) -> None:
    """Checksums miss a file that was edited, and a later error would not name the file."""
    model, data = fit.model, fit.problem.data
    network = model.network
    if not (
        network.activation in ACTIVATIONS
        and network.widths[0] == fit.problem.inputs.width
        and fit.problem.model.network.widths[-1] == fit.problem.model.family.n_outputs
        and size_of(model.blocks) == len(model.prior.sd)
        and fit.trace.draws.shape[2:] == (model.prior.dim,)
        and data.inputs.shape == (len(data.targets), network.widths[0])
    ):
        raise ValueError("its network, draws and data do not belong together")
