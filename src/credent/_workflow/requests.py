"""What each command can be asked: its options, as one checked and immutable record.

Python builds a request from keywords, the command line from flags, and the app from its forms.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import Field, dataclass, fields
from pathlib import Path
from typing import Any, ClassVar

from credent import _option_types as types
from credent._options import (
    REQUIRED,
    ColumnOptions,
    ComputeOptions,
    CoreOptions,
    FileOptions,
    ModelOptions,
    Options,
    declaration_of,
    option,
)
from credent._workflow.costs import COSTS
from credent._workflow.goals import GOALS, LIMITS, Goals

DEFAULT_BATCH, MAX_BATCH = 5, 500
READ_FORMATS = "CSV, TSV, aligned text, xlsx, xls, ods or Parquet"
WRITE_FORMATS = ".csv, .tsv, .xlsx or .parquet"


def _read_space(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return Path(value)
    from credent._design.space import Space  # it imports SciPy, which help does not

    if isinstance(value, Mapping):
        return Space(value)
    return types.require(isinstance(value, Space), value)


SPACE = types.OptionType("Space or path", "FILE.toml", "a Space or its TOML file", _read_space)


@dataclass(frozen=True)
class Request(Options):
    """`command` is its name on the command line, and `function` its name in Python."""

    command: ClassVar[str]
    function: ClassVar[str]

    @classmethod
    def options(cls) -> list[Field[Any]]:
        """List the options as the interfaces show them: positional ones, own ones, shared ones."""
        names = [name for group in cls.__mro__ for name in vars(group).get("__annotations__", ())]
        return sorted(fields(cls), key=lambda each: (each.kw_only, names.index(each.name)))

    def given(self) -> Iterator[tuple[Field[Any], Any]]:
        """Yield the options that differ from their defaults, with their values."""
        for each in self.options():
            value = getattr(self, each.name)
            is_empty = isinstance(value, tuple | dict) and not value and each.default == ()
            if not is_empty and (type(value) is not type(each.default) or value != each.default):
                yield each, value

    def input_files(self) -> list[Path]:
        """List the files that the command reads, which no output may replace."""
        readable = (types.TABLE, types.MODEL, SPACE)
        values = [value for each, value in self.given() if declaration_of(each).type in readable]
        values += dict(getattr(self, "descriptors", ())).values()
        return [value for value in values if isinstance(value, Path)]


def _table(help: str, default: Any = REQUIRED, **more: Any) -> Any:
    return option(types.TABLE, default, help, is_argument=True, **more)


def _model() -> Any:
    return option(types.MODEL, REQUIRED, "A fitted model.", is_argument=True)


def _report(subject: str) -> Any:
    return option(types.PATH, None, f"Where to write a page about {subject}.", metavar="FILE.html")


def _checkpoint() -> Any:
    return option(types.PATH, None, "A file to save progress to, and to resume from.")


@dataclass(frozen=True)
class ReadRequest(FileOptions, Request):
    function = "read_table"

    table: Any = _table(f"The table: {READ_FORMATS}.")


@dataclass(frozen=True)
class TrainingRequest(ColumnOptions, ModelOptions, ComputeOptions, FileOptions, Request):
    """The options of every command that fits a model."""

    table: Any = _table(f"The measurements: {READ_FORMATS}.")


@dataclass(frozen=True)
class FitRequest(TrainingRequest):
    command = function = "fit"

    out: Path | None = option(
        types.PATH, None, "Where to save the model.", metavar="MODEL", is_required_flag=True
    )
    report: Path | None = _report("the fit")
    effects: Path | None = option(
        types.PATH,
        None,
        f"Where to write the main effects, curvature and interactions: {WRITE_FORMATS}.",
        metavar="FILE",
    )
    checkpoint: Path | None = _checkpoint()


@dataclass(frozen=True)
class EvaluateRequest(TrainingRequest):
    command = function = "evaluate"

    folds: int = option(types.integer(2), 5, "The number of cross-validation folds.", metavar="K")


@dataclass(frozen=True)
class PredictRequest(CoreOptions, FileOptions, Request):
    command = function = "predict"

    model: Any = _model()
    table: Any = _table(f"The rows to predict: {READ_FORMATS}.")
    out: Path | None = option(
        types.PATH, None, f"Where to write the rows: {WRITE_FORMATS}.", is_required_flag=True
    )
    level: float = option(types.SHARE, 0.9, "The share of measurements that an interval holds.")
    above: tuple[float, ...] = option(
        types.repeated(types.NUMBER),
        (),
        "Add the probability of exceeding this limit. Give one, or one per target.",
        metavar="LIMIT",
    )
    error_column: tuple[str, ...] = option(
        types.COLUMNS, (), "The known standard deviation of each new measurement; one per target."
    )
    known: tuple[str, ...] = option(
        types.COLUMNS, (), "A target that the table has for some rows, to sharpen their others."
    )
    limits: Any = option(
        LIMITS, (), "Add the probability of meeting all such limits, as cost<=0.06.", flag="limit"
    )
    explain: bool = option(types.SWITCH, False, "Add each input's contribution (Shapley value).")
    allowable: tuple[float, float] | None = option(
        types.SHARES, None, "Add a lower tolerance bound; 0.9,0.95 is the B-basis value."
    )


@dataclass(frozen=True)
class SuggestRequest(CoreOptions, FileOptions, Request):
    command = function = "suggest"

    model: Any = _model()
    candidates: Any = _table("A table of what could be measured.", metavar="CANDIDATES")
    n: int = option(types.integer(1), DEFAULT_BATCH, "How many experiments to pick.")
    goal: str | float = option(
        types.WORD_OR_NUMBER,
        "max",
        "What the experiments are for: max, min, explore, boundary, or a value to come close to.",
        metavar="AIM",
    )
    limits: Any = option(LIMITS, (), "A limit on a target, such as cost<=0.06.", flag="limit")
    target: str | None = option(types.COLUMN, None, "The target or class that the goal is about.")
    out: Path | None = option(types.PATH, None, f"Where to write the picks: {WRITE_FORMATS}.")


@dataclass(frozen=True)
class NextRequest(TrainingRequest):
    command, function = "next", "next_batch"

    table: Any = _table(
        "The experiments so far, if any. A row with blank targets is pending.",
        None,
        metavar="[TABLE]",
    )
    space: Any = option(SPACE, None, "The inputs' ranges and constraints.", by_position=True)
    candidates: Any = option(types.TABLE, None, "In place of a space, the rows to choose from.")
    goal: Goals = option(
        GOALS,
        REQUIRED,
        "For a target: max, min, explore or a value. For a pattern, a curve to match. Or "
        "boundary alone, to learn where the limits are crossed.",
    )
    limits: Any = option(LIMITS, (), "A limit on a target, such as cost<=0.06.", flag="limit")
    target: tuple[str, ...] = option(
        types.COLUMNS, (), "A further target to predict, beside those of the goals and limits."
    )
    n: int | None = option(
        types.integer(1, MAX_BATCH),
        None,
        f"How many experiments to pick: by default {DEFAULT_BATCH}, or as the budget allows.",
    )
    costs: Any = option(
        COSTS, (), "The cost of measuring a target once. Picks then name a target.", flag="cost"
    )
    budget: float | None = option(types.POSITIVE, None, "The most that the batch may cost.")
    repeats: bool = option(types.SWITCH, False, "Allow rows that have been measured already.")
    out: Path | None = option(
        types.PATH, None, f"Where to write the batch: {WRITE_FORMATS}.", is_required_flag=True
    )
    report: Path | None = _report("the campaign")
    checkpoint: Path | None = _checkpoint()

    @property
    def batch_size(self) -> int:
        """The number of experiments, or with costs the most that there may be."""
        return self.n or (DEFAULT_BATCH if self.budget is None else MAX_BATCH)


@dataclass(frozen=True)
class DecisionRequest(Request):
    """The options of the commands that run a fitted model over a space."""

    model: Any = _model()
    space: Any = option(
        SPACE, REQUIRED, "The inputs' ranges, scatter and distributions.", by_position=True
    )
    limits: Any = option(LIMITS, (), "A limit on a result, such as purity>=99.", flag="limit")
    seed: int = option(types.integer(0), 0, "The same seed gives the same result.")


@dataclass(frozen=True)
class SimulateRequest(DecisionRequest):
    command = function = "simulate"

    at: Any = option(
        types.SET_VALUES, (), "The value that an input is set to. Others spread over their ranges."
    )
    out: Path | None = option(types.PATH, None, f"Where to write the samples: {WRITE_FORMATS}.")
    report: Path | None = _report("the simulation")


@dataclass(frozen=True)
class OptimizeRequest(DecisionRequest):
    command = function = "optimize"

    goal: Any = option(GOALS, (), "For a result: max, min or a value to hit, on average.")
    probability: float | None = option(
        types.SHARE, None, "With which the optimum must meet the limits: 0.9, or the window's."
    )
    window: float | None = option(
        types.SHARE, None, "Find the widest ranges in which this share of runs meets the limits."
    )
    confidence: float = option(types.SHARE, 0.95, "That the whole window has that share.")
    out: Path | None = option(types.PATH, None, f"Where to write the result: {WRITE_FORMATS}.")
    report: Path | None = _report("the optimum and the window")


COMMANDS = (
    FitRequest,
    PredictRequest,
    EvaluateRequest,
    SuggestRequest,
    NextRequest,
    SimulateRequest,
    OptimizeRequest,
)
