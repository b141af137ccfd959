"""What the pages show of a command's outcome, as plain values."""

from typing import Any

import numpy as np

from credent._analysis.scores import ClassPredictions
from credent._analysis.verdict.diagnostics import Diagnostics
from credent._cli.models import Estimator
from credent._io.tables.training import Training
from credent._models.posterior.chunks import some_rows
from credent._workflow.round import Round

MOST_POINTS, MOST_TARGETS = 1500, 8


def of(words: list[str], outcome: Any) -> dict[str, Any]:
    if isinstance(outcome, Round):
        return _of_round(outcome, page=words[words.index("--space") + 1].replace(".toml", ".html"))
    return _of_fit(*outcome) if words[0] == "fit" else {}


def plain(values: Any) -> Any:
    """For JSON, which has no NaN."""
    if isinstance(values, dict):
        return {key: plain(value) for key, value in values.items()}
    if isinstance(values, np.ndarray | np.generic | float):
        return np.ma.masked_invalid(values).tolist()
    return values


def _of_fit(estimator: Estimator, training: Training) -> dict[str, Any]:
    fit, panels = estimator._fitted, []
    if (evidence := fit.cross_validation) is not None and fit.scored is not None:
        own, shown = evidence.own, some_rows(len(fit.scored.rows), MOST_POINTS)
        numbers = training.y.index[fit.problem.positions[fit.scored.rows[shown]]].tolist()
        for target, name in enumerate(estimator.target_names_[:MOST_TARGETS]):
            points: dict[str, Any]
            if isinstance(own, ClassPredictions):
                points = {"observed": own.observed[shown], "chance": np.exp(-own.losses[shown])}
                points["classes"] = list(map(str, getattr(fit.problem.targets, "labels", ())))
            else:
                parts = "observed", "median", "lower", "upper"
                points = {part: getattr(own, part)[shown, target] for part in parts}
            scores = {
                "own": own.scores(target),
                "linear": evidence.baselines["linear"].scores(target),
            }
            panels.append(plain({"name": name, "rows": numbers, "scores": scores, **points}))
    return {"verdict": _of_verdict(estimator.diagnostics_), "panels": panels}


def _of_round(done: Round, page: str) -> dict[str, Any]:
    from credent._report.campaign import campaign_content  # Matplotlib is slow to import
    from credent._report.rendering import write_page

    write_page(page, "campaign.html", **(content := campaign_content(done)))
    return content | {"verdict": done.verdict and _of_verdict(done.verdict)}


def _of_verdict(verdict: Diagnostics) -> dict[str, Any]:
    parts = "ok", "headline", "summary", "problems", "notes"
    return {part: getattr(verdict, part) for part in parts}
