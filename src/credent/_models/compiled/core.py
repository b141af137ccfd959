"""The compiled module that suits this processor."""

import os
from functools import cache
from importlib import import_module
from types import ModuleType


@cache
def supported_instruction_sets() -> list[str]:
    """Return the instruction sets that were built and that this processor has, fastest first."""
    return import_module("credent._models.compiled._core_baseline").supported_instruction_sets()


def instruction_set() -> str:
    supported = supported_instruction_sets()
    forced = os.environ.get("CREDENT_ISA") or supported[0]
    if forced not in supported:
        raise ValueError(
            f"The environment variable CREDENT_ISA must be one of {', '.join(supported)} on this "
            f"processor; got {forced!r}. A build from source has only its processor's best "
            "instruction set and the baseline. For all, install with CREDENT_PORTABLE=ON set."
        )
    return forced


def load_core() -> ModuleType:
    return import_module(f"credent._models.compiled._core_{instruction_set()}")
