"""The result of sampling."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from credent._extras import import_extra
from credent._inference.sampling.energy import WITH_MOMENTUM, total_energy
from credent._inference.sampling.statistics import ess, mcse, rhat
from credent._types import Array

# The thresholds of convergence that Vehtari et al. recommend (arXiv 1903.08008).
MAX_RHAT = 1.01
MIN_ESS_PER_CHAIN = 100
_ARVIZ_NAMES = {"acceptance": "acceptance_rate", "gradients": "n_steps"}

Groups = dict[str, dict[str, Array]]


@dataclass(eq=False, repr=False)
class Trace:
    """Draws and how they were made, as `sample` returns them and a model's `trace_` holds them.

    Attributes
    ----------
    draws : array of shape (chain, draw, dim)
        The positions after warm-up.
    stats : dict of arrays of shape (chain, draw)
        - ``potential_energy``: the negative log density at the draw.
        - ``acceptance``: the chance of accepting; for NUTS, its mean over the trajectory; for
          MCLMC, the share of steps not undone.
        - ``divergences``: 1 if the energy error passed 1,000 or was not finite; for MCLMC, the
          steps undone.
        - ``gradients``: evaluations of the density. Mini-batches count as their share of the rows.
        - ``energy_error``: of the proposal; for NUTS, of the draw; for MCLMC, the root mean square
          over the steps.
    method : str
        The method's name.
    settings : dict of arrays
        Per chain, the ``step_size``, the ``inverse_mass`` and, where it applies, the ``n_steps``
        that made the draws. Of a metric that "auto" chose, only the diagonal.
    warmup_draws : array of shape (chain, iteration, dim), or None
        The positions during warm-up. Estimators do not keep them.
    warmup_stats : dict of arrays of shape (chain, iteration)
        As `stats`, for warm-up.
    partial : bool
        Whether the run was interrupted.

    Examples
    --------
    >>> import credent
    >>> trace = credent.sample(lambda q: (-q @ q / 2, -q), [1.0, -1.0], warmup=200, draws=500)
    >>> trace
    <Trace of nuts: 4 chains × 500 draws × 2 dimensions, acceptance 0..., 0 divergences>
    >>> trace.summary()["sd"].round().tolist()
    [1.0, 1.0]
    """

    draws: Array
    stats: dict[str, Array]
    method: str
    settings: dict[str, Array] = field(default_factory=dict)
    warmup_draws: Array | None = None
    warmup_stats: dict[str, Array] = field(default_factory=dict)
    partial: bool = False

    def summary(self) -> pd.DataFrame:
        """Tabulate the estimates and the convergence diagnostics.

        Returns
        -------
        pandas.DataFrame
            A row per coordinate: ``mean`` and ``sd``; their Monte Carlo errors ``mcse_mean`` and
            ``mcse_sd``; the effective sample sizes ``ess_bulk`` and ``ess_tail``; the
            rank-normalised ``r_hat``; and ``converged``, which asks for R-hat ≤ 1.01 and 100
            effective draws per chain.

        Notes
        -----
        A network's weights fail that test even when its predictions pass, because hidden units can
        swap places. Read the model's `diagnostics_` instead.
        """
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
        """Convert to ArviZ's format. It needs the `arviz` extra.

        Returns
        -------
        arviz.InferenceData or xarray.DataTree
            The first under ArviZ 0.x and the second under 1.x, with the draws named ``q``.
            An estimator's also has ``log_likelihood``, ``posterior_predictive`` and
            ``observed_data`` for its training rows, in the targets' own units.

        Notes
        -----
        Samplers with a momentum have an ``energy``. Its potential part is the chain's own, and its
        kinetic part is simulated to go with that.
        """
        arviz = import_extra("arviz")
        stats = {_ARVIZ_NAMES.get(name, name): values for name, values in self.stats.items()}
        if "potential_energy" in stats:
            stats["lp"] = -stats["potential_energy"]
        if "divergences" in stats:
            stats["diverging"] = stats["divergences"] > 0
        if self.method in WITH_MOMENTUM and "potential_energy" in stats:
            stats["energy"] = total_energy(stats["potential_energy"], self.draws.shape[-1])
        by_row, rows = self._by_row()
        groups = {"posterior": {"q": self.draws}, "sample_stats": stats}
        data = _from_dict(arviz, groups)
        if by_row:
            # ArviZ applies `dims` by name in every group, and a target may be called "energy".
            dims = {name: ["row"] for group in by_row.values() for name in group}
            of_rows = _from_dict(arviz, by_row, dims=dims, coords={"row": rows})
            for name in by_row:
                data[name] = of_rows[name]
        return data

    def _by_row(self) -> tuple[Groups, Array]:
        """ArviZ's groups that have a value for each row of data, and those rows' positions."""
        return {}, np.arange(0)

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
        """Return the trace as the plain data that a model file stores.

        Returns
        -------
        dict
            The attributes by name.
        """
        return dict(vars(self))

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        """Rebuild a trace from plain data.

        Parameters
        ----------
        record : dict
            The result of `to_record`.

        Returns
        -------
        Trace
            It shares the record's arrays.
        """
        return cls(**record)


def _from_dict(arviz: Any, groups: Groups, **labels: Any) -> Any:
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups, **labels)
    return arviz.from_dict(groups, **labels)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during sampling. `trace` holds what was drawn."""

    def __init__(self, trace: Trace) -> None:
        super().__init__("Sampling was interrupted; the draws so far are in this error's .trace.")
        self.trace = trace
