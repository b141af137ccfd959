"""Load a saved model as an estimator."""

from typing import Any

from credent._estimators.scikit_learn import BNNClassifier, BNNRegressor
from credent._fitting.saving import read_model
from credent._inference.settings import parameters_from_record
from credent._io.archive import reading
from credent._io.formats import MODEL
from credent._types import PathLike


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
    with reading(path, MODEL):
        build = {"BNNRegressor": BNNRegressor, "BNNClassifier": BNNClassifier}[record["estimator"]]
        estimator = build(**parameters_from_record(record["parameters"]))
        estimator._fit, estimator._table_record = fit, record["table"]
    return estimator
