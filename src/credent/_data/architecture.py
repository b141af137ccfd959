"""The network and the prior, from the settings and the table's shape."""

from collections.abc import Sequence

import numpy as np

from credent._data.inputs import InputEncoding
from credent._data.settings import ModelSettings
from credent._models import Family, Model, Network
from credent._models.embedding import Embedding
from credent._models.families import ValueFamily
from credent._models.hierarchy import fixed_prior, hierarchical_prior
from credent._models.limits import check_network
from credent._models.monotonic import constrained
from credent._models.table_sizes import HUGE_TABLE, LARGE_TABLE, SMALL_TABLE
from credent._types import Array

# From so many rows on.
ARCHITECTURES = {
    0: ((16, 16), "silu"),
    SMALL_TABLE: ((16, 16, 16), "mixed"),
    LARGE_TABLE: ((24, 24, 24), "mixed"),
    HUGE_TABLE: ((32, 32, 32), "mixed"),
}
MANY_TARGETS, CURVE_WIDTH = 9, 32  # so many are a curve, and share a wider network
FREQUENCIES, FEWEST_VALUES = (2, 3, 5, 8), 5
MOST_EMBEDDED, MOST_EMBEDDED_ROWS = 24, 100_000
COMPONENTS = 16
MONOTONE_WIDTH = 24


def choose_model(
    inputs: InputEncoding, matrix: Array, family: Family, settings: ModelSettings
) -> Model:
    n_rows, method = len(matrix), settings.method_name
    hidden: Sequence[int]
    hidden, activation = ARCHITECTURES[max(rows for rows in ARCHITECTURES if rows <= n_rows)]
    if inputs.directions:  # half of its units are kept from those inputs
        hidden, activation = [max(width, MONOTONE_WIDTH) for width in hidden], "monotone"
    if method in ("exact", "laplace", "map"):  # one optimum of a deeper network overfits
        hidden, activation = (32,) * (method != "exact"), "silu"
    if not isinstance(settings.hidden, str):
        hidden = settings.hidden
    elif (
        settings.is_automatic
        and isinstance(family, ValueFamily)
        and family.n_functions >= MANY_TARGETS
    ):
        hidden = [max(width, CURVE_WIDTH) for width in hidden]
    activation = activation if settings.activation == "auto" else settings.activation
    is_free = settings.is_automatic and len(hidden) > 0
    embedding = _choose_embedding(inputs, matrix) if is_free and settings.standardize else None
    has_trend = is_free and n_rows >= SMALL_TABLE  # a small table's silu has straight ends
    model = build_model(
        inputs.pools, hidden, activation, family, settings.prior, has_trend, embedding
    )
    return constrained(model, inputs.signs)


def build_model(
    pools: Sequence[int],
    hidden: Sequence[int],
    activation: str,
    family: Family,
    prior: float | str,
    has_trend: bool = False,
    embedding: Embedding | None = None,
) -> Model:
    """pools: how many consecutive inputs share each of a hierarchical prior's scales."""
    embedding = embedding or Embedding()
    pools = [*pools, *embedding.pools]
    check_network(
        network := Network((sum(pools), *hidden, family.n_outputs), activation, has_trend)
    )
    if isinstance(prior, str):
        return Model(network, family, hierarchical_prior(network, family, pools), embedding)
    return Model(network, family, fixed_prior(network, family, float(prior)), embedding)


def _choose_embedding(inputs: InputEncoding, matrix: Array) -> Embedding:
    """None for a huge table, whose first layer is dear enough."""
    if len(matrix) >= MOST_EMBEDDED_ROWS:
        return Embedding()
    free = np.setdiff1d(inputs.ranked, np.flatnonzero(inputs.signs)).astype(int).tolist()
    embedded = [i for i in free if len(np.unique(matrix[:, i])) >= FEWEST_VALUES]
    if len(embedded) > MOST_EMBEDDED:
        return Embedding.principal(matrix, embedded, COMPONENTS)
    if not embedded or len(matrix) < SMALL_TABLE:
        return Embedding()
    return Embedding.periodic(matrix, embedded, FREQUENCIES)
