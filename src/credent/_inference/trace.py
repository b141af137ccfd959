"""The result of sampling."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._extras import import_extra
from credent._inference.statistics import ess, mcse, rhat
from credent._types import Array

MAX_RHAT = 1.01
MIN_ESS_PER_CHAIN = 100
_ARVIZ_NAMES = {"acceptance": "acceptance_rate", "gradients": "n_steps"}


@dataclass(eq=False, repr=False)
class Trace:
    """Draws, and how they were made.

    draws: (chain, draw, dim).
    stats: (chain, draw) arrays of potential_energy, acceptance, divergences, gradients and
        energy_error.
    settings: per chain, the step_size, inverse_mass and n_steps that made the kept draws.
    warmup_draws, warmup_stats: the same for warm-up. Estimators keep only the statistics.
    partial: whether the run was interrupted.
    """

    draws: Array
    stats: dict[str, Array]
    method: str
    settings: dict[str, Array] = field(default_factory=dict)
    warmup_draws: Array | None = None
    warmup_stats: dict[str, Array] = field(default_factory=dict)
    partial: bool = False

    def summary(self) -> pd.DataFrame:
        """A row per coordinate. `converged` asks for R-hat ≤ 1.01 and an ESS of 100 a chain."""
        draws = self.draws.astype(np.float64)
        pooled = pd.DataFrame(draws.reshape(-1, draws.shape[-1]))
        table = pd.DataFrame(
            {
                "mean": pooled.mean(),
                "sd": pooled.std(),
                "mcse_mean": mcse(draws),
                "mcse_sd": mcse(draws, "sd"),
                "ess_bulk": ess(draws),
                "ess_tail": ess(draws, "tail"),
                "r_hat": rhat(draws),
            }
        )
        enough = table[["ess_bulk", "ess_tail"]].min(axis=1) >= MIN_ESS_PER_CHAIN * len(draws)
        moved = np.ptp(draws, axis=1).any()  # one constant coordinate is fine; all are not
        table["converged"] = moved & enough & (table["r_hat"] <= MAX_RHAT)
        return table.rename(index="q[{}]".format)

    def to_arviz(self) -> Any:
        """An InferenceData under ArviZ 0.x and a DataTree under 1.x, with the draws as `q`."""
        arviz = import_extra("arviz")
        stats = {_ARVIZ_NAMES.get(name, name): values for name, values in self.stats.items()}
        if "potential_energy" in stats:
            stats["lp"] = -stats["potential_energy"]
        if "divergences" in stats:
            stats["diverging"] = stats["divergences"] > 0
        groups = {"posterior": {"q": self.draws}, "sample_stats": stats}
        if arviz.__version__.startswith("0."):
            return arviz.from_dict(**groups)
        return arviz.from_dict(groups)

    def __repr__(self) -> str:
        chains, draws, dim = self.draws.shape
        parts = [f"{chains} chains × {draws} draws × {dim} dimensions"]
        if "acceptance" in self.stats:
            parts.append(f"acceptance {self.stats['acceptance'].mean():.2f}")
            parts.append(f"{self.stats['divergences'].sum()} divergences")
        if self.partial:
            parts.append("interrupted")
        return f"<Trace of {self.method}: {', '.join(parts)}>"

    def to_record(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**record)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during sampling. `trace` holds what was drawn."""

    def __init__(self, trace: Trace) -> None:
        super().__init__("Sampling was interrupted; the draws so far are in this error's .trace.")
        self.trace = trace
