"""A finite Markov decision process, validated on construction and then read-only."""

import copy
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from pg_lecture.validation import Floats, validate_array, validate_float, validate_integer

type Mask = NDArray[np.bool_]
type Matrix = Floats | sparse.csr_array

MAX_DENSE_ENTRIES = 2**27  # 1 GB
MAX_TRANSITIONS = 200_000_000  # nonzero entries; 2.4 GB
MAX_REWARD = 1e100
_SUM_TOLERANCE = 1e-6  # admits probabilities that were stored in single precision


class MDP:
    """A finite Markov decision process with S states and A actions. Rewards are maximised.

    Args:
        transitions: P(s′ | s, a). Dense with shape (S, A, S), or a SciPy sparse matrix with shape
            (S·A, S) and row s·A + a. Each row must sum to 1 within 10⁻⁶, and is then rescaled.
        rewards: The mean reward r(s, a), shape (S, A), within ±10¹⁰⁰. A reward of −∞ forbids the
            action in that state, and its row of `transitions` is replaced by a self-loop.
        initial: The distribution ρ of the first state, shape (S,).
        discount: γ, from 0 to 1.
        terminal: The states that end an episode, as indices or as a mask of shape (S,). Their
            transitions are replaced by self-loops, and their rewards by 0.

    Attributes:
        n_states: S.
        n_actions: A.
        rewards: r(s, a), shape (S, A). Like every attribute, it is a read-only copy.
        initial: ρ, shape (S,).
        discount: γ.
        terminal: The mask of terminal states, shape (S,).
        allowed: A mask of shape (S, A), false where an action is forbidden.
        forbids_actions: Whether any action is forbidden.
        transitions: A CSR matrix of shape (S·A, S). `dense()` returns the shape (S, A, S).

    Raises:
        ValueError: when an argument has the wrong shape or range, a distribution does not sum to 1,
            or a state that is not terminal has no allowed action.

    Examples:
        >>> stay_or_leave = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]
        >>> MDP(stay_or_leave, [[1, 5], [0, 0]], initial=[1, 0], discount=0.9, terminal=[1])
        MDP(2 states, 2 actions, discount 0.9, 1 terminal)
    """

    def __init__(
        self,
        transitions: ArrayLike | sparse.sparray,
        rewards: ArrayLike,
        initial: ArrayLike,
        discount: float,
        terminal: ArrayLike | None = None,
    ) -> None:
        self.discount = validate_float("discount", discount, minimum=0, maximum=1)
        self.rewards = _validate_rewards(rewards)
        self.n_states, self.n_actions = self.rewards.shape
        self.initial = validate_distributions("initial", initial, (self.n_states,))
        self.terminal = _parse_terminal(terminal, self.n_states)
        self.rewards[self.terminal] = 0
        self.allowed = self.rewards > -np.inf
        self.forbids_actions = not self.allowed.all()
        if self.forbids_actions and (has_no_action := ~self.allowed.any(axis=1)).any():
            raise ValueError(
                f"rewards of −∞ forbid every action in state {has_no_action.argmax()}; "
                "allow one, or make the state terminal"
            )
        for array in (self.rewards, self.initial, self.terminal, self.allowed):
            array.setflags(write=False)
        if sparse.issparse(transitions):
            self._sparse = _freeze_matrix(self._validate_sparse(transitions))
        else:
            self._dense = self._validate_dense(transitions)
            self._dense.setflags(write=False)

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self):
            raise AttributeError(f"MDP.{name} is read-only; construct a new MDP instead")
        super().__setattr__(name, value)

    @property
    def transitions(self) -> sparse.csr_array:
        """P(s′ | s, a) in row s·A + a, with no stored zeros."""
        return copy.copy(self._sparse)  # a new handle on the same read-only arrays

    def dense(self) -> Floats:
        """Return the transition probabilities as a dense array.

        Returns:
            P(s′ | s, a), shape (S, A, S), read-only.

        Raises:
            ValueError: when the model is sparse and S·A·S exceeds 2²⁷.

        Examples:
            >>> MDP([[[1], [1]]], rewards=[[1, 3]], initial=[1], discount=0.5).dense().shape
            (1, 2, 1)
        """
        return self._dense

    def __repr__(self) -> str:
        return (
            f"MDP({self.n_states} states, {self.n_actions} actions, discount {self.discount}, "
            f"{self.terminal.sum()} terminal)"
        )

    # The constructor sets one of these two forms; the other is computed on first use.

    @cached_property
    def _sparse(self) -> sparse.csr_array:
        return _freeze_matrix(sparse.csr_array(self._dense.reshape(-1, self.n_states)))

    @cached_property
    def _dense(self) -> Floats:
        size = self.rewards.size * self.n_states
        validate_integer("the size of dense transitions", size, maximum=MAX_DENSE_ENTRIES)
        array = self._sparse.toarray().reshape(*self.rewards.shape, self.n_states)
        array.setflags(write=False)
        return array

    def _find_self_loops(self) -> Mask:
        """Return the mask of state-action pairs whose transitions are replaced by a self-loop."""
        return self.terminal[:, None] | ~self.allowed

    def _validate_dense(self, transitions: ArrayLike) -> Floats:
        array = validate_array("transitions", transitions, (*self.rewards.shape, self.n_states))
        states, actions = self._find_self_loops().nonzero()
        array[states, actions] = 0
        array[states, actions, states] = 1
        return _normalise_rows("transitions", array)

    def _validate_sparse(self, transitions: sparse.sparray) -> sparse.csr_array:
        shape = (self.rewards.size, self.n_states)
        if transitions.shape != shape:
            raise ValueError(
                f"sparse transitions must have shape (S·A, S) = {shape}, not {transitions.shape}"
            )
        validate_integer("transitions.nnz", transitions.nnz, minimum=0, maximum=MAX_TRANSITIONS)
        try:
            matrix = transitions.copy()
            if matrix.format in ("csr", "csc", "bsr"):  # their constructors do not check indices
                matrix.check_format()
        except ValueError as error:
            raise ValueError(f"transitions must be a valid sparse matrix: {error}") from None
        matrix = sparse.csr_array(matrix, dtype=float)
        matrix.sum_duplicates()
        if not (is_valid := np.isfinite(matrix.data) & (matrix.data >= 0)).all():
            entry = is_valid.argmin()
            state, action = divmod(matrix.indptr.searchsorted(entry, "right") - 1, self.n_actions)
            raise ValueError(
                f"transitions must hold probabilities, but transitions[{state}, {action}, "
                f"{matrix.indices[entry]}] is {matrix.data[entry]:g}"
            )
        if (loops := self._find_self_loops().ravel()).any():
            matrix.data[np.repeat(loops, np.diff(matrix.indptr))] = 0
            rows = np.flatnonzero(loops)
            matrix += sparse.csr_array((np.ones(len(rows)), (rows, rows // self.n_actions)), shape)
        matrix.eliminate_zeros()
        sums = matrix @ np.ones(self.n_states)
        _check_sums("transitions", sums.reshape(self.rewards.shape))
        matrix.data /= np.repeat(sums, np.diff(matrix.indptr))
        return matrix


def check_model(model: object, *, allow_forbidden: bool = False) -> None:
    """Raise a ValueError unless `model` is an MDP, with forbidden actions only if allowed."""
    if not isinstance(model, MDP):
        hint = ": use mdp.from_gymnasium" if hasattr(model, "unwrapped") else ""
        raise ValueError(f"model must be an mdp.MDP, not {type(model).__name__}{hint}")
    if model.forbids_actions and not allow_forbidden:
        state, action = np.argwhere(~model.allowed)[0]
        raise ValueError(
            f"action {action} is forbidden in state {state} (its reward is −∞), but this method "
            "tries every action; make it a copy of an allowed action instead"
        )


def validate_distributions(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """Return a copy of `values`, which must be probabilities that sum to 1 along the last axis."""
    return _normalise_rows(name, validate_array(name, values, shape))


def _validate_rewards(values: ArrayLike) -> Floats:
    try:
        rewards = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"rewards must be an array of numbers: {error}") from None
    if rewards.ndim != 2 or not rewards.size:
        raise ValueError(
            "rewards must have shape (S, A), the mean reward of each state and action, "
            f"not {rewards.shape}"
        )
    if not (is_valid := (abs(rewards) <= MAX_REWARD) | (rewards == -np.inf)).all():
        state, action = np.argwhere(~is_valid)[0]
        raise ValueError(
            f"rewards must lie within ±{MAX_REWARD:g}, or be −∞ for a forbidden action, but "
            f"rewards[{state}, {action}] is {rewards[state, action]:g}"
        )
    return rewards


def _normalise_rows(name: str, array: Floats) -> Floats:
    if array.min() < 0:
        index = np.argwhere(array < 0)[0].tolist()
        raise ValueError(f"{name} must hold probabilities, but {name}{index} is negative")
    sums = array.sum(axis=-1, keepdims=True)
    _check_sums(name, sums[..., 0])
    array /= sums  # removes rounding error, which a discount near 1 would magnify
    return array


def _check_sums(name: str, sums: Floats) -> None:
    errors = abs(sums - 1)
    if errors.max() > _SUM_TOLERANCE:
        index = [int(i) for i in np.unravel_index(errors.argmax(), sums.shape)]
        raise ValueError(f"{name}{index or ''} must sum to 1, not {sums[tuple(index)]:.8g}")


def _parse_terminal(terminal: ArrayLike | None, n_states: int) -> Mask:
    mask = np.zeros(n_states, dtype=bool)
    if terminal is None:
        return mask
    if isinstance(terminal, set | frozenset):
        terminal = list(terminal)
    values = np.array(terminal, ndmin=1)
    if values.dtype == bool and values.shape == (n_states,):
        return values
    if values.size and not (values.ndim == 1 and values.dtype.kind in "iu"):
        raise ValueError(f"terminal must be a list of states, or a mask of {n_states} booleans")
    if (invalid := values[(values < 0) | (values >= n_states)]).size:
        raise ValueError(f"terminal state {invalid[0]} is outside the range 0 to {n_states - 1}")
    mask[values.astype(int)] = True
    if mask.sum() < values.size:
        raise ValueError("terminal lists a state twice; a mask must hold booleans, not 0 and 1")
    return mask


def _freeze_matrix(matrix: sparse.csr_array) -> sparse.csr_array:
    matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix, np.int32)
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.setflags(write=False)
    return matrix
