"""Identify how a loss weights stale samples, from its response to the ratio ρ = π/π_old.

One step's `old_log_probs` is varied, at an advantage of each sign. The weight on that step's score,
relative to its value at ρ = 1, is ρ until a clip, a mask or a truncation takes over.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from pg_lecture.audit.batch import Array, Batch, StepIndex
from pg_lecture.audit.losses import LossTarget
from pg_lecture.audit.mistakes import Mistake
from pg_lecture.validation import Floats

type Response = Callable[..., tuple[Floats, float]]  # log ρ[, steps] → (weights, loss)

_DISTANCES = np.geomspace(0.02, 2.5, 16)  # the values of |log ρ| that are tried
_TOLERANCE = 0.03  # of a relative weight; it admits bfloat16
_GUARD_DISTANCE = np.log(4)  # a bound further out guards against overflow, and is no trust region
_REWARD_SCALE = 1024  # makes a regulariser negligible


class _Side(NamedTuple):
    """The weight beyond |log ρ| = `distance`, for one sign of the advantage and of log ρ."""

    kind: str  # "free", "clipped", "masked", "truncated", "damped" or "unknown"
    distance: float = np.inf

    @property
    def vanishes(self) -> bool:
        return self.kind in ("clipped", "masked")


def identify_surrogate(loss: LossTarget, batch: Batch) -> str | Mistake | None:
    """Return a description of a known surrogate, or its mistake, or None if it is unknown."""
    batch = batch.subsample_rows(24)
    batch = batch.scale_rewards(_REWARD_SCALE / batch.reward_scale)
    weights = np.array([_compute_padded_weights(loss, batch, row) for row in range(len(batch))])
    # A short episode of several steps distinguishes its own length from the padded one.
    priority = (1 + 100 * (batch.lengths > 1)) * (1 + 100 * (batch.lengths < batch.horizon))
    row, *indices = np.unravel_index((abs(weights) * priority).argmax(), weights.shape)
    step = int(indices[0]), int(indices[1])

    def compute_response(
        scale: float, log_ratio: float, steps: StepIndex = step
    ) -> tuple[Floats, float]:
        sample = loss.gather_sample(batch.scale_rewards(scale), batch.episode_indices[row])
        sample["old_log_probs"][steps] -= log_ratio
        return loss.compute_weights(sample), loss.differentiate(sample)[0]

    def compute_reward_response(
        scale: float, log_ratio: float, steps: StepIndex = step
    ) -> tuple[Floats, float]:
        weights, value = compute_response(scale, log_ratio, steps)
        return weights - compute_response(0, log_ratio, steps)[0], value

    # Without rewards, only a penalty on the ratio is left, which must pull it back to 1.
    below, centre, above = (compute_response(0, x)[0][step] for x in (-0.5, 0, 0.5))
    if below < 0 < above and abs(centre) < 1e-3 * above and "ref_log_probs" not in loss.inputs:
        return Mistake.WRONG_CLIP
    # Standardised advantages ignore the scale, so a regulariser may have to be subtracted.
    for function in compute_response, compute_reward_response:
        responses = {np.sign(function(k, 0)[0][step]): partial(function, k) for k in (1, -1)}
        length = int(batch.lengths[row, step[0], 0])
        if responses.keys() == {1, -1} and (result := _classify_responses(responses, step, length)):
            # The other steps must depend on their ratios too.
            fresh = function(1, 0)[0]
            ignores_ratio = abs(fresh) > 0.1 * abs(fresh).max()
            for k, x in product((1, -1), (0.2, -0.2)):
                stale = function(k, x, np.s_[:])[0]
                ignores_ratio &= np.isclose(stale, function(k, 0)[0], rtol=1e-3, atol=0)
            if ignores_ratio.any():
                return Mistake.IGNORED_RATIO
            is_known = not isinstance(result, Mistake)
            return Mistake.WRONG_CLIP if is_known and _rewards_divergence(loss, batch) else result
    return None


def _rewards_divergence(loss: LossTarget, batch: Batch) -> bool:
    """Return whether the loss has a term c log π with c > 0, whose mean is −c KL(π_old‖π)."""
    if "ref_log_probs" in loss.inputs:
        return False  # `check_regulariser` names log(π/π_ref)
    rewardless = batch.scale_rewards(0)
    for row in batch.episode_indices:
        sample = loss.gather_sample(rewardless, row)
        stale = sample | {"old_log_probs": sample["old_log_probs"] - 0.1}
        before, after = (loss.compute_weights(x)[sample["mask"]] for x in (sample, stale))
        if not ((before < 0).all() and np.allclose(after, before, rtol=1e-3, atol=0)):
            return False
    return True


def build_stale_batch(batch: Batch) -> tuple[Batch, Floats]:
    """Return `batch` as drawn from a behaviour policy, and the ratio of each real step."""
    policy = batch.tables["policy"]
    states, actions = np.indices(policy.shape)
    inverse_ratios = np.exp(0.5 * (-1) ** (states + actions))
    inverse_ratios /= (policy * inverse_ratios).sum(axis=1, keepdims=True)
    old_log_probs = batch.tables["log_probs"] + np.log(inverse_ratios)
    stale = replace(batch, tables={**batch.tables, "old_log_probs": old_log_probs})
    ratios = np.exp(stale["log_probs"] - stale["old_log_probs"])
    probabilities = batch.probabilities / ratios.prod(axis=(1, 2))
    return replace(stale, probabilities=probabilities), ratios[batch.mask]


def _compute_padded_weights(loss: LossTarget, batch: Batch, row: int) -> Floats:
    weights = loss.compute_weights(loss.gather_sample(batch, batch.episode_indices[row]))
    return np.pad(weights, [(0, 0), (0, batch.horizon - weights.shape[1])])


def _classify_responses(
    responses: Mapping[int, Response], step: tuple[int, int], length: int
) -> str | Mistake | None:
    """Classify the responses, whose keys are the sign of the advantage."""
    fresh = {sign: response(0)[0] for sign, response in responses.items()}
    signs = list(product((1, -1), repeat=2))  # of the advantage, and of log ρ
    for size in 0.1, 0.01, 1e-4:  # a smaller one is needed only inside a narrow, two-sided clip
        # The slopes d log(weight) / d log ρ of all steps. NaN or infinite for a weight of 0.
        all_slopes = [np.log(responses[a](d * size)[0] / fresh[a]) / (d * size) for a, d in signs]
        if all_slopes := [slopes for slopes in all_slopes if abs(slopes[step]) < 20]:
            break
    else:
        return None
    slopes = np.nan_to_num(max(all_slopes, key=lambda slopes: abs(slopes[step])))
    if abs(slopes[step]) < 0.01:
        return Mistake.IGNORED_RATIO
    powers = 1, 1 / length, -1, -1 / length, 2
    power = next((p for p in powers if abs(slopes[step] / p - 1) < 0.15), None)
    if power is None or any(other[step] / power < -0.15 for other in all_slopes):
        return None

    def measure_weight(sign: int, direction: int, distance: float) -> tuple[float, float]:
        weights, value = responses[sign](direction * distance / power)
        return weights[step] / fresh[sign][step], value / fresh[sign][step]

    sides = {(a, d): _classify_side(partial(measure_weight, a, d), d) for a, d in signs}
    if any(side.kind == "unknown" for side in sides.values()):
        return None
    if power < 0 or power == 2:
        return Mistake.INVERTED_RATIO if power < 0 else Mistake.SQUARED_RATIO
    if _rewards_moving_further(sides):
        return Mistake.WRONG_CLIP
    counts = (abs(slopes) > 0.5 * power).sum(axis=1)  # the steps that respond, by episode
    if counts.sum() > counts[step[0]] or (power < 1 and counts.sum() == 1):
        return None
    others = np.ones(slopes.shape, bool)  # the steps that do not share this step's ratio
    others[step[0] if counts.sum() > 1 else step] = False
    for sign, response in responses.items():
        if (side := sides[sign, sign]).kind == "clipped" and _is_clip_coupled(
            response, step, others, sign * 1.1 * side.distance / power
        ):
            return Mistake.WRONG_CLIP
    scope = "a sequence ratio (a product)" if counts.sum() > 1 else "one ratio for each step"
    scope = "a sequence ratio (a geometric mean)" if power < 1 else scope
    return (name := _name_surrogate(sides)) and f"{name}, with {scope}"


def _is_clip_coupled(
    response: Response, step: tuple[int, int], others: Array, clipped_log_ratio: float
) -> bool:
    """Return whether the ratios of `others` undo the clip of `step`, as in a minimum of sums."""
    fresh = response(0)[0]
    log_ratios = -np.sign(fresh) * others  # against each advantage, where no clip applies
    inside = response(log_ratios, np.s_[:])[0][step] / fresh[step]
    log_ratios[step] = clipped_log_ratio
    outside = response(log_ratios, np.s_[:])[0][step] / fresh[step]
    # If `inside` is not 1, the other ratios are factors of this step's ratio or of its advantage.
    return bool(abs(inside - 1) < _TOLERANCE and outside > 0.5 * np.exp(clipped_log_ratio))


def _classify_side(measure: Callable[[float], tuple[float, float]], direction: int) -> _Side:
    """`measure` maps |log ρ| to the relative weight and the relative loss."""
    weights = np.array([measure(distance)[0] for distance in _DISTANCES])
    ratios = np.exp(direction * _DISTANCES)
    tolerances = _TOLERANCE * np.maximum(ratios, 1)
    if (follows_ratio := abs(weights - ratios) <= tolerances).all():
        return _Side("free")
    first = int(follows_ratio.argmin())
    low, high, tail = _DISTANCES[first - 1] * (first > 0), _DISTANCES[first], weights[first:]
    if (abs(tail) <= _TOLERANCE).all():
        for _ in range(18):
            middle = (low + high) / 2
            is_inside = measure(middle)[0] > np.exp(direction * middle) / 2
            low, high = (middle, high) if is_inside else (low, middle)
        # The loss is continuous at a clip, and jumps at a mask.
        jumps = abs(measure(high)[1] - measure(low)[1]) > 0.05 * np.exp(direction * high)
        return _Side("masked" if jumps else "clipped", high)
    distance = direction * np.log(tail[-1])
    if np.ptp(tail) <= _TOLERANCE * tail[-1] and low / 2 - 2 * _TOLERANCE <= distance <= high:
        return _Side("truncated", distance)
    is_damped = first > 0 and (weights >= 0).all() and (weights <= ratios + tolerances).all()
    is_smooth = (tail[0] / ratios[first] > 0.7) and (np.diff(tail / ratios[first:]) < 0.01).all()
    return _Side("damped" if is_damped and is_smooth else "unknown")


def _rewards_moving_further(sides: dict[tuple[int, int], _Side]) -> bool:
    for direction in 1, -1:
        # A step along the gradient moves ρ away from 1 if the advantage has the sign of log ρ.
        away, back = sides[direction, direction], sides[-direction, direction]
        is_outer_bound = away.distance < back.distance - 1e-5  # as in the dual clip
        is_symmetric_mask = back.kind == "masked" and away.vanishes
        blocks_return = back.vanishes and not (is_outer_bound or is_symmetric_mask)
        is_one_sided = away.kind == "clipped" and sides[-direction, -direction].kind == "free"
        if (blocks_return and back.distance < _GUARD_DISTANCE) or (
            is_one_sided and away.distance < _GUARD_DISTANCE
        ):
            return True
    return sides[1, -1].kind == "truncated" and sides[1, 1].kind == "free"  # max(ρ, c) for min


def _name_surrogate(sides: dict[tuple[int, int], _Side]) -> str | None:
    bounds = {(a, d): f"{np.exp(d * side.distance):.5g}" for (a, d), side in sides.items()}
    kinds = {side.kind for side in sides.values()} - {"free"}
    if sides[1, 1].vanishes and sides[-1, -1].vanishes and bounds[1, 1] != bounds[-1, 1]:
        dual_clip = f" and a dual clip at {bounds[-1, 1]}" * sides[-1, 1].vanishes
        return f"PPO's clip to [{bounds[-1, -1]}, {bounds[1, 1]}]{dual_clip}"
    if "damped" in kinds:
        return (
            "a smoothly damped weight" if all(s.kind == "damped" for s in sides.values()) else None
        )
    if not kinds:
        return "plain importance sampling"
    action = "truncated to" if "truncated" in kinds else "dropped outside"
    return f"a weight that is {action} [{bounds[-1, -1]}, {bounds[-1, 1]}]"
