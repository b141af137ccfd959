"""All that one round of a campaign has to tell."""

from dataclasses import dataclass

import pandas as pd

from credent._analysis.verdict.diagnostics import Diagnostics
from credent._design.outlook import Outlook


@dataclass(frozen=True, eq=False)
class Round:
    """A first design has no `outlook` or `verdict`.

    notes: on how the table was taken.
    batch: the picks' inputs, and what is predicted of them.
    summary: sentences, of which the last says what is left to gain.
    """

    aims: str
    targets: list[str]
    tally: str
    notes: list[str]
    batch: pd.DataFrame
    reasons: list[str]
    summary: list[str]
    outlook: Outlook | None
    verdict: Diagnostics | None
