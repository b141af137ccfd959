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


def messy_sheet(n=24):
    """A CSV with a title, decimal commas, a limit, a known error, a failed and a pending run."""
    rng = np.random.default_rng(0)
    heat, gas = rng.integers(20, 41, n) * 5, rng.choice(["air", "argon"], n)
    results = (heat / 2 - 45 + 8 * (gas == "argon") + rng.normal(0, 1, n)).round(1).astype(str)
    rows = pd.DataFrame(
        {"run": range(1, n + 1), "lot": np.arange(n) // 2, "heat": heat, "gas": gas}
    )
    rows["cost"], rows["yield"] = (heat / 100 + rng.normal(0, 0.01, n)).round(2), results
    rows.loc[2, "yield"] = f"<{float(results[2]) + 1:.1f}"
    rows.loc[3, "yield"] += " ± 2.5"
    rows.loc[[5, 6], "yield"], rows.loc[[5, 6], "cost"] = ["failed", ""], np.nan
    return "Trial of March\n\n" + rows.to_csv(sep=";", index=False).replace(".", ",")


def assays(n=60, seed=0):
    """A quick and a slow result, which share most of their scatter."""
    rng = np.random.default_rng(seed)
    heat = rng.uniform(100, 200, n).round()
    quick = heat / 20 + rng.normal(0, 1, n)
    return pd.DataFrame({"heat": heat, "quick": quick, "slow": 2 * quick + rng.normal(0, 0.4, n)})


def cure_curves(n=40, seed=0):
    """Viscosities at 12 times. Each run has a rate of its own, which its inputs partly explain."""
    rng = np.random.default_rng(seed)
    runs = pd.DataFrame({"heat": rng.uniform(100, 200, n), "catalyst": rng.uniform(0, 1, n)})
    rates, times = runs["heat"] / 40 + rng.normal(0, 0.5, n), np.arange(10, 130, 10)
    logs = runs[["catalyst"]].to_numpy() + np.outer(rates, times / 100)
    curves = np.exp(logs + rng.normal(0, 0.02, logs.shape))
    return runs.join(pd.DataFrame(curves, columns=[f"viscosity_{time}s" for time in times]))
