"""The PyTorch engine: all chains as one batch, on a GPU. Importing it does not import PyTorch."""

import re

from credent._extras import import_extra
from credent._inference.engines.chain import Engine
from credent._models import Data, Model


def open_engine(model: Model, data: Data, sampler: str, device: str) -> Engine:
    """`device` is "cuda", "cuda:N", or "torch:cpu" for this engine on the CPU."""
    named = re.fullmatch(r"torch:cpu|cuda(?::(?P<index>[0-9]+))?", device)
    if named is None:
        raise ValueError(
            'device must be "cpu", "cuda", a numbered GPU such as "cuda:1", or "torch:cpu"; '
            f"got {device!r}."
        )
    torch = import_extra("torch")
    from credent._inference.engines.pytorch.cuda import find_gpu
    from credent._inference.engines.pytorch.engine import TorchEngine
    from credent._inference.engines.pytorch.transitions import TRANSITIONS

    if sampler not in TRANSITIONS:
        raise ValueError(
            f'{sampler} runs only with device="cpu". On {device}, method must be one of '
            f"{', '.join(map(repr, TRANSITIONS))}."
        )
    if device == "torch:cpu":
        return TorchEngine.of_network(model, data, torch.device("cpu"))
    index = None if named["index"] is None else int(named["index"])
    return TorchEngine.of_network(model, data, find_gpu(index))
