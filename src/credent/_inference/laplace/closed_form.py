"""The estimators' methods that need no chain: "exact", "map" and "laplace"."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from credent._engines.compiled import NetworkDensity
from credent._engines.reference import Pass, forward
from credent._inference.laplace.curvature import Structure, gauss_newton, hessian, log_peak
from credent._inference.laplace.evidence import fix_model, tune
from credent._inference.laplace.gaussian import LaplaceFit, gaussian_with_prior
from credent._inference.laplace.linearised import LinearisedPosterior
from credent._inference.laplace.mode import find_mode, is_linear
from credent._inference.laplace.roots import DiagonalRoot, check_dense_fits
from credent._inference.methods import Laplace
from credent._inference.network import SampledPosterior
from credent._inference.posterior import Posterior
from credent._inference.trace import Trace
from credent._model import Data, Likelihood, Model, Network
from credent._types import Array

# Up to this many weights, tuning uses their full covariance whichever one was asked for.
CHEAP_DENSE_DIM = 3000


@dataclass(frozen=True, eq=False)
class ClosedForm:
    """A fit on the model's scale.

    model: with the prior and the noise as they were tuned.
    laplace: the Gaussian over the uncertain weights, which come last. None for "map".
    """

    model: Model
    settings: Laplace
    mode: Array
    laplace: LaplaceFit | None
    trace: Trace
    notes: list[str]

    @property
    def log_evidence(self) -> float | None:
        return None if self.laplace is None else self.laplace.log_evidence

    @cached_property
    def posterior(self) -> Posterior:
        likelihood, draws = self.model.likelihood, self.trace.draws
        if self.laplace is None:
            return LinearisedPosterior(
                likelihood, self._linearise, DiagonalRoot(np.empty(0)), draws[..., :0]
            )
        if self.settings.predictive == "sampled" and not is_linear(self.model):
            return SampledPosterior(self.model, draws)
        offsets = draws[..., -len(self.laplace.mean) :] - self.laplace.mean
        return LinearisedPosterior(likelihood, self._linearise, self.laplace._root, offsets)

    def to_record(self) -> dict[str, Any]:
        return {
            "model": self.model.to_record(),
            "settings": asdict(self.settings),
            "mode": self.mode,
            "laplace": self.laplace and self.laplace._to_record(),
            "trace": self.trace.to_record(),
            "notes": self.notes,
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(
            Model.from_record(record["model"]),
            Laplace(**record["settings"]),
            record["mode"],
            record["laplace"] and LaplaceFit._from_record(record["laplace"]),
            Trace.from_record(record["trace"]),
            record["notes"],
        )

    def _linearise(self, inputs: Array) -> tuple[Array, Array]:
        network = self.model.network
        if self.laplace is None:
            outputs = forward(network, self.mode, inputs)
            return outputs, np.empty((*outputs.shape, 0))
        sweep, n_outputs = Pass(network, self.mode, inputs), network.widths[-1]
        each_output = np.broadcast_to(np.eye(n_outputs), (len(inputs), n_outputs, n_outputs))
        first_layer = Structure.named(self.settings.covariance, network).first_layer
        return sweep.outputs, sweep.jacobian(each_output, first_layer)


def fit_closed_form(
    method: Laplace | str, model: Model, data: Data, *, chains: int, draws: int, seed: int
) -> ClosedForm:
    """Fit by `method`: Laplace's settings, "exact" or "map".

    What `model` leaves to be learned is tuned by the evidence: a prior sd for each layer, and a
    noise sd for each target.
    """
    name, settings = (method.name, method) if isinstance(method, Laplace) else (method, Laplace())
    network = fix_model(model).network
    _check(name, settings, model, network)
    rng = np.random.default_rng(seed)
    model, start = tune(model, data, _tuning_structure(name, settings, network), rng)
    mode, notes = find_mode(model, data, start)

    positions = np.broadcast_to(mode, (chains * draws, len(mode)))
    density = NetworkDensity(model, data)
    if name == "map":
        fit, energy = None, np.full(len(positions), -density.logp_and_grad(mode)[0])
    else:
        fit, positions = _gaussian(model, data, mode, settings, notes), positions.copy()
        positions[:, -len(fit.mean) :] = fit.sample(len(positions), seed=rng)
        energy = -np.array([density.logp_and_grad(position)[0] for position in positions])
    prior_sds = [layer[0, 0] for layer in network.layers(model.prior.sd)]
    trace = independent_trace(
        name, positions.reshape(chains, draws, -1), prior_sds, model.likelihood
    )
    trace.stats["potential_energy"] = energy.reshape(chains, draws)
    return ClosedForm(model, settings, mode, fit, trace, notes if fit is None else fit.notes)


def independent_trace(
    method: str, draws: Array, prior_sds: list[float], likelihood: Likelihood
) -> Trace:
    """Draws (chain, draw, dim), with the scales that they assume where a sampler's settings go."""
    scales = {"prior_sd": prior_sds, "noise_sd": likelihood.noise_unit}
    settings = {name: np.tile(sds, (len(draws), 1)) for name, sds in scales.items() if sds}
    return Trace(draws, {}, method, settings)


def _check(name: str, settings: Laplace, model: Model, network: Network) -> None:
    if name == "exact" and not is_linear(model):
        raise ValueError(
            "method='exact' is Bayesian linear regression, so it needs hidden=[]. "
            "For a network, use method='laplace' or a sampler."
        )
    if name == "exact" and model.likelihood.family != "gaussian":
        raise ValueError(
            f"method='exact' needs Gaussian noise: a {model.likelihood.family} likelihood has no "
            "closed form. Use method='laplace' or a sampler."
        )
    if settings.covariance == "kronecker":
        raise ValueError(
            "Laplace(covariance='kronecker') is for credent.torch.fit. "
            "Here, choose 'full', 'last-layer' or 'diagonal'."
        )
    if name != "map" and settings.covariance != "diagonal":
        cheaper = settings.covariance == "full" and not is_linear(model)
        check_dense_fits(
            Structure.named(settings.covariance, network).dim(network),
            "Use method=Laplace(covariance='diagonal')"
            + (" or Laplace(covariance='last-layer')." if cheaper else "."),
        )


def _tuning_structure(name: str, settings: Laplace, network: Network) -> Structure:
    """The fullest that is affordable. A diagonal overcounts parameters, and tunes to underfit."""
    for covariance in ("full", "last-layer"):
        structure = Structure.named(covariance, network)
        asked_for = name != "map" and covariance == settings.covariance
        if asked_for or structure.dim(network) <= CHEAP_DENSE_DIM:
            return structure
    return Structure(diagonal=True)


def _gaussian(
    model: Model, data: Data, mode: Array, settings: Laplace, notes: list[str]
) -> LaplaceFit:
    structure = Structure.named(settings.covariance, model.network)
    first, sd = structure.first_weight(model.network), model.prior.sd
    measure = hessian if settings.curvature == "hessian" else gauss_newton
    curvature, peak = measure(model, data, mode, structure), log_peak(model, data, mode, structure)
    return gaussian_with_prior(mode[first:], curvature, sd[first:], peak, notes)
