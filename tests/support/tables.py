"""A small table of alloy tests, for the tests of the reader and of the command line."""

import numpy as np
import pandas as pd


def alloys(n=40, seed=0):
    rng = np.random.default_rng(seed)
    copper, quench = rng.uniform(-1, 5, n).round(2), rng.choice(["air", "oil", "water"], n)
    hardness = 100 + 8 * copper + 10 * (quench == "water") + rng.normal(0, 2, n)
    return pd.DataFrame(
        {
            "Sample": [f"S-{i:03}" for i in range(n)],
            "Cast": pd.Timestamp("2024-01-05") + pd.to_timedelta(rng.integers(0, 90, n), "D"),
            "Cu (%)": copper,
            "Oven (°C)": rng.uniform(900, 1400, n).round(1),
            "Quench": quench,
            "Hardness": hardness.round(1),
        }
    )
