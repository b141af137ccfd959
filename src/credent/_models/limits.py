"""Sizes that are refused before any memory is allocated. docs/data.md lists them."""

from credent._messages import Fix, InputError, Option
from credent._models import Network

MAX_ROWS = 10_000_000  # the encoded table must fit in memory
MAX_WEIGHTS = 5_000_000  # each chain holds several vectors of this length
MAX_LAYERS = 100  # far deeper than any network that samples well
MAX_CHAINS = 1_024  # far more than any machine has cores for
MAX_EFFORT = 10_000  # a larger value is almost surely a typing error
MAX_DRAWN_VALUES = 250_000_000  # 2 GB of float64


def check_limit(what: str, count: int, limit: int, *advice: str | Fix) -> None:
    """Refuse a `count` above its `limit`, with advice that is a plain sentence or a fix."""
    if count > limit:
        sentences = [each for each in advice if isinstance(each, str)]
        raise InputError(
            " ".join([f"{count:,} {what} are more than the limit of {limit:,}.", *sentences]),
            *(each for each in advice if isinstance(each, Fix)),
        )


def check_rows(n_rows: int) -> None:
    check_limit("training rows", n_rows, MAX_ROWS, "Fit a random sample of them.")


def check_network(network: Network) -> None:
    narrower = Fix("Or give {} narrower layers.", Option("hidden"))
    check_limit("weights", network.n_weights, MAX_WEIGHTS, "Use fewer inputs.", narrower)


def check_draws(n_draws: int, dim: int) -> None:
    check_limit(
        f"stored values ({n_draws:,} draws of {dim:,} parameters)",
        n_draws * dim,
        MAX_DRAWN_VALUES,
        "Ask for fewer chains or draws, or a smaller network.",
    )


def check_function_values(n_draws: int, n_rows: int, n_functions: int) -> None:
    check_limit(
        f"function values ({n_draws:,} draws at {n_rows:,} rows)",
        n_draws * n_rows * n_functions,
        MAX_DRAWN_VALUES,
        "Pass fewer rows at a time.",
    )
