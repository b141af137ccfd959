"""What a CUDA graph asks of a kernel, checked without a GPU on the kernels that it would hold."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support.networks import FAMILIES, name_of, problem
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from credent import Trace
from credent._inference.engines.pytorch import cuda
from credent._inference.engines.pytorch.buffers import BufferShapes
from credent._inference.engines.pytorch.density import BatchNetworkDensity
from credent._inference.engines.pytorch.engine import CapturedKernels
from credent._inference.engines.pytorch.transitions import TRANSITIONS
from credent._inference.sampling import workers
from credent._inference.sampling.driver import Options
from credent._inference.sampling.methods import SAMPLERS
from credent._inference.sampling.network import sample_network
from credent._inference.sampling.plan import Plan


class Recording(TorchDispatchMode):
    """Replays as a graph does: the same operations on the same memory, and none of the Python."""

    def __init__(self, kernel):
        super().__init__()
        self.calls = []
        with self:
            kernel()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        self.calls.append((operation, args, kwargs or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        for operation, args, kwargs, result in self.calls:
            if not operation.is_view:
                for old, new in zip(
                    tensors(result), tensors(operation(*args, **kwargs)), strict=True
                ):
                    old.data.copy_(new)


def tensors(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def check_stays_on_device(kernel_on):
    # A meta tensor has no values, so whatever would wait for one raises.
    for operation, *operands in Recording(kernel_on(torch.device("meta"))).calls:
        assert all(tensor.is_meta for tensor in tensors(operands)), f"{operation} uses the host"
    # A tensor made from Python's data, which a GPU would have to upload, shows only on the CPU.
    operations = [call[0] for call in Recording(kernel_on(torch.device("cpu"))).calls]
    assert operations
    assert torch.ops.aten.lift_fresh.default not in operations, "It uploads from the host."


@pytest.mark.parametrize("likelihood", FAMILIES, ids=name_of)
def test_a_gradient_never_involves_the_host(likelihood):
    model, data, _ = problem(likelihood, "silu")

    def gradient_on(device):
        positions = torch.zeros(2, model.prior.dim, dtype=torch.float64, device=device)
        return partial(BatchNetworkDensity(model, data, device), positions)

    check_stays_on_device(gradient_on)


@pytest.mark.parametrize("metric", ["diagonal", "rotated", "dense"])
@pytest.mark.parametrize("sampler", TRANSITIONS)
def test_a_block_never_involves_the_host(sampler, metric):
    model, data, _ = problem(FAMILIES[2], "tanh")
    scale_shape = (model.prior.dim,) * (2 if metric == "dense" else 1)
    layout = BufferShapes(3, scale_shape, ((3, 4), (5, 3)) if metric == "rotated" else (), 2)

    def block_on(device):
        batch = CapturedKernels(BatchNetworkDensity(model, data, device), sampler, layout, device)
        return partial(batch.launch, torch.ones(2, 3, 1, device=device), [1, 1], lambda: None)

    check_stays_on_device(block_on)


@pytest.mark.parametrize(
    "fault", [lambda x: bool(x.any()), lambda x: x[x > 0], lambda x: x[[0]], torch.Tensor.cpu]
)
def test_a_planted_synchronisation_is_caught(fault):
    with pytest.raises((AssertionError, RuntimeError), match=r"host|meta|data"):
        check_stays_on_device(lambda device: partial(fault, torch.ones(2, device=device)))


@pytest.mark.parametrize("sampler", TRANSITIONS)
def test_kernels_are_captured_once_a_layout_and_replay_to_the_same_draws(sampler, monkeypatch):
    model, data, position = problem(FAMILIES[2], "tanh")
    plan, captured = Plan(SAMPLERS[sampler](n_steps=4), 3, 5, 5), []

    monkeypatch.setattr("credent._inference.sampling.tuning.ensemble.TINY_TABLE", 0)
    monkeypatch.setattr("credent._inference.sampling.tuning.ensemble.LONG_ROUND", 0)
    options, start = Options(0, progress=False), Trace(position[None, None], {}, "exact")

    def run():
        return sample_network(
            model,
            data,
            plan,
            options,
            device="torch:cpu",
            previous=start,
        )

    def capture(kernel, device):
        captured.append(kernel.__name__)
        return Recording(kernel).replay

    direct = run()
    monkeypatch.setattr(cuda, "capture", capture)
    monkeypatch.setattr(workers, "_LOCAL_SECONDS", 0)  # a task for each iteration
    np.testing.assert_array_equal(run().draws, direct.draws)
    assert np.ptp(direct.draws, axis=1).any()
    # MCLMC's layout changes when it stops handing back gradients.
    assert captured == ["begin", "step", "finish"] * (2 if sampler == "mclmc" else 1)


def test_waiting_for_a_busy_gpu_can_be_interrupted(monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr(
        torch.cuda, "current_stream", lambda _: SimpleNamespace(query=lambda: False)
    )
    with pytest.raises(KeyboardInterrupt):
        cuda.wait(torch.device("cuda", 0), interrupt)
