"""The command line's wording of an option: its flag."""

from credent._messages import Option
from credent._options import flag_of
from credent._workflow.equivalents import option_words, quote_for_shell
from credent._workflow.requests import COMMANDS

_OPTIONS = {option.name: option for command in COMMANDS for option in command.options()}


def as_flag(option: Option) -> str | None:
    """Return None for an estimator's parameter that has no flag."""
    if (declared := _OPTIONS.get(option.name)) is None:
        return None
    if option.value is None:
        return flag_of(declared)
    return quote_for_shell(list(option_words(declared, option.value)))
