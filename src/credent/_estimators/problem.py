"""From users' tables and settings to a model and its data."""

from dataclasses import asdict, dataclass, replace
from itertools import compress
from typing import Any, Self

from credent._encoding.classes import Classes
from credent._encoding.inputs import InputEncoding
from credent._encoding.measurements import Measurements
from credent._encoding.ratings import find_ratings, unround
from credent._estimators.defaults import choose_model
from credent._estimators.limits import check_network
from credent._estimators.settings import Settings
from credent._inference.methods import Sampler
from credent._model import Data, Likelihood, Model

Targets = Measurements | Classes


@dataclass(frozen=True, eq=False)
class Problem:
    """A model and its data, with the encodings that lead back to the user's own units.

    notes: what was done to the data, for the verdict to tell.
    """

    inputs: InputEncoding
    targets: Targets
    model: Model
    data: Data
    notes: tuple[str, ...] = ()

    def to_record(self) -> dict[str, Any]:
        return {
            "inputs": self.inputs.to_record(),
            self.targets.kind: self.targets.to_record(),
            "model": self.model.to_record(),
            "data": asdict(self.data),
            "notes": list(self.notes),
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
            tuple(map(str, record.get("notes", ()))),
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


def with_ratings_unrounded(settings: Settings, problem: Problem) -> Problem:
    """Only where the network is the automatic deep one, and nothing is known of the noise."""
    data, scale = problem.data, problem.targets.scale
    automatic = isinstance(settings.hidden, str) and isinstance(settings.method, Sampler)
    noise_is_free = problem.model.likelihood.noise != "known" and data.errors is None
    if scale is None or not (automatic and noise_is_free):
        return problem
    if not (ratings := find_ratings(data.targets, scale)).any():
        return problem
    notes = tuple(
        f"Target {name!r} has only a few whole values, so each was taken as a rounded measurement, "
        "up to 0.5 off. For the chance of each value, predict them as classes."
        for name in compress(problem.targets.names, ratings)
    )
    unrounded = replace(data, targets=unround(data.targets, scale, ratings))
    return replace(problem, data=unrounded, notes=notes)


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
