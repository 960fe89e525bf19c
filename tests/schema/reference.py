"""Slow, obvious versions of both learners and the embedding, to hold the fast ones to."""

import warnings
from itertools import combinations

import numpy as np
import torch
from scipy.cluster.hierarchy import ward
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from torchvision.transforms.functional import normalize, to_tensor

from circuitbook.schema.network import Network


def snap(weights):
    """Raise weights of nearly equal size to the largest among them."""
    size, done = np.abs(weights), np.zeros(len(weights), bool)
    closeness = 1e-4 * size.max()
    for index in range(len(weights)):
        if not done[index]:
            group = ~done & (np.abs(size - size[index]) <= closeness)
            size[group], done[group] = size[group].max(), True
    return np.sign(weights) * size


def plane(inputs, side, cost):
    svm = SVC(C=cost, kernel="linear", class_weight="balanced", tol=1e-30, max_iter=50_000)
    with warnings.catch_warnings():
        # No solver meets this tolerance, so the cap on iterations is the stopping rule.
        warnings.simplefilter("ignore", ConvergenceWarning)
        svm.fit(inputs, side)
    return 8 * np.append(snap(svm.coef_[0]), svm.intercept_)


def reference_refinement(layer, hidden, concept):
    hidden = np.vstack([hidden.T, np.ones(len(hidden))])
    targets = np.eye(layer.shape[1])[:, concept]
    best, least, checked = layer, np.inf, np.inf
    rate, failures = 1e-3, 0
    for step in range(30_000):
        residual = softmax(layer.T @ hidden, axis=0) - targets
        error = np.linalg.norm(residual)
        if error < least:
            rate *= 1.05 if error > 0.99 * least else 1
            best, least, failures = layer, error, 0
        else:
            rate *= 0.95 if rate > 1e-3 else 1
            failures += 1
        stalled = failures > 20
        if step % 200 == 0:
            stalled, checked = stalled or least > 0.995 * checked, least
        gradient = hidden @ residual.T
        steepest = np.abs(gradient[:-1]).max()
        if error < 1e-7 * len(concept) or steepest == 0 or (step > 1000 and stalled):
            break
        layer = layer - rate * np.abs(layer[:-1]).max() / steepest * gradient
    return best


def reference_essence(inputs, labels):
    """The recipe step by step, with one subconcept for each class."""
    classes = np.unique(labels)
    for label in classes:
        ward(inputs[labels == label])  # The recipe grows these trees even when it cuts none.
    duels = [(np.isin(labels, pair), pair[0]) for pair in combinations(classes, 2)]
    first = np.column_stack([plane(inputs[rows], labels[rows] == i, 15) for rows, i in duels])
    hidden = np.tanh(inputs @ first[:-1] + first[-1])
    second = np.column_stack([plane(hidden, labels == label, 1000) for label in classes])
    hidden = np.tanh(hidden @ second[:-1] + second[-1])
    third = np.column_stack([plane(hidden, labels == label, 1000) for label in classes])
    layers = first, second, reference_refinement(third, hidden, labels)
    return Network(tuple(layer[:-1] for layer in layers), tuple(layer[-1] for layer in layers))


def reference_backprop(inputs, labels, seed):
    model = MLPClassifier((3, 3), activation="tanh", max_iter=10_000, random_state=seed)
    return model.fit(inputs, labels)


def reference_embedding(vgg16, pictures):
    """Plain torchvision: float32, one frame at a time, then a spatial average."""
    mean, std = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
    with torch.inference_mode():
        maps = [vgg16(normalize(to_tensor(picture), mean, std)[None]) for picture in pictures]
    return torch.cat(maps).mean(dim=(2, 3)).numpy()
