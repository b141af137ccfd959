"""Reading the user's data, and checking it against the module's inputs and outputs."""

import warnings
from collections.abc import Sized
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset, SubsetRandomSampler

from credent._types import Array
from credent.torch._function import to_array
from credent.torch._layers import leaf_calls

PROBE_ROWS = 8  # on which the module is tried before the fit
CALLER_STACK_LEVEL = 4  # of `fit`'s caller, past its decorators, for warnings


def read_rows(X: Any, y: Any) -> tuple[Any, Any]:
    """Return X and y. A loader is read once, so that shuffling or augmenting cannot alter them."""
    if not isinstance(X, DataLoader):
        if y is None:
            raise ValueError("y is missing. Pass X and y, or a DataLoader of (inputs, targets).")
        return X, y
    if y is not None:
        raise ValueError("A DataLoader supplies the targets, so leave out y.")
    pairs = list(_with_last_batch(X))
    if not pairs or not all(map(_is_pair, pairs)):
        raise ValueError("The DataLoader must give one or more (inputs, targets) pairs of tensors.")
    try:
        inputs, targets = (torch.cat(parts) for parts in zip(*pairs, strict=True))
    except RuntimeError as error:
        raise ValueError(f"The DataLoader's batches must agree in shape: {error}") from error
    if problem := _sampling_problem(X, len(inputs)):
        warnings.warn(
            f"The DataLoader {problem}, and the posterior treats what it gave as the data. "
            "Pass DataLoader(dataset, batch_size) over just the training rows.",
            RuntimeWarning,
            stacklevel=CALLER_STACK_LEVEL + 1,
        )
    return inputs, targets


def _with_last_batch(loader: DataLoader) -> DataLoader:
    """Return the loader without `drop_last`, since the posterior needs every row."""
    if not loader.drop_last or type(loader) is not DataLoader:
        return loader
    return DataLoader(
        loader.dataset,
        loader.batch_size,
        sampler=None if isinstance(loader.dataset, IterableDataset) else loader.sampler,
        num_workers=loader.num_workers,
        collate_fn=loader.collate_fn,
        worker_init_fn=loader.worker_init_fn,
    )


def _sampling_problem(loader: DataLoader, n_rows: int) -> str | None:
    sampler = getattr(loader.batch_sampler, "sampler", loader.sampler)
    if getattr(sampler, "replacement", False):
        return "draws rows with replacement, so it repeats some and misses others"
    # A sampler that lists its rows leaves the others out on purpose.
    intended = (
        sampler if isinstance(sampler, SubsetRandomSampler | list | range) else loader.dataset
    )
    if isinstance(intended, Sized) and n_rows < len(intended):
        return f"gave only {n_rows:,} of its {len(intended):,} rows"
    return None


def as_inputs(X: Any, module: nn.Module) -> Tensor:
    """Copy X in the module's precision. Integers stay integers if they may be indices."""
    inputs = _as_tensor("X", X)
    if not torch.isfinite(inputs).all():
        raise ValueError("X holds NaN or infinite values. Fill them in, or drop their rows.")
    embeds = any(isinstance(layer, nn.Embedding | nn.EmbeddingBag) for layer in module.modules())
    if not inputs.is_floating_point() and (embeds or isinstance(X, Tensor)):
        return inputs
    return inputs.to(next((each.dtype for each in module.parameters()), torch.float32))


def probe_outputs(module: nn.Module, inputs: Tensor) -> Array:
    """Return the first rows' outputs (row, function), and check that rows are independent."""
    rows = inputs[:PROBE_ROWS]
    # Repeat the rows up to a count that is unlikely to equal the number of outputs.
    batch = rows[torch.arange(PROBE_ROWS + 3) % len(rows)]
    try:
        outputs, alone = module(batch.clone()), module(batch[:1].clone())
    except (RuntimeError, ValueError, IndexError, TypeError) as error:
        raise ValueError(
            f"The module cannot take X of shape {tuple(inputs.shape)} and type {inputs.dtype}, "
            f"in a batch and one row at a time: {error}"
        ) from error
    if not isinstance(outputs, Tensor) or outputs.ndim > 2 or outputs.shape[:1] != batch.shape[:1]:
        found = tuple(outputs.shape) if isinstance(outputs, Tensor) else type(outputs).__name__
        raise ValueError(
            f"The module must return a tensor of shape (row,) or (row, output), but for "
            f"{len(batch)} rows it returned {found}. Wrap it in a module that does."
        )
    values = to_array(outputs).reshape(len(batch), -1)
    if not np.isfinite(values).all():
        raise ValueError("The module returns NaN or infinite values. Check its weights.")
    again = to_array(module(batch.clone())).reshape(values.shape)  # one row could agree by chance
    if not (agree(to_array(alone).ravel(), values[0], values) and agree(again, values, values)):
        raise ValueError(
            "In evaluation mode, the module's output for a row is random or depends on the other "
            "rows. Pass training=self.training to F.dropout, and let BatchNorm track running "
            "statistics."
        )
    return values[: len(rows)]


def agree(first: Array, second: Array, typical: Array) -> bool:
    """Whether they are equal to within float32 rounding of values of the `typical` size."""
    tolerance = 1e-3 * np.abs(typical).max() + 1e-6
    return first.shape == second.shape and bool(np.abs(first - second).max() <= tolerance)


def check_logits(module: nn.Module, inputs: Tensor, outputs: Array) -> None:
    calls = leaf_calls(module, inputs[:PROBE_ROWS])
    squashed = bool(calls) and isinstance(calls[-1].layer, nn.Sigmoid | nn.Softmax)
    if squashed or (outputs.shape[1] > 1 and outputs.min() >= 0 and np.allclose(outputs.sum(1), 1)):
        raise ValueError(
            "The module returns probabilities, but logits are needed. "
            "Leave off its final sigmoid or softmax."
        )


def as_targets(y: Any, family: str, n_rows: int, n_outputs: int) -> Array:
    """Return values (row, target) with NaN where missing, or class indices (row, 1)."""
    given = to_array(_as_tensor("y", y))
    if family == "bernoulli" and n_outputs != 1:
        raise ValueError(
            f"likelihood='bernoulli' needs one logit per row, but the module gives {n_outputs}. "
            "Use likelihood='categorical'."
        )
    if family == "categorical" and n_outputs == 1:
        raise ValueError(
            "likelihood='categorical' needs a logit for each class, but the module gives one. "
            "Use likelihood='bernoulli'."
        )
    width = n_outputs if family == "gaussian" else 1
    shapes = [(n_rows, width), *([(n_rows,)] if width == 1 else [])]
    if given.shape not in shapes:
        raise ValueError(
            f"With {n_rows} rows, {n_outputs} output(s) and likelihood={family!r}, y must have "
            f"shape {' or '.join(map(str, shapes))}; got {given.shape}."
        )
    targets = given.reshape(n_rows, width)
    if family == "gaussian":
        if np.isinf(targets).any() or np.isnan(targets).all(axis=0).any():
            raise ValueError(
                "y holds infinite values, or a target with no value. Use NaN for a missing one."
            )
    elif (wrong := ~np.isin(targets, np.arange(max(n_outputs, 2)))).any():
        raise ValueError(
            f"y must hold class numbers from 0 to {max(n_outputs - 1, 1)}; "
            f"row {wrong.argmax()} has {targets[wrong][0]:g}."
        )
    return targets


def _is_pair(batch: Any) -> bool:
    is_two = isinstance(batch, list | tuple) and len(batch) == 2
    return is_two and all(isinstance(part, Tensor) for part in batch)


def _as_tensor(name: str, values: Any) -> Tensor:
    try:
        source = values if isinstance(values, Tensor) else torch.from_numpy(np.array(values))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a tensor or an array of numbers: {error}") from error
    if source.ndim == 0 or len(source) == 0:
        raise ValueError(f"{name} has no rows; its shape is {tuple(source.shape)}.")
    return source.detach().cpu().clone()
