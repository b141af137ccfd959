"""The PyTorch engine: all chains as one batch, on a GPU. Importing it does not import PyTorch."""

import re

from credent._checks import invalid_value
from credent._extras import import_extra
from credent._inference.engines.chain import Engine
from credent._messages import Fix, InputError, Option
from credent._models import Data, Model


def open_engine(model: Model, data: Data, sampler: str, device: str) -> Engine:
    """Create the engine on "cuda", on "cuda:N", or on the CPU with "torch:cpu"."""
    named = re.fullmatch(r"torch:cpu|cuda(?::(?P<index>[0-9]+))?", device)
    if named is None:
        devices = "'cpu', 'cuda', a numbered GPU such as 'cuda:1', or 'torch:cpu'"
        raise invalid_value(Option("device"), device, devices)
    torch = import_extra("torch")
    from credent._inference.engines.pytorch.cuda import find_gpu
    from credent._inference.engines.pytorch.engine import TorchEngine
    from credent._inference.engines.pytorch.transitions import TRANSITIONS

    if sampler not in TRANSITIONS:
        raise InputError(
            f"The {sampler!r} method does not run on {device}.",
            Fix("Set {}.", Option("device", "cpu")),
            Fix(
                "To keep the device, {} must be one of {}.",
                Option("method"),
                ", ".join(map(repr, TRANSITIONS)),
            ),
        )
    if device == "torch:cpu":
        return TorchEngine.of_network(model, data, torch.device("cpu"))
    index = None if named["index"] is None else int(named["index"])
    return TorchEngine.of_network(model, data, find_gpu(index))
