"""From users' tables and settings to a model and its data."""

from dataclasses import asdict, dataclass
from typing import Any, Self

from credent._encoding.classes import Classes
from credent._encoding.inputs import InputEncoding
from credent._encoding.measurements import Measurements
from credent._estimators.defaults import choose_model
from credent._estimators.limits import check_network
from credent._estimators.settings import Settings
from credent._model import Data, Likelihood, Model

Targets = Measurements | Classes


@dataclass(frozen=True, eq=False)
class Problem:
    """A model and its data, with the encodings that lead back to the user's own units."""

    inputs: InputEncoding
    targets: Targets
    model: Model
    data: Data

    def to_record(self) -> dict[str, Any]:
        return {
            "inputs": self.inputs.to_record(),
            self.targets.kind: self.targets.to_record(),
            "model": self.model.to_record(),
            "data": asdict(self.data),
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        model = Model.from_record(record["model"])
        targets = Measurements if model.likelihood.is_regression else Classes
        return cls(
            InputEncoding.from_record(record["inputs"]),
            targets.from_record(record[targets.kind]),
            model,
            Data(**record["data"]),
        )


def learn_inputs(settings: Settings, X: Any) -> InputEncoding:
    # A network that the user chose, and linear regression, get the inputs as they are.
    automatic = isinstance(settings.hidden, str) and settings.method_name != "exact"
    return InputEncoding.learn(X, standardize=settings.standardize, unskew=automatic)


def encode_rows(inputs: InputEncoding, targets: Targets, X: Any, y: Any, y_err: Any) -> Data:
    values, errors = targets.encode(y, y_err)
    if len(X) != len(values):
        raise ValueError(f"X has {len(X):,} rows but y has {len(values):,}. Give one y per row.")
    return Data(inputs.encode(X), values, errors)


def build_model(settings: Settings, n_rows: int, n_inputs: int, likelihood: Likelihood) -> Model:
    if not isinstance(settings.hidden, str):
        check_network((n_inputs, *settings.hidden, likelihood.n_outputs))
    return choose_model(
        n_rows,
        n_inputs,
        likelihood,
        hidden=settings.hidden,
        activation=settings.activation,
        prior=settings.prior,
        method=settings.method_name,
    )
