"""The network and the prior, from the settings and the table's shape."""

from collections.abc import Sequence
from dataclasses import replace

from credent._models import Family, Model, Network, Recipe
from credent._models.families import ValueFamily
from credent._models.hierarchy import fixed_prior, hierarchical_prior
from credent._models.limits import check_network

CURVE_WIDTH = 32


def with_network(
    recipe: Recipe, n_rows: int, *, hidden: Sequence[int] | str, activation: str, method: str
) -> Recipe:
    """The recipe with its hidden layers and activation chosen."""
    size = (n_rows >= recipe.small_table) + (n_rows >= recipe.large_table)
    layers, usual_activation = recipe.architectures[size]
    if method == "exact":
        layers, usual_activation = (), "silu"
    elif method in ("laplace", "map"):
        layers, usual_activation = (32,), "silu"  # one optimum of a deeper network overfits
    return replace(
        recipe,
        hidden=layers if isinstance(hidden, str) else tuple(hidden),
        activation=usual_activation if activation == "auto" else activation,
    )


def for_automatic_fit(recipe: Recipe, n_rows: int, family: Family) -> Recipe:
    """What an automatic fit adds to the network that `with_network` has just chosen."""
    assert recipe.hidden is not None
    is_curve = isinstance(family, ValueFamily) and family.n_functions >= recipe.many_targets
    hidden = tuple(max(width, CURVE_WIDTH * is_curve) for width in recipe.hidden)
    return replace(recipe, hidden=hidden, has_trend=n_rows >= recipe.rows_for_trend)


def build_model(recipe: Recipe, pools: Sequence[int], family: Family, prior: float | str) -> Model:
    """pools: how many consecutive inputs share each of a hierarchical prior's scales."""
    assert recipe.hidden is not None and recipe.activation is not None
    network = Network(
        (sum(pools), *recipe.hidden, family.n_outputs), recipe.activation, recipe.has_trend
    )
    check_network(network)
    if isinstance(prior, str):
        return Model(network, family, hierarchical_prior(network, family, pools))
    return Model(network, family, fixed_prior(network, family, float(prior)))
