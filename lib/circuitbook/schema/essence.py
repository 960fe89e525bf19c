"""The essence neural network: each neuron is trained alone, to draw one distinction."""

from itertools import combinations
from numbers import Integral, Real
from typing import TYPE_CHECKING, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import pdist
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from circuitbook.schema.network import Array, Indices, Mask, Network
from circuitbook.schema.readout import refine_readout
from circuitbook.schema.svm import Separator

if TYPE_CHECKING:
    import torch

MAX_SAMPLES, MAX_CLUSTERED, MAX_SUBCONCEPTS = 10_000_000, 20_000, 500
# Samples times differentiae: the first layer's activity, which training holds in memory.
MAX_ACTIVITIES = 500_000_000


class EssenceClassifier(ClassifierMixin, BaseEstimator):
    """A network of differentia, subconcept and concept neurons, each a linear SVM.

    Training involves no randomness. It takes up to 10 million samples and 500 subconcepts, while
    samples times differentiae stay under 500 million, and up to 20,000 samples in a class when
    classes are divided. As for any SVM, features should share a scale.

    Parameters
    ----------
    n_subconcepts
        How many groups to form over all classes together. By default, one for each class.
    gain
        Multiplies each SVM's output before the tanh or the softmax.
    differentia_cost, upper_cost
        The SVM's ``C`` in the first layer, and in the two above it.
    prune_margin
        If given, drop differentiae while each subconcept keeps this share of its margin.
    prune_tolerance
        The share of its correct answers that a subconcept may lose to pruning.
    refine
        Whether to finish with gradient descent on the concept layer.

    Attributes
    ----------
    network_
        The weights and biases of the three layers, gain included.
    subconcept_classes_
        For each subconcept, the position of its class in ``classes_``.
    differentiae_
        For each first-layer neuron, the subconcepts on its positive and negative sides.

    Examples
    --------
    >>> corners = [[0, 0], [2, 2], [0, 2], [2, 0]]
    >>> model = EssenceClassifier(n_subconcepts=4).fit(corners, ["same", "same", "not", "not"])
    >>> model.predict([[1.8, 1.9], [0.1, 1.8]]).tolist()
    ['same', 'not']
    """

    def __init__(
        self,
        n_subconcepts: int | None = None,
        *,
        gain: float = 8.0,
        differentia_cost: float = 15.0,
        upper_cost: float = 1000.0,
        prune_margin: float | None = None,
        prune_tolerance: float = 0.0,
        refine: bool = True,
    ) -> None:
        self.n_subconcepts = n_subconcepts
        self.gain = gain
        self.differentia_cost = differentia_cost
        self.upper_cost = upper_cost
        self.prune_margin = prune_margin
        self.prune_tolerance = prune_tolerance
        self.refine = refine

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from samples ``X``, shape ``(n_samples, n_features)``, and their classes."""
        inputs, targets = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(targets)
        # Their squares have to be added up.
        if (largest := max(inputs.max(), -inputs.min())) > np.finfo(inputs.dtype).max ** 0.4:
            raise ValueError(f"X holds values as large as {largest:.0e}; scale the features")
        self.classes_, concept = np.unique(targets, return_inverse=True)
        subconcept, self.subconcept_classes_ = find_subconcepts(
            inputs, concept, self._checked_size(concept)
        )
        layers = self._train_layers(inputs, concept, subconcept)
        self.network_ = Network(
            tuple(layer[:-1] for layer in layers), tuple(layer[-1] for layer in layers)
        )
        return self

    def _train_layers(self, inputs: Array, concept: Indices, subconcept: Indices) -> list[Array]:
        owner = self.subconcept_classes_
        pairs = [(i, j) for i, j in combinations(range(len(owner)), 2) if owner[i] != owner[j]]

        # 1. Differentiae tell one subconcept from one other.
        duels = [(subconcept == i, subconcept == j) for i, j in pairs]
        first = self._layer(inputs, duels, self.differentia_cost)
        hidden = np.tanh(inputs @ first[:-1] + first[-1])

        # 2. Subconcept neurons tell one subconcept from every other class.
        contests = [(subconcept == i, concept != owner[i]) for i in range(len(owner))]
        if self.prune_margin is not None:
            used = self._needed_differentiae(hidden, pairs, contests)
            first, hidden, pairs = first[:, used], hidden[:, used], [pairs[k] for k in used]
        second = self._layer(hidden, contests, self.upper_cost)
        hidden = np.tanh(hidden @ second[:-1] + second[-1])

        # 3. Concept neurons tell one class from the rest.
        finals = [(concept == c, concept != c) for c in range(len(self.classes_))]
        third = self._layer(hidden, finals, self.upper_cost)

        self.differentiae_ = pairs
        return [first, second, refine_readout(third, hidden, concept) if self.refine else third]

    def _layer(self, inputs: Array, sides: list[tuple[Mask, Mask]], cost: float) -> Array:
        """Fit one neuron for each pair of sides; a column holds its weights, then its bias."""
        separator = Separator(inputs, cost)
        return self.gain * np.column_stack([separator.plane(*pair) for pair in sides])

    def _needed_differentiae(
        self, hidden: Array, pairs: list[tuple[int, int]], contests: list[tuple[Mask, Mask]]
    ) -> list[int]:
        needed: set[int] = set()
        for index, sides in enumerate(contests):
            own = np.flatnonzero([index in pair for pair in pairs])
            needed.update(self._prune(hidden, own, *sides).tolist())
        return sorted(needed)

    def _prune(self, hidden: Array, kept: Indices, positive: Mask, negative: Mask) -> Indices:
        """Drop a neuron's weakest inputs for as long as its margin and its errors allow."""

        def fit(columns: Indices) -> tuple[Array, float]:
            plane = Separator(hidden[:, columns], self.upper_cost).plane(positive, negative)
            fires = hidden[:, columns] @ plane[:-1] + plane[-1] > 0
            return plane[:-1], (1 - fires[positive].mean() + fires[negative].mean()) / 2

        weights, error = fit(kept)
        # The margin is 2 / |w|, so a floor under it is a ceiling over |w|.
        longest = np.linalg.norm(weights) / cast(float, self.prune_margin)
        worst = error * (1 - self.prune_tolerance) + self.prune_tolerance
        batch = max(1, len(kept) // 5 if len(kept) > 100 else min(len(kept) // 5, 10))
        while batch := min(batch, len(kept) - 1):
            fewer = kept[np.sort(np.argsort(np.abs(weights))[batch:])]
            new_weights, new_error = fit(fewer)
            if np.linalg.norm(new_weights) <= longest and new_error <= worst:
                kept, weights = fewer, new_weights
            else:
                batch //= 2
        return kept

    def _checked_size(self, concept: Indices) -> int:
        """Check the settings against the data, and return the number of subconcepts."""
        n_samples, n_classes = len(concept), len(self.classes_)
        if n_classes < 2:
            raise ValueError("y holds only one class; give samples of at least two classes")
        if n_samples > MAX_SAMPLES:
            raise ValueError(f"X has {n_samples:,} samples; take at most {MAX_SAMPLES:,} of them")
        for name in ("gain", "differentia_cost", "upper_cost", "prune_margin"):
            value = getattr(self, name)
            if (name, value) != ("prune_margin", None) and not (
                isinstance(value, Real) and 0 < float(value) < np.inf
            ):
                raise ValueError(f"{name} must be a positive number; got {value!r}")
        check_scalar(self.prune_tolerance, "prune_tolerance", Real, min_val=0, max_val=1)
        size = n_classes if self.n_subconcepts is None else self.n_subconcepts
        most = min(n_samples, MAX_SUBCONCEPTS)
        check_scalar(size, "n_subconcepts", Integral, min_val=n_classes, max_val=most)
        if n_samples * (pairs := size * (size - 1) // 2) > MAX_ACTIVITIES:
            raise ValueError(
                f"{size} classes or subconcepts take up to {pairs:,} differentiae, which is too "
                f"many for {n_samples:,} samples; take at most {MAX_ACTIVITIES // pairs:,} of them"
            )
        if size > n_classes and np.bincount(concept).max() > MAX_CLUSTERED:
            raise ValueError(
                f"cannot cluster a class of over {MAX_CLUSTERED:,} samples; "
                "use fewer samples, or leave n_subconcepts unset"
            )
        return size

    def layer_activity(self, X: ArrayLike) -> tuple[Array, Array, Array]:
        """Return the differentia, subconcept and concept outputs, each ``(n_samples, n_units)``."""
        check_is_fitted(self)
        inputs = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        first, second, readout = self.network_.activity(inputs)
        return first, second, softmax(readout, axis=1)

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the concept layer's softmax, which is not calibrated."""
        return self.layer_activity(X)[2]

    def predict(self, X: ArrayLike) -> NDArray:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def to_torch(self) -> "torch.nn.Sequential":
        """Return the trained network as a torch module that outputs logits."""
        check_is_fitted(self)
        return self.network_.to_torch()


def find_subconcepts(inputs: Array, concept: Indices, size: int) -> tuple[Indices, Indices]:
    """Divide the classes into ``size`` groups by undoing their highest Ward merges.

    Returns each sample's subconcept and each subconcept's class.
    """
    classes = np.arange(concept.max() + 1)
    if size == len(classes):
        return concept, classes
    members = [np.flatnonzero(concept == c) for c in classes]
    trees = [ward(pdist(inputs[r])) if len(r) > 1 else np.empty((0, 4)) for r in members]
    merges = sorted(
        (-height, undone, c)
        for c, tree in enumerate(trees)
        for undone, height in enumerate(tree[::-1, 2])
    )
    counts = 1 + np.bincount([c for *_, c in merges[: size - len(classes)]], minlength=len(classes))
    subconcept = (np.cumsum(counts) - counts)[concept]
    for c in classes[counts > 1]:
        # Cutting by the order of merges, not their height, also parts identical samples.
        trees[c][:, 2] = np.arange(len(trees[c]))
        subconcept[members[c]] += fcluster(trees[c], counts[c], "maxclust") - 1
    return subconcept, np.repeat(classes, counts)
