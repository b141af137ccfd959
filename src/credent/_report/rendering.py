"""Fill in a template, with all text escaped, and write the page."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from credent import __version__
from credent._io.atomic import atomic_path
from credent._types import PathLike


def write_page(path: PathLike, template: str, **content: Any) -> None:
    templates = Environment(
        loader=PackageLoader("credent._report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["figure"] = significant
    page = templates.get_template(template).render(version=__version__, **content)
    with atomic_path(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")


def significant(value: float) -> str:
    """Three significant digits, with a real minus sign."""
    text = f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:#.3g}"
    return text.replace("-", "−")
