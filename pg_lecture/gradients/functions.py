"""Parametric functions of the state: the slides' linear function and their neural network."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pg_lecture.gradients._compiled.layers import LinearLayer, NetworkLayers, fill_outputs
from pg_lecture.gradients._compiled.matvec import allocate_aligned
from pg_lecture.gradients._compiled.protocols import Layers
from pg_lecture.validation import (
    Floats,
    Integers,
    broadcast_vector,
    validate_array,
    validate_float,
    validate_integer,
)

MAX_ENTRIES = 2**26  # in a network's weights, and in its activations for one episode


class Function(ABC):
    """A function f(s) from `n_inputs` to `n_outputs` coordinates, with parameters θ."""

    n_inputs: int
    n_outputs: int
    _parameters: Floats

    @property
    def parameters(self) -> Floats:
        """θ, as one vector."""
        return self._parameters

    def with_parameters(self, parameters: ArrayLike) -> Self:
        """Return a copy with θ = `parameters`, in any shape of the same size.

        It raises a `ValueError` when `parameters` has the wrong size or is not finite.
        """
        function = copy.copy(self)
        flat = validate_array("parameters", parameters).ravel()
        function._parameters = validate_array("parameters", flat, self.parameters.shape)
        return function

    def __call__(self, states: ArrayLike) -> Floats:
        """Return f(s) for one state of shape (inputs,), or for each row of shape (T, inputs)."""
        rows = self._validate_states(states)
        outputs = np.empty((len(rows), self.n_outputs))
        fill_outputs(outputs, self._create_layers(1), self.parameters, rows)
        return outputs if np.ndim(states) == 2 else outputs[0]

    @abstractmethod
    def _create_layers(self, steps: int) -> Layers:
        """Return the function as a struct, with buffers for `steps` states."""

    def _validate_states(self, states: ArrayLike) -> Floats:
        rows = np.atleast_2d(validate_array("states", states))
        return validate_array("states", rows, (None, self.n_inputs))


class Linear(Function):
    """The slides' linear function, f(s) = θ s.

    Args:
        gain: The matrix θ, with shape (outputs, inputs). A vector is read as one row.

    Raises:
        ValueError: when `gain` is not a finite matrix.

    Examples:
        >>> Linear([[1, -2]])([3, 1])
        array([1.])
    """

    def __init__(self, gain: ArrayLike) -> None:
        matrix = validate_array("gain", np.atleast_2d(validate_array("gain", gain)), (None, None))
        self.n_outputs, self.n_inputs = matrix.shape
        self._parameters = matrix.ravel()

    @property
    def gain(self) -> Floats:
        """θ as a matrix of shape (outputs, inputs)."""
        return self.parameters.reshape(self.n_outputs, self.n_inputs)

    def __repr__(self) -> str:
        return f"Linear({np.array2string(self.gain, precision=4, separator=', ')})"

    def _create_layers(self, steps: int) -> LinearLayer:
        return LinearLayer(np.zeros_like(self.gain))


class Network(Function):
    """A neural network f(s) with ReLU hidden layers and a linear output, in single precision.

    Args:
        inputs: The dimension of a state.
        outputs: The number of actions, or the dimension of an action.
        hidden: The number of units in each hidden layer.
        centre: The network's input is (s − centre) / scale. A scalar, or shape (inputs,).
        scale: The typical magnitude of s − centre. A positive scalar, or shape (inputs,).
        output_scale: A factor on the last layer's initial weights. With 0, f(s) = 0 initially.
        he: Whether the hidden layers have He-normal weights, as in the slides' notebook. By
            default all layers have Glorot-uniform weights and zero biases, as in Keras.
        seed: An integer or a NumPy Generator, for the initial weights.

    Attributes:
        sizes: The number of units in each layer, from the input to the output.

    Raises:
        ValueError: when a size or `scale` is not positive, or there are more than 2²⁶ weights.

    Examples:
        >>> network = Network(4, 2, hidden=(30, 30))
        >>> len(network.parameters), network([0, 0, 0.05, 0]).shape
        (1142, (2,))
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        hidden: Sequence[int] = (30, 30),
        *,
        centre: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        output_scale: float = 1.0,
        he: bool = False,
        seed: int | np.random.Generator = 0,
    ) -> None:
        self.sizes = [validate_integer("layer size", size) for size in (inputs, *hidden, outputs)]
        self.n_inputs, self.n_outputs = self.sizes[0], self.sizes[-1]
        entries = (len(self.sizes) - 1) * max(self.sizes) * max(self.sizes[1:])
        validate_integer("the size of the network", entries, maximum=MAX_ENTRIES)
        self.centre = broadcast_vector("centre", centre, inputs)
        self.scale = broadcast_vector("scale", scale, inputs, positive=True)
        rng = np.random.default_rng(seed)
        layers = [
            np.vstack([rng.uniform(-1, 1, (n, m)) * np.sqrt(6 / (n + m)), np.zeros(m)])
            for n, m in pairwise(self.sizes)
        ]
        for layer in layers[:-1] if he else []:
            layer[:-1] = rng.normal(0, np.sqrt(2 / len(layer[:-1])), layer[:-1].shape)
        layers[-1] *= validate_float("output_scale", output_scale)
        self._parameters = np.concatenate(layers, axis=None)

    @property
    def layers(self) -> list[Floats]:
        """Each layer's weights, with shape (inputs + 1, outputs). The last row is the bias."""
        blocks = np.split(self.parameters, self._compute_offsets()[1:-1])
        return [block.reshape(-1, m) for block, m in zip(blocks, self.sizes[1:], strict=True)]

    def hidden_units(self, state: ArrayLike) -> list[Floats]:
        """Return each hidden layer's activations, with shape (units,), for one `state`."""
        layers = self._create_layers(1)
        outputs, activations = np.empty((1, self.n_outputs)), layers.activations[:, 0]
        fill_outputs(outputs, layers, self.parameters, self._validate_states(state))
        return [activations[i, :n].astype(float) for i, n in enumerate(self.sizes[1:-1], 1)]

    def __repr__(self) -> str:
        return f"Network({'-'.join(map(str, self.sizes))})"

    def _create_layers(self, steps: int) -> NetworkLayers:
        depth, width, height = len(self.sizes) - 1, max(self.sizes[1:]), max(self.sizes) + 1
        validate_integer("steps × network units", steps * depth * height, maximum=MAX_ENTRIES)
        return NetworkLayers(
            np.array(self.sizes),
            self._compute_offsets(),
            self.centre,
            1 / self.scale,
            matrices=allocate_aligned(depth, height, width),
            transposed=allocate_aligned(depth, width, width),
            activations=allocate_aligned(depth + 1, steps, height),
            deltas=allocate_aligned(depth, steps, width),
            scratch_buffer=allocate_aligned(height),
        )

    def _compute_offsets(self) -> Integers:
        return np.cumsum([0] + [(n + 1) * m for n, m in pairwise(self.sizes)])
