"""Bayesian inference for any PyTorch module."""

from credent._extras import import_extra

import_extra("torch")

from credent.torch._fit import fit  # noqa: E402
from credent.torch._posterior import ModulePosterior, load  # noqa: E402

__all__ = ["ModulePosterior", "fit", "load"]
