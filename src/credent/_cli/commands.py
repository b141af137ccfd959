"""What each command prints. Each imports its part of the workflow only when it runs."""

import math
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from json import dumps
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from credent import _messages
from credent._cli import terminal
from credent._cli.flags import as_flag
from credent._messages import reworded
from credent._workflow.interface import Interface
from credent._workflow.requests import (
    EvaluateRequest,
    FitRequest,
    NextRequest,
    OptimizeRequest,
    PredictRequest,
    Request,
    SimulateRequest,
    SuggestRequest,
)

if TYPE_CHECKING:
    from credent._io.tables.training import Training

Verbose = Annotated[bool, Option("--verbose", help="Also print the sampler's diagnostics.")]
SCORE_HEADINGS = {
    "error_factor": "Typical error, as a factor (1 is best)",
    "rmse": "RMSE (lower is better)",
    "log_likelihood": "Log-likelihood (higher is better)",
    "crps": "CRPS (lower is better)",
    "coverage": "Coverage of 90% intervals",
    "accuracy": "Accuracy",
    "log_loss": "Log loss (lower is better)",
}


class CommandLine(Interface):
    """Prints how the table was read, and then the verdict, each as soon as it is known."""

    def __init__(self, request: Request, verbose: bool = False) -> None:
        self._request, self._verbose = request, verbose

    def wording(self, option: _messages.Option) -> str | None:
        return as_flag(option)

    def table_read(self, training: "Training") -> None:
        from credent._data.curves import abridged_columns

        rows = ((name, summary.text) for name, summary in training.summaries.items())
        terminal.show_table(("Column", "Read as"), abridged_columns(rows, list(training.y)))
        for note in training.notes:
            terminal.say(reworded(note, as_flag))
        if isinstance(self._request, NextRequest):  # its space decides the inputs and the task
            return
        if training.left_out:
            terminal.say("--use keeps a column that was left out; --ignore leaves one out.")
        n_rows, n_inputs = training.X.shape
        size = f"{n_rows:,} rows of {n_inputs:,} {'input' if n_inputs == 1 else 'inputs'}"
        terminal.say(f"Task: {training.task} (change with --task), on {size}.")

    def model_fitted(self, model: Any) -> None:
        from credent._analysis.verdict.diagnostics import paragraph

        if isinstance(self._request, FitRequest):
            terminal.say(f"Saved the model to {self._request.out} (seed {model._fitted.seed}).\n")
        verdict = model.diagnostics_._reworded(as_flag)
        terminal.say(str(verdict))
        for detail in verdict.details if self._verbose else ():
            terminal.say(paragraph(detail, "- "))


def fit(request: FitRequest, *, verbose: Verbose = False) -> None:
    """Fit a model to a table, save it, and say whether to trust it."""
    from credent._workflow.fit import FitInterrupted, run_fit

    try:
        with _ignoring_a_second_interrupt():
            run_fit(request, CommandLine(request, verbose))
    except FitInterrupted as interrupt:
        marked = ", marked as partial" if interrupt.model.trace_.partial else ""
        resume = " Run the same command again to resume." if request.checkpoint else ""
        terminal.note([f"Interrupted. Saved the draws so far to {interrupt.path}{marked}.{resume}"])
        raise
    except KeyboardInterrupt:
        terminal.note(["Interrupted."])
        raise
    if request.effects is not None:
        terminal.say(f"Wrote the effects to {request.effects}.")
    if request.report is not None:
        terminal.say(f"Wrote the report to {request.report}.")


def predict(request: PredictRequest) -> None:
    """Add predictions and their uncertainty to every row of a table."""
    from credent._workflow.predict import run_predict

    written = run_predict(request)
    terminal.note(reworded(note, as_flag) for note in written.notes)
    terminal.say(f"Wrote {written.n_rows:,} rows to {request.out}.")
    if count := written.n_outside_range:
        terminal.say(
            f"Outside the training data's range: {count:,} (see the column outside_range)."
        )


def evaluate(
    request: EvaluateRequest,
    *,
    json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Score the model on held-out rows, beside a linear model."""
    from credent._analysis.scores import shown
    from credent._workflow.evaluate import run_evaluate, with_curves_joined

    with redirect_stdout(sys.stderr) if json else nullcontext():  # leave the JSON on its own
        scores = run_evaluate(request, CommandLine(request))
    by_target = {target: scores.xs(target) for target in scores.index.unique("target")}
    if json:
        summary = {key: scores.attrs[key] for key in ("task", "rows", "folds")}
        nested = {target: _finite(each.to_dict("index")) for target, each in by_target.items()}
        print(dumps({**summary, "scores": nested}, indent=2))
        return
    terminal.say(f"Scores on held-out rows, over {request.folds} folds:\n")
    for target, each in with_curves_joined(by_target).items():
        own, linear = each.loc["credent"].dropna().to_dict(), each.loc["linear"]
        rows = [(SCORE_HEADINGS[score], x, linear[score]) for score, x in shown(own).items()]
        terminal.show_table((target, "Credent", "Linear"), rows)


def suggest(request: SuggestRequest) -> None:
    """Pick a diverse batch of candidates to measure next."""
    from credent._workflow.suggest import run_suggest

    picks = run_suggest(request)
    terminal.note(reworded(note, as_flag) for note in picks.attrs["notes"])
    terminal.say("The best first, by row number in the file. Intervals hold 90%.\n")
    terminal.show_across(picks.set_index("row").rename(index="Row {}".format))
    if request.out is not None:
        terminal.say(f"Wrote {len(picks):,} rows to {request.out}.")


def next_batch(request: NextRequest, *, verbose: Verbose = False) -> None:
    """Run one round of a campaign: from the results so far to the next experiments."""
    from credent._data.curves import abridged
    from credent._workflow.next_batch import run_next

    done = run_next(request, CommandLine(request, verbose))
    if done.model is not None:
        terminal.say()
    terminal.say("\n".join([f"To {done._goals}: {done._status}.", *done.notes, ""]))
    names = [f"Pick {number}" for number in range(1, len(done.batch) + 1)]
    terminal.show_across(done._picks.set_axis(names))
    for name, reason in zip(names, done._reasons, strict=True):
        terminal.say(f"{name}: {reason}")
    terminal.say("\n".join(["", *done.summary]))
    destination = "into a table of your own" if request.table is None else "under your table"
    results = (
        "the result that `measure` names" if request.costs else " and ".join(abridged(done.targets))
    )
    terminal.say(
        f"Wrote {len(done.batch):,} rows to {request.out}. Paste them {destination}, fill in "
        f"{results} (or `failed`), and run `credent next` on that."
    )
    if request.report is not None:
        terminal.say(f"Wrote the report to {request.report}.")


def simulate(request: SimulateRequest) -> None:
    """Find how the results vary as the inputs do, why, and how often they fail their limits."""
    from credent._report import decisions
    from credent._workflow.simulate import run_simulate

    study = run_simulate(request, CommandLine(request))
    terminal.show_columns(decisions.inputs_table(study._simulation))
    terminal.show_columns(decisions.results_table(study._simulation))
    if indices := decisions.sobol_table(study._simulation):
        terminal.say(
            "Sobol indices, which divide up the variance from inputs, with 90% intervals:\n"
        )
        terminal.show_columns(indices)
    if failure := decisions.failure_sentence(study._simulation):
        terminal.say(failure)
    _close_decision(request, study.notes, "the samples")


def optimize(request: OptimizeRequest) -> None:
    """Find the best settings under variation, and the window in which the limits are met."""
    from credent._report import decisions
    from credent._workflow.optimize import run_optimize

    found = run_optimize(request, CommandLine(request))
    optimisation, window = found._optimisation, found._window
    if (settings := decisions.settings_table(optimisation, window))["Input"]:
        terminal.say(f"{decisions.aim(optimisation)}:\n")
        terminal.show_columns(settings)
    if optimisation is not None:
        terminal.show_columns(decisions.predictions_table(optimisation))
    for sentence in decisions.optimum_sentences(optimisation, window):
        terminal.say(sentence)
    _close_decision(request, found.notes, "the result")


def _close_decision(request: SimulateRequest | OptimizeRequest, notes: Any, written: str) -> None:
    for note in notes:
        terminal.say(note)
    if request.out is not None:
        terminal.say(f"Wrote {written} to {request.out}.")
    if request.report is not None:
        terminal.say(f"Wrote the report to {request.report}.")


@contextmanager
def _ignoring_a_second_interrupt() -> Iterator[None]:
    """People press Ctrl-C twice, and the second must not stop the draws from being saved."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        raise KeyboardInterrupt

    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _finite(scores: Any) -> object:
    """Replace infinite scores by None, since JSON has no infinity."""
    if isinstance(scores, dict):
        return {key: _finite(value) for key, value in scores.items()}
    return scores if math.isfinite(scores) else None
