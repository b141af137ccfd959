"""Small tables of molecules and formulas, whose targets follow from their structure."""

import numpy as np
import pandas as pd

ENDS = {"O": 3.0, "N": 2.0, "Cl": 0.0, "C(=O)O": 4.0, "c1ccccc1": -1.0, "C#N": 1.5}


def molecules():
    """Chains of 1 to 12 carbons with six ends, and a solubility that falls with their length."""
    rows = [("C" * n + end, gain - n / 2) for n in range(1, 13) for end, gain in ENDS.items()]
    table = pd.DataFrame(rows, columns=["smiles", "solubility"])
    table["solubility"] += np.random.default_rng(0).normal(0, 0.05, len(table))
    return table


def formulas(n=60, seed=0):
    """Alloys of iron, nickel and cobalt, whose hardness rises with the nickel."""
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet([2, 2, 2], n).round(3)
    alloys = [f"Fe{a}Ni{b}Co{c}" for a, b, c in shares]
    return pd.DataFrame({"alloy": alloys, "hardness": 10 * shares[:, 1] + rng.normal(0, 0.1, n)})


def solvents():
    """Runs in twelve solvents, and the descriptors of those and of two more."""
    rng, names = np.random.default_rng(0), [f"solvent {i}" for i in range(14)]
    table = pd.DataFrame({"polarity": np.r_[np.linspace(0, 1, 12), 0.15, 0.85]}, names)
    table["density"] = rng.random(14)
    runs = pd.DataFrame({"solvent": names[:12] * 4, "heat": rng.random(48)})
    runs["rate"] = 5 * table.polarity[runs.solvent].to_numpy() + runs.heat + rng.normal(0, 0.05, 48)
    return runs, table
