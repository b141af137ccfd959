"""Saving a module's weights and data as plain arrays. The architecture is not saved."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn

from credent._types import Array
from credent.torch._data import agree, probe_outputs
from credent.torch._function import ModuleFunction, private_copy
from credent.torch._problem import ModuleProblem


@dataclass(frozen=True, eq=False)
class SavedProblem:
    """What a posterior's file holds of its problem.

    state: every parameter and buffer.
    probe: the first rows' outputs, which identify the module on loading.
    """

    state: dict[str, Array]
    names: list[str]
    inputs: Array
    targets: Array
    flat: bool
    probe: Array

    @classmethod
    def of(cls, problem: ModuleProblem) -> Self:
        function, inputs = problem.function, problem.inputs
        state = {name: tensor.numpy() for name, tensor in _state(function.module).items()}
        probe = probe_outputs(function.module, inputs)
        return cls(state, function.names, inputs.numpy(), problem.targets, problem.flat, probe)

    def restore(self, module: nn.Module) -> ModuleProblem:
        module, inputs = private_copy(module).requires_grad_(False), torch.tensor(self.inputs)
        state = _state(module)
        for name in sorted({*state, *self.state}):
            here, saved = (
                tuple(each[name].shape) if name in each else "absent"
                for each in (state, self.state)
            )
            if here != saved:
                raise _other_module(f"{name!r} is {here} in this one, but {saved} in the file")
            state[name].data = torch.tensor(self.state[name])
        if not agree(probe_outputs(module, inputs), self.probe, self.probe):
            raise _other_module("with the same weights, this one gives other outputs")
        return ModuleProblem(ModuleFunction(module, self.names), inputs, self.targets, self.flat)


def _state(module: nn.Module) -> dict[str, Tensor]:
    return {**dict(module.named_parameters()), **dict(module.named_buffers())}


def _other_module(difference: str) -> ValueError:
    return ValueError(
        f"The posterior was fitted to another module: {difference}. "
        "Pass one of the same architecture."
    )
