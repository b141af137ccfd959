"""These tests run on every build that the processor supports, and in CI under sanitizers too."""

import pytest

from credent._models.compiled.core import supported_instruction_sets


@pytest.fixture(params=supported_instruction_sets(), scope="module", autouse=True)
def build(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CREDENT_ISA", request.param)
        yield request.param
