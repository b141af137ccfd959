"""The choice of network and prior, from the settings and the shape of the table."""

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
from credent._models.table_sizes import HUGE_TABLE, LARGE_TABLE, MASSIVE_TABLE, SMALL_TABLE
from credent._types import Array

# The hidden layers and the activation, by the smallest number of rows that gets them.
ARCHITECTURES = {
    0: ((16, 16), "silu"),
    SMALL_TABLE: ((16, 16, 16), "mixed"),
    LARGE_TABLE: ((24, 24, 24), "mixed"),
    HUGE_TABLE: ((32, 32, 32), "mixed"),
}
# This many targets are usually points on a curve. They share the widest default layers.
MANY_TARGETS = 9
# A monotonic network hides the constrained inputs from half of its units, so it needs more.
MIN_MONOTONIC_WIDTH = 24

# The frequencies of an input's Fourier features, which let a small network learn fine detail.
FREQUENCIES = (2, 3, 5, 8)
# An input with fewer distinct values has no fine detail to learn.
MIN_EMBEDDED_VALUES = 5
# More inputs than this would have too many Fourier features, so they get principal components.
MAX_EMBEDDED_INPUTS = 24
N_COMPONENTS = 16


def choose_model(
    inputs: InputEncoding, matrix: Array, family: Family, settings: ModelSettings
) -> Model:
    """Choose the model for the encoded training rows `matrix` (row, input)."""
    n_rows, method = len(matrix), settings.method_name
    hidden: Sequence[int]
    hidden, activation = ARCHITECTURES[max(rows for rows in ARCHITECTURES if rows <= n_rows)]
    if inputs.directions:
        hidden, activation = [max(width, MIN_MONOTONIC_WIDTH) for width in hidden], "monotone"
    if method == "exact":
        hidden, activation = (), "silu"
    elif method in ("laplace", "map"):  # a single optimum of a deeper network overfits
        hidden, activation = (32,), "silu"
    if not isinstance(settings.hidden, str):
        hidden = settings.hidden
    elif (
        settings.is_automatic
        and isinstance(family, ValueFamily)
        and family.n_functions >= MANY_TARGETS
    ):
        widest = max(ARCHITECTURES[HUGE_TABLE][0])
        hidden = [max(width, widest) for width in hidden]
    activation = activation if settings.activation == "auto" else settings.activation
    is_automatic_network = settings.is_automatic and len(hidden) > 0
    embedding = (
        _choose_embedding(inputs, matrix) if is_automatic_network and settings.standardize else None
    )
    # A small table needs no linear trend, since its SiLU units already extrapolate linearly.
    has_trend = is_automatic_network and n_rows >= SMALL_TABLE
    model = build_model(
        inputs.ard_group_sizes, hidden, activation, family, settings.prior, has_trend, embedding
    )
    return constrained(model, inputs.signs)


def build_model(
    ard_groups: Sequence[int],
    hidden: Sequence[int],
    activation: str,
    family: Family,
    prior: float | str,
    has_trend: bool = False,
    embedding: Embedding | None = None,
) -> Model:
    """Assemble a model. `ard_groups` holds how many consecutive inputs share each prior scale."""
    embedding = embedding or Embedding()
    ard_groups = [*ard_groups, *embedding.ard_group_sizes]
    network = Network((sum(ard_groups), *hidden, family.n_outputs), activation, has_trend)
    check_network(network)
    if isinstance(prior, str):
        return Model(network, family, hierarchical_prior(network, family, ard_groups), embedding)
    return Model(network, family, fixed_prior(network, family, float(prior)), embedding)


def _choose_embedding(inputs: InputEncoding, matrix: Array) -> Embedding:
    """Choose the extra input features: Fourier features, principal components or none."""
    if len(matrix) >= MASSIVE_TABLE:
        return Embedding()
    unconstrained = (
        np.setdiff1d(inputs.continuous_inputs, np.flatnonzero(inputs.signs)).astype(int).tolist()
    )
    embedded = [i for i in unconstrained if len(np.unique(matrix[:, i])) >= MIN_EMBEDDED_VALUES]
    if len(embedded) > MAX_EMBEDDED_INPUTS:
        return Embedding.principal(matrix, embedded, N_COMPONENTS)
    if not embedded or len(matrix) < SMALL_TABLE:
        return Embedding()
    return Embedding.periodic(matrix, embedded, FREQUENCIES)
