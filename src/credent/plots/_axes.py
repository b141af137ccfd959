"""What all figures share: axes, labels, legends and colours."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

from matplotlib import pyplot as plt
from matplotlib.axes import Axes

MAX_CHAINS_IN_LEGEND = 8  # more would cover the plot


def axes(ax: Axes | None) -> Axes:
    return plt.subplots(layout="constrained")[1] if ax is None else ax


def name_axes(ax: Axes, x: object, y: object) -> None:
    """Label the axes literally, so that a dollar sign in a column's name starts no formula."""
    ax.set_xlabel(str(x), parse_math=False)
    ax.set_ylabel(str(y), parse_math=False)


def legend(ax: Axes) -> None:
    if ax.get_legend_handles_labels()[0]:
        for text in ax.legend(fontsize="small").get_texts():
            text.set_parse_math(False)


def chain_styles(n_chains: int, label: str | None) -> Iterator[dict[str, Any]]:
    """A colour for each chain, or black for all when they are a reference named by `label`."""
    for chain in range(n_chains):
        if label is not None:
            yield {"color": "black", "label": None if chain else label}
        else:
            named = 1 < n_chains <= MAX_CHAINS_IN_LEGEND
            yield {"color": f"C{chain}", "label": f"chain {chain + 1}" if named else None}


def check_index(name: str, index: Any, size: int) -> int:
    if not isinstance(index, Integral) or not 0 <= int(index) < size:
        raise ValueError(f"{name} must be a position from 0 to {size - 1}; got {index!r}.")
    return int(index)
