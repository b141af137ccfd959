"""The options that several commands share, in groups."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from typer import Option

_column = partial(Option, metavar="COLUMN", rich_help_panel="Columns")
_model = partial(Option, rich_help_panel="Model")
_work = partial(Option, rich_help_panel="Where it runs")
_file = partial(Option, rich_help_panel="Reading the table (worked out unless given)")

Names = list[str] | None
Method = Literal["auto", "mclmc", "mams", "nuts", "hmc", "random-walk", "laplace", "map", "exact"]
ErrorColumn = Annotated[
    Names, _column(help="Known standard deviation of each measurement; one for each target.")
]


@dataclass
class ColumnOptions:
    target: Annotated[
        list[str], _column(help="What to predict: a name, or a position from 1. May repeat.")
    ]
    error_column: ErrorColumn = None
    ignore: Annotated[Names, _column(help="Set this column aside. May repeat.")] = None
    use: Annotated[Names, _column(help="Keep a column that was set aside. May repeat.")] = None
    categorical: Annotated[Names, _column(help="Take its cells as labels. May repeat.")] = None
    molecule: Annotated[Names, _column(help="Its cells are SMILES. May repeat.")] = None
    formula: Annotated[Names, _column(help="Its cells are chemical formulas. May repeat.")] = None
    descriptors: Annotated[
        Names,
        _column(metavar="COLUMN=TABLE", help="A table of its levels, and then numbers about each."),
    ] = None
    rising: Annotated[Names, _column(help="The target can only rise with it. May repeat.")] = None
    falling: Annotated[Names, _column(help="The target can only fall with it. May repeat.")] = None
    observed: Annotated[
        Names,
        _column(
            metavar="COLUMN[=WORD]",
            help="Tells exact values (1, failed, or WORD) from run-outs; one for each target.",
        ),
    ] = None
    exposure: Annotated[
        str | None, _column(help="The time, area or size over which each count was taken.")
    ] = None
    weight: Annotated[str | None, _column(help="How much each row counts; 0 for not.")] = None
    group: Annotated[
        str | None,
        _column(help="Rows that share its value, as replicates do, are held out as one."),
    ] = None


@dataclass
class SheetOptions(ColumnOptions):
    target: Annotated[
        Names, _column(help="A further target to predict, beside those of goals and limits.")
    ] = None  # type: ignore[assignment]


@dataclass
class CampaignOptions:
    goal: Annotated[
        list[str],
        Option(metavar="TARGET=AIM", help="Such as yield=max, cost=min or pH=7.4. May repeat."),
    ]
    limit: Annotated[
        Names, Option(metavar="TEXT", help='On a target, such as "cost<=0.06". May repeat.')
    ] = None
    space: Annotated[
        Path | None, Option(metavar="FILE.toml", help="The inputs' ranges, and constraints.")
    ] = None
    candidates: Annotated[
        Path | None, Option(metavar="TABLE", help="Or a list of what could be measured.")
    ] = None
    n: Annotated[int, Option("--n", min=1, max=500, metavar="N", help="How many to pick.")] = 5
    repeats: Annotated[bool, Option("--repeats", help="Allow rows that are measured.")] = False


@dataclass
class ModelOptions:
    task: Annotated[
        Literal["regression", "classification"] | None,
        _model(metavar="TASK", help="regression or classification; inferred unless given."),
    ] = None
    likelihood: Annotated[
        Literal["auto", "gaussian", "student", "lognormal", "count"] | None,
        _model(metavar="NAME", help="auto, gaussian, student (outliers), lognormal (skew), count."),
    ] = None
    noise: Annotated[
        str | None,
        _model(metavar="varying|constant|SD", help="Learned, or known; 0 for a simulation."),
    ] = None
    bounds: Annotated[
        Names,
        _model(
            metavar="LOW,HIGH", help="Such as 0,100 or 0, with one end open; may repeat by target."
        ),
    ] = None
    ordered: Annotated[
        str | None, _model(metavar="A,B,C", help="The classes from lowest to highest.")
    ] = None
    hidden: Annotated[
        str, _model(metavar="WIDTHS", help="Such as 32,32; or none for a linear model.")
    ] = "auto"
    method: Annotated[Method, _model(metavar="NAME", help=", ".join(get_args(Method)))] = "auto"
    effort: Annotated[float, _model(metavar="X", help="Multiplies the sampling budget.")] = 1.0
    seed: Annotated[
        int | None, _model(min=0, metavar="N", help="The same seed gives the same result.")
    ] = None
    device: Annotated[str, _work(metavar="cpu|cuda", help="cuda needs PyTorch.")] = "cpu"
    scheduler: Annotated[
        str | None, _work(metavar="ADDRESS", help="Run the chains on this Dask cluster.")
    ] = None


@dataclass
class FileOptions:
    separator: Annotated[
        str | None, _file(help="One character, or tab, space, comma, semicolon or bar.")
    ] = None
    decimal: Annotated[Literal[".", ","] | None, _file(help="The decimal mark.")] = None
    encoding: Annotated[str | None, _file(help="Such as utf-8, cp1252 or cp932.")] = None
    header: Annotated[
        int | None, _file(min=0, metavar="ROW", help="The header's row; 0 for none.")
    ] = None
    sheet: Annotated[str | None, _file(metavar="NAME", help="The sheet of a workbook.")] = None
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, _file(help="How to read 01/02/2024.")
    ] = None
    missing: Annotated[
        Names, _file(metavar="MARK", help="One more mark for a missing value. May repeat.")
    ] = None


def with_groups(command: Callable[..., object]) -> Callable[..., object]:
    """Show Typer the fields of a command's dataclass parameters as options of its own."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in own.items() if is_dataclass(p.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name in own
        for parameter in members.get(name, {name: own[name]}).values()
    ]

    @wraps(command)
    def run(**values: Any) -> object:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in members[name]})
        return command(**values)

    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
