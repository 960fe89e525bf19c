"""The linear support vector machine from which every essence neuron is made."""

from functools import cached_property

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from circuitbook.schema.network import Array, Indices, Mask
from circuitbook.schema.newton import widest_margin

TOLERANCE = 1e-5
# libsvm, the paper's solver, is the quicker one up to this many rows, and on any wide table.
FEW_ROWS = 512
LARGEST_GRAM = 4096


class Separator:
    """Fits widest-margin planes between groups of one table's rows."""

    def __init__(self, table: Array, cost: float) -> None:
        # Moving the origin leaves the planes as they are, and spares the solver's precision.
        self.origin = table.mean(axis=0)
        self.table, self.cost = table - self.origin, cost

    def plane(self, positive: Mask, negative: Mask) -> Array:
        """Return the weights, then the bias. Both sides count equally, whatever their sizes."""
        rows = np.flatnonzero(positive | negative)
        side = positive[rows].astype(int)
        balance = len(side) / (2 * np.bincount(side))
        if len(rows) == 2:
            weights = (2.0 * side - 1) @ self.table[rows]
            bias = -weights @ self.table[rows].mean(axis=0)
        elif len(rows) <= max(FEW_ROWS, 2 * self.table.shape[1]):
            weights, bias = self._by_libsvm(rows, side, balance)
        else:
            plane = widest_margin(
                self.table[rows], 2.0 * side - 1, self.cost * balance[side], TOLERANCE
            )
            weights, bias = plane[:-1], plane[-1]
        return np.append(weights, bias - weights @ self.origin)

    def _by_libsvm(self, rows: Indices, side: Indices, balance: Array) -> tuple[Array, float]:
        n_rows, n_columns = self.table.shape
        # In a wide table dot products are most of the work, so all the planes share them.
        if n_rows <= max(min(LARGEST_GRAM, 16 * n_columns), 2 * n_columns):
            kernel, samples = "precomputed", self._gram[rows][:, rows]
        elif len(rows) <= 16 * n_columns:
            kernel, samples = "precomputed", (own := self.table[rows]) @ own.T
        else:
            kernel, samples = "linear", self.table[rows]
        svm = SVC(
            C=self.cost,
            kernel=kernel,
            tol=TOLERANCE,
            class_weight=dict(enumerate(balance)),
            max_iter=max(50_000, 100 * len(rows)),
            random_state=0,
        )
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svm.fit(samples, side)
        pull = np.zeros(n_rows, self.table.dtype)
        pull[rows[svm.support_]] = svm.dual_coef_[0]
        return (pull @ self.table).astype(float), svm.intercept_[0]

    @cached_property
    def _gram(self) -> Array:
        return self.table @ self.table.T
