"""Run a loss under the conditions of training, which the enumerated problems leave out.

Most checks change the inputs in a way that must leave the gradient as it is, such as filling the
padding. They need no true gradient, so they also apply to a loss that is biased by design.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import special

from pg_lecture.audit import critic, problems, surrogate
from pg_lecture.audit.batch import CRITIC_FIELDS, Array, Batch
from pg_lecture.audit.config import REFERENCE_FIELDS, AuditConfig
from pg_lecture.audit.diagnosis import Case
from pg_lecture.audit.inputs import POLICY_INPUTS, Sample, add_coordinates, map_arrays
from pg_lecture.audit.losses import LossTarget
from pg_lecture.audit.measurement import has_half_precision
from pg_lecture.audit.mistakes import Mistake
from pg_lecture.audit.report import Audit
from pg_lecture.gradients.estimator_adapter import EstimatorError
from pg_lecture.gradients.softmax import Softmax
from pg_lecture.validation import Floats

_LONG_EPISODE_STEPS = {"torch": 600, "jax": 100}  # a Python loop is far slower in JAX
_UNDERFLOW_STEPS = 1200  # 0.9ᵗ is 0 in single precision from about t = 1000
_TEMPERATURE = 0.7
_FAILED_GRADIENTS = {Mistake.NO_GRADIENT, Mistake.UNDETACHED_RATIO, Mistake.IGNORED_REWARDS}
_WEIGHTING_MISTAKES = {  # these leave each return whole
    Mistake.MISSING_DISCOUNT,
    Mistake.AVERAGED_STEPS,
    Mistake.SCALED,
    Mistake.GROUP_MEAN,
    Mistake.GROUP_DEVIATION,
    Mistake.GROUP_TOKENS,
    Mistake.UNDECLARED_REGULARISER,
    Mistake.MYOPIC_REGULARISER,
    Mistake.FORWARD_KL,
}


def check_conditions(
    loss: LossTarget, config: AuditConfig, cases: Sequence[Case], result: Audit
) -> Audit:
    """Return `result` with the findings of every check that applies, and a list of the others."""
    checker = _Checker(loss, config, cases, result)
    batch, fields = checker.batch, loss.fields
    is_padded = batch.is_grouped and not batch.mask.all()
    # The loss is written for these conditions, so a check that cannot finish is undecided.
    declared = [
        ("stale samples", "old_log_probs" in fields, checker.check_ratio),
        ("padding", "mask" in fields or is_padded, checker.check_padding),
        ("buffers of episodes", bool(fields & {"dones", "terminated"}), checker.check_buffer),
    ]
    if "means" in batch:
        declared += [("vector actions", loss.has_coordinates, checker.check_coordinates)]
    else:
        declared += [
            ("a temperature", "temperature" in fields, checker.check_temperature),
            ("forbidden actions", "action_mask" in fields, checker.check_action_mask),
        ]
    is_built_in = config.model is None and result.exact
    general = [
        ("gradients in a critic", bool(loss.inputs & CRITIC_FIELDS), checker.check_critic),
        ("detached regularisers", result.exact, checker.check_regulariser),
        ("nearly deterministic policies", is_built_in, checker.check_saturation),
        ("long episodes", is_built_in, checker.check_long_episode),
    ]
    if loss.inputs & CRITIC_FIELDS:
        general += [("what a value loss fits", result.exact, checker.check_value_loss)]
    findings, untested = list(result.findings), list(result.untested)
    undecided: list[str] = []
    for entry in declared + general:
        condition, applies, check = entry
        try:
            if not applies:
                raise _NotApplicableError
            with np.errstate(all="ignore"):
                findings += check()
        except _NotApplicableError:
            untested.append(condition)
        except EstimatorError as error:
            untested.append(condition)
            message = f"With {condition}, {error}."
            (undecided if entry in declared else checker.notes).append(message)
    return replace(
        result,
        findings=tuple(sorted(findings, key=lambda finding: finding in result.findings)),
        surrogate=checker.surrogate,
        untested=tuple(untested),
        undecided=tuple(undecided),
        notes=(*checker.notes, *result.notes),
    )


class _NotApplicableError(Exception):
    """The condition cannot be produced for this loss or this problem."""


class _Checker:
    """The checks of one loss. Each yields its findings."""

    def __init__(
        self, loss: LossTarget, config: AuditConfig, cases: Sequence[Case], result: Audit
    ) -> None:
        self.loss, self.config, self.result = loss, config, result
        self.truncated = [batch for batch, _ in cases if batch.steps["truncated"].any()]
        episodic = [case for case in cases if case[0] not in self.truncated]
        self.batch, self.measured = next((x for x in episodic if not x[0].mask.all()), episodic[0])
        self.is_half_precision = result.exact and has_half_precision(loss, self.batch)
        mistakes = set(result.mistakes)
        self.has_whole_returns = result.verdict != "biased" or (
            bool(mistakes) and mistakes <= _WEIGHTING_MISTAKES
        )
        self.short_batch = self.batch.tile_steps(min(max(self.batch.horizon, 2), 4))
        self.has_stray_gradient = False
        self.surrogate: str | None = None
        self.notes: list[str] = []

    def check_ratio(self) -> Iterator[Mistake]:
        if _FAILED_GRADIENTS & set(self.result.mistakes):
            raise _NotApplicableError
        self._require_determinism()
        outcome = surrogate.identify_surrogate(self.loss, self.batch)
        if isinstance(outcome, Mistake):
            # A flipped sign mirrors the sides of a correct clip.
            if outcome != Mistake.WRONG_CLIP or Mistake.FLIPPED_SIGN not in self.result.mistakes:
                yield outcome
            return
        stale, ratios = surrogate.build_stale_batch(self.batch)
        shift = abs(self.loss.compute_mean(stale) - self.measured.expected)
        size = np.linalg.norm(shift) / (np.linalg.norm(self.batch.gradient) or 1)
        is_exact = (shift <= 10 * self.measured.tolerance).all()
        effect = "stays as it is" if is_exact else f"moves by {size:.1%} of ‖∇J‖"
        effect = f"ratios from {ratios.min():.2f} to {ratios.max():.2f}, the mean {effect}"
        if not (outcome or is_exact):
            raise EstimatorError(f"the loss matches no known surrogate. With {effect}")
        self.surrogate = outcome or "exact importance sampling"
        reason = (
            ", by design: only the unclipped product of an episode's ratios corrects for all the "
            "states and rewards that the behaviour policy led to"
            if self.has_whole_returns
            else ", which also reflects the bias above"
        )
        self.notes.append(
            f"The surrogate is {self.surrogate}. Under a behaviour policy with {effect}"
            f"{reason * (not is_exact)}."
        )

    def check_padding(self) -> Iterator[Mistake]:
        def fill_padding(field: str, x: Array) -> Array:
            if field.removeprefix("∇") in filled_fields:
                first_steps = np.broadcast_to(x[:, :1], x.shape)[padding]
                x = x.copy()
                x[padding] = first_steps + offsets.get(field, 0)
            return x

        def append_step(_: str, x: Array) -> Array:
            return np.concatenate([x, np.zeros_like(x[:, :1])], axis=1)

        offsets = {"old_log_probs": -0.1, "ref_log_probs": -0.3}
        value_offsets = {"values": 1, "next_values": 3, "action_values": 2}
        value_offsets |= {"advantages": 1, "returns": -1}
        offsets |= value_offsets
        filled_fields = {*POLICY_INPUTS, "old_log_probs", "ref_log_probs", "ref_logits"}
        filled_fields |= {"actions", "action_mask"}
        if "mask" in self.loss.inputs:  # or else the caller must have set them to 0
            filled_fields |= value_offsets.keys()
        for sample in self._gather_samples(self.batch):
            if not self.batch.is_grouped or self.batch.mask.all():
                sample = map_arrays(sample, append_step)
            padding = ~sample["mask"]
            filled = map_arrays(sample, fill_padding)
            # Zeros are not valid in these two fields.
            baseline = sample | {k: filled[k] for k in ("stds", "action_mask") if k in filled}
            terms = self.loss.compute_terms(filled)
            has_gradient = abs(terms[padding]).sum() > 1e-4 * abs(terms).sum() + 1e-6
            has_gradient |= critic.has_padding_gradient(self.loss, filled)
            if has_gradient or (self.result.exact and self._changes(baseline, filled)):
                yield Mistake.UNMASKED_PADDING
                return

    def check_buffer(self) -> Iterator[Mistake]:
        if self.batch.is_grouped:
            raise _NotApplicableError
        fields = self.loss.fields
        if "dones" not in fields and (not self.result.exact or self._crosses_episodes(self.batch)):
            raise _NotApplicableError  # `terminated` alone also suits a loss for one episode
        self._require_determinism()
        sees_time_limit = "truncated" in fields or (
            "dones" in fields and "last_value" not in fields
        )
        batches = [self.batch, *self.truncated * sees_time_limit]
        if any(map(self._crosses_episodes, batches)):
            yield Mistake.CROSSED_EPISODES
        elif "dones" in fields and self.loss.inputs & CRITIC_FIELDS:
            with suppress(EstimatorError):  # `check_critic` raises the same error
                if any(self._crosses_episodes(x, critic.compute_value_terms) for x in batches):
                    yield Mistake.CROSSED_EPISODES

    def check_temperature(self) -> Iterator[Mistake]:
        def scale_logits(sample: Sample) -> Sample:
            scaled = map_arrays(sample, lambda k, x: _TEMPERATURE * x if "logits" in k else x)
            return scaled | {"temperature": _TEMPERATURE}

        return self._check_invariance(Mistake.WRONG_TEMPERATURE, scale_logits)

    def check_action_mask(self) -> Iterator[Mistake]:
        def add_action(field: str, x: Array) -> Array:
            if field == "action_mask":
                return np.concatenate([x, np.zeros_like(x[:, :, :1])], axis=2)
            return np.concatenate([x, x[:, :, :1] + 1], axis=2) if "logits" in field else x

        return self._check_invariance(Mistake.UNMASKED_ACTIONS, lambda x: map_arrays(x, add_action))

    def check_coordinates(self) -> Iterator[Mistake]:
        self._require_determinism()
        changes = [(1, 2, 0, 1), (1, 3, 2, 1)]
        if "old_log_probs" in self.loss.inputs:
            # A log-density other than 0 changes a bonus of −log π, which large rewards outweigh.
            changes += [(4096, 2, 1, 0)]
        for reward_scale, count, index, z in changes:
            samples = self._gather_samples(self.batch.scale_rewards(reward_scale))
            if any(self._changes(x, add_coordinates(x, count, index, z)) for x in samples):
                yield Mistake.UNSUMMED_COORDINATES
                return

    def check_critic(self) -> Iterator[Mistake]:
        if mistake := critic.find_stray_gradient(self.loss, self.short_batch):
            self.has_stray_gradient = True
            yield mistake

    def check_value_loss(self) -> Iterator[Mistake]:
        if self.has_stray_gradient:
            raise _NotApplicableError
        # If the returns are wrong or rescaled, only the sign at a large error can be judged.
        is_baseline, error = (
            self.result.critic == "baseline",
            0.25 if self.has_whole_returns else 32,
        )
        batches = [self.short_batch]
        if self.truncated and self.has_whole_returns:
            ends = self.short_batch.steps["terminated"]
            batches += [self.short_batch.replace_steps(truncated=ends, terminated=ends & False)]
        if not all(critic.fits_returns(self.loss, x, is_baseline, error) for x in batches):
            yield Mistake.WRONG_VALUE_LOSS
        elif not self.has_whole_returns:
            raise _NotApplicableError

    def check_regulariser(self) -> Iterator[Mistake]:
        """Find an input that changes the loss at zero rewards, but none of its derivatives."""
        if (_FAILED_GRADIENTS | {Mistake.MISSING_REGULARISER}) & set(self.result.mistakes):
            return
        sample = self._gather_samples(self.short_batch.scale_rewards(0))[0]
        value, derivatives = self.loss.differentiate(sample, {})
        for name in sorted(self.loss.inputs & {*POLICY_INPUTS, *REFERENCE_FIELDS}):
            if np.any(derivatives.get(name, 0)):
                continue
            # The shifts are large and of both signs, to cross the kink of |x| or of a hinge.
            x = sample[name]
            noise = np.random.default_rng(0).uniform(2, 6, x.shape)
            shifted = (x * np.exp(d) if name == "stds" else x + d for d in (noise, -noise))
            outputs = [self.loss.differentiate(sample | {name: y}, {}) for y in shifted]
            if any(abs(other - value) > 1e-5 * abs(value) + 1e-6 for other, _ in outputs) and all(
                np.allclose(other[key], expected, rtol=1e-6, atol=1e-12)
                for _, other in outputs
                for key, expected in derivatives.items()
            ):
                yield Mistake.MISSING_REGULARISER
                return

    def check_saturation(self) -> Iterator[Mistake]:
        """Compare the weights with those for a policy whose first action is e⁸ times likelier."""
        saturating_mistakes = {Mistake.MISSING_LOG, Mistake.DOUBLE_SOFTMAX}
        if "means" in self.batch or saturating_mistakes & set(self.result.mistakes):
            raise _NotApplicableError
        batch = self.batch.tile_steps(12).scale_rewards(64)  # to outweigh a regulariser
        log_probs = batch.tables["log_probs"]
        logits = special.log_softmax(log_probs + 8 * np.eye(log_probs.shape[1])[0], axis=1)
        policy = Softmax.tabular(*logits.shape).with_parameters(logits.ravel())
        reference = batch.tables["ref_log_probs"] + logits - log_probs
        saturated = replace(batch, tables=problems.tabulate_softmax(policy, reference))
        before, after = (abs(self._compute_weights(x)) for x in (batch, saturated))
        is_rare = batch.steps["action_indices"] > 0
        # Half precision rounds the probability of the likely action to 1.
        for steps in [is_rare] + [~is_rare] * (not self.is_half_precision):
            if not after[steps].sum() >= 0.25 * before[steps].sum():
                yield Mistake.CLAMPED_PROBABILITIES
                return

    def check_long_episode(self) -> Iterator[Mistake]:
        length, γ = _LONG_EPISODE_STEPS[self.loss.framework], self.config.discount
        batch = self.batch.tile_steps(length)
        # A smaller discount reaches the same powers in fewer steps.
        discount = float(0.9 if γ is None else γ) ** (_UNDERFLOW_STEPS / length)
        if not np.isfinite(self._compute_weights(replace(batch, discount=discount))).all():
            yield Mistake.OVERFLOW
            return
        if not self.has_whole_returns:
            return
        # One late reward must reach the first step and its own, directly or through the critic.
        batch = replace(batch, discount=1.0 if γ is None else float(γ)).scale_rewards(0)
        last = (batch.discount ** np.arange(length) > 1e-3).sum() - 1
        before = self._compute_weights(batch)
        batch.steps["rewards"][0, last] = batch.steps["action_values"][0, : last + 1] = 1024
        batch.steps["values"][0, 1 : last + 1] = batch.steps["next_values"][0, :last] = 384
        if (self._compute_weights(batch) == before)[0, [0, last]].any():
            yield Mistake.CUT_RETURNS

    def _crosses_episodes(
        self, batch: Batch, measure: Callable[..., Floats] = LossTarget.compute_terms
    ) -> bool:
        """Return whether an episode's terms depend on its index, or on the episode after it."""

        def compute_terms(episode: Sample, other: Sample, is_first: bool = True) -> Floats:
            first, second = (episode, other) if is_first else (other, episode)
            buffer = map_arrays(first, lambda k, x: np.concatenate([x, second[k]], axis=1))
            terms, length = measure(self.loss, buffer), episode["mask"].size
            return terms[:, :length] if is_first else terms[:, -length:]

        samples = zip(*map(self._gather_samples, (batch, batch.scale_rewards(0))), strict=True)
        for (episode, _), (other, rewardless) in pairwise(samples):
            leading, isolated = compute_terms(episode, other), compute_terms(episode, rewardless)
            # A baseline may use all episodes alike, or the earlier ones only.
            if self._terms_differ(isolated, compute_terms(episode, rewardless, is_first=False)) or (
                self._terms_differ(leading, isolated)
                and self._terms_differ(leading, compute_terms(episode, other, is_first=False))
            ):
                return True
        return False

    def _check_invariance(
        self, mistake: Mistake, change: Callable[[Sample], Sample]
    ) -> Iterator[Mistake]:
        self._require_determinism()
        samples = self._gather_samples(self.batch)
        if any(self._changes(sample, change(sample)) for sample in samples):
            yield mistake

    def _require_determinism(self) -> None:
        if not self.result.exact:
            raise EstimatorError("the loss cannot be judged, since it is random or stateful")

    def _gather_samples(self, batch: Batch) -> list[Sample]:
        batch = batch.subsample_rows(12)
        return [self.loss.gather_sample(batch, row) for row in batch.episode_indices]

    def _compute_weights(self, batch: Batch) -> Floats:
        return self.loss.compute_weights(self.loss.gather_sample(batch, batch.episode_indices[0]))

    def _changes(self, sample: Sample, changed: Sample) -> bool:
        return self._terms_differ(self.loss.compute_terms(sample), self.loss.compute_terms(changed))

    def _terms_differ(self, expected: Floats, actual: Floats) -> bool:
        """Return whether the terms differ by more than rounding, or only `actual` is not finite."""
        tolerance = 0.05 if self.is_half_precision else 1e-3
        scale = max(abs(expected).max(), 0.01 * abs(self.batch.gradient).max())
        is_close = abs(actual - expected).max() <= tolerance * scale
        return bool(np.isfinite(expected).all() and not is_close)
