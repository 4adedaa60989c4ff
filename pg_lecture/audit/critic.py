"""Find the faults in the use of a critic that do not bias the mean when the critic is exact."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np

from pg_lecture.audit import probes
from pg_lecture.audit.batch import CRITIC_FIELDS, Batch
from pg_lecture.audit.inputs import POLICY_INPUTS, Sample
from pg_lecture.audit.losses import LossTarget
from pg_lecture.audit.mistakes import Mistake
from pg_lecture.audit.target import AuditTarget
from pg_lecture.audit.transforms import compute_returns, discount_steps
from pg_lecture.gradients.estimator_adapter import EstimatorError
from pg_lecture.validation import Floats

_TRACE_STEPS = 5
_TRACE_TOLERANCE = 0.03  # of a relative weight; it admits bfloat16
_REWARD_SCALE = 1024  # makes a regulariser negligible


def has_wrong_trace(target: AuditTarget, batch: Batch) -> bool:
    """Return whether some advantage is not a convex mixture of n-step returns, less a baseline.

    With a critic of 0, a single reward is a single TD error, and the response to it is its weight.
    """
    batch = batch.tile_steps(_TRACE_STEPS).scale_rewards(0)
    γ, offset = batch.discount, probes.extract_weights(target, batch)
    impulses = (
        batch.replace_steps(rewards=_REWARD_SCALE * np.outer(np.arange(batch.group_size) == 0, row))
        for row in np.eye(_TRACE_STEPS)
    )
    responses = [(probes.extract_weights(target, x) - offset)[0, 0] for x in impulses]
    has_earlier = has_later = False
    for t, weights in enumerate(np.transpose(responses)):
        if abs(weights[t]) <= 1e-5 * abs(weights).max():
            continue  # the score is 0, or is weighted by Q alone
        earlier, trace = np.split(weights / weights[t], [t])
        later, tolerances = trace[1:], _TRACE_TOLERANCE * γ ** np.arange(1, len(trace)) + 1e-5
        if ((later < -tolerances) | (later > γ * trace[:-1] + tolerances)).any():
            return True
        has_earlier |= (earlier > _TRACE_TOLERANCE * γ + 1e-5).any()
        has_later |= (later > tolerances).any()
    # Earlier errors are a baseline, but in place of the later ones they are a reversed recursion.
    return bool(has_earlier and not has_later)


def find_stray_gradient(loss: LossTarget, batch: Batch) -> Mistake | None:
    """Read the autodiff graph, at a point where only the first step has a value error."""
    batch = batch.scale_rewards(0)
    batch.steps["rewards"][0, 0] = 0.125
    sample = loss.gather_sample(batch, batch.episode_indices[0])
    shape, names = sample["mask"].shape, loss.inputs & CRITIC_FIELDS
    first_step = np.arange(np.prod(shape)).reshape(shape) == 0
    noise = np.random.default_rng(0).uniform(1, 2, (len(names), *shape))

    def has_derivative(derivatives: dict[str, Floats], *names: str) -> bool:
        return any((abs(derivatives.get(name, 0)) > np.array(1e-6)).any() for name in names)

    first = loss.differentiate(sample, {})[1]
    mixed = loss.differentiate(sample, dict(zip(sorted(names), noise, strict=True)))[1]
    # A value loss is a function of the critic alone, and of each step's value separately.
    if has_derivative(first, *names) and has_derivative(mixed, *POLICY_INPUTS):
        return Mistake.UNDETACHED_BASELINE
    second = loss.differentiate(sample, dict.fromkeys(names, 1.0 * first_step))[1]
    coupling = {name: second[name].reshape(shape)[0, 1:] for name in names}
    if has_derivative(first, "next_values") or has_derivative(coupling, *names):
        # A later value in the target enters the error with the opposite sign to V(sₜ).
        pools_errors = all((x > 0).all() for x in coupling.values())
        return Mistake.WRONG_VALUE_LOSS if pools_errors else Mistake.UNDETACHED_TARGET
    if "values" in names and not has_derivative(first, "values"):
        # The policy term is at most linear in the values, so a square is a value loss.
        samples = (sample | {"values": k * noise[0]} for k in (1e2, 1e4))
        (small, _), (large, derivatives) = (loss.differentiate(x, {}) for x in samples)
        is_quadratic = abs(large / 1e4 - small) < 0.5 * small
        if is_quadratic and abs(derivatives["values"]).max() < 1e-9 * large:
            return Mistake.DETACHED_VALUE_LOSS
    return None


def fits_returns(loss: LossTarget, batch: Batch, is_baseline: bool, relative_error: float) -> bool:
    """Return whether the gradient never moves a value further from the return.

    The returns are deterministic, so squared, Huber and absolute errors all have their minimum
    there. One value at a time is off by `relative_error` times the smallest reward. If the loss
    also takes `old_values`, the stored value keeps that error and the current one moves. After a
    truncated step, the task goes on with a known value.
    """
    rewards = _REWARD_SCALE * np.tile(np.arange(batch.horizon, 0.0, -1), (batch.group_size, 1))
    tails = 4 * _REWARD_SCALE * batch.steps["truncated"]  # small enough for half precision
    returns = compute_returns(rewards + batch.discount * tails, batch)

    def generate_faults(values: Floats) -> Iterator[bool]:
        next_values = np.pad(values[:, 1:], [(0, 0), (0, 1)]) + tails
        critic = {"values": values, "action_values": values, "next_values": next_values}
        names = loss.inputs & {"values", "action_values"}
        for name, t in product(names, (0, -1)):
            slopes = []
            for sign in 1, -1:
                shifted = values.copy()
                shifted[0, t] += sign * relative_error * _REWARD_SCALE
                probe = batch.replace_steps(rewards=rewards, **critic | {name: shifted})
                sample = loss.gather_sample(probe, probe.episode_indices[0])
                compute_slope = partial(_compute_slope, loss, sample, name, t, values)
                slopes.append(compute_slope(1))
                if name == "values" and "old_values" in loss.inputs:
                    worse, better, overshot = map(compute_slope, (1.25, 0.75, -0.5))
                    # A clip may stop both moves, or the better one, but not the worse one alone.
                    yield min(worse, better, overshot) < 0 or worse == 0 < better
            # A capped loss may ignore large errors, but not those of one sign alone.
            yield min(slopes) < 0 or min(slopes) == 0 < max(slopes)

    targets = [returns]
    if is_baseline:  # it may also predict the whole weight on the score, γᵗ Gₜ or G₀
        targets += [discount_steps(returns, batch), returns[:, :1].repeat(batch.horizon, axis=1)]
    return any(not any(generate_faults(values)) for values in targets)


def _compute_slope(
    loss: LossTarget, sample: Sample, name: str, t: int, targets: Floats, error_factor: float
) -> float:
    """Scale the errors of the input `name`, and return step t's error times the derivative."""
    errors = error_factor * (sample[name] - targets)
    moved = sample | {"old_values": sample.get("values"), name: targets + errors}
    return float(errors[0, t] * loss.differentiate(moved, {})[1][name].reshape(errors.shape)[0, t])


def compute_value_terms(loss: LossTarget, sample: Sample) -> Floats:
    """Return the loss's derivatives in the critic's outputs, with shape (K, T, outputs)."""
    derivatives = loss.differentiate(sample, {})[1]
    names = sorted(loss.inputs & CRITIC_FIELDS)
    return np.stack([derivatives[name].reshape(sample["mask"].shape) for name in names], axis=-1)


def has_padding_gradient(loss: LossTarget, sample: Sample) -> bool:
    """Return whether the loss has a gradient in the critic's output at the padding."""
    mask = sample["mask"]
    if "mask" in loss.inputs and loss.inputs & CRITIC_FIELDS:
        with suppress(EstimatorError):  # `find_stray_gradient` raises the same error
            sizes = abs(compute_value_terms(loss, sample))
            return bool(sizes[~mask].sum() > 1e-6 * sizes.sum() + 1e-9)
    return False
