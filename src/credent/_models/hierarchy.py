"""The two priors that a network can be given."""

from collections.abc import Sequence

import numpy as np

from credent._models.blocks import ParameterBlock
from credent._models.families import Family
from credent._models.network import Network
from credent._models.prior import NO_SCALE, Prior
from credent._types import Array

NOISE_WEIGHT_SD = 0.2  # more freedom lets a chain explain a hard region away as noise
TREND_SD = 0.5  # at most; it shrinks with the number of inputs, to bound the trend's variance


def prior_sds(blocks: Sequence[ParameterBlock], weight_sd: float) -> Array:
    sds = [block.prior_sd or weight_sd for block in blocks]
    return np.repeat(sds, [block.size for block in blocks])


def fixed_prior(network: Network, family: Family, sd: float) -> Prior:
    return Prior.fixed(prior_sds([*network.blocks, *family.blocks], sd))


def hierarchical_prior(network: Network, family: Family, group_sizes: Sequence[int]) -> Prior:
    """Return a prior with a learned scale for each ARD group, later hidden layer and output.

    group_sizes: how many consecutive inputs share each scale, as a category's levels do.
    """
    sd = prior_sds([*network.blocks, *family.blocks], 1.0)
    group = np.full(len(sd), NO_SCALE)
    sds, groups = network.layers(sd), network.layers(group)
    parents: list[int] = []

    def new_scale(parent: int = NO_SCALE) -> int:
        parents.append(parent)
        return len(parents) - 1

    # A product of two half-normals concentrates near zero, which switches irrelevant inputs off.
    all_inputs = new_scale()
    for from_group in np.split(groups[0][:-1], np.cumsum(group_sizes)[:-1]):
        from_group[:] = new_scale(new_scale(all_inputs))
    for layer in groups[1:-1]:
        layer[:-1] = new_scale()
    noise_from = family.n_functions
    for to_output in groups[-1][:-1, noise_from if network.is_linear else 0 :].T:
        to_output[:] = new_scale()

    if network.trend:  # an input's slope shares the scale of its other weights
        slopes = slice(network.widths[-2], -1)
        groups[-1][slopes, :noise_from] = groups[0][:-1, :1]
        sds[-1][slopes] = min(TREND_SD, len(group_sizes) ** -0.5)
    sds[-1][:, noise_from:] = NOISE_WEIGHT_SD
    return Prior(sd, group, np.array(parents, dtype=np.int64))
