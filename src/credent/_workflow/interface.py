"""What a command needs of the interface that runs it, and Python's own interface."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import Field
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

from credent._messages import InputError, Option, as_keyword, reworded
from credent._options import REQUIRED, declaration_of
from credent._workflow.requests import Request

if TYPE_CHECKING:
    from credent._io.tables.training import Training

Result = TypeVar("Result")


class Interface:
    """Words options, and hears of a command's steps as they end. Python's is silent."""

    def wording(self, option: Option) -> str | None:
        return as_keyword(option)

    def table_read(self, training: "Training") -> None:
        """Called before the fit, so that a misread column shows without a wait."""

    def model_fitted(self, model: Any) -> None:
        """Called once the model is saved, and before a report is drawn or a batch is chosen."""


PYTHON = Interface()


def public_function(
    request_type: type[Request],
) -> Callable[[Callable[[Any], Result]], Callable[..., Result]]:
    """Turn a function of a request into one that takes the request's options as arguments.

    The options' declarations supply its signature, and replace "{parameters}" in its docstring.
    """
    options = request_type.options()
    signature = inspect.Signature(list(map(_as_parameter, options)))

    def decorate(run: Callable[[Any], Result]) -> Callable[..., Result]:
        @wraps(run, assigned=("__module__", "__name__", "__qualname__"))
        def function(*args: Any, **keywords: Any) -> Result:
            try:
                return run(request_type(**signature.bind(*args, **keywords).arguments))
            except InputError as error:
                error.args = (reworded(error, as_keyword),)
                raise

        entries = textwrap.indent("\n".join(map(_docstring_entry, options)), "    ").lstrip()
        function.__doc__ = (run.__doc__ or "").replace("{parameters}", entries)
        function.__signature__ = signature  # type: ignore[attr-defined]
        return function

    return decorate


def _as_parameter(option: Field[Any]) -> inspect.Parameter:
    parameter = inspect.Parameter
    kind = parameter.KEYWORD_ONLY if option.kw_only else parameter.POSITIONAL_OR_KEYWORD
    if option.default is REQUIRED:
        return parameter(option.name, kind)
    return parameter(option.name, kind, default=None if option.default == () else option.default)


def _docstring_entry(option: Field[Any]) -> str:
    declaration = declaration_of(option)
    if option.default is REQUIRED:
        default = ""
    else:
        default = ", optional" if option.default in (None, ()) else f", default {option.default!r}"
    return f"{option.name} : {declaration.type.python}{default}\n    {declaration.help}"
