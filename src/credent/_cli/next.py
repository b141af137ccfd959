"""`credent next`: one round of a campaign."""

from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import pandas as pd

from credent._cli import terminal
from credent._cli.aims import describe_aims
from credent._cli.campaign import PREDICTED, Campaign
from credent._cli.cluster import cluster
from credent._cli.hindsight import bounds_to_state, last_batch
from credent._cli.menus import CandidateMenu, Menu, SpaceMenu
from credent._cli.models import build_estimator, say_verdict
from credent._cli.options import CampaignOptions, ColumnOptions, FileOptions, ModelOptions
from credent._cli.outputs import check_outputs, save_batch
from credent._cli.results import value_columns
from credent._cli.training import describe
from credent._design import advice
from credent._design.outlook import Outlook
from credent._estimators.planning import campaign_state, outlook_of
from credent._estimators.regressor import BNNRegressor
from credent._io.tables.training import Training
from credent._workflow.round import Round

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
) -> Round:
    sources = [x for x in (path, options.space, options.candidates) if x is not None]
    check_outputs({"--out": out, "--report": report, "--checkpoint": checkpoint}, sources)
    if path is not None and not path.exists():
        raise ValueError(f"{path} does not exist. For a first design, leave out the table.")
    menu, seed = _open_menu(options, reading, path), settings.seed or 0
    campaign = Campaign(path, menu, options, columns, reading)
    campaign.check_keeps_results(out)
    aims = describe_aims(campaign.goals, campaign.limits)
    notes = list(campaign.disagreements())
    terminal.say("\n".join([f"To {aims}: {campaign.tally}.", *notes, ""]))

    if lack := campaign.lack():
        cells, outlook, verdict = menu.design(campaign.inputs, options.n, seed), None, None
        added, summary = pd.DataFrame(index=cells.index), [f"{lack}, so this is a first design."]
    else:
        training = campaign.training(settings)
        estimator = _fit(training, replace(settings, seed=seed), checkpoint)
        say_verdict(estimator, verbose)
        terminal.say()
        cells, added, outlook = _choose(estimator, training, campaign, menu, options, seed)
        verdict, fared = (
            estimator.diagnostics_,
            last_batch(training.y, campaign.predicted, options.n),
        )
        sentences = [
            advice.rows_outside(outlook),
            str(fared) if fared.n_results else None,
            *(() if settings.bounds or settings.ordered else bounds_to_state(training.y, added)),
            advice.best_so_far(outlook),
            advice.left_to_gain(outlook, is_trusted=fared.is_credible and verdict.ok),
        ]
        summary = list(filter(None, sentences))

    # Whatever the candidates say of a target, the row is pending until it has been run.
    cells = cells.drop(columns=[*campaign.targets, *added], errors="ignore")
    batch = cells.reindex(columns=campaign.header, fill_value="").assign(**added)
    save_batch(out, batch.join(cells.drop(columns=list(batch), errors="ignore")), campaign.dialect)
    reasons = list(added.pop("why")) if "why" in added else [FILLS_THE_SPACE] * options.n
    about = aims, campaign.targets, campaign.tally, notes
    done = Round(*about, cells.join(added), reasons, summary, outlook, verdict)
    _show(done)
    home = "under your table" if campaign.sheet else "into a table of your own"
    terminal.say(
        f"Wrote {len(batch):,} rows to {out}. Paste them {home}, fill in "
        f"{' and '.join(campaign.targets)} (or `failed`), and run `credent next` on that."
    )
    if report is not None:
        from credent._report.campaign import write_campaign_report  # Matplotlib is slow to import

        write_campaign_report(report, done)
        terminal.say(f"Wrote the report to {report}.")
    return done


def _fit(training: Training, settings: ModelOptions, checkpoint: Path | None) -> BNNRegressor:
    if settings.ordered:  # nothing beats the top grade
        settings = replace(settings, bounds=[f"1,{training.y.max(axis=None)}"])
    estimator = cast(BNNRegressor, build_estimator(training, settings))
    describe(training, with_hints=False)
    fields: dict[str, Any] = {**training.fields, "groups": training.groups}
    with cluster(settings.scheduler):
        return estimator.fit(training.X, training.target, checkpoint=checkpoint, **fields)


def _open_menu(options: CampaignOptions, reading: FileOptions, sheet: Path | None) -> Menu:
    if options.space is not None and options.candidates is None:
        return SpaceMenu(options.space)
    if options.candidates is not None and options.space is None:
        is_sheet = sheet is not None and sheet.resolve() == options.candidates.resolve()
        return CandidateMenu(options.candidates, reading, is_sheet)
    raise ValueError(
        "Say what could be measured with one of --space FILE.toml and --candidates TABLE."
    )


def _choose(
    estimator: BNNRegressor,
    training: Training,
    campaign: Campaign,
    menu: Menu,
    options: CampaignOptions,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame, Outlook]:
    """The picks' cells, the columns to add to them, and what they promise."""
    progress = {"limits": campaign.limits, "pending": campaign.pending, "failed": campaign.failed}
    state = campaign_state(estimator._fitted, campaign.goals, repeats=options.repeats, **progress)
    (cells, choice), targets = menu.choose(state, options.n, seed), estimator.target_names_
    outlook = outlook_of(estimator._fitted, choice, training.y)
    columns = value_columns(estimator.predict_dist(choice.picks), targets)
    predicted = {name + part: columns[name + part] for name in targets for part in PREDICTED}
    added = pd.DataFrame({**predicted, **outlook.chances, "why": advice.reasons(outlook)})
    return cells, added, outlook


def _show(done: Round) -> None:
    numbers = range(1, len(done.batch) + 1)
    terminal.show_across(done.batch.set_axis([f"Pick {number}" for number in numbers]))
    for number, reason in zip(numbers, done.reasons, strict=True):
        terminal.say(f"Pick {number}: {reason}")
    terminal.say("\n".join(["", *done.summary]))
