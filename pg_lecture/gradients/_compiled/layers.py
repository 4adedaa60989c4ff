"""`Linear` and `Network` as structs, which implement the protocol `Layers`."""

from typing import NamedTuple

import numpy as np

from pg_lecture.gradients._compiled.environments import dot_row
from pg_lecture.gradients._compiled.jit import compile_if_possible, compile_struct
from pg_lecture.gradients._compiled.matvec import Singles, matvec
from pg_lecture.gradients._compiled.protocols import Layers
from pg_lecture.validation import Floats, Integers


@compile_struct
class LinearLayer(NamedTuple):
    gain: Floats

    def set_parameters(self, θ: Floats) -> None:
        m, n = self.gain.shape
        for i in range(m):
            for j in range(n):
                self.gain[i, j] = θ[i * n + j]

    def forward(self, s: Floats, t: int, out: Floats) -> None:
        for i in range(len(out)):
            out[i] = dot_row(self.gain, i, s[t])

    def backward(self, ĝ: Floats, s: Floats, errors: Floats, T: int) -> None:
        m, n = self.gain.shape
        for i in range(m):
            for j in range(n):
                entry = 0.0
                for t in range(T):
                    entry += errors[t, i] * s[t, j]
                ĝ[i * n + j] += entry


@compile_struct
class NetworkLayers(NamedTuple):
    sizes: Integers
    offsets: Integers  # where each layer starts in θ
    centre: Floats
    inverse_scale: Floats
    matrices: Singles  # by layer
    transposed: Singles
    activations: Singles  # by layer and step: the layer's inputs, then a 1 for the bias
    deltas: Singles  # by layer and step: the derivative in the layer's outputs, before the ReLU
    scratch_buffer: Singles  # one row or column of a layer's gradient

    def set_parameters(self, θ: Floats) -> None:
        for layer in range(len(self.matrices)):
            n, m = self.sizes[layer], self.sizes[layer + 1]
            for i in range(n + 1):
                row = θ[self.offsets[layer] + i * m :]
                for j in range(m):
                    self.matrices[layer, i, j] = row[j]
            if layer > 0:
                for j in range(m):
                    for i in range(n):
                        self.transposed[layer, j, i] = self.matrices[layer, i, j]

    def forward(self, s: Floats, t: int, out: Floats) -> None:
        activations, depth = self.activations, len(self.matrices)
        for j in range(self.sizes[0]):
            activations[0, t, j] = (s[t, j] - self.centre[j]) * self.inverse_scale[j]
        for layer in range(depth):
            n = self.sizes[layer]
            activations[layer, t, n] = 1
            floor = 0.0 if layer < depth - 1 else -np.inf  # a ReLU, but not in the last layer
            inputs, outputs = activations[layer, t], activations[layer + 1, t]
            matvec(outputs, inputs, n + 1, self.matrices[layer], floor)
        for j in range(len(out)):
            out[j] = activations[depth, t, j]

    def backward(self, ĝ: Floats, s: Floats, errors: Floats, T: int) -> None:
        activations, deltas, last_layer = self.activations, self.deltas, len(self.matrices) - 1
        for t in range(T):
            for j in range(errors.shape[1]):
                deltas[last_layer, t, j] = errors[t, j]
        for layer in range(last_layer, -1, -1):
            n, m = self.sizes[layer], self.sizes[layer + 1]
            # A weight's gradient is Σₜ input · delta. Use the cheaper loop order.
            block = ĝ[self.offsets[layer] :]
            if m * activations.shape[2] < n * deltas.shape[2]:
                for j in range(m):
                    matvec(self.scratch_buffer, deltas[layer, :, j], T, activations[layer], -np.inf)
                    for i in range(n + 1):
                        block[i * m + j] += self.scratch_buffer[i]
            else:
                for i in range(n + 1):
                    matvec(self.scratch_buffer, activations[layer, :, i], T, deltas[layer], -np.inf)
                    row = block[i * m :]
                    for j in range(m):
                        row[j] += self.scratch_buffer[j]
            for t in range(T if layer > 0 else 0):  # backpropagate through the ReLU
                input_deltas, inputs = deltas[layer - 1, t], activations[layer, t]
                matvec(input_deltas, deltas[layer, t], m, self.transposed[layer], -np.inf)
                for i in range(len(input_deltas)):
                    input_deltas[i] = input_deltas[i] if inputs[i] > 0 else np.float32(0)


@compile_if_possible
def fill_outputs(outputs: Floats, layers: Layers, θ: Floats, states: Floats) -> None:
    """Set outputs[i] = f(states[i]) for each i."""
    layers.set_parameters(θ)
    for i in range(len(states)):
        layers.forward(states[i:], 0, outputs[i])
