import math
from itertools import product

from pg_lecture import corridor
from pg_lecture.claims.claim import Claim, Verdict
from pg_lecture.claims.corridor._exact import LOCATION
from pg_lecture.corridor import GOAL, NEXT_STATE, REWARD, START
from pg_lecture.evidence import Evidence, Finding
from pg_lecture.mdp.policy_iteration import solve

PRINTED_RETURN = -3


def simulate_policy(actions: tuple[int, ...]) -> float:
    """Return the total reward of a deterministic policy, or −∞ if it revisits a state."""
    state, visited = START, set()
    while state != GOAL:
        if state in visited:
            return -math.inf
        visited.add(state)
        state = NEXT_STATE[state, actions[state]]
    return REWARD * len(visited)


def check_deterministic_policies() -> Finding:
    returns = {actions: simulate_policy(actions) for actions in product(range(2), repeat=GOAL)}
    terminating = [actions for actions in returns if math.isfinite(returns[actions])]
    best = max(returns, key=returns.__getitem__)
    return Finding(
        returns[best] == PRINTED_RETURN,
        Evidence.EXACT,
        f"Of the {len(returns)} deterministic policies, only {len(terminating)} reaches the goal: "
        f"${', '.join(f'a_{action + 1}' for action in best)}$, with return ${returns[best]:g}$. It "
        "has to tell the states apart, since a constant action never arrives.",
        {"best_return": returns[best]},
    )


def check_optimal_return() -> Finding:
    optimum = solve(corridor.model()).expected_return
    return Finding(
        math.isclose(optimum, PRINTED_RETURN, rel_tol=1e-12),
        Evidence.NUMERICAL,
        f"Policy iteration gives ${optimum:g}$ as the optimum over all policies, to 12 digits.",
    )


CLAIM = Claim(
    id="corridor.best-return",
    title="The best deterministic policy earns −3",
    place=LOCATION,
    order=30,
    printed="The best deterministic policy, which always goes right, has a return of $-3$.",
    assumptions=[
        "the grid, whose picture is missing from the text, is Sutton and Barto's short corridor: "
        r"three states and a goal, with the actions swapped in the middle state, and $\gamma = 1$",
        "the policy sees the state",
    ],
    expected=Verdict.HOLDS,
    as_printed=[check_deterministic_policies],
    cross_checks=[check_optimal_return],
    figures=["corridor_diagram", "corridor_return"],
)
