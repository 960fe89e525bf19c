"""The feed-forward network that both learning rules produce."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import torch

Array = NDArray[np.floating]
Indices = NDArray[np.int_]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Network:
    """Two tanh layers and a linear readout; each weight matrix is ``(n_inputs, n_units)``."""

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]

    def activity(self, inputs: Array) -> tuple[Array, Array, Array]:
        """Return both hidden layers' activity and the readout before its softmax."""
        first = np.tanh(inputs @ self.weights[0] + self.biases[0])
        return first, *self.above(first)

    def above(self, first: Array) -> tuple[Array, Array]:
        """Finish a forward pass from the first layer's activity."""
        second = np.tanh(first @ self.weights[1] + self.biases[1])
        return second, second @ self.weights[2] + self.biases[2]

    def predict(self, inputs: Array) -> Indices:
        return self.activity(inputs)[2].argmax(axis=-1)

    def to_torch(self) -> "torch.nn.Sequential":
        """Copy the network into a float32 module that returns the readout before its softmax."""
        import torch

        from circuitbook.modules import sequential

        return sequential(self.weights, self.biases, torch.nn.Tanh)[:-1].float()
