"""The commands and their flags. Each imports its work only when it runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from credent import __version__
from credent._cli.options import (
    CampaignOptions,
    ColumnOptions,
    ErrorColumn,
    FileOptions,
    ModelOptions,
    SheetOptions,
    with_groups,
)
from credent._extras import import_extra

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

WRITTEN = ".csv, .tsv, .xlsx or .parquet."
TablePath = Annotated[
    Path, Argument(metavar="TABLE", help="CSV, TSV, whitespace columns, xlsx, xls, ods or Parquet.")
]
ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A file that `credent fit` wrote.")]
Checkpoint = Annotated[
    Path | None, Option(metavar="FILE", help="Save progress here, and resume from it.")
]
Verbose = Annotated[bool, Option("--verbose", help="Also tell how the sampler did.")]
Level = Annotated[float, Option(metavar="SHARE", help="How much an interval should hold.")]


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


@app.command()
@with_groups
def fit(
    table: TablePath,
    columns: ColumnOptions,
    out: Annotated[Path, Option(metavar="MODEL", help="Where to save the model.")],
    settings: ModelOptions,
    reading: FileOptions,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page about the fit.")
    ] = None,
    checkpoint: Checkpoint = None,
    verbose: Verbose = False,
) -> object:
    """Fit a model to a table, save it, and say whether to trust it."""
    from credent._cli.fit import run

    return run(
        table,
        columns,
        settings,
        reading,
        out=out,
        report=report,
        checkpoint=checkpoint,
        verbose=verbose,
    )


@app.command()
@with_groups
def predict(
    model: ModelPath,
    table: TablePath,
    out: Annotated[Path, Option(metavar="FILE", help=f"Where to write the rows: {WRITTEN}")],
    reading: FileOptions,
    level: Level = 0.9,
    above: Annotated[
        list[float] | None,
        Option(metavar="LIMIT", help="Add the chance of exceeding it; one, or one per target."),
    ] = None,
    error_column: ErrorColumn = None,
    explain: Annotated[
        bool, Option("--explain", help="Add each column's part in the prediction.")
    ] = False,
    allowable: Annotated[
        str | None,
        Option(
            metavar="CONTENT,CONFIDENCE", help="Add a lower tolerance bound; 0.9,0.95 is B-basis."
        ),
    ] = None,
) -> None:
    """Add predictions and their uncertainty to every row of a table."""
    from credent._cli.predict import run

    run(
        model,
        table,
        reading,
        out=out,
        level=level,
        above=above or [],
        errors=error_column or [],
        explains=explain,
        allowable=allowable,
    )


@app.command()
@with_groups
def evaluate(
    table: TablePath,
    columns: ColumnOptions,
    settings: ModelOptions,
    reading: FileOptions,
    folds: Annotated[int, Option(min=2, metavar="K", help="How many parts to hold out.")] = 5,
    json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Score the model on held-out rows, beside a linear baseline."""
    from credent._cli.evaluate import run

    run(table, columns, settings, reading, folds=folds, as_json=json)


@app.command()
@with_groups
def suggest(
    model: ModelPath,
    candidates: Annotated[
        Path, Argument(metavar="CANDIDATES", help="A table of what could be measured.")
    ],
    reading: FileOptions,
    n: Annotated[int, Option("--n", min=1, metavar="N", help="How many to pick.")] = 5,
    goal: Annotated[
        str, Option(metavar="max|min|explore|VALUE", help="What the experiments are for.")
    ] = "max",
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="Which target, or class, the goal is about.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help=f"Also write the picks here: {WRITTEN}")
    ] = None,
) -> None:
    """Pick a diverse batch of candidates to measure next."""
    from credent._cli.suggest import run

    run(model, candidates, reading, n=n, goal=goal, target=target, out=out)


@app.command("next")
@with_groups
def next_batch(
    campaign: CampaignOptions,
    out: Annotated[Path, Option(metavar="FILE", help=f"Where to write the batch: {WRITTEN}")],
    columns: SheetOptions,
    settings: ModelOptions,
    reading: FileOptions,
    table: Annotated[
        Path | None,
        Argument(metavar="[TABLE]", help="The experiments so far. A blank target is pending."),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page about the campaign.")
    ] = None,
    checkpoint: Checkpoint = None,
    verbose: Verbose = False,
) -> object:
    """Run one round of a campaign: from the results so far to the next experiments."""
    from credent._cli.next import run

    return run(
        table,
        campaign,
        columns,
        settings,
        reading,
        out=out,
        report=report,
        checkpoint=checkpoint,
        verbose=verbose,
    )
