"""Self-contained HTML pages about a fit or a campaign."""

from typing import Any


def write_report(
    path: Any, estimator: Any, *_: Any, source: Any = None, notes: Any = (), **__: Any
) -> None:
    """For the command line, until it calls the estimator's `report`."""
    from credent._report.page import write_fit_report

    table = {"source": source, "notes": notes}
    write_fit_report(path, estimator._fitted, table, estimator._wording)
