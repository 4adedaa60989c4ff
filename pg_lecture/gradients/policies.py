"""The `Policy` interface, and the slides' categorical and Gaussian policies."""

import copy
from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from pg_lecture.gradients._compiled.agents import CategoricalAgent, GaussianAgent, add_each_score
from pg_lecture.gradients._compiled.protocols import Agent, Buffer
from pg_lecture.gradients.functions import Function, Linear
from pg_lecture.validation import (
    Floats,
    Integers,
    broadcast_vector,
    validate_array,
    validate_integer,
    validate_noise_matrix,
)

MAX_DENSE_ENTRIES = 2**27  # 1 GB
MAX_DIMENSION = 4096  # of a Gaussian action


class Policy(ABC):
    """A distribution π(a|s) with parameters θ: a `Softmax`, a `Categorical` or a `Gaussian`.

    A state is an integer for a `Softmax`, and otherwise has shape (inputs,). An action has shape
    (m,) for a `Gaussian`, and is otherwise an integer.

    In every method, `states` is one state, or T states along the first axis; `actions` has one
    action for each state; and `weights` is wₜ, a scalar or shape (T,). A method raises a
    `ValueError` when an argument has the wrong shape, is not finite, or is an index out of range.

    Examples:
        >>> policy = Categorical([[0.0], [0.0]])
        >>> policy.probabilities([1]), policy.score([1], 0)
        (array([0.5, 0.5]), array([ 0.5, -0.5]))
        >>> Gaussian([0], 1).gradient([[1], [2]], [3, 3], weights=[1, 10])
        array([63.])
    """

    @property
    @abstractmethod
    def parameters(self) -> Floats:
        """θ, as one vector."""

    @abstractmethod
    def with_parameters(self, parameters: ArrayLike) -> Self:
        """Return a copy of the policy with θ = `parameters`, of shape (parameters,)."""

    @abstractmethod
    def sample(self, state: ArrayLike, rng: Generator) -> Any:
        """Return one action, sampled from π(·|`state`) with the NumPy Generator `rng`."""

    @abstractmethod
    def log_probability(self, states: ArrayLike, actions: ArrayLike) -> Any:
        """Return log π(a|s), or the log density: a scalar for one state, or shape (T,)."""

    def score(self, state: ArrayLike, action: ArrayLike) -> Floats:
        """Return ∇log π(a|s) for one step, with shape (parameters,)."""
        return self.gradient(state, action, 1.0)

    def scores(self, states: ArrayLike, actions: ArrayLike) -> Floats:
        """Return each ∇log π(aₜ|sₜ), with shape (T, parameters), of at most 2²⁷ entries."""
        s, a = self._validate_steps(states, actions)
        return compute_scores(self._create_agent(), len(self.parameters), s, a)

    def gradient(self, states: ArrayLike, actions: ArrayLike, weights: ArrayLike) -> Floats:
        """Return Σₜ wₜ ∇log π(aₜ|sₜ), with shape (parameters,)."""
        s, a = self._validate_steps(states, actions)
        total, w = np.zeros((1, len(self.parameters))), broadcast_vector("weights", weights, len(s))
        add_each_score(total, self._create_agent(), s, a, w)
        return total[0]

    def _create_agent(self, steps: int = 1) -> Agent:
        agent = self._allocate_agent(steps)
        agent.set_parameters(self.parameters)
        return agent

    @abstractmethod
    def _allocate_agent(self, steps: int) -> Agent:
        """Return the policy as a struct with buffers for `steps` steps, and with θ unset."""

    @abstractmethod
    def _allocate_buffers(self, steps: int) -> tuple[Buffer, Buffer]:
        """Return uninitialised arrays for `steps + 1` states and `steps` actions."""

    @abstractmethod
    def _validate_steps(self, states: ArrayLike, actions: ArrayLike) -> tuple[Buffer, Buffer]:
        """Return `states` and `actions` as arrays with one row for each step."""

    @abstractmethod
    def _validate_dimensions(self, n_states: int, n_actions: int) -> None:
        """Raise a ValueError unless the environment's dimensions match the policy's."""


class _FunctionPolicy(Policy):
    """A policy whose distribution depends on the state through a function f(s)."""

    def __init__(self, function: Function | ArrayLike) -> None:
        self.function = function if isinstance(function, Function) else Linear(function)

    @property
    def parameters(self) -> Floats:
        return self.function.parameters

    def with_parameters(self, parameters: ArrayLike) -> Self:
        policy = copy.copy(self)
        policy.function = self.function.with_parameters(parameters)
        return policy

    def _validate_state(self, state: ArrayLike) -> Floats:
        return broadcast_vector("state", state, self.function.n_inputs)

    def _validate_dimensions(self, n_states: int, n_actions: int) -> None:
        if (self.function.n_inputs, self.function.n_outputs) != (n_states, n_actions):
            raise ValueError(
                f"the policy has {self.function.n_inputs} inputs and {self.function.n_outputs} "
                f"outputs, but the environment needs {n_states} and {n_actions}"
            )


class Categorical(_FunctionPolicy):
    """A `Policy` π(·|s) = softmax(f(s)) over the actions 0, 1, ….

    Args:
        function: f, which returns one logit for each action: a `Network`, or a matrix θ of shape
            (actions, inputs) for f(s) = θ s.

    Attributes:
        function: f, as a `Network` or a `Linear`.

    Raises:
        ValueError: when `function` is neither a `Network` nor a finite matrix.

    Examples:
        >>> Categorical([[0.0], [np.log(3)]]).probabilities([1])
        array([0.25, 0.75])
    """

    def probabilities(self, states: ArrayLike) -> Floats:
        """Return π(·|s), with shape (actions,) for one state, or (T, actions)."""
        return np.exp(log_softmax(self.function(states)))

    def sample(self, state: ArrayLike, rng: Generator) -> int:
        probabilities = self.probabilities(self._validate_state(state))
        return rng.choice(len(probabilities), p=probabilities)

    def log_probability(self, states: ArrayLike, actions: ArrayLike) -> Any:
        s, a = self._validate_steps(states, actions)
        log_probs = log_softmax(self.function(s))[np.arange(len(s)), a]
        return log_probs if np.ndim(states) == 2 else log_probs[0]

    def cross_entropy(self, states: ArrayLike, actions: ArrayLike, weights: ArrayLike) -> float:
        """Return the slides' loss −Σₜ wₜ log π(aₜ|sₜ), whose gradient in θ is minus `gradient`."""
        log_probs = np.atleast_1d(self.log_probability(states, actions))
        return -float(broadcast_vector("weights", weights, len(log_probs)) @ log_probs)

    def __repr__(self) -> str:
        return f"Categorical({self.function})"

    def _allocate_agent(self, steps: int) -> CategoricalAgent:
        probabilities = np.empty((steps, self.function.n_outputs))
        return CategoricalAgent(self.function._create_layers(steps), probabilities)

    def _allocate_buffers(self, steps: int) -> tuple[Floats, Integers]:
        return np.empty((steps + 1, self.function.n_inputs)), np.empty(steps, np.int64)

    def _validate_steps(self, states: ArrayLike, actions: ArrayLike) -> tuple[Floats, Integers]:
        rows = self.function._validate_states(states)
        return rows, validate_indices("actions", actions, self.function.n_outputs, len(rows))


class Gaussian(_FunctionPolicy):
    """A `Policy` with a = μ(s) + σ ε, for a standard normal vector ε.

    `log_density` is an alias of `log_probability`.

    Args:
        mean: μ: a `Network`, or a matrix θ of shape (m, inputs) for μ(s) = θ s.
        sigma: σ, in the action's units: a scalar, shape (m,), or an invertible matrix of shape
            (m, m) for correlated noise. It is not learned.

    Attributes:
        function: μ, as a `Network` or a `Linear`.

    Raises:
        ValueError: when `sigma` is neither positive nor an invertible matrix, or m exceeds 4,096.

    Examples:
        >>> policy = Gaussian([[1, -2]], sigma=0.5)
        >>> policy.mean([3, 1]), policy.score([3, 1], [1.25])
        (array([1.]), array([3., 1.]))
    """

    def __init__(self, mean: Function | ArrayLike, sigma: ArrayLike) -> None:
        super().__init__(mean)
        m = validate_integer("action dimension", self.function.n_outputs, maximum=MAX_DIMENSION)
        self._σ = validate_noise_matrix("sigma", sigma, m)
        if np.linalg.slogdet(self._σ).sign == 0:
            raise ValueError("sigma must be positive, or an invertible matrix")
        self._inverse = np.linalg.inv(self._σ)

    @property
    def sigma(self) -> float | Floats:
        """σ in its simplest form: a scalar, a vector or a matrix."""
        diagonal = self._σ.diagonal().copy()
        if (self._σ != np.diag(abs(diagonal))).any():
            return self._σ.copy()
        return diagonal if np.ptp(diagonal) else float(diagonal[0])

    @property
    def deviations(self) -> Floats:
        """The standard deviation of each coordinate of the action, with shape (m,)."""
        return np.linalg.norm(self._σ, axis=1)

    @property
    def gain(self) -> Floats:
        """The matrix θ of a linear mean."""
        if not isinstance(self.function, Linear):
            raise AttributeError("only a linear mean has a gain")
        return self.function.gain

    def mean(self, states: ArrayLike) -> Floats:
        """Return μ(s), with shape (m,) for one state, or (T, m)."""
        return self.function(states)

    def sample(self, state: ArrayLike, rng: Generator) -> Floats:
        return self.mean(self._validate_state(state)) + self._σ @ rng.standard_normal(len(self._σ))

    def log_probability(self, states: ArrayLike, actions: ArrayLike) -> Any:
        s, a = self._validate_steps(states, actions)
        ε = (a - self.mean(s)) @ self._inverse.T
        log_determinant = np.linalg.slogdet(self._σ).logabsdet
        log_probs = -(ε**2 + np.log(2 * np.pi)).sum(axis=1) / 2 - log_determinant
        return log_probs if np.ndim(states) == 2 else log_probs[0]

    log_density = log_probability

    def __repr__(self) -> str:
        return f"Gaussian({self.function}, sigma={np.array2string(np.array(self.sigma), 75, 4)})"

    def _allocate_agent(self, steps: int) -> GaussianAgent:
        m, precision = len(self._σ), self._inverse.T @ self._inverse
        layers, means = self.function._create_layers(steps), np.empty((steps, m))
        return GaussianAgent(layers, means, self._σ, precision, scratch_buffer=np.empty(m))

    def _allocate_buffers(self, steps: int) -> tuple[Floats, Floats]:
        return np.empty((steps + 1, self.function.n_inputs)), np.empty((steps, len(self._σ)))

    def _validate_steps(self, states: ArrayLike, actions: ArrayLike) -> tuple[Floats, Floats]:
        rows, array = self.function._validate_states(states), validate_array("actions", actions)
        shape = len(rows), len(self._σ)
        if array.ndim < 2 and 1 in shape and array.size == max(shape):
            array = array.reshape(shape)
        return rows, validate_array("actions", array, shape)


def compute_scores(agent: Agent, n_parameters: int, s: Buffer, a: Buffer) -> Floats:
    """Return ∇log π(a[t]|s[t]) for each step, with shape (T, n_parameters)."""
    entry_count = len(a) * n_parameters
    validate_integer("steps × parameters", entry_count, minimum=0, maximum=MAX_DENSE_ENTRIES)
    rows = np.zeros((len(a), n_parameters))
    add_each_score(rows, agent, s, a, np.ones(len(a)))
    return rows


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def validate_indices(name: str, values: ArrayLike, limit: int, size: int | None = None) -> Integers:
    """Return `values` as a vector of integers in [0, limit)."""
    array = validate_array(name, np.ravel(values), (size,))
    if not ((array >= 0) & (array < limit) & (array % 1 == 0)).all():
        raise ValueError(f"{name} must be integers from 0 to {limit - 1}")
    return array.astype(np.int64)
