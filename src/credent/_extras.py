"""Optional dependencies, imported only when asked for."""

from importlib import import_module
from types import ModuleType


def import_extra(extra: str, module: str | None = None) -> ModuleType:
    try:
        return import_module(module or extra)
    except ModuleNotFoundError as error:
        missing = (error.name or extra).partition(".")[0]
        raise MissingExtraError(
            f"This needs {missing}, which is not installed. In Credent's folder, run: "
            f'pip install ".[{extra}]"'
        ) from error


class MissingExtraError(ValueError, ImportError):
    """An optional dependency was asked for and is absent."""
