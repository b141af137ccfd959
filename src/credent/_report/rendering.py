"""Fill in one of this package's templates, and write the page."""

from typing import Any

from credent import __version__
from credent._analysis import display
from credent._analysis.display import significant
from credent._io.atomic import atomic_path
from credent._types import PathLike

__all__ = ["render", "significant", "write_page"]


def render(template: str, **content: Any) -> str:
    return display.render(template, package=__package__, **content)


def write_page(path: PathLike, template: str, **content: Any) -> None:
    page = render(template, version=__version__, **content)
    with atomic_path(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")
