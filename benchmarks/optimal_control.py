"""Optimal control of Garnet MDPs to 1e-8, beside QuantEcon's modified policy iteration.

Both stop on the same bounds, which put every value within half the tolerance of the optimum. Models
are built outside the timed call. The peer's one setting, the number k of evaluation sweeps in each
round, is the fastest of 4, 6, 8, 10, 15, 20 and 30 on another Garnet of the same shape.
"""

from functools import partial
from typing import Any

lazy import numpy as np
lazy from quantecon.markov import DiscreteDP

from benchmarks.case import Case, TimedCall
lazy from pg_lecture.mdp import garnet, solve

TOLERANCE, SEED = 1e-8, 2024
type Instance = tuple[int, int, int, float]  # states, actions, successors and discount
BEST_K: dict[Instance, int] = {
    (1_000, 5, 2, 0.9): 10,
    (1_000, 5, 2, 0.99): 15,
    (1_000, 10, 10, 0.9): 6,
    (1_000, 10, 10, 0.99): 10,
    (10_000, 5, 2, 0.9): 10,
    (10_000, 5, 2, 0.99): 15,
    (10_000, 10, 10, 0.9): 15,
    (10_000, 10, 10, 0.99): 8,
    (100_000, 5, 2, 0.9): 15,
    (100_000, 5, 2, 0.99): 15,
    (100_000, 10, 10, 0.9): 6,
    (100_000, 10, 10, 0.99): 15,
}


def _summarise_values(values: Any) -> list[float]:
    return [*values[:: len(values) // 100].tolist(), values.min(), values.max(), values.mean()]


def set_up_pg_lecture(instance: Instance) -> TimedCall:
    model = garnet(*instance, SEED)
    return lambda: _summarise_values(solve(model, tolerance=TOLERANCE).values)


def set_up_quantecon(instance: Instance) -> TimedCall:
    model = garnet(*instance, SEED)
    pairs = np.divmod(np.arange(model.rewards.size), model.n_actions)
    problem = DiscreteDP(model.rewards.flatten(), model.transitions, model.discount, *pairs)
    options = {"epsilon": TOLERANCE, "k": BEST_K[instance], "max_iter": 10_000}
    return lambda: _summarise_values(problem.solve("modified_policy_iteration", **options).v)


def results_agree(values: list[float], peer_values: list[float]) -> bool:
    return all(abs(a - b) <= TOLERANCE for a, b in zip(values, peer_values, strict=True))


CASES = [
    Case(
        name=f"optimal control, {states:,} states × {actions} actions × {successors} successors, "
        f"γ = {discount}",
        peer_name="QuantEcon",
        setup=partial(set_up_pg_lecture, (states, actions, successors, discount)),
        peer_setup=partial(set_up_quantecon, (states, actions, successors, discount)),
        results_agree=results_agree,
    )
    for states, actions, successors, discount in BEST_K
]
