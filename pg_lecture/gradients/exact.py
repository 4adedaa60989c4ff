"""The exact policy gradient of a tabular MDP, which is the reference for every estimator.

With d(s) = Σₜ γᵗ P(sₜ = s), the discounted and unnormalised visits, Theorem 12.2 reads

    ∇J = Σₛ d(s) Σₐ π(a|s) ∇log π(a|s) Q(s, a) = Σₛ d(s) Σₐ π(a|s) A(s, a) X(s, a),

where A = Q − V and X are the softmax's features. The second form needs no dense array.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from pg_lecture.gradients.softmax import Softmax
from pg_lecture.mdp.evaluation import evaluate
from pg_lecture.mdp.graphs import find_reachable, mix_transitions
from pg_lecture.mdp.model import MDP, Mask, check_model, validate_distributions
from pg_lecture.validation import Floats, validate_integer

MAX_EXACT_HORIZON = 100_000
MAX_VALUE_ENTRIES = 2**27  # horizon × states: 1 GB

type SoftmaxLike = Softmax | ArrayLike | None


def exact_gradient(model: MDP, policy: SoftmaxLike = None, horizon: int | None = None) -> Floats:
    """Compute ∇J(θ) for J = E Σₜ γᵗ rₜ from the Bellman equations, without sampling.

    States are weighted by the discounted, unnormalised visits d(s) = Σₜ γᵗ P(sₜ = s). With a
    tabular softmax, a sparse model stays sparse.

    Args:
        model: A finite MDP.
        policy: A `Softmax`, or a table π(a|s) of shape (S, A), which is read as a softmax with
            one parameter for each state and action. It is uniform by default.
        horizon: The number of steps that J counts. By default it counts all.

    Returns:
        The gradient, with shape (parameters,), in the rewards' unit for each unit of θ.

    Raises:
        ValueError: when `policy` does not match `model`, the model has forbidden actions, the
            return is unbounded at γ = 1, `horizon` exceeds 100,000, or horizon × states
            exceeds 2²⁷.

    Examples:
        >>> from pg_lecture import corridor
        >>> exact_gradient(corridor.model(), Softmax(corridor.FEATURES, [0, 0])).round(6)
        array([-2.,  2.])
    """
    policy = convert_to_softmax(model, policy)
    probabilities = policy.probabilities()
    if horizon is None:
        stages = iter([_compute_visits_and_advantages(model, probabilities)])
    else:
        stages = _iterate_stages(model, probabilities, horizon)
    total = sum(visits[:, None] * advantages for visits, advantages in stages)
    return policy._feature_matrix.T @ (probabilities * total).ravel()


def natural_gradient(model: MDP, policy: SoftmaxLike = None) -> Floats:
    """Compute F⁺∇J, where F = Σₛ d(s) Σₐ π(a|s) ∇log π ∇log πᵀ has the same visits d as ∇J.

    This is the minimum-norm w for which wᵀ∇log π is a least-squares fit to the advantage.
    Directions whose eigenvalue in F is below 10⁻²⁴ of the largest are omitted. For a tabular
    softmax it is the advantage minus its mean over the actions, with no factor 1/(1 − γ).

    Args:
        model: A finite MDP.
        policy: A `Softmax` or a table π(a|s), as for `exact_gradient`.

    Returns:
        The natural gradient, with shape (parameters,).

    Raises:
        ValueError: when `exact_gradient` does, or when a policy that is not tabular has more than
            2²⁷ for states × actions × parameters.

    Examples:
        >>> from pg_lecture import corridor
        >>> natural_gradient(corridor.model(), Softmax(corridor.FEATURES, [0, 0])).round(3)
        array([-0.333,  0.333])
    """
    policy = convert_to_softmax(model, policy)
    probabilities = policy.probabilities()
    visits, advantages = _compute_visits_and_advantages(model, probabilities)
    if _is_tabular(policy):  # the fit is exact, however small d(s) is
        support = _find_support(model, probabilities)
        means = (support * advantages).sum(axis=1) / np.maximum(support.sum(axis=1), 1)
        return (support * (advantages - means[:, None])).ravel()
    # Least squares on the scores, since forming F would square their condition number.
    weights = np.sqrt(visits[:, None] * probabilities).reshape(-1, 1)
    scores = policy.scores().reshape(len(weights), -1)
    fit = np.linalg.lstsq(weights * scores, weights[:, 0] * advantages.ravel(), rcond=1e-12)
    return fit[0].astype(float)


def compute_horizon_values(model: MDP, probabilities: Floats, horizon: int) -> Floats:
    """Return Vₜ(s) with shape (horizon + 1, S), for episodes that end after `horizon` steps."""
    validate_integer("horizon", horizon, maximum=MAX_EXACT_HORIZON)
    validate_integer("horizon × states", horizon * model.n_states, maximum=MAX_VALUE_ENTRIES)
    values = np.zeros((horizon + 1, model.n_states))
    for t in reversed(range(horizon)):
        values[t] = (probabilities * compute_action_values(model, values[t + 1])).sum(axis=1)
    return values


def compute_action_values(model: MDP, next_values: Floats) -> Floats:
    """Return Q(s, a) = r(s, a) + γ E V(s′), with shape (S, A)."""
    expected = model.transitions @ next_values
    return model.rewards + model.discount * expected.reshape(model.rewards.shape)


def convert_to_softmax(model: MDP, policy: SoftmaxLike) -> Softmax:
    """Validate `policy` for `model`. None means uniform, and a table π(a|s) means θ = log π."""
    check_model(model)
    shape = (model.n_states, model.n_actions)
    if isinstance(policy, Softmax):
        policy._validate_dimensions(*shape)
        return policy
    uniform = Softmax.tabular(*shape)
    if policy is None:
        return uniform
    table = validate_distributions("policy", policy, shape).ravel()
    logits = np.full(len(table), -1000.0)  # exp(−1000) is exactly 0 in floating point
    return uniform.with_parameters(np.log(table, out=logits, where=table > 0))


def _compute_visits_and_advantages(model: MDP, probabilities: Floats) -> tuple[Floats, Floats]:
    """Return d(s) and A(s, a). The advantage is 0 outside the policy's support."""
    evaluation = evaluate(model, probabilities)
    support = _find_support(model, probabilities)
    is_recurrent = np.isinf(evaluation.visits)  # valid without rewards, as in a terminal state
    if (support * model.rewards)[is_recurrent].any():
        raise ValueError(
            "the policy's return is unbounded for discount=1, so J has no gradient; "
            "add terminal states, or pass discount < 1"
        )
    Q, V = evaluation.action_values, evaluation.values[:, None]
    advantages = np.subtract(Q, V, out=np.zeros(Q.shape), where=support)
    return np.where(is_recurrent, 0, evaluation.visits), advantages


def _find_support(model: MDP, probabilities: Floats) -> Mask:
    """Return the mask of (s, a) with d(s) π(a|s) > 0, by reachability since d can underflow."""
    action_mask, states = probabilities > 0, model.initial > 0
    if model.discount > 0 and not states.all():
        states = find_reachable(mix_transitions(model.transitions, action_mask), states)
    return action_mask & states[:, None]


def _iterate_stages(model: MDP, π: Floats, horizon: int) -> Iterator[tuple[Floats, Floats]]:
    """Yield γᵗ P(sₜ = s) and Aₜ(s, a) for each step t."""
    values = compute_horizon_values(model, π, horizon)
    transposed, visits = model.transitions.T, model.initial
    for t in range(horizon):
        yield visits, compute_action_values(model, values[t + 1]) - values[t][:, None]
        visits = model.discount * (transposed @ (visits[:, None] * π).ravel())


def _is_tabular(policy: Softmax) -> bool:
    n_pairs, size = policy._feature_matrix.shape
    return n_pairs == size and (policy._feature_matrix != sparse.eye_array(size)).nnz == 0
