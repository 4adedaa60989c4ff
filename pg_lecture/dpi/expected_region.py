"""The η step in the lecture's own region, E_{s∼d_π} D_TV(η(·|s), π(·|s)) ≤ α, on small MDPs.

The problem is not convex, so it is solved by branch and bound. In terms of η's visits x(s, a) and
a radius r(s) for each state, it reads

    minimise Σ c x / (1 − γ)   subject to   flow conservation,  Σ d_π r ≤ α,  m(s) ≤ r(s) x(s),

where m(s) = Σₐ max(0, π(a|s) x(s) − x(s, a)) is the visit mass that η moves. Only the product
r·x is not linear. On a box of (r, x) two planes lie above it (McCormick's envelope), which leaves
a linear programme and so a lower bound. The per-state search at its radii gives a feasible η.
"""

import heapq
import itertools

import numpy as np
lazy from scipy.optimize import linprog

from pg_lecture.dpi.costs import Assessment, negate_values
from pg_lecture.dpi.steps import search_within_radii, validate_assessment
from pg_lecture.mdp.model import Mask
from pg_lecture.validation import Floats, validate_array, validate_float, validate_integer

MAX_STATES, MAX_ACTIONS, MAX_BOXES = 5, 5, 100_000
TOLERANCE = 1e-5  # relative to c_max / (1 − γ), the range of J


def search_expected(
    reactive: Assessment, alpha: float, weights: Floats | None = None
) -> Assessment:
    """Solve the lecture's η step: minimise J(η) subject to `E_{s∼d_π} D_TV(η(·|s), π(·|s)) ≤ α`.

    Args:
        reactive: The reactive policy π, evaluated on the model to search.
        alpha: The radius α in [0, 1]: the maximum probability mass moved, averaged over `d_π`.
        weights: State weights to use instead of `d_π`, shape (S,).

    Returns:
        The intermediate policy η, evaluated on the same model. Its cost is certified to be within
            `10⁻⁵ c_max/(1 − γ)` of the minimum. `c_max` is the range of the costs, excluding
            actions that π never takes and that are too costly to be optimal.

    Raises:
        ValueError: when an argument is invalid, γ = 1, the model has over 5 states or 5 actions,
            or 100,000 boxes do not certify the optimum.

    Examples:
        >>> from pg_lecture import dpi, mdp
        >>> reactive = dpi.Assessment(mdp.garnet(3, 2, 2, 0.9, 0), [[0.5, 0.5]] * 3)
        >>> search_expected(reactive, 0.2).cost < dpi.search(reactive, 0.2).cost
        True
    """
    validate_assessment("reactive", reactive)
    model = reactive.model
    validate_float("alpha", alpha, minimum=0, maximum=1)
    validate_integer("n_states for the expected region", model.n_states, maximum=MAX_STATES)
    validate_integer("n_actions for the expected region", model.n_actions, maximum=MAX_ACTIONS)
    if model.discount == 1:
        raise ValueError("the expected region needs a discount below 1")
    weights = reactive.visits if weights is None else weights
    weights = validate_array("weights", weights, (model.n_states,))
    relevant = _find_relevant_actions(reactive)
    if np.ptp(model.rewards[relevant]) == 0:
        return reactive
    relaxation = _Relaxation(reactive, relevant, weights, alpha)

    best = search_within_radii(reactive, alpha / max(weights.sum(), 1))  # the per-state optimum
    box_counter = itertools.count()
    boxes = [(-np.inf, next(box_counter), relaxation.create_root_box())]
    while boxes and boxes[0][0] < relaxation.normalize_cost(best.cost) - TOLERANCE:
        parent_bound, _, box = heapq.heappop(boxes)
        if (solution := relaxation.solve_box(box)) is None:
            continue
        lower_bound, radii, excess = solution
        best = min(best, search_within_radii(reactive, radii), key=lambda expert: expert.cost)
        for half in _bisect_box(box, int(excess.argmax())):
            box_count = next(box_counter)
            heapq.heappush(boxes, (max(lower_bound, parent_bound), box_count, half))
        if box_count > MAX_BOXES:
            raise ValueError(
                f"the expected region's optimum was not certified within {MAX_BOXES:,} boxes; "
                "use region='per-state'"
            )
    return best


def _find_relevant_actions(reactive: Assessment) -> Mask:
    """Return a mask without the actions that π never takes and that no later saving can offset.

    Excluding them keeps a large penalty from setting the scale of the tolerance.
    """
    costs, relevant = negate_values(reactive.model.rewards), reactive.policy > 0
    while True:
        limit = costs[relevant].max() + np.ptp(costs[relevant]) / (1 - reactive.model.discount)
        if ((costs <= limit) == relevant).all():
            return relevant
        relevant = costs <= limit


class _Relaxation:
    """The linear programme on a box. A box has the shape (lower or upper, r or x, state)."""

    def __init__(self, reactive: Assessment, relevant: Mask, weights: Floats, alpha: float) -> None:
        model, (states, actions) = reactive.model, reactive.policy.shape
        self.model, self.weights, self.alpha = model, weights, alpha
        pairs = states * actions
        # Each of these matrices selects its quantity from the vector of LP variables.
        pair_visits, pair_moved, self.radii = np.split(
            np.eye(2 * pairs + states), [pairs, 2 * pairs]
        )
        by_state = np.repeat(np.eye(states), actions, axis=1)
        self.visits, self.moved = by_state @ pair_visits, by_state @ pair_moved

        costs = negate_values(model.rewards)
        self.min_cost, self.cost_range = costs.min(), np.ptp(costs[relevant])
        costs = np.where(relevant, costs, self.min_cost).ravel()
        self.objective = self.normalize_cost(costs / (1 - model.discount)) @ pair_visits
        inflow = model.dense().reshape(pairs, states).T @ pair_visits
        self.flow = self.visits - model.discount * inflow
        self.initial_mass = (1 - model.discount) * model.initial
        unmoved = reactive.policy.reshape(-1, 1) * (by_state.T @ self.visits)
        moved_rows = unmoved - pair_visits - pair_moved
        self.region = np.vstack([moved_rows, pair_visits[~relevant.ravel()], weights @ self.radii])
        self.region_limits = np.append(np.zeros(len(self.region) - 1), alpha)

    def normalize_cost(self, cost: Floats | float) -> Floats:
        """Map a total cost to [0, 1]."""
        return np.divide((1 - self.model.discount) * cost - self.min_cost, self.cost_range)

    def create_root_box(self) -> Floats:
        max_r, min_x = np.ones(len(self.weights)), self.initial_mass
        np.divide(self.alpha, self.weights, out=max_r, where=self.weights > self.alpha)
        return np.array([[0 * max_r, min_x], [max_r, min_x + self.model.discount]])

    def solve_box(self, box: Floats) -> tuple[float, Floats, Floats] | None:
        """Return a lower bound on the normalised cost in `box`, its radii r, and m − r·x there."""
        (low_r, low_x), (high_r, high_x) = box
        corners = (high_r, low_x), (low_r, high_x)
        planes = [
            self.moved - r[:, None] * self.visits - x[:, None] * self.radii for r, x in corners
        ]
        rows = [self.region, *planes, self.radii, self.visits, -self.radii, -self.visits]
        limits = [self.region_limits, *(-r * x for r, x in corners), *box[1], *-box[0]]
        result = linprog(
            self.objective, np.vstack(rows), np.concatenate(limits), self.flow, self.initial_mass
        )
        if result.status == 2:  # infeasible
            return None
        if not result.success:  # numerical failure near infeasibility: no bound, so split again
            return -np.inf, 0 * low_r, (high_r - low_r) * (high_x - low_x)
        radii = np.clip(self.radii @ result.x, 0, 1)
        if (mean_radius := self.weights @ radii) > self.alpha:  # by the solver's tolerance
            radii *= self.alpha / mean_radius
        return result.fun, radii, self.moved @ result.x - radii * (self.visits @ result.x)


def _bisect_box(box: Floats, state: int) -> tuple[Floats, Floats]:
    """Bisect `state`'s visit interval, or its radius interval if that is relatively 10× wider."""
    low, high = box[:, :, state]
    axis = int(10 * (high[1] - low[1]) * high[0] > (high[0] - low[0]) * high[1])
    lower, upper = box.copy(), box.copy()
    lower[1, axis, state] = upper[0, axis, state] = (low[axis] + high[axis]) / 2
    return lower, upper
