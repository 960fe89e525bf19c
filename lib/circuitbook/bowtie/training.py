"""Backpropagation with Adam, and the clipping step that the paper is about."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from circuitbook.bowtie.network import Network
from circuitbook.bowtie.products import Dense, above, affine, gate, worth_searching
from circuitbook.bowtie.recipe import Recipe
from circuitbook.bowtie.sparse import compress
from circuitbook.bowtie.tasks import Samples

# Keras's defaults, which the paper used.
BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-7
# Batches are fetched and scored this many at a time, to spread the cost of each call.
CHUNK = 16


class DivergenceError(ArithmeticError):
    """Training produced numbers that are not finite."""


class Epoch(NamedTuple):
    """Mean loss and accuracy over an epoch's batches, each scored before its own update."""

    loss: float
    accuracy: float


class Trainer:
    """Trains a network in place, on the device that its weights are on."""

    def __init__(self, network: Network, recipe: Recipe) -> None:
        self.network, self.recipe = network, recipe
        # Sparse products want each hidden or readout unit's weights side by side in memory.
        for index in (1, 3):
            network.weights[index] = network.weights[index].T.contiguous().T
        w1, w2, w3, w4 = network.weights
        self._parameters = [w1, w2.T, w3, w4.T, *network.biases]
        self._means = [torch.zeros_like(p) for p in self._parameters]
        self._squares = [torch.zeros_like(p) for p in self._parameters]
        self._order = recipe.random("batches")
        self.steps = 0
        self.clip()
        _keep_freed_memory()

    def clip(self) -> None:
        """Set negative weights to zero, except the readout's. A zero weight can grow again."""
        if self.recipe.constrained:
            for weight in self.network.weights[:3]:
                weight.clamp_(min=0)

    def step(self, stimuli: Tensor, labels: Tensor) -> Tensor:
        """Learn from one batch. Return the readout's scores from before the update."""
        scores, weight_gradients, bias_gradients = self.gradients(stimuli, labels)
        self._adam(weight_gradients, bias_gradients)
        self.clip()
        return scores

    def gradients(self, h0: Tensor, labels: Tensor) -> tuple[Tensor, list[Tensor], list[Tensor]]:
        """Return the readout's scores, and the mean loss's gradients for weights and biases.

        As in the paper, h0 to h4 are the layers' responses; e1 to e4 are their errors.
        """
        (w1, w2, w3, w4), (b1, b2, b3, _) = self.network.weights, self.network.biases
        search = worth_searching(h0, w2)
        listed = compress if search else Dense

        h1 = live_h1 = self.network.layer(0, h0)
        # Input units that are silent on this whole batch add nothing, forwards or backwards.
        if (live := above(h1.sum(0), 0) if search else None) is not None:
            live_h1, w2 = h1.index_select(1, live), w2.T.index_select(1, live).T
        h2 = affine(live_h1, w2, b2, relu=True)
        hidden = listed(h2)
        h3 = hidden.times(w3, b3).relu_()
        h4 = self.network.layer(3, h3)

        e4 = h4.softmax(1).scatter_add_(1, labels[:, None], h4.new_full((len(h4), 1), -1))  # p - y
        e4 /= len(labels)
        if self.network.relu_readout:
            gate(e4, h4)
        # Nor do stimuli whose error is lost to rounding beside the batch's largest.
        rounding = torch.finfo(e4.dtype).eps / 2
        if search and (rows := above(e4.abs().sum(1), rounding)) is not None:
            h0, h1, live_h1, h2, h3, e4 = (
                a.index_select(0, rows) for a in (h0, h1, live_h1, h2, h3, e4)
            )
            hidden = listed(h2)
        e3 = gate(affine(e4, w4.T), h3)
        e2 = hidden.error(e3, w3)
        e1 = gate(e2.times(w2.T), live_h1)

        g1, g1_bias = affine(h0.T, e1), e1.sum(0)
        if live is not None:
            g1 = torch.zeros_like(w1).index_copy_(1, live, g1)
            g1_bias = torch.zeros_like(b1).index_copy_(0, live, g1_bias)
        g2, g3, g4 = e2.transpose_times(h1).T, hidden.transpose_times(e3), affine(e4.T, h3).T
        return h4, [g1, g2, g3, g4], [g1_bias, e2.unit_sums(), e3.sum(0), e4.sum(0)]

    def _adam(self, weight_gradients: list[Tensor], bias_gradients: list[Tensor]) -> None:
        g1, g2, g3, g4 = weight_gradients
        gradients = [g.contiguous() for g in (g1, g2.T, g3, g4.T, *bias_gradients)]
        self.steps += 1
        torch._fused_adam_(
            self._parameters,
            gradients,
            self._means,
            self._squares,
            [],
            [g1.new_full((), self.steps, dtype=torch.float32)] * len(gradients),
            lr=self.recipe.rate,
            beta1=BETA1,
            beta2=BETA2,
            # Keras adds epsilon before it corrects the second moment's bias, and torch after.
            eps=EPSILON / math.sqrt(1 - BETA2**self.steps),
            weight_decay=0,
            amsgrad=False,
            maximize=False,
        )

    def batches(self, samples: Samples) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield one epoch's batches, in a fresh order."""
        like = self._parameters[0]
        order = self._order.permutation(len(samples.labels))
        size = self.recipe.batch_size
        for chunk in np.split(order, range(CHUNK * size, len(order), CHUNK * size)):
            stimuli = torch.from_numpy(samples.stimuli.take(chunk, axis=0)).to(like)
            labels = torch.from_numpy(samples.labels[chunk]).to(like.device, torch.int64)
            yield from zip(stimuli.split(size), labels.split(size), strict=True)

    def epoch(self, samples: Samples) -> Epoch:
        """Learn from every sample once."""
        totals = self._parameters[0].new_zeros(2, dtype=torch.float64)
        batches = self.batches(samples)
        with torch.inference_mode(), _denormals_flushed():
            while chunk := list(islice(batches, CHUNK)):
                scores = torch.cat([self.step(*batch) for batch in chunk])
                totals += _loss_and_hits(scores, torch.cat([labels for _, labels in chunk]))
        # An infinite second moment freezes its weight, and would pass for convergence.
        if not all(a.isfinite().all() for a in (totals, *self._parameters, *self._squares)):
            raise DivergenceError(
                f"training diverged within {self.steps:,} steps; try a lower rate"
            )
        return Epoch(*(totals / len(samples.labels)).tolist())


def _loss_and_hits(scores: Tensor, labels: Tensor) -> Tensor:
    """Sum the cross-entropy, and count the stimuli whose class wins outright."""
    loss = torch.nn.functional.cross_entropy(scores, labels, reduction="sum")
    right = scores.gather(1, labels[:, None])[:, 0]
    best_wrong = scores.scatter_(1, labels[:, None], -math.inf).amax(1)
    return torch.stack([loss, (right > best_wrong).sum()])


def _keep_freed_memory() -> None:
    """Stop glibc from handing back each step's scratch memory, only to fault it in again.

    It keeps up to twice the size of the largest block, under 32 MiB, that it has seen freed.
    """
    np.empty(30 * 2**20, np.uint8)


@contextmanager
def _denormals_flushed() -> Iterator[None]:
    """Silent units' moments decay into denormal numbers, which many processors crawl through."""
    already_flushed = bool(torch.tensor(1e-30, dtype=torch.float32) * 1e-10 == 0)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(already_flushed)
