"""Checking an estimator's parameters before a fit, and converting them for a model file."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._checks import (
    Name,
    check_choice,
    check_count,
    check_positive,
    invalid_value,
    is_list,
    word_or,
)
from credent._data.columns import STATED_KINDS
from credent._data.columns.annotated import Annotated
from credent._data.scaling import MAX_SCALED
from credent._data.settings import ModelSettings
from credent._inference.sampling.driver import check_n_jobs, check_progress
from credent._inference.sampling.methods import MCLMC, SAMPLERS, Laplace, Sampler
from credent._inference.sampling.network import runs_in_phases
from credent._messages import Fix, InputError, Option
from credent._models import ACTIVATIONS
from credent._models.limits import MAX_CHAINS, MAX_EFFORT, MAX_LAYERS, check_limit

Method = Sampler | Laplace | str

SETTINGS_CLASSES: dict[str, Any] = {**SAMPLERS, Laplace.name: Laplace}
METHODS = ("auto", *SETTINGS_CLASSES, "map", "exact")
MAX_SEED = 2**63 - 1  # the largest signed 64-bit integer
# The parameters that the commands know by another name.
_OPTIONS = {
    "n_jobs": Option("jobs", parameter="n_jobs"),
    "random_state": Option("seed", parameter="random_state"),
}
DEFAULTS = {
    **dict.fromkeys(["hidden", "activation", "method", "progress"], "auto"),
    **dict.fromkeys(["chains", "warmup", "draws", "random_state", "columns", "monotonic"]),
    **{"prior": "hierarchical", "effort": 1.0, "standardize": True, "warm_start": False},
    **{"device": "cpu", "n_jobs": -1},
}


@dataclass(frozen=True, kw_only=True)
class Settings(ModelSettings):
    """The validated parameters that both estimators share.

    is_network_alone: whether the user chose the network or the method, so that the fit is that
        network alone and not an ensemble.
    """

    method: Method
    chains: int | None
    warmup: int | None
    draws: int | None
    effort: float
    warm_start: bool
    device: str
    n_jobs: int | None
    progress: bool | str
    random_state: Any
    is_network_alone: bool

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> Self:
        checked = {
            name: check(_OPTIONS.get(name, Option(name)), parameters[name])
            for name, check in _CHECKS.items()
        }
        stated = checked["hidden"], checked["activation"], parameters["method"]
        is_automatic = isinstance(checked["prior"], str) and runs_in_phases(checked["method"])
        method = checked["method"]
        checked["method_name"] = method if isinstance(method, str) else method.name
        if checked["monotonic"] and not isinstance(method, Sampler):
            raise InputError(
                "A monotonic constraint needs a sampler, and the "
                f"{checked['method_name']!r} method is not one.",
                Fix("Leave out {}.", Option("method")),
            )
        return cls(**checked, is_automatic=is_automatic, is_network_alone=stated != ("auto",) * 3)

    def draw_seed(self) -> int:
        if isinstance(self.random_state, int):
            return self.random_state
        if isinstance(self.random_state, np.random.Generator):
            return int(self.random_state.integers(2**32))
        # As in scikit-learn, None means NumPy's global generator.
        return int((self.random_state or np.random).randint(2**32, dtype=np.int64))


def parameters_of(estimator: Any) -> dict[str, Any]:
    """Return a copy of Credent's parameters, even those that a subclass's `get_params` omits."""
    names = [*_CHECKS, "likelihood", "noise", "bounds", "ordered"]
    return {name: deepcopy(getattr(estimator, name)) for name in names if hasattr(estimator, name)}


def parameters_to_record(parameters: dict[str, Any]) -> dict[str, Any]:
    """Convert to plain data. A random generator is dropped, since the fit saves its seed."""
    record = {name: _plain(value) for name, value in parameters.items()}
    for name in ("columns", "monotonic"):  # as pairs, since a key may be a position
        if parameters.get(name) is not None:
            record[name] = [[key, _table_record(x)] for key, x in parameters[name].items()]
    if not isinstance(method := parameters["method"], str):
        record["method"] = {"name": method.name, **asdict(method)}
        if record["method"].get("inverse_mass") is not None:
            record["method"]["inverse_mass"] = np.asarray(method.inverse_mass, dtype=float)
    if not isinstance(parameters["random_state"], Integral):
        record["random_state"] = None
    return record


def parameters_from_record(record: dict[str, Any]) -> dict[str, Any]:
    if isinstance(method := record["method"], dict):
        arguments = dict(method)
        method = SETTINGS_CLASSES[arguments.pop("name")](**arguments)
    if isinstance(bounds := record.get("bounds"), dict):
        record = {**record, "bounds": {name: x and tuple(x) for name, x in bounds.items()}}
    elif bounds is not None:
        record = {**record, "bounds": tuple(bounds)}
    by_column = {
        name: None
        if record.get(name) is None
        else {key: pd.DataFrame(**x) if isinstance(x, dict) else x for key, x in record[name]}
        for name in ("columns", "monotonic")
    }
    return {**record, **by_column, "method": method}


def _table_record(value: Any) -> Any:
    if not isinstance(value, pd.DataFrame):
        return value
    labels = {"index": list(map(str, value.index)), "columns": list(map(str, value.columns))}
    return labels | {"data": value.to_numpy(float, na_value=np.nan)}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if is_list(value) else value


def _check_hidden(name: Option, value: Any) -> list[int] | str:
    if not is_list(value):
        return word_or(name, value, ("auto",), "a list of layer widths")
    check_limit("hidden layers", len(value), MAX_LAYERS, "Use fewer.")
    if not all(isinstance(x, Integral) and not isinstance(x, bool) and int(x) > 0 for x in value):
        raise invalid_value(name, value, "a list of layer widths, each a whole number above 0")
    return [int(width) for width in value]


def _check_prior(name: Option, value: Any) -> float | str:
    if isinstance(value, str):
        return word_or(name, value, ("hierarchical",), "the weights' standard deviation")
    if not 1 / MAX_SCALED <= check_positive(name, value) <= MAX_SCALED:
        raise invalid_value(name, value, "a standard deviation, usually near 1")
    return float(value)


def _check_by_column(name: Option, value: Any, is_valid: Callable[[Any], bool], each: str) -> dict:
    """Check a dict by column, which only Python can give. `each` describes a valid item."""
    if value is None:
        return {}
    if not isinstance(value, Mapping) or not all(isinstance(x, str | Integral) for x in value):
        raise invalid_value(name, value, "a dict whose keys are column names or positions")
    for key, item in value.items():
        if not is_valid(item):
            raise invalid_value(f"{name.name}[{key!r}]", item, each)
    return dict(value)


def _check_columns(name: Option, value: Any) -> dict[Any, Any]:
    kinds = _check_by_column(
        name,
        value,
        lambda x: isinstance(x, pd.DataFrame) or (isinstance(x, str) and x in STATED_KINDS),
        f"{', '.join(map(repr, STATED_KINDS))} or a pandas frame of descriptors, indexed by level",
    )
    for key, kind in kinds.items():
        if isinstance(kind, pd.DataFrame):
            Annotated.of(str(key), kind)
    return kinds


def _check_monotonic(name: Option, value: Any) -> dict[Any, int]:
    each = "+1 if the target rises with it, −1 if it falls, or 0"
    given = _check_by_column(name, value, lambda x: isinstance(x, Real) and x in (-1, 0, 1), each)
    return {key: int(sign) for key, sign in given.items() if sign}


def _check_method(name: Option, value: Any) -> Method:
    if isinstance(value, Sampler | Laplace):
        return value
    word = word_or(name, value, METHODS, "in Python a settings object, such as NUTS()")
    if word == "auto":
        return MCLMC()
    return SETTINGS_CLASSES[word]() if word in SETTINGS_CLASSES else word


def _check_chains(name: Option, value: Any) -> int | None:
    if value is None:
        return None
    check_limit("chains", check_count(name, value), MAX_CHAINS, "Use fewer, with more draws.")
    return int(value)


def _check_effort(name: Option, value: Any) -> float:
    if check_positive(name, value) > MAX_EFFORT:
        raise invalid_value(name, value, f"at most {MAX_EFFORT:,}")
    return float(value)


def check_flag(name: Name, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise invalid_value(name, value, "True or False")
    return bool(value)


def _check_device(name: Option, value: Any) -> str:
    """Check only the type. The PyTorch engine checks that the device exists."""
    if not isinstance(value, str):
        raise invalid_value(name, value, "a name, such as 'cpu' or 'cuda'")
    return value


def _check_random_state(name: Option, value: Any) -> Any:
    if value is None or isinstance(value, np.random.Generator | np.random.RandomState):
        return value
    return check_count(name, value, minimum=0, maximum=MAX_SEED)


_CHECKS: dict[str, Any] = {
    "hidden": _check_hidden,
    "activation": lambda name, value: check_choice(name, value, ("auto", *ACTIVATIONS)),
    "prior": _check_prior,
    "columns": _check_columns,
    "monotonic": _check_monotonic,
    "method": _check_method,
    "chains": _check_chains,
    "warmup": lambda name, value: None if value is None else check_count(name, value, minimum=0),
    "draws": lambda name, value: None if value is None else check_count(name, value),
    "effort": _check_effort,
    "standardize": check_flag,
    "warm_start": check_flag,
    "device": _check_device,
    "n_jobs": check_n_jobs,
    "progress": check_progress,
    "random_state": _check_random_state,
}
