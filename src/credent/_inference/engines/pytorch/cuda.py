"""CUDA graphs and synchronisation. On any other device these functions do nothing."""

import threading
import time
from collections.abc import Callable

import torch

from credent._messages import Fix, InputError, Option

Kernel = Callable[[], None]
"""Updates tensors in place, with the same operations whatever their values."""

_WARM_UP_RUNS = 3  # before a capture, as PyTorch's manual advises
_WAIT_SECONDS = 1e-4  # between checks for Ctrl-C while the GPU works
_capturing = threading.Lock()  # PyTorch allows a process one capture at a time


def find_gpu(index: int | None) -> torch.device:
    if not torch.cuda.is_available():
        cause = "it sees no GPU" if torch.backends.cuda.is_built() else "it was built without CUDA"
        raise InputError(
            f'PyTorch {torch.__version__} cannot use "cuda": {cause}. It needs a CUDA build of '
            "PyTorch, an NVIDIA GPU and its driver.",
            Fix("To fit without a GPU, set {}.", Option("device", "cpu")),
        )
    last = torch.cuda.device_count() - 1
    if index is not None and index > last:
        raise ValueError(f'There is no GPU numbered {index}; the last one is "cuda:{last}".')
    return torch.device("cuda", torch.cuda.current_device() if index is None else index)


def capture(kernel: Kernel, device: torch.device) -> Kernel:
    """Capture the kernel as a CUDA graph, which takes one launch. This overwrites its tensors."""
    if device.type != "cuda":
        return kernel
    with _capturing, torch.cuda.device(device):
        # The stream that PyTorch would choose belongs to whichever GPU captured first.
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(_WARM_UP_RUNS):  # cuBLAS sets itself up on first use, per stream
                kernel()
        # "thread_local" lets other threads go on using the GPU meanwhile.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            kernel()
    return graph.replay


def wait(device: torch.device, poll: Callable[[], None]) -> None:
    """Let the queued work finish. Unlike a copy to the host, this can be interrupted."""
    while device.type == "cuda" and not torch.cuda.current_stream(device).query():
        poll()
        time.sleep(_WAIT_SECONDS)
