"""A SplitMix64 stream per chain (Steele, Lea and Flood, 2014), whose state is one integer.

PyTorch's generators serve a whole tensor from one stream and keep their state out of reach of a
graph. Here any number is a hash of its place in the stream, so all are computed at once.
"""

import torch
from torch import Tensor

# The published constants, as the signed integers that PyTorch computes with.
_INCREMENT = 0x9E3779B97F4A7C15 - 2**64
_MULTIPLIERS = (0xBF58476D1CE4E5B9 - 2**64, 0x94D049BB133111EB - 2**64)


def uniform(streams: Tensor, count: int, used: Tensor | None = None) -> Tensor:
    """(chain, count) numbers strictly between 0 and 1, from int64 states (chain, 1).

    The streams move on in place: all, or those that `used` (chain, 1) marks.
    """
    states = streams + _INCREMENT * torch.arange(1, count + 1, device=streams.device)
    last = states[:, -1:]
    streams.copy_(last if used is None else last.where(used, streams))
    bits = (states ^ _shift(states, 30)) * _MULTIPLIERS[0]
    bits = (bits ^ _shift(bits, 27)) * _MULTIPLIERS[1]
    return (_shift(bits ^ _shift(bits, 31), 12).double() + 0.5) * 2.0**-52


def normal(streams: Tensor, count: int, used: Tensor | None = None) -> Tensor:
    return torch.erfinv(2 * uniform(streams, count, used) - 1) * 2**0.5


def _shift(bits: Tensor, places: int) -> Tensor:
    """To the right, bringing in zeros rather than the sign."""
    return (bits >> places) & (2 ** (64 - places) - 1)
