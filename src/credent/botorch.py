"""A fitted Credent model as a BoTorch one. It needs the `botorch` extra."""

import math
from typing import TYPE_CHECKING, Any, NoReturn

from credent._data.columns.quantity import Quantity
from credent._estimators.base import BaseBNN
from credent._estimators.surrogate import FitSurrogate
from credent._extras import import_extra

if not TYPE_CHECKING:
    import_extra("botorch")

import torch
from botorch.acquisition.objective import PosteriorTransform, ScalarizedPosteriorTransform
from botorch.exceptions import UnsupportedError
from botorch.models.ensemble import EnsembleModel
from botorch.posteriors.ensemble import EnsemblePosterior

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
        for each target, or a probability for each class. They are free of noise.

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
        X = X if X.is_floating_point() else X.double()
        values = _Draws.apply(X.reshape(-1, X.shape[-1]), self._surrogate)
        return values.unflatten(1, X.shape[:-1]).movedim(0, -3)

    def posterior(
        self,
        X: torch.Tensor,
        output_indices: list[int] | None = None,
        posterior_transform: PosteriorTransform | None = None,
        **options: Any,
    ) -> EnsemblePosterior:
        if options.get("observation_noise", False) is not False:
            raise UnsupportedError(
                "Credent's BoTorch model is noise-free. Leave out observation_noise; "
                "the estimator's predict_dist has the noise."
            )
        values = super().posterior(X, output_indices).values
        if isinstance(posterior_transform, ScalarizedPosteriorTransform):
            values = posterior_transform.evaluate(values)[..., None]
        elif posterior_transform is not None:
            raise UnsupportedError(
                f"{type(posterior_transform).__name__} needs a Gaussian posterior, and Credent's "
                "is a set of draws. Give the acquisition an `objective` in its place."
            )
        return _JointPosterior(values)

    def fantasize(self, *_: Any, **__: Any) -> NoReturn:
        raise UnsupportedError(
            "Credent's draws cannot be conditioned on imagined results, as this acquisition needs. "
            "Use one that only samples, such as qLogNoisyExpectedImprovement."
        )

    condition_on_observations = fantasize


class _JointPosterior(EnsemblePosterior):
    """An ensemble posterior whose samples are the same draws in every batch of rows.

    BoTorch's own takes another member for each batch, and so would compare a candidate in one
    function with the measured rows in another.
    """

    @property
    def mixture_weights(self) -> torch.Tensor:
        return self.weights

    @property
    def mixture_dims(self) -> list[int]:
        return [-3]

    @property
    def base_sample_shape(self) -> torch.Size:
        """A normal sampler gives one number per sample, which then selects a draw."""
        return torch.Size([1])

    @property
    def batch_range(self) -> tuple[int, int]:
        return 0, 0

    def rsample_from_base_samples(
        self, sample_shape: torch.Size, base_samples: torch.Tensor
    ) -> torch.Tensor:
        if base_samples.is_floating_point():
            shares = torch.special.ndtr(base_samples[..., 0])
            base_samples = (self.ensemble_size * shares).long().clamp(max=self.ensemble_size - 1)
        return self.values.movedim(-3, 0)[base_samples]


class _Draws(torch.autograd.Function):
    """Connects the surrogate's values and analytic gradients to autograd."""

    @staticmethod
    def forward(context: Any, X: torch.Tensor, surrogate: FitSurrogate) -> torch.Tensor:
        rows = surrogate.fit.problem.inputs.in_order(X.detach().cpu().double().numpy().copy())
        context.surrogate, context.rows = surrogate, rows
        return X.new_tensor(surrogate.values(context.rows))

    @staticmethod
    def backward(context: Any, *on_values: torch.Tensor) -> tuple[torch.Tensor, None]:
        slopes = on_values[0].new_tensor(context.surrogate.slopes(context.rows))
        return torch.einsum("dro,droc->rc", on_values[0], slopes), None
