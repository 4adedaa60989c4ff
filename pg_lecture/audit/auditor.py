"""Compare the mean of an estimator, or of a loss's gradient, with the exact policy gradient."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from numpy.typing import ArrayLike

from pg_lecture.audit import critic, probes
from pg_lecture.audit.batch import CRITIC_FIELDS, Batch
from pg_lecture.audit.conditions import check_conditions
from pg_lecture.audit.config import GAUSSIAN_FIELDS, REFERENCE_FIELDS, AuditConfig, perturb_critic
from pg_lecture.audit.diagnosis import Case, diagnose_bias
from pg_lecture.audit.losses import LossTarget
from pg_lecture.audit.measurement import measure_target
from pg_lecture.audit.mistakes import Mistake
from pg_lecture.audit.problems import EDGE_CASE_PROBLEMS
from pg_lecture.audit.report import Audit
from pg_lecture.audit.target import AuditTarget, EstimatorTarget
from pg_lecture.gradients.estimator_adapter import EstimatorError
from pg_lecture.gradients.exact import SoftmaxLike
from pg_lecture.mdp.model import MDP


def audit(
    estimator: Callable[..., ArrayLike],
    model: MDP | None = None,
    policy: SoftmaxLike = None,
    horizon: int | None = None,
    *,
    group: int | None = None,
    truncation: bool = False,
    discount: float | None = None,
    entropy_bonus: float = 0.0,
    kl_penalty: float = 0.0,
    reference: SoftmaxLike = None,
) -> Audit:
    """Compute the exact bias and variance of an estimator, and diagnose any bias.

    The estimator is called on every trajectory of a few small problems, and its mean is compared
    with the gradient of J = E Σₜ γᵗ rₜ. An estimator that reads `values`, `next_values` or
    `action_values` is run with the exact critic and then with a perturbed one.

    Args:
        estimator: A function from an `Episode` to an estimate of ∇J: an array or list of shape
            (parameters,). In the built-in problems, states and discrete actions are 0, 1 or 2.
        model: An MDP that replaces the built-in problems.
        policy: With `model`, a `Softmax` or a table π(a|s) of shape (S, A). Uniform by default.
        horizon: With `model`, the number of steps in J. Optional if every episode terminates.
        group: K, to pass the estimator a list of K independent episodes from one initial state.
            It still returns one estimate.
        truncation: Whether to add a problem that continues past its time limit. It is always
            added if the estimator reads `next_values`, `terminated` or `truncated`.
        discount: A γ that overrides the discount of every problem.
        entropy_bonus: α, if J adds α H(π(·|sₜ)) to each reward.
        kl_penalty: β, if J subtracts β KL(π(·|sₜ) ‖ `π_ref`(·|sₜ)) from each reward.
        reference: With `model`, `π_ref` in the same form as `policy`. The default is uniform, or
            a fixed random policy if the estimator reads `ref_log_probs`.

    Returns:
        An `Audit`, which prints as a report and is true if the estimator is unbiased.

    Raises:
        EstimatorError: when the estimator raises, or returns a wrong shape, NaN or infinity.
        ValueError: when an argument is invalid, `model` forbids an action, or there are more
            than 200,000 trajectories or groups.

    Examples:
        >>> def estimator(episode):
        ...     return episode.rewards.sum() * episode.scores.sum(axis=0)
        >>> audit(estimator).mistakes == ("ignored-discount",)
        True
        >>> audit(estimator, discount=1).verdict
        'unbiased'
    """
    objective = discount, entropy_bonus, kl_penalty, reference
    config = AuditConfig(model, policy, horizon, group, truncation, *objective)
    return run_audit(EstimatorTarget(estimator), config)


def audit_loss(
    loss: Callable[..., object],
    framework: str = "torch",
    group: int | None = None,
    truncation: bool = False,
    *,
    model: MDP | None = None,
    policy: SoftmaxLike = None,
    horizon: int | None = None,
    discount: float | None = None,
    entropy_bonus: float = 0.0,
    kl_penalty: float = 0.0,
    reference: SoftmaxLike = None,
    names: Mapping[str, str] | None = None,
) -> Audit:
    """Differentiate a PyTorch or JAX loss, and audit its negative gradient as an estimate of ∇J.

    The loss is also run under the conditions of training that its parameters imply: stale
    samples, a critic with a gradient, padding, several episodes in a buffer, a temperature,
    forbidden actions, a nearly deterministic policy and a long episode.

    Args:
        loss: A function that returns a scalar to minimise. Its parameter names select its inputs,
            such as `log_probs`, `logits`, `old_log_probs`, `rewards`, `advantages`, `values`,
            `dones`, `mask` and `discount`; the guide lists them all, with their aliases. Inputs
            are arrays of the framework, of shape (T,); logits have shape (T, A), and `discount`
            is a float.
        framework: "torch" or "jax".
        group: K, to pass the loss K independent episodes from one initial state, as padded arrays
            of shape (K, T). `mask` is 0 at the padding and 1 elsewhere.
        truncation: Whether to add a problem that continues past its time limit, as in `audit`.
        model: An MDP that replaces the built-in problems.
        policy: With `model`, a `Softmax` or a table π(a|s) of shape (S, A). Uniform by default.
        horizon: With `model`, the number of steps in J. Optional if every episode terminates.
        discount: A γ that overrides the discount of every problem.
        entropy_bonus: The coefficient α of the entropy in J, as in `audit`.
        kl_penalty: The coefficient β of the KL divergence in J, as in `audit`.
        reference: With `model`, the reference policy of the KL divergence, as in `audit`.
        names: The input for each parameter that has another name, as in `{"lp": "log_probs"}`.

    Returns:
        An `Audit`, which prints as a report and is true if the loss is unbiased.

    Raises:
        EstimatorError: when the loss raises, returns no scalar, or has a non-finite gradient.
        ValueError: when `framework` is not installed, the loss has an unknown or ambiguous
            parameter or no differentiable one, or `audit` would reject the other arguments.

    Examples:
        >>> def loss(log_probs, rewards):
        ...     return -log_probs.sum() * rewards.sum()
        >>> audit_loss(loss, "torch", discount=1).verdict  # doctest: +SKIP
        'unbiased'
    """
    objective = discount, entropy_bonus, kl_penalty, reference
    config = AuditConfig(model, policy, horizon, group, truncation, *objective)
    return run_audit(LossTarget(loss, framework, names), config)


def run_audit(target: AuditTarget, config: AuditConfig) -> Audit:
    """Measure `target` on each problem, repeat with a perturbed critic, and diagnose any bias."""
    notes = []
    lacks_discount = target.fields & {"returns", "advantages"} and "discount" not in target.fields
    if lacks_discount and config.discount is None and config.model is None:
        config = replace(config, discount=1)
        notes.append("The loss takes no `discount` for the factor γᵗ, so the audit used γ = 1.")
    with warnings.catch_warnings(action="ignore"):  # a NaN raises an EstimatorError instead
        batches_by_name = _generate_batches(target, config)
        first = next(batches_by_name)
        notes += target.infer_shapes(first[1])
        cases, failures = _measure_cases(target, chain([first], batches_by_name))
        wrong_critic = {}
        try:
            for name, (batch, measured) in cases.items() if target.fields & CRITIC_FIELDS else ():
                perturbed = perturb_critic(batch)
                _, wrong_critic[name] = measure_target(target, perturbed, measured.exact)
        except EstimatorError as error:
            wrong_critic, failures = {}, [*failures, f"Also, with a wrong critic, {error}"]
        batches = [batch for batch, _ in cases.values()]
        is_exact = all(measured.exact for _, measured in cases.values())
        result = Audit(
            problems={name: measured for name, (_, measured) in cases.items()},
            mistakes=diagnose_bias(target, list(cases.values())),
            failures=tuple(failures),
            findings=tuple(probes.find_latent_mistakes(target, batches)) if is_exact else (),
            wrong_critic=wrong_critic,
        )
        notes += _generate_notes(target, config, result, batches[0])
        result = replace(result, notes=tuple(notes))
        if result.critic == "bootstrapping":
            result = _check_trace(target, config, batches[0], result)
        if isinstance(target, LossTarget):
            return check_conditions(target, config, list(cases.values()), result)
        long_episodes = f"episodes of over {max(batch.horizon for batch in batches)} steps"
        return replace(result, untested=(*result.untested, long_episodes))


def _check_trace(target: AuditTarget, config: AuditConfig, batch: Batch, result: Audit) -> Audit:
    """Return `result` with the outcome of the check of the TD errors' weights."""
    if config.discount is None and config.model is None:
        batch = replace(batch, discount=0.25)  # a decay of λ for γλ shows only if λ > γ
    with suppress(EstimatorError):
        if result.exact:
            findings = [Mistake.WRONG_TRACE] * critic.has_wrong_trace(target, batch)
            return replace(result, findings=(*findings, *result.findings))
    return replace(result, untested=("the weights of the TD errors",))


def _measure_cases(
    target: AuditTarget, batches: Iterable[tuple[str, Batch]]
) -> tuple[dict[str, Case], list[str]]:
    """Return the cases by problem name, and the messages of the errors that were tolerated."""
    cases: dict[str, Case] = {}
    failures = []
    for name, batch in batches:
        try:
            cases[name] = measure_target(target, batch)
        except EstimatorError as error:
            # An error on an edge case, such as 0/0 for a single return, must not hide a bias.
            has_bias = any(measured.biased for _, measured in cases.values())
            if name not in EDGE_CASE_PROBLEMS or not has_bias:
                raise EstimatorError(f"in “{name}”, {error}") from error.__cause__
            failures.append(f"Also, in “{name}”, {error}")
    return cases, failures


def _generate_batches(target: AuditTarget, config: AuditConfig) -> Iterator[tuple[str, Batch]]:
    """Yield the problems that suit `target.fields`, which grows while an estimator runs."""
    batches, initial_fields = config.build_episodic_batches(target.fields), set(target.fields)
    if isinstance(target, EstimatorTarget):
        with suppress(EstimatorError):
            target.estimate_rows(next(iter(batches.values())).subsample_rows(8))
    if (target.fields - initial_fields) & (GAUSSIAN_FIELDS | REFERENCE_FIELDS):
        batches = config.build_episodic_batches(target.fields)
    yield from batches.items()
    if truncated_batch := config.build_truncated_batch(target.fields):
        yield "time limit", truncated_batch


def _generate_notes(
    target: AuditTarget, config: AuditConfig, result: Audit, first_batch: Batch
) -> Iterator[str]:
    if result.verdict == "biased" and not result.mistakes:
        if not result.exact and probes.has_running_mean(target, first_batch):
            yield (
                "If it keeps a running baseline, update that after forming the estimate. Updated "
                "before, the baseline depends on the episode's own actions."
            )
        elif config.model is not None:
            yield "The built-in problems, used without `model`, distinguish more mistakes."
        elif not config.group and "logits" in first_batch:
            function = " or `gradients.list_trajectories`" * isinstance(target, EstimatorTarget)
            yield f"Follow one update by hand, with `pg-lecture audit FILE.py --list`{function}."
    biased_names = {name for name, measured in result.problems.items() if measured.biased}
    if result.mistakes == (Mistake.TIME_LIMIT,) and biased_names != {"time limit"}:
        yield "The bias on the problems without a time limit matches no known mistake."
    if first_batch.horizon == config.horizon and "time limit" not in result.problems:
        yield (
            f"J stops after {config.horizon} steps here. If that is only a time limit and your "
            "task continues, audit with truncation=True (--truncation)."
        )
