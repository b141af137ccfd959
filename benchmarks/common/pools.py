"""Real tables as candidate sets, each with one target to maximise."""

import pandas as pd

# The file, its target, and the sign that turns the target into one to maximise.
REAL_POOLS = {
    "autoam": ("science/autoam.csv", "Score", 1),
    "crossed_barrel": ("science/crossed_barrel.csv", "toughness", 1),
    "agnp": ("science/agnp.csv", "loss", -1),
    "arylation": ("science/arylation_yield_cost.csv", "yield", 1),
    "perovskites": ("chemistry/perovskites.csv", "hse_gap", -1),
    "oer_plate": ("chemistry/oer_plate.csv", "overpotential", -1),
}
MIN_ROWS, MAX_ROWS = 100, 300  # of a table from the corpus


def read_pools(data):
    """Return the inputs and the target of each pool, by name."""
    pools = {}
    for name, (file, target, sign) in REAL_POOLS.items():
        table = pd.read_csv(data / file)
        pools[name] = table.drop(columns=[target, "cost"], errors="ignore"), sign * table[[target]]
    for path in sorted((data / "corpus/small").glob("*.csv")):
        table = pd.read_csv(path)
        table = table.drop_duplicates(table.columns[:-1])
        if len(table) >= MIN_ROWS:
            table = table.sample(min(len(table), MAX_ROWS), random_state=0, ignore_index=True)
            pools[path.stem] = table.iloc[:, :-1], table.iloc[:, -1:].astype(float)
    return pools
