"""The compiled module that suits this processor."""

import os
from functools import cache
from importlib import import_module
from types import ModuleType

from credent._checks import check_choice


@cache
def supported_instruction_sets() -> list[str]:
    """Return the instruction sets that this processor supports, fastest first."""
    return import_module("credent._models.compiled._core_baseline").supported_instruction_sets()


def instruction_set() -> str:
    supported = supported_instruction_sets()
    forced = os.environ.get("CREDENT_ISA") or supported[0]
    return check_choice(
        "On this processor, the environment variable CREDENT_ISA", forced, supported
    )


def load_core() -> ModuleType:
    return import_module(f"credent._models.compiled._core_{instruction_set()}")
