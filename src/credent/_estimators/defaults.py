"""The network and the prior, from the settings and the table's shape."""

from collections.abc import Sequence
from dataclasses import replace

from credent._estimators.limits import check_network
from credent._model import Family, Model, Network, Recipe
from credent._model.hierarchy import fixed_prior, hierarchical_prior


def with_network(
    recipe: Recipe, n_rows: int, *, hidden: Sequence[int] | str, activation: str, method: str
) -> Recipe:
    """The recipe with its hidden layers and activation chosen."""
    if recipe.hidden is not None:
        return recipe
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


def build_model(recipe: Recipe, pools: Sequence[int], family: Family, prior: float | str) -> Model:
    """pools: how many consecutive inputs share each of a hierarchical prior's scales."""
    assert recipe.hidden is not None and recipe.activation is not None
    network = Network((sum(pools), *recipe.hidden, family.n_outputs), recipe.activation)
    check_network(network)
    if isinstance(prior, str):
        return Model(network, family, hierarchical_prior(network, family, pools))
    return Model(network, family, fixed_prior(network, family, float(prior)))
