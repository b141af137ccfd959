"""The user's rows, checked against what their module takes and gives."""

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

PROBE_ROWS = 8
CALLER = 4  # the stack level of `fit`'s caller, past its decorators


def read_rows(X: Any, y: Any) -> tuple[Any, Any]:
    """A loader is read once, so that shuffling or augmenting cannot change the posterior midway."""
    if not isinstance(X, DataLoader):
        if y is None:
            raise ValueError("y is missing. Pass X and y, or a DataLoader of (inputs, targets).")
        return X, y
    if y is not None:
        raise ValueError("A DataLoader brings its own targets, so leave out y.")
    pairs = list(_with_last_batch(X))
    if not pairs or not all(map(_is_pair, pairs)):
        raise ValueError("The DataLoader must give one or more (inputs, targets) pairs of tensors.")
    try:
        inputs, targets = (torch.cat(parts) for parts in zip(*pairs, strict=True))
    except RuntimeError as error:
        raise ValueError(f"The DataLoader's batches must agree in shape: {error}") from error
    if fault := _sampling_fault(X, len(inputs)):
        warnings.warn(
            f"The DataLoader {fault}, and the posterior takes what it gave for the data. Pass "
            "DataLoader(dataset, batch_size) over just the training rows.",
            RuntimeWarning,
            stacklevel=CALLER + 1,
        )
    return inputs, targets


def _with_last_batch(loader: DataLoader) -> DataLoader:
    """`drop_last` is a habit of training, and the posterior needs every row."""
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


def _sampling_fault(loader: DataLoader, n_rows: int) -> str | None:
    sampler = getattr(loader.batch_sampler, "sampler", loader.sampler)
    if getattr(sampler, "replacement", False):
        return "draws rows with replacement, so it repeats some and misses others"
    # Rows that are listed one by one were left out on purpose.
    meant = sampler if isinstance(sampler, SubsetRandomSampler | list | range) else loader.dataset
    if isinstance(meant, Sized) and n_rows < len(meant):
        return f"gave only {n_rows:,} of its {len(meant):,} rows"
    return None


def as_inputs(X: Any, module: nn.Module) -> Tensor:
    """A copy in the module's precision. Whole numbers stay so if they may be indices."""
    inputs = _as_tensor("X", X)
    if not torch.isfinite(inputs).all():
        raise ValueError("X holds NaN or infinite values. Fill them in, or drop their rows.")
    embeds = any(isinstance(layer, nn.Embedding | nn.EmbeddingBag) for layer in module.modules())
    if not inputs.is_floating_point() and (embeds or isinstance(X, Tensor)):
        return inputs
    return inputs.to(next((each.dtype for each in module.parameters()), torch.float32))


def probe_outputs(module: nn.Module, inputs: Tensor) -> Array:
    """The first few rows' outputs (row, function), which must be one row's each."""
    rows = inputs[:PROBE_ROWS]
    # Repeated up to a count that an output's width is unlikely to share.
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
    """Equal to within what float32 arithmetic does to values of the `typical` size."""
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
    """(row, target) values with NaN for a gap, or (row, 1) class indices."""
    given = to_array(_as_tensor("y", y))
    if family == "bernoulli" and n_outputs != 1:
        raise ValueError(
            f"likelihood='bernoulli' needs one logit a row, but the module gives {n_outputs}. "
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
            raise ValueError("y holds infinite values, or a target with no value. NaN marks a gap.")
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
