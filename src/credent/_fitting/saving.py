"""The model file. docs/file-format.md describes it, and tests/fixtures holds one of each format."""

from importlib.metadata import version
from typing import Any

from credent._fitting.fit import Fit
from credent._inference.settings import parameters_of, parameters_to_record
from credent._io.archive import read_archive, reading, write_archive
from credent._io.formats import FORMAT, MODEL, models
from credent._models import ACTIVATIONS
from credent._models.blocks import size_of
from credent._types import PathLike


def write_model(path: PathLike, estimator: Any, fit: Fit) -> None:
    record = {
        "credent": version("credent"),
        "estimator": "BNNClassifier" if fit.problem.targets.scales is None else "BNNRegressor",
        "parameters": parameters_to_record(parameters_of(estimator)),
        "fit": fit.to_record(),
        "table": estimator._table_record,
    }
    write_archive(path, MODEL, FORMAT, record)


def read_model(path: PathLike) -> tuple[Fit, dict[str, Any]]:
    """Return the fit and the file's whole record, without importing scikit-learn."""
    record = read_archive(path, MODEL, FORMAT, models.UPGRADES)
    with reading(path, MODEL):
        _check_parts_agree(fit := Fit.from_record(record["fit"]))
    return fit, record


def _check_parts_agree(fit: Fit) -> None:
    """Refuse an edited file now, since checksums miss it and a later error would not name it."""
    model, data = fit.model, fit.problem.data
    network = model.network
    if not (
        network.activation in ACTIVATIONS
        and network.widths[0] == fit.problem.inputs.width + sum(model.embedding.ard_group_sizes)
        and fit.problem.model.network.widths[-1] == fit.problem.model.family.n_outputs
        and size_of(model.blocks) == len(model.prior.sd)
        and fit.trace.draws.shape[2:] == (model.prior.dim,)
        and data.inputs.shape == (len(data.targets), fit.problem.inputs.width)
    ):
        raise ValueError("its network, draws and data do not belong together")
