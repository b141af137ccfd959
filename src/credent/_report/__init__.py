"""One self-contained HTML page about a fitted estimator."""

from credent._report.page import write_report

__all__ = ["write_report"]
