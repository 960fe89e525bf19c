"""Hand a trained network to torch's own layers."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn


def sequential(
    weights: Sequence[Any], biases: Sequence[Any], activation: type[nn.Module]
) -> nn.Sequential:
    """Copy ``(n_sources, n_targets)`` matrices into linear layers, each with an activation."""
    layers: list[nn.Module] = []
    for weight, bias in zip(weights, biases, strict=True):
        # On the meta device, no random numbers are drawn for weights that we would replace.
        linear = nn.Linear(1, 1, device="meta")
        linear.in_features, linear.out_features = weight.shape
        linear.weight = nn.Parameter(torch.asarray(weight.T, copy=True).contiguous())
        linear.bias = nn.Parameter(torch.asarray(bias, copy=True))
        layers += [linear, activation()]
    return nn.Sequential(*layers)
