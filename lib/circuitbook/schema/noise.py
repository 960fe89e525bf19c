"""Perturb a trained network's weights."""

import numpy as np

from circuitbook.schema.network import Array, Network

# The layer that each kind of noise reaches.
NOISY_LAYER = {"input": 0, "hidden": 1, "additive": 1, "readout": 2}


def noisy_answers(
    network: Network, inputs: Array, kind: str, levels: tuple[float, ...], draws: int, seed: int
) -> np.ndarray:
    """Return the answers of perturbed networks, shape ``(n_levels, draws, n_clips)``.

    At level σ, a weight w becomes w + σ|w|ε with standard normal ε. Additive noise uses the
    layer's root-mean-square weight in place of |w|, and so does not spare weights of zero.
    """
    layer = NOISY_LAYER[kind]
    weights = network.weights[layer]
    scale = np.sqrt(np.mean(weights**2)) if kind == "additive" else np.abs(weights)
    below = (inputs, *network.activity(inputs))[layer]
    noise = np.random.default_rng(seed).standard_normal((draws, *weights.shape))
    # The drive is linear in the noise, so one product serves every level.
    clean, wobble = below @ weights + network.biases[layer], below @ (scale * noise)
    answers = []
    for level in levels:
        drive = (clean + level * wobble).reshape(-1, weights.shape[1])
        for above in range(layer + 1, 3):
            drive = np.tanh(drive) @ network.weights[above] + network.biases[above]
        answers.append(drive.argmax(axis=1).reshape(draws, -1).astype(np.int8))
    return np.array(answers)


def match_gain(network: Network, target: Network, inputs: Array) -> Network:
    """Scale each hidden layer until its median drive on ``inputs`` is as large as the target's."""
    weights, biases = list(network.weights), list(network.biases)
    own = wanted = inputs
    for layer in (0, 1):
        own = own @ weights[layer] + biases[layer]
        wanted = wanted @ target.weights[layer] + target.biases[layer]
        factor = np.median(np.abs(wanted)) / np.median(np.abs(own))
        weights[layer], biases[layer] = factor * weights[layer], factor * biases[layer]
        own, wanted = np.tanh(factor * own), np.tanh(wanted)
    return Network(tuple(weights), tuple(biases))
