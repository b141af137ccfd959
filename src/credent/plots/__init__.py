"""Figures. Each function draws on `ax`, or on a new figure without one, and returns the axes."""

from credent.plots._effects import effects, interaction
from credent.plots._explanation import explanation
from credent.plots._functions import chain_bands, posterior_functions, prior_functions
from credent.plots._monte_carlo import convergence, rejection_envelope
from credent.plots._parameters import covariance, pair_scatter, potential_energy
from credent.plots._surfaces import decision_surface, uncertainty_surface

__all__ = [
    "chain_bands",
    "convergence",
    "covariance",
    "decision_surface",
    "effects",
    "explanation",
    "interaction",
    "pair_scatter",
    "posterior_functions",
    "potential_energy",
    "prior_functions",
    "rejection_envelope",
    "uncertainty_surface",
]
