"""Numbers as pages show them, with as many digits as their uncertainty supports."""

import math
from dataclasses import dataclass

import numpy as np

PLAIN_SIZES = (1e-5, 1e9)  # beyond which a number gets an exponent


@dataclass(frozen=True)
class Digits:
    decimal: str = "."
    is_percent: bool = False

    def exact(self, value: float) -> str:
        """Write a value so that typing it gives it back."""
        value = float(f"{self._scaled(value):.12g}") + 0.0
        is_plain = not value or PLAIN_SIZES[0] <= abs(value) < 1e15
        return self._marked(
            np.format_float_positional(value, trim="-") if is_plain else repr(value)
        )

    def rounded(self, value: float | None, width: float = math.inf) -> str:
        """Show three significant digits, or enough to tell values a tenth of `width` apart."""
        if value is None or not math.isfinite(value):
            return "–"
        value, width = self._scaled(value), self._scaled(width)
        size = abs(value) or 1
        last = math.floor(math.log10(size)) - 2
        if 0 < width < math.inf:
            of_width = math.floor(math.log10(width)) - 1
            last = max(min(of_width, last + 1), last - 9, of_width - 4)
        if value and not PLAIN_SIZES[0] <= size < PLAIN_SIZES[1]:
            text = f"{value:.{max(math.floor(math.log10(size)) - last, 0)}e}"
        else:
            text = f"{round(value, -last) + 0.0:,.{max(-last, 0)}f}"
            text = text.replace(",", "\u202f" if size >= 10_000 else "")
        return self._marked(text).replace("-", "−")

    def interval(self, lower: float | None, upper: float | None) -> str:
        width = math.inf if lower is None or upper is None else upper - lower
        return f"{self.rounded(lower, width)} to {self.rounded(upper, width)}"

    def _scaled(self, value: float) -> float:
        return float(value) * (100 if self.is_percent else 1)

    def _marked(self, text: str) -> str:
        return text.replace(".", self.decimal) + "%" * self.is_percent


def percent(share: float) -> str:
    """A chance is never shown as certain."""
    return "<1%" if share < 0.005 else ">99%" if share > 0.995 else f"{share:.0%}"
