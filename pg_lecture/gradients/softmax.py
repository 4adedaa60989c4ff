"""The softmax policy over features: π(a|s) ∝ exp(θᵀX(s, a))."""

import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import sparse

from pg_lecture.gradients._compiled.agents import SoftmaxAgent
from pg_lecture.gradients._compiled.protocols import Indices
from pg_lecture.gradients.policies import MAX_DENSE_ENTRIES, Policy, log_softmax, validate_indices
from pg_lecture.validation import Floats, validate_array, validate_integer


class Softmax(Policy):
    """A `Policy` on a finite MDP, with π(a|s) ∝ exp(θᵀX(s, a)).

    States with equal features have the same action distribution, as in the corridor.

    Args:
        features: X(s, a), with shape (S, A, n).
        parameters: θ, with shape (n,).

    Attributes:
        n_states: S.
        n_actions: A.

    Raises:
        ValueError: when an argument has the wrong shape or is not finite.

    Examples:
        >>> policy = Softmax([np.eye(2)] * 3, np.log([1, 3]))
        >>> policy.probabilities(0), policy.score(0, 1)
        (array([0.25, 0.75]), array([-0.25,  0.25]))
        >>> Softmax.tabular(3, 2)
        Softmax(3 states, 2 actions, 6 parameters)
    """

    def __init__(self, features: ArrayLike, parameters: ArrayLike) -> None:
        dense = validate_array("features", features, (None, None, None))
        self.n_states, self.n_actions, size = dense.shape
        self._feature_matrix = sparse.csr_array(dense.reshape(-1, size))  # row s·A + a is X(s, a)
        self.parameters = parameters
        first_states: dict[bytes, int] = {}
        aliases = [first_states.setdefault(X.tobytes(), state) for state, X in enumerate(dense)]
        self._aliases = np.array(aliases, np.uint32)

    @classmethod
    def tabular(cls, states: int, actions: int) -> Self:
        """Return the uniform policy for S `states` and A `actions`, with the logits θ[s·A + a]."""
        policy = cls.__new__(cls)
        policy.n_states = validate_integer("states", states)
        policy.n_actions = validate_integer("actions", actions)
        policy._feature_matrix = sparse.eye_array(states * actions, format="csr")
        policy.parameters = np.zeros(states * actions)
        policy._aliases = np.arange(states, dtype=np.uint32)
        return policy

    @property
    def parameters(self) -> Floats:
        return self._parameters

    @parameters.setter
    def parameters(self, parameters: ArrayLike) -> None:
        self._parameters = validate_array("parameters", parameters, self._feature_matrix.shape[1:])

    def with_parameters(self, parameters: ArrayLike) -> Self:
        policy = copy.copy(self)
        policy.parameters = parameters
        return policy

    @cached_property
    def features(self) -> Floats:
        """X(s, a), with shape (S, A, n)."""
        entries = self.n_states * self.n_actions * len(self.parameters)
        validate_integer("the size of dense features", entries, maximum=MAX_DENSE_ENTRIES)
        array = self._feature_matrix.toarray().reshape(self.n_states, self.n_actions, -1)
        array.setflags(write=False)
        return array

    def probabilities(self, states: ArrayLike | None = None) -> Floats:
        """Return π(·|s), with shape (A,) for one state, (T, A) for T, and (S, A) by default."""
        logits = self._compute_logits(states)
        unnormalised = np.exp(logits - logits.max(axis=1, keepdims=True))
        table = unnormalised / unnormalised.sum(axis=1, keepdims=True)
        return table if states is None or np.ndim(states) else table[0]

    def sample(self, state: ArrayLike, rng: Generator) -> int:
        (probabilities,) = self.probabilities(validate_indices("state", state, self.n_states, 1))
        return rng.choice(self.n_actions, p=probabilities)

    def log_probability(self, states: ArrayLike, actions: ArrayLike) -> Any:
        s, a = self._validate_steps(states, actions)
        log_probs = log_softmax(self._compute_logits(s))[np.arange(len(s)), a]
        return log_probs if np.ndim(states) else log_probs[0]

    def scores(self, states: ArrayLike | None = None, actions: ArrayLike | None = None) -> Floats:
        """Return ∇log π(a|s), which is X(s, a) minus its mean under π(·|s).

        The shape is (T, n), or (S, A, n) if both arguments are omitted, with at most 2²⁷ entries.
        """
        if states is None and actions is None:
            return self.features - self.probabilities()[:, None, :] @ self.features
        return super().scores(states, actions)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return (
            f"Softmax({self.n_states} states, {self.n_actions} actions, "
            f"{len(self.parameters)} parameters)"
        )

    def _compute_logits(self, states: ArrayLike | None) -> Floats:
        """Return θᵀX(s, a), with one row for each of `states`."""
        rows = self._feature_matrix
        if states is not None:
            offsets = self.n_actions * validate_indices("states", states, self.n_states)
            rows = rows[(offsets[:, None] + np.arange(self.n_actions)).ravel()]
        return (rows @ self.parameters).reshape(-1, self.n_actions)

    def _allocate_agent(self, steps: int) -> SoftmaxAgent:
        probabilities, weights = np.zeros((2, self.n_states, self.n_actions))
        return SoftmaxAgent(
            self._aliases,
            self._feature_matrix.indptr.astype(np.uint32),
            self._feature_matrix.indices.astype(np.uint32),
            self._feature_matrix.data,
            np.empty_like(self.parameters),
            probabilities,
            np.zeros(self.n_states, bool),
            np.zeros(self.n_states + 1, np.uint32),
            np.zeros(1, np.uint32),
            weights,
        )

    def _allocate_buffers(self, steps: int) -> tuple[Indices, Indices]:
        return np.empty(steps + 1, np.uint32), np.empty(steps, np.uint32)

    def _validate_steps(self, states: ArrayLike, actions: ArrayLike) -> tuple[Indices, Indices]:
        s = validate_indices("states", states, self.n_states).astype(np.uint32)
        return s, validate_indices("actions", actions, self.n_actions, len(s)).astype(np.uint32)

    def _validate_dimensions(self, n_states: int, n_actions: int) -> None:
        if (self.n_states, self.n_actions) != (n_states, n_actions):
            raise ValueError(
                f"the policy has {self.n_states} states and {self.n_actions} actions, "
                f"but the environment has {n_states} and {n_actions}"
            )
