import numpy as np
import pytest

from circuitbook.schema.backprop import random_network
from circuitbook.schema.network import Network
from circuitbook.schema.noise import NOISY_LAYER, match_gain, noisy_answers


@pytest.mark.parametrize("kind", NOISY_LAYER)
def test_answers_are_those_of_networks_perturbed_one_by_one(rng, kind):
    network, inputs = random_network(5, rng), 3 * rng.standard_normal((40, 5))
    answers = noisy_answers(network, inputs, kind, (0.0, 0.7), draws=6, seed=1)
    assert (answers[0] == network.predict(inputs)).all()
    assert (answers[1] != answers[0]).any()
    clean, noise = network.weights[NOISY_LAYER[kind]], np.random.default_rng(1)
    scale = np.sqrt((clean**2).mean()) if kind == "additive" else np.abs(clean)
    for answer in answers[1]:
        weights = list(network.weights)
        weights[NOISY_LAYER[kind]] = clean + 0.7 * scale * noise.standard_normal(clean.shape)
        np.testing.assert_array_equal(
            answer, Network(tuple(weights), network.biases).predict(inputs)
        )


def test_matching_gain_undoes_a_scaling(rng):
    target, inputs = random_network(5, rng), rng.standard_normal((40, 5))
    weak = Network(
        *(tuple(map(np.multiply, part, (0.1, 0.3, 1))) for part in (target.weights, target.biases))
    )
    np.testing.assert_allclose(
        match_gain(weak, target, inputs).activity(inputs)[2], target.activity(inputs)[2]
    )
