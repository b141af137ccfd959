"""The estimators' methods that need no chain: "exact", "map" and "laplace"."""

import numpy as np

from credent._inference.laplace.curvature import Structure
from credent._inference.laplace.evidence import fix_model, tune
from credent._inference.laplace.gaussian import LaplaceFit, gaussian_with_prior
from credent._inference.laplace.mode import find_mode
from credent._inference.laplace.roots import check_dense_fits
from credent._inference.result import Result
from credent._inference.sampling.methods import Laplace
from credent._messages import Fix, InputError, Option
from credent._models import Data, Model, Network
from credent._models.compiled.density import NetworkDensity
from credent._types import Array

# Up to this many weights, tuning uses their full covariance whichever one was asked for.
CHEAP_DENSE_DIM = 3000


def fit_closed_form(
    method: Laplace | str, model: Model, data: Data, *, chains: int, draws: int, seed: int
) -> Result:
    """Fit by `method`: Laplace's settings, "exact" or "map".

    Any hyperparameters that `model` leaves free are tuned to maximise the evidence: a prior sd for
    each layer, and a noise sd for each target.
    """
    name, settings = (method.name, method) if isinstance(method, Laplace) else (method, Laplace())
    _check_family(name, model, data)
    network = fix_model(model).network
    _check_method(name, settings, model, network)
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
    sampled = settings.predictive == "sampled" and not network.is_linear
    result = Result.of_independent_draws(
        name,
        model.family,
        model.prior,
        positions.reshape(chains, draws, -1),
        prior_sds,
        laplace=fit,
        linearised_at=None if sampled else mode,
        notes=tuple(notes if fit is None else fit.notes),
    )
    result.trace.stats["potential_energy"] = energy.reshape(chains, draws)
    return result


def _check_family(name: str, model: Model, data: Data) -> None:
    if model.family.has_laplace and data.lower is None:
        return
    unsupported = f"the {model.family.name} likelihood"
    if data.lower is not None:
        unsupported = "censored values or values at a bound"
    raise InputError(
        f"The {name!r} method cannot fit {unsupported}.",
        Fix("Use a sampler, such as {}.", Option("method", "auto")),
        Fix("For a linear model, set {} and {}.", Option("method", "nuts"), Option("hidden", [])),
    )


def _check_method(name: str, settings: Laplace, model: Model, network: Network) -> None:
    if name == "exact" and not network.is_linear:
        raise InputError(
            "The 'exact' method is Bayesian linear regression, so it takes no hidden layers.",
            Fix("Set {}.", Option("hidden", [])),
            Fix("For a network, use {} or a sampler.", Option("method", "laplace")),
        )
    if name == "exact" and model.family.name != "gaussian":
        raise InputError(
            f"The 'exact' method needs Gaussian noise: a {model.family.name} likelihood has no "
            "closed form.",
            Fix("Use {} or a sampler.", Option("method", "laplace")),
        )
    if settings.covariance == "kronecker":
        raise ValueError(
            "Laplace(covariance='kronecker') is for credent.torch.fit. "
            "Here, choose 'full', 'last-layer' or 'diagonal'."
        )
    if name != "map" and settings.covariance != "diagonal":
        fixes = [Fix("Use {}.", Option("covariance", "diagonal", "Laplace(covariance='diagonal')"))]
        if settings.covariance == "full" and not network.is_linear:
            last_layer = Option("covariance", "last-layer", "Laplace(covariance='last-layer')")
            fixes.append(Fix("{} also takes less memory.", last_layer))
        fixes.append(Fix("A sampler, such as {}, has no such limit.", Option("method", "auto")))
        check_dense_fits(Structure.named(settings.covariance, network).n_uncertain, *fixes)


def _tuning_structure(name: str, settings: Laplace, network: Network) -> Structure:
    """Return the fullest covariance structure that is cheap enough to tune with.

    A diagonal one overestimates the effective number of parameters, which leads to underfitting.
    """
    for covariance in ("full", "last-layer"):
        structure = Structure.named(covariance, network)
        asked_for = name != "map" and covariance == settings.covariance
        if asked_for or structure.n_uncertain <= CHEAP_DENSE_DIM:
            return structure
    return Structure(network, diagonal=True)


def _gaussian(
    model: Model, data: Data, mode: Array, settings: Laplace, notes: list[str]
) -> LaplaceFit:
    structure = Structure.named(settings.covariance, model.network)
    measure = structure.hessian if settings.curvature == "hessian" else structure.gauss_newton
    curvature, peak = measure(model, data, mode), structure.log_peak(model, data, mode)
    first = structure.n_fixed
    return gaussian_with_prior(mode[first:], curvature, model.prior.sd[first:], peak, notes)
