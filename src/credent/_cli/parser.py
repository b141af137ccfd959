"""The commands' arguments and flags, generated from the requests' declarations."""

import gc
import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from credent import __version__
from credent._cli import commands
from credent._extras import import_extra
from credent._option_types import SWITCH, write_value
from credent._options import (
    REQUIRED,
    ColumnOptions,
    ComputeOptions,
    FileOptions,
    ModelOptions,
    declaration_of,
    flag_of,
)
from credent._workflow.requests import COMMANDS, Request

PANELS = {
    ColumnOptions: "Columns",
    ModelOptions: "Model",
    ComputeOptions: "Where it runs",
    FileOptions: "Reading the table (inferred unless given)",
}
# Imports make a few hundred thousand lasting objects. At Python's own threshold, searching those
# for garbage would take a sixth of a short command's time. The app runs for long, and keeps it.
OBJECTS_BETWEEN_COLLECTIONS = 500_000

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"credent {__version__}")
        raise Exit


@app.callback()
def credent(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Bayesian neural networks for tables: predictions with error bars that hold."""


@app.command("app")
def open_app(
    table: Annotated[
        Path | None, Argument(metavar="[TABLE]", help="A table to open. It is never changed.")
    ] = None,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="On this computer; 0 for any free one.")
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    folder: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the work here, not in your profile.")
    ] = None,
) -> None:
    """Do the whole job in a browser, on this computer alone."""
    import_extra("app", "credent._app.server").serve(
        table, port, folder, opens_browser=not no_browser
    )


def _add_command(request_type: type[Request], show: Callable[..., None]) -> None:
    """`show` takes the request, and then any flags of its own that concern only the printing."""
    printing = list(inspect.signature(show).parameters.values())[1:]

    def run(**values: Any) -> None:
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        own = {parameter.name: values.pop(parameter.name) for parameter in printing}
        show(request_type(**values), **own)

    parameters = [*map(_as_parameter, request_type.options()), *printing]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(request_type.command, help=show.__doc__)(run)


def _as_parameter(option: Field[Any]) -> inspect.Parameter:
    """Have Typer collect the option's text, which the request then reads and checks."""
    declaration = declaration_of(option)
    kind, metavar = declaration.type, declaration.metavar or declaration.type.metavar
    if declaration.is_argument:
        typer_option = Argument(metavar=metavar, help=declaration.help)
    else:
        panels = (title for group, title in PANELS.items() if option in fields(group))
        has_default = kind is not SWITCH and option.default not in (REQUIRED, None, ())
        typer_option = Option(
            flag_of(option),
            metavar=metavar or None,
            help=f"{declaration.help} May repeat." if kind.repeats else declaration.help,
            rich_help_panel=next(panels, None),
            show_default=has_default,
        )
    text_type = bool if kind is SWITCH else list[str] if kind.repeats else str
    if option.default is REQUIRED or declaration.is_required_flag:
        default: Any = inspect.Parameter.empty
    elif kind is SWITCH:
        default = False
    else:
        default = None if option.default in (None, ()) else write_value(option.default)
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=default,
        annotation=Annotated[text_type, typer_option],
    )


for _request_type in COMMANDS:
    _add_command(_request_type, getattr(commands, _request_type.function))
