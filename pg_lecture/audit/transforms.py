"""The operations, correct or mistaken, that turn rewards into weights on the scores.

Each takes a zero-padded array `x` of shape (…, N, K, T), and the batch that it belongs to.
"""

from collections.abc import Callable

import numpy as np

from pg_lecture.audit.batch import Batch
from pg_lecture.validation import Floats, Integers

type Transform = Callable[[Floats, Batch], Floats]
type Axes = tuple[int, ...]

EPISODE_AXES, GROUP_AXES = (-1,), (-2, -1)


def compose_transforms(*transforms: Transform) -> Transform:
    """Return a transform that applies `transforms` from left to right, and keeps the padding 0."""

    def apply_transforms(x: Floats, batch: Batch) -> Floats:
        for transform in transforms:
            x = batch.mask * transform(x, batch)
        return x

    return apply_transforms


def identity(x: Floats, _: Batch) -> Floats:
    return x


def compute_returns(x: Floats, batch: Batch, power: int = 1, decay: float = 1) -> Floats:
    """Return Σₖ cᵏ xₜ₊ₖ for each step t, where c = γ^`power` × `decay`."""
    delay = np.subtract.outer(np.arange(batch.horizon), np.arange(batch.horizon))
    return np.tensordot(x, np.tril((batch.discount**power * decay) ** abs(delay)), 1)


def compute_total(x: Floats, batch: Batch, power: int = 1) -> Floats:
    """Return Σₜ cᵗ xₜ, where c = γ^`power`, with a last axis of length 1."""
    return compute_returns(x, batch, power)[..., :1]


def discount_steps(x: Floats, batch: Batch, power: int = 1, decay: float = 1) -> Floats:
    """Return cᵗ xₜ, where c = γ^`power` × `decay`."""
    return x * (batch.discount**power * decay) ** np.arange(batch.horizon)


def reverse_steps(x: Floats, batch: Batch) -> Floats:
    return _gather_steps(x, batch.lengths - 1 - np.arange(batch.horizon))


def shift_steps(x: Floats, batch: Batch, offset: int, padding: str = "zero") -> Floats:
    """Return x at step t + `offset`. Outside the episode, `padding` is "zero", "wrap" or "edge"."""
    source, lengths = np.arange(batch.horizon) + offset, batch.lengths
    if padding == "edge":
        return _gather_steps(x, source.clip(0, lengths - 1))
    is_valid = (padding == "wrap") | ((source >= 0) & (source < lengths))
    return is_valid * _gather_steps(x, source % lengths)


def keep_last_step(x: Floats, batch: Batch) -> Floats:
    return x * (np.arange(batch.horizon) == batch.lengths - 1)


def average_steps(x: Floats, batch: Batch, axes: Axes = EPISODE_AXES, ddof: int = 0) -> Floats:
    step_count = batch.mask.sum(axes, keepdims=True) - ddof
    return x.sum(axes, keepdims=True) / np.maximum(step_count, 1)


def subtract_mean(x: Floats, batch: Batch, axes: Axes = EPISODE_AXES) -> Floats:
    return batch.mask * (x - average_steps(x, batch, axes))


def standardise_steps(
    x: Floats, batch: Batch, ddof: int, centre: bool = True, axes: Axes = EPISODE_AXES
) -> Floats:
    deviations = subtract_mean(x, batch, axes)
    std = np.sqrt(average_steps(deviations**2, batch, axes, ddof))
    return _divide_unless_zero(deviations if centre else x, std, batch)


def subtract_group_mean(x: Floats, _: Batch) -> Floats:
    """Subtract the group's mean of x at step 0."""
    return x - x[..., :1].mean(axis=-2, keepdims=True)


def subtract_leave_one_out(x: Floats, _: Batch) -> Floats:
    """Subtract the other episodes' mean of x at step 0."""
    returns = x[..., :1]
    return x - (returns.sum(axis=-2, keepdims=True) - returns) / (x.shape[-2] - 1)


def standardise_group(x: Floats, batch: Batch, baseline: Transform, ddof: int) -> Floats:
    std = x[..., :1].std(axis=-2, keepdims=True, ddof=ddof)
    return _divide_unless_zero(baseline(x, batch), std, batch)


def _divide_unless_zero(x: Floats, std: Floats, batch: Batch) -> Floats:
    return x / np.where(std > 1e-9 * abs(batch.steps["rewards"]).max(), std, 1)


def _gather_steps(x: Floats, steps: Integers) -> Floats:
    return np.take_along_axis(x, np.broadcast_to(steps, x.shape), axis=-1)
