"""Sizes that are refused at once, before any memory is taken. docs/data.md lists them."""

from credent._models import Network

MAX_ROWS = 10_000_000
MAX_WEIGHTS = 5_000_000
MAX_LAYERS = 100
MAX_CHAINS = 1_024
MAX_EFFORT = 10_000
MAX_DRAWN_VALUES = 250_000_000


def check_limit(what: str, count: int, limit: int, cure: str) -> None:
    if count > limit:
        raise ValueError(f"{count:,} {what} are more than the limit of {limit:,}. {cure}")


def check_rows(n_rows: int) -> None:
    check_limit("training rows", n_rows, MAX_ROWS, "Fit a random sample of them.")


def check_network(network: Network) -> None:
    check_limit(
        "weights", network.n_weights, MAX_WEIGHTS, "Use narrower `hidden` layers or fewer inputs."
    )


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
