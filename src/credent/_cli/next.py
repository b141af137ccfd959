"""`credent next`: one round of a campaign."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import pandas as pd

from credent._cli import terminal
from credent._cli.aims import describe_aims
from credent._cli.campaign import Campaign
from credent._cli.cluster import cluster
from credent._cli.menus import CandidateMenu, Menu, SpaceMenu
from credent._cli.models import build_estimator, say_verdict
from credent._cli.options import CampaignOptions, ColumnOptions, FileOptions, ModelOptions
from credent._cli.outputs import check_outputs, save_table
from credent._cli.results import value_columns
from credent._cli.training import describe
from credent._design.outlook import Outlook
from credent._estimators.planning import campaign_state
from credent._estimators.regressor import BNNRegressor

PREDICTED = ("_mean", "_std", "_lower", "_upper")
FILLS_THE_SPACE = "Fills the space, far from the other rows."


def run(
    path: Path | None,
    options: CampaignOptions,
    columns: ColumnOptions,
    settings: ModelOptions,
    reading: FileOptions,
    *,
    out: Path,
    report: Path | None,
    checkpoint: Path | None,
    verbose: bool,
) -> None:
    sources = [x for x in (path, options.space, options.candidates) if x is not None]
    check_outputs({"--out": out, "--report": report, "--checkpoint": checkpoint}, sources)
    if path is not None and not path.exists():
        raise ValueError(f"{path} does not exist. For a first design, leave out the table.")
    menu, seed = _open_menu(options, reading), settings.seed or 0
    campaign = Campaign(path, menu, options, columns, reading)
    campaign.check_keeps_results(out)
    aims = describe_aims(campaign.goals, campaign.limits)
    terminal.say(f"To {aims}: {campaign.tally}.\n")

    findings: dict[str, Any] = {}
    added: dict[str, Any] = {}
    if lack := campaign.lack():
        cells = menu.design(campaign.inputs, options.n, seed)
        reasons, summary = [FILLS_THE_SPACE] * options.n, f"{lack}, so this is a first design."
    else:
        training = campaign.training(settings)
        if settings.ordered:  # nothing beats the top grade
            settings = replace(settings, bounds=[f"1,{training.y.max(axis=None)}"])
        estimator = cast(BNNRegressor, build_estimator(training, replace(settings, seed=seed)))
        describe(training, with_hints=False)
        fields: dict[str, Any] = {**training.fields, "groups": training.groups}
        with cluster(settings.scheduler):
            estimator.fit(training.X, training.target, checkpoint=checkpoint, **fields)
        say_verdict(estimator, verbose)
        terminal.say()
        cells, added, outlook = _choose(estimator, campaign, menu, options, seed)
        reasons, summary = added["why"], outlook.headroom()
        findings = {"outlook": outlook, "results": training.y, "verdict": estimator.diagnostics_}

    # Whatever the candidates say of a target, the row is pending until it has been run.
    cells = cells.drop(columns=campaign.targets, errors="ignore")
    batch = cells.reindex(columns=campaign.header, fill_value="").assign(**added)
    save_table(out, [batch.join(cells.drop(columns=list(batch), errors="ignore"))])
    shown = cells.assign(**{name: x for name, x in added.items() if name != "why"})
    _show(shown, reasons)
    terminal.say(summary)
    home = "under your table" if campaign.sheet else "into a table of your own"
    terminal.say(
        f"Wrote {len(batch):,} rows to {out}. Paste them {home}, fill in "
        f"{' and '.join(campaign.targets)} (or `failed`), and run `credent next` on that."
    )
    if report is not None:
        from credent._report.campaign import write_campaign_report  # Matplotlib is slow to import

        about = {"aims": aims, "tally": campaign.tally, "summary": summary}
        write_campaign_report(report, shown, reasons, about, **findings)
        terminal.say(f"Wrote the report to {report}.")


def _open_menu(options: CampaignOptions, reading: FileOptions) -> Menu:
    if options.space is not None and options.candidates is None:
        return SpaceMenu(options.space)
    if options.candidates is not None and options.space is None:
        return CandidateMenu(options.candidates, reading)
    raise ValueError(
        "Say what could be measured with one of --space FILE.toml and --candidates TABLE."
    )


def _choose(
    estimator: BNNRegressor, campaign: Campaign, menu: Menu, options: CampaignOptions, seed: int
) -> tuple[pd.DataFrame, dict[str, Any], Outlook]:
    """The picks' cells, the columns to add to them, and what they promise."""
    progress = {"limits": campaign.limits, "pending": campaign.pending, "failed": campaign.failed}
    state = campaign_state(estimator._fitted, campaign.goals, repeats=options.repeats, **progress)
    picks, targets = menu.choose(state, options.n, seed), estimator.target_names_
    names = [targets[output] for output in state.goals.outputs]
    outlook = Outlook.of(state, names, picks.inputs, picks.rivals)
    columns = value_columns(estimator.predict_dist(picks.inputs), targets)
    predicted = {name + part: columns[name + part] for name in targets for part in PREDICTED}
    return picks.cells, {**predicted, **outlook.chances, "why": outlook.reasons()}, outlook


def _show(batch: pd.DataFrame, reasons: list[str]) -> None:
    numbers = range(1, len(batch) + 1)
    terminal.show_across(batch.set_axis([f"Pick {number}" for number in numbers]))
    for number, reason in zip(numbers, reasons, strict=True):
        terminal.say(f"Pick {number}: {reason}")
    terminal.say()
