"""A fitted Credent model as a BoTorch one. It needs the `botorch` extra."""

import math
from typing import TYPE_CHECKING, Any

from credent._data.columns.quantity import Quantity
from credent._estimators.base import BaseBNN
from credent._estimators.surrogate import FitSurrogate
from credent._extras import import_extra

if not TYPE_CHECKING:
    import_extra("botorch")

import torch
from botorch.models.ensemble import EnsembleModel

__all__ = ["model"]


def model(estimator: BaseBNN) -> EnsembleModel:
    """Let BoTorch's acquisition functions and optimiser run on a fitted estimator.

    Parameters
    ----------
    estimator : BNNRegressor or BNNClassifier
        Its inputs must all be numbers. A later fit of it does not change the result.

    Returns
    -------
    botorch.models.ensemble.EnsembleModel
        It takes tensors (..., row, column) in the units and the column order of training, and is
        differentiable in them. Its members are the `function_draws`, with an output
        for each target, or a probability for each class.

    Examples
    --------
    >>> import torch
    >>> import credent
    >>> estimator = credent.BNNRegressor(hidden=[], method="exact", noise=0.1, random_state=0)
    >>> surrogate = credent.botorch.model(estimator.fit([[0], [1], [2]], [0.0, 1.0, 2.0]))
    >>> round(surrogate.posterior(torch.tensor([[1.0]])).mean.item(), 1)
    1.0
    """
    if not isinstance(estimator, BaseBNN):
        raise ValueError(f"estimator must be a fitted Credent one; got {type(estimator).__name__}.")
    fit = estimator._fitted
    for column in fit.problem.inputs.columns:
        if not isinstance(column, Quantity) or column.kind != "number":
            raise ValueError(
                f"BoTorch's inputs are numbers, but column {column.name!r} is a {column.kind}. "
                "Encode it as numbers before the fit, or use the estimator's own `propose`."
            )
    outputs = getattr(fit.problem.targets, "labels", fit.problem.targets.names)
    return _Ensemble(FitSurrogate(fit, range(len(outputs)), math.prod(fit.posterior.shape)))


class _Ensemble(EnsembleModel):
    def __init__(self, surrogate: FitSurrogate) -> None:
        super().__init__()
        self._surrogate, self._num_outputs = surrogate, len(surrogate.outputs)

    @property
    def batch_shape(self) -> torch.Size:
        return torch.Size()

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        """From (..., row, column) to (..., draw, row, output)."""
        values = _Draws.apply(X.reshape(-1, X.shape[-1]), self._surrogate)
        return values.unflatten(1, X.shape[:-1]).movedim(0, -3)


class _Draws(torch.autograd.Function):
    """Credent's own values and analytic slopes."""

    @staticmethod
    def forward(context: Any, X: torch.Tensor, surrogate: FitSurrogate) -> torch.Tensor:
        rows = surrogate.fit.problem.inputs.in_order(X.detach().cpu().double().numpy().copy())
        context.surrogate, context.rows = surrogate, rows
        return X.new_tensor(surrogate.values(context.rows))

    @staticmethod
    def backward(context: Any, *on_values: torch.Tensor) -> tuple[torch.Tensor, None]:
        slopes = on_values[0].new_tensor(context.surrogate.slopes(context.rows))
        return torch.einsum("dro,droc->rc", on_values[0], slopes), None
