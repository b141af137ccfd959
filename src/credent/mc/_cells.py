"""Splitting a range into cells so small that a density is nearly constant across each."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from credent._types import Array
from credent.mc._arguments import Target

# Three-point Gauss-Legendre, and an unweighted probe just inside each edge that notices jumps.
NODES = np.array([1e-9, 0.5 - 0.15**0.5, 0.5, 0.5 + 0.15**0.5, 1 - 1e-9])
WEIGHTS = np.array([0, 5, 8, 5, 0]) / 18

REACH = 1e30  # the first scan looks at distances from 1 / REACH to REACH
DISTANCES = np.geomspace(1 / REACH, REACH, 6001)
NEGLIGIBLE = 1e-22  # a share of the mass small enough to drop from the ends of the range
MAX_UNRESOLVED_SHARE = 1e-4  # of the mass, in cells too narrow to split, as at a pole
MAX_CELLS = 2_000_000  # bounds the memory


class Cells(NamedTuple):
    """A tabulated density.

    edges: (cell + 1,), in increasing order.
    logs: (cell, node), the log density at the quadrature nodes.
    """

    edges: Array
    logs: Array

    @property
    def nodes(self) -> Array:
        return _nodes(self.edges[:-1], self.edges[1:])

    @property
    def log_masses(self) -> Array:
        """The log of each node's contribution to the integral, as (cell, node)."""
        with np.errstate(divide="ignore"):
            return self.logs + np.log(np.diff(self.edges)[:, None] * WEIGHTS)

    @property
    def log_total(self) -> float:
        return float(logsumexp(self.log_masses))

    @property
    def shares(self) -> Array:
        """Each node's share of the integral, as (cell, node)."""
        masses = self.log_masses
        masses = np.exp(masses - masses.max())
        return masses / masses.sum()


def tabulate(target: Target, tolerance: float, hints: Array | None = None) -> Cells:
    """Halve cells until a linear CDF across each is within `tolerance` of the true one.

    hints: points near which the density may have features too narrow for the first scan.
    """
    edges, logs = _scan(target, np.empty(0) if hints is None else hints)
    while True:
        widths = np.diff(edges)
        heights = np.exp(logs - logs.max())
        errors = np.ptp(heights, axis=1) * widths / 8
        total = heights @ WEIGHTS @ widths
        rough = errors > tolerance * total
        split = np.flatnonzero(rough & _can_split(edges))
        if not split.size:
            break
        if len(edges) > MAX_CELLS:
            raise ValueError("pdf is too rough to tabulate. Smooth it, or narrow the range.")
        middles = edges[split] + widths[split] / 2
        upper_halves = target.logpdf(_nodes(middles, edges[split + 1]))
        logs[split] = target.logpdf(_nodes(edges[split], middles))
        logs = np.insert(logs, split + 1, upper_halves, axis=0)
        edges = np.insert(edges, split + 1, middles)

    cells = Cells(edges, logs)
    beyond_reach = (np.abs(edges[1:]) > REACH / 10) & np.isinf(target.high - target.low)
    unresolved = cells.shares.sum(axis=1) * (rough | beyond_reach)
    if not unresolved.sum() <= MAX_UNRESOLVED_SHARE:
        raise ValueError(
            f"The integral of pdf does not settle near x = {edges[unresolved.argmax()]:.3g}. "
            "If it is infinite, this is no density: narrow the range."
        )
    return cells


def _scan(target: Target, hints: Array) -> Cells:
    """Scan all scales, then drop the ends that hold no mass, where formulas often overflow."""
    limits = [limit for limit in (target.low, target.high) if np.isfinite(limit)]
    grids = [anchor + side * DISTANCES for anchor in {0.0, *limits} for side in (-1, 1)]
    if len(limits) == 2:
        grids.append(np.linspace(target.low, target.high, 4097))
    edges = np.unique(np.concatenate([*grids, limits, [0.0], hints[np.isfinite(hints)]]))
    edges = edges[(target.low <= edges) & (edges <= target.high)]
    # A cell one rounding step wide has no interior point, and a limit may be a pole.
    crowded = np.diff(edges) < 4 * np.spacing(np.abs(edges[1:]))
    edges = np.delete(edges, 1 + np.flatnonzero(crowded[1:] | crowded[:-1]))

    nodes = _nodes(edges[:-1], edges[1:])
    logs = target.unchecked_logpdf(nodes)
    defined = logs < np.inf
    log_sizes = np.where(defined, logs, -np.inf).max(axis=1) + np.log(np.diff(edges))
    if log_sizes.max() == -np.inf:
        if not defined.all():
            target.refuse(nodes[~defined][0])
        raise ValueError(
            f"pdf is 0 at every point tried in ({target.low:g}, {target.high:g}). Narrow the "
            "range to where its mass is. If it underflows, give its log with log=True."
        )
    held = np.flatnonzero(log_sizes >= log_sizes.max() + np.log(NEGLIGIBLE))
    start, stop = max(held[0] - 1, 0), held[-1] + 2
    return Cells(edges[start : stop + 1], target.logpdf(nodes[start:stop]))


def _nodes(left: Array, right: Array) -> Array:
    """Return the quadrature nodes (cell, node), strictly inside the cells."""
    left, right = left[:, None], right[:, None]
    nodes = left + (right - left) * NODES
    return np.clip(nodes, np.nextafter(left, right), np.nextafter(right, left))


def _can_split(edges: Array) -> Array:
    return np.diff(edges) > np.maximum(64 * np.spacing(np.abs(edges[1:])), 1e-200)
