"""The options that several commands share, each declared once.

A declaration gives Python its keyword and docstring entry, and the command line its flag and help.
`_workflow/requests.py` combines these groups with the options of each command.
"""

from dataclasses import MISSING, Field, dataclass, field, fields
from typing import Any, NamedTuple

from credent import _option_types as types
from credent._messages import Fix, InputError, Option
from credent._option_types import OptionType


class Declaration(NamedTuple):
    """
    flag: the flag's name without dashes, where it differs from the keyword.
    is_argument: whether the command line takes it by position.
    is_required_flag: whether the command line needs it although Python does not.
    """

    type: OptionType
    help: str
    metavar: str | None = None
    flag: str | None = None
    is_argument: bool = False
    is_required_flag: bool = False


def option(
    kind: OptionType, default: Any, help: str, *, by_position: bool = False, **more: Any
) -> Any:
    """Declare a dataclass field as an option. A default of `REQUIRED` makes it required.

    by_position: whether Python may give it by position, as it may the command line's arguments.
    """
    declaration = Declaration(kind, help, **more)
    is_keyword = not (by_position or declaration.is_argument)
    return field(default=default, kw_only=is_keyword, metadata={"option": declaration})


REQUIRED: Any = MISSING


def declaration_of(option: Field[Any]) -> Declaration:
    return option.metadata["option"]


def flag_of(option: Field[Any]) -> str:
    return "--" + (declaration_of(option).flag or option.name).replace("_", "-")


@dataclass(frozen=True)
class Options:
    """Checks each value on construction, and converts it to the one form that the code uses.

    None always stands for the default.
    """

    def __post_init__(self) -> None:
        for each in fields(self):
            value, kind = getattr(self, each.name), declaration_of(each).type
            if each.default is not REQUIRED and (value is None or value is each.default):
                object.__setattr__(self, each.name, each.default)
                continue
            try:
                object.__setattr__(self, each.name, kind.read(value))
            except InputError:
                raise
            except (TypeError, ValueError):
                got = f"{value[0] if isinstance(value, list) and len(value) == 1 else value!r:.80}"
                fix = Fix("{} must be {}.", Option(each.name), kind.expected)
                raise InputError(f"Cannot use {got}.", fix) from None


@dataclass(frozen=True)
class FileOptions(Options):
    """How to read a table. Whatever is not given is inferred from the file."""

    separator: str | None = option(
        types.TEXT, None, "Between cells: one character, or tab, space, comma, semicolon or bar."
    )
    decimal: str | None = option(types.choice(".", ","), None, "The decimal mark.")
    encoding: str | None = option(types.TEXT, None, "Of a text file, such as utf-8 or cp932.")
    header: int | None = option(
        types.integer(0), None, "The header's row number, or 0 for no header.", metavar="ROW"
    )
    sheet: str | None = option(types.TEXT, None, "The sheet of a workbook.", metavar="NAME")
    date_order: str | None = option(
        types.choice("dmy", "mdy", "ymd"), None, "How to read a date such as 01/02/2024."
    )
    missing: tuple[str, ...] = option(
        types.repeated(types.TEXT), (), "A further mark for a missing value.", metavar="MARK"
    )

    def for_another_file(self) -> "FileOptions":
        """Keep the options about the user's notation, and drop those about one file's layout."""
        return FileOptions(date_order=self.date_order, missing=self.missing)


@dataclass(frozen=True)
class ColumnOptions(Options):
    """The roles of a table's columns. Each is named, or given by its position from 1."""

    target: tuple[str, ...] = option(
        types.COLUMNS, REQUIRED, "The column to predict, or a pattern such as 'viscosity_*'."
    )
    error_column: tuple[str, ...] = option(
        types.COLUMNS, (), "The known standard deviation of each measurement; one per target."
    )
    ignore: tuple[str, ...] = option(types.COLUMNS, (), "A column to leave out.")
    use: tuple[str, ...] = option(
        types.COLUMNS, (), "A column to use as an input although it looks like an id or a note."
    )
    categorical: tuple[str, ...] = option(
        types.COLUMNS, (), "A column whose cells are labels, even if they look like numbers."
    )
    molecule: tuple[str, ...] = option(types.COLUMNS, (), "A column of SMILES.")
    formula: tuple[str, ...] = option(types.COLUMNS, (), "A column of chemical formulas.")
    descriptors: Any = option(
        types.DESCRIPTORS, (), "A table that lists a column's levels, with numbers about each."
    )
    rising: tuple[str, ...] = option(
        types.COLUMNS, (), "An input with which the target can only increase."
    )
    falling: tuple[str, ...] = option(
        types.COLUMNS, (), "An input with which the target can only decrease."
    )
    observed: tuple[str, ...] = option(
        types.OBSERVED,
        (),
        "A column that tells exact values from run-outs, with the word for exact; one per target.",
    )
    exposure: str | None = option(
        types.COLUMN, None, "The time, area or size over which each count was taken."
    )
    weight: str | None = option(types.COLUMN, None, "Each row's weight; 0 leaves the row out.")
    group: str | None = option(
        types.COLUMN, None, "Rows that share its value, such as a lot, share an error."
    )


METHODS = ("auto", "mclmc", "mams", "nuts", "hmc", "random-walk", "laplace", "map", "exact")
LIKELIHOODS = ("auto", "gaussian", "student", "lognormal", "count")


@dataclass(frozen=True)
class ModelOptions(Options):
    task: str | None = option(
        types.choice("regression", "classification"),
        None,
        "Whether the target holds values or classes. It is inferred unless given.",
        metavar="TASK",
    )
    likelihood: str | None = option(
        types.choice(*LIKELIHOODS),
        None,
        "The noise's distribution: auto, gaussian, student (outliers), lognormal (skew) or count.",
    )
    noise: Any = option(
        types.WORD_OR_NUMBER,
        None,
        "Learned as varying (the default) or constant, or a known sd; 0 for a simulation.",
        metavar="varying|constant|SD",
    )
    bounds: Any = option(
        types.BOUNDS, (), "What the target cannot pass; either end may be open. One per target."
    )
    ordered: tuple[str, ...] = option(types.LABELS, (), "The classes, from lowest to highest.")
    hidden: Any = option(
        types.WIDTHS, "auto", "The hidden layers' widths, or none for a linear model."
    )
    method: str = option(types.choice(*METHODS), "auto", f"One of {', '.join(METHODS)}.")
    effort: float = option(types.NUMBER, 1.0, "A factor on the sampling budget.")
    seed: int | None = option(types.integer(0), None, "The same seed gives the same result.")


@dataclass(frozen=True)
class CoreOptions(Options):
    jobs: int = option(
        types.JOBS, -1, "How many cores to use, or -1 for all. Results do not depend on it."
    )


@dataclass(frozen=True)
class ComputeOptions(CoreOptions):
    device: str = option(
        types.TEXT, "cpu", "Where to sample. A GPU needs PyTorch.", metavar="cpu|cuda"
    )
    scheduler: str | None = option(
        types.TEXT, None, "The address of a Dask cluster to run the chains on.", metavar="ADDRESS"
    )
