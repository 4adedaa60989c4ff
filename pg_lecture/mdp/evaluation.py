"""The exact value of a policy, V = r + γPV, and its visits, d = ρ + γPᵀd."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from pg_lecture.mdp.model import MDP, check_model, validate_distributions
from pg_lecture.mdp.reward_process import RewardProcess, average_next_values, compute_return
from pg_lecture.validation import Floats


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The values and state visits of a policy, as `evaluate` returns them.

    Attributes:
        values: V(s), the expected sum of discounted rewards from state s, shape (S,).
        action_values: Q(s, a), the same if the first action is a, shape (S, A).
        visits: d(s) = Σₜ γᵗ P(sₜ = s) before the episode ends, shape (S,). They are discounted
            and do not sum to 1, as the policy gradient theorem requires. Terminal states have 0.
        expected_return: J = Σ ρ(s) V(s), where ρ is the distribution of the first state.

    Examples:
        >>> model = MDP([[[1], [1]]], rewards=[[1, 3]], initial=[1], discount=0.5)
        >>> result = evaluate(model, [[0.5, 0.5]])
        >>> result.values, result.action_values, result.visits
        (array([4.]), array([[3., 5.]]), array([2.]))
    """

    values: Floats
    action_values: Floats
    visits: Floats
    expected_return: float


def evaluate(model: MDP, policy: ArrayLike) -> Evaluation:
    """Solve the Bellman equations of a policy, to about 11 digits of each state's scale.

    A state's value is −∞ if the policy can reach a forbidden action from it. At γ = 1, a closed
    class of states has the value 0 if all its rewards are 0, and otherwise −∞ or +∞ by the sign of
    its average reward. If its rewards cancel on average, or if both infinities are reachable, the
    return has no expectation and the value is NaN.

    Args:
        model: The MDP.
        policy: The probabilities π(a | s), shape (S, A). Each row sums to 1.

    Returns:
        An `Evaluation`, with `values` (S,), `action_values` (S, A), `visits` (S,) and
        `expected_return`.

    Raises:
        ValueError: when an argument is invalid, the return from an initial state has no
            expectation, or the expected episode length or return overflows.

    Examples:
        Staying pays 1 and leaving pays 5. The uniform policy stays once on average.

        >>> stay_or_leave = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]
        >>> model = MDP(stay_or_leave, [[1, 5], [0, 0]], [1, 0], discount=1, terminal=[1])
        >>> evaluate(model, [[0.5, 0.5], [0.5, 0.5]]).expected_return
        6.0
    """
    check_model(model, allow_forbidden=True)
    process = RewardProcess(model, validate_distributions("policy", policy, model.rewards.shape))
    V = process.values
    Q = model.rewards + model.discount * average_next_values(model, V)
    return Evaluation(V, Q, process.compute_visits(), compute_return(model, V))
