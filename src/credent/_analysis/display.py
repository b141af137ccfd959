"""HTML from templates, for notebooks and reports. All text that is filled in is escaped."""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any

# A notebook shows at most this many rows of a table, as pandas does.
MAX_ROWS_SHOWN = 10


def render(template: str, *, package: str = __package__, **content: Any) -> str:
    """Fill in a template of `package`. It may extend or import those of this package."""
    return _environment(package).get_template(template).render(**content)


def significant(value: float) -> str:
    """Format a number with three significant digits, and a real minus sign."""
    text = f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:#.3g}"
    return text.replace("-", "−")


def percent(share: float) -> str:
    """Format a probability with two significant digits of its distance from 0 or from 1."""
    if (distance := min(share, 1 - share)) <= 0:
        return f"{share:.0%}"
    if distance < 1e-6:
        return ">99.9999%" if share > 0.5 else _scientific(share)
    decimals = max(0, -1 - math.floor(math.log10(distance) + 1e-9))
    return f"{round(100 * share, decimals):.7f}".rstrip("0").rstrip(".") + "%"


def probabilities(value: float, *others: float) -> list[str]:
    """Format a probability and its interval alike: all as percentages, or all as powers of ten."""
    if 0 < value < 1e-5:
        return [_scientific(x) if x else "0" for x in (value, *others)]
    return ["under 0.0001%" if 0 < x < 1e-6 else percent(x) for x in (value, *others)]


def _scientific(share: float) -> str:
    return f"{share:.1e}".replace("e-0", "e-")


def to_precision(values: Iterable[float], error: float) -> list[str]:
    """Format numbers to the decimal place of the second significant digit of their `error`."""
    if not 1e-6 < error < 1e9:
        return [f"{value:.4g}".replace("-", "−") for value in values]
    decimals = max(0, 1 - math.floor(math.log10(error)))
    return [f"{value:z,.{decimals}f}".replace("-", "−") for value in values]


@cache
def _environment(package: str) -> Any:
    # Imported here, since `credent predict` never needs it.
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["figure"] = significant
    return environment
