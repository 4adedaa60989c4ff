"""The policies as structs with buffers for one episode, which implement the protocol `Agent`."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pg_lecture.gradients._compiled.environments import dot_row
from pg_lecture.gradients._compiled.jit import compile_if_possible, compile_inline, compile_struct
from pg_lecture.gradients._compiled.protocols import Agent, Buffer, Indices, Layers
from pg_lecture.validation import Floats, Integers


@compile_struct
class SoftmaxAgent(NamedTuple):
    """A `Softmax`, evaluated only at visited states, and once for states with equal features."""

    aliases: Indices  # for each state, the lowest state index with the same features
    row_offsets: Indices  # with the next two fields, the features X in CSR form
    columns: Indices
    features: Floats
    θ: Floats
    probabilities: Floats
    is_cached: NDArray[np.bool_]  # whether a state's row of `probabilities` is up to date
    visited: Indices  # the number of cached states, followed by their indices
    last_alias: Indices  # shape (1,)
    weights: Floats  # by state and action, the sum of w[t] over the matching steps

    def set_parameters(self, θ: Floats) -> None:
        for k in range(len(θ)):
            self.θ[k] = θ[k]

    def compute_distribution(self, s: Indices, t: int) -> None:
        state, n_actions = self.aliases[s[t]], self.probabilities.shape[1]
        if not self.is_cached[state]:
            for action in range(n_actions):
                row, logit = np.uint32(state * n_actions + action), 0.0
                for k in range(self.row_offsets[row], self.row_offsets[row + np.uint32(1)]):
                    logit += self.features[k] * self.θ[self.columns[k]]
                self.probabilities[state, action] = logit
            _apply_softmax(self.probabilities[state])
            self.is_cached[state] = True
            self.visited[0] += 1
            self.visited[self.visited[0]] = state

    def sample_action(self, s: Indices, a: Indices, t: int, rng: Generator) -> None:
        state = self.aliases[s[t]]
        # Reusing the previous alias lets the CPU sample ahead of the state transition.
        if t == 0 or state != self.last_alias[0]:
            self.last_alias[0] = state
            self.compute_distribution(s, t)
        uniform = rng.random()
        a[t] = _invert_cdf(self.probabilities[self.last_alias[0]], uniform)

    def add_scores(self, ĝ: Floats, s: Indices, a: Indices, w: Floats) -> None:
        """Use ∇log π(a|s) = X(s, a) − Σ_b π(b|s) X(s, b), aggregated by state."""
        n_actions = self.probabilities.shape[1]
        for t in range(len(w)):
            self.weights[self.aliases[s[t]], a[t]] += w[t]
        for index in range(self.visited[0]):
            state = self.visited[index + 1]
            weights, weight_sum = self.weights[state], 0.0
            for action in range(n_actions):
                weight_sum += weights[action]
            for action in range(n_actions):
                row = np.uint32(state * n_actions + action)
                factor = weights[action] - weight_sum * self.probabilities[state, action]
                for k in range(self.row_offsets[row], self.row_offsets[row + np.uint32(1)]):
                    ĝ[self.columns[k]] += factor * self.features[k]
                weights[action] = 0
            self.is_cached[state] = False
        self.visited[0] = 0


@compile_struct
class CategoricalAgent(NamedTuple):
    layers: Layers  # computes the logits
    probabilities: Floats  # by step and action

    def set_parameters(self, θ: Floats) -> None:
        self.layers.set_parameters(θ)

    def compute_distribution(self, s: Floats, t: int) -> None:
        self.layers.forward(s, t, self.probabilities[t])
        _apply_softmax(self.probabilities[t])

    def sample_action(self, s: Floats, a: Integers, t: int, rng: Generator) -> None:
        self.compute_distribution(s, t)
        a[t] = _invert_cdf(self.probabilities[t], rng.random())

    def add_scores(self, ĝ: Floats, s: Floats, a: Integers, w: Floats) -> None:
        """Backpropagate ∂log π/∂logits = one-hot(aₜ) − π(·|sₜ)."""
        errors = self.probabilities  # safe to overwrite after the episode
        for t in range(len(w)):
            for action in range(errors.shape[1]):
                errors[t, action] = w[t] * ((action == a[t]) - errors[t, action])
        self.layers.backward(ĝ, s, errors, len(w))


@compile_struct
class GaussianAgent(NamedTuple):
    layers: Layers  # computes the mean μ
    means: Floats  # by step
    σ: Floats  # a = μ + σ ε, for a standard normal vector ε
    precision: Floats  # (σ σᵀ)⁻¹
    scratch_buffer: Floats  # shape (m,)

    def set_parameters(self, θ: Floats) -> None:
        self.layers.set_parameters(θ)

    def compute_distribution(self, s: Floats, t: int) -> None:
        self.layers.forward(s, t, self.means[t])

    def sample_action(self, s: Floats, a: Floats, t: int, rng: Generator) -> None:
        self.compute_distribution(s, t)
        ε = self.scratch_buffer
        for i in range(len(ε)):
            ε[i] = rng.standard_normal()
        for i in range(len(ε)):
            a[t, i] = self.means[t, i] + dot_row(self.σ, i, ε)

    def add_scores(self, ĝ: Floats, s: Floats, a: Floats, w: Floats) -> None:
        """Backpropagate ∂log π/∂μ = (σ σᵀ)⁻¹ (aₜ − μ(sₜ))."""
        errors, deviation = self.means, self.scratch_buffer  # safe to overwrite after the episode
        for t in range(len(w)):
            for i in range(len(deviation)):
                deviation[i] = a[t, i] - self.means[t, i]
            for i in range(len(deviation)):
                errors[t, i] = w[t] * dot_row(self.precision, i, deviation)
        self.layers.backward(ĝ, s, errors, len(w))


@compile_if_possible
def add_each_score(rows: Floats, agent: Agent, s: Buffer, a: Buffer, w: Floats) -> None:
    """Add w[t] ∇log π(a[t]|s[t]) to rows[t], or to the only row if there is just one."""
    for t in range(len(w)):
        agent.compute_distribution(s[t:], 0)
        agent.add_scores(rows[t % len(rows)], s[t:], a[t:], w[t : t + 1])


@compile_inline
def _apply_softmax(values: Floats) -> None:
    maximum, total = values[0], 0.0
    for a in range(1, len(values)):
        maximum = values[a] if values[a] > maximum else maximum
    for a in range(len(values)):
        values[a] = math.exp(values[a] - maximum)
        total += values[a]
    for a in range(len(values)):
        values[a] /= total


@compile_inline
def _invert_cdf(probabilities: Floats, uniform: float) -> int:
    """Return the action at the quantile `uniform`. It is in range even if a probability is NaN."""
    action, cumulative = 0, 0.0
    for a in range(len(probabilities) - 1):
        cumulative += probabilities[a]
        action += uniform >= cumulative
    return action
