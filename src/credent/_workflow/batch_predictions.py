"""The columns of a batch that say what each pick will give: its targets and derived quantities."""

from typing import cast

import numpy as np
import pandas as pd

from credent._analysis.scores import LEVEL
from credent._design.derived import Derived
from credent._design.outlook import Outlook
from credent._design.quantities import QuantitySurrogate
from credent._estimators.planning import chained_predictions
from credent._estimators.scikit_learn import BNNRegressor
from credent._types import Array
from credent._workflow.campaign import PREDICTED
from credent._workflow.predictions import value_columns

N_MEASUREMENTS = 4096  # simulated at each pick, where no formula gives the interval


def predicted_columns(
    model: BNNRegressor,
    outlook: Outlook,
    known: pd.DataFrame | None,
    derived: Derived,
    names: list[str],
) -> dict[str, Array]:
    """Predict a new measurement of each target at the picks, and the derived `names` from those.

    If the inputs vary, the intervals include that.
    """
    targets, choice = model.target_names_, outlook.choice
    rows, n, held = choice.picks, len(choice.picks), {}
    if outlook.averages:
        varied = cast(QuantitySurrogate, choice.state.model)
        rows, held = varied.inputs(rows), varied.held
    distribution = model.predict_dist(rows.assign(**held), known=known)
    columns: dict[str, Array] = {}
    if outlook.averages or names:
        samples = distribution.sample(N_MEASUREMENTS * n // len(rows), seed=0)
        samples = samples.reshape(len(samples), len(rows), len(targets))
        values = dict(zip(targets, np.moveaxis(samples, -1, 0), strict=True))
        values |= derived.evaluate({**rows, **values}, names)
        for name, each in values.items():
            by_pick = np.broadcast_to(each, samples.shape[:2]).T.reshape(n, -1)
            columns |= dict(zip((name + x for x in PREDICTED), _summary(by_pick), strict=True))
    if not outlook.averages:
        columns |= value_columns(distribution, targets)
    if known is not None:  # by the same draws that chose the picks
        for name, chained in chained_predictions(choice):
            own = value_columns(chained, targets)
            for column in (name + part for part in PREDICTED):
                columns[column] = np.where(known[name].isna(), own[column], columns[column])
    return {x + part: columns[x + part] for x in (*targets, *names) for part in PREDICTED}


def exact_columns(picks: pd.DataFrame, derived: Derived, names: list[str]) -> pd.DataFrame:
    """Compute quantities that the picks' own values settle, without the digits of round-off."""
    values = pd.DataFrame(derived.evaluate(dict(picks.items()), names), picks.index)
    return values.map(lambda x: float(f"{x:.12g}"))


def _summary(samples: Array) -> list[Array]:
    """Reduce (pick, sample) to the parts of `PREDICTED`, leaving out undefined values."""
    table = pd.DataFrame(np.where(np.isfinite(samples), samples, np.nan).T)
    ends = table.quantile([(1 - LEVEL) / 2, (1 + LEVEL) / 2]).to_numpy()
    return [table.mean().to_numpy(), table.std().to_numpy(), *ends]
