"""The linear support vector machine from which every essence neuron is made."""

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from circuitbook.schema.network import Array, Mask

TOLERANCE = 1e-5
LARGEST_GRAM = 4096


class Separator:
    """Fits widest-margin planes between groups of one table's rows."""

    def __init__(self, table: Array, cost: float) -> None:
        # Moving the origin leaves the planes as they are, and spares the solver's precision.
        self.origin = table.mean(axis=0)
        self.table, self.cost = table - self.origin, cost
        n_rows, n_columns = table.shape
        # In a wide table dot products are most of the work, so all the planes share them.
        is_wide = n_rows <= min(LARGEST_GRAM, 16 * n_columns)
        self.gram = self.table @ self.table.T if is_wide else None

    def plane(self, positive: Mask, negative: Mask) -> Array:
        """Return the weights, then the bias. Both sides count equally, whatever their sizes."""
        rows = np.flatnonzero(positive | negative)
        side = positive[rows].astype(int)
        if len(rows) == 2:
            weights = (2.0 * side - 1) @ self.table[rows]
            bias = -weights @ self.table[rows].mean(axis=0)
        else:
            svm = SVC(
                C=self.cost,
                kernel="linear" if self.gram is None else "precomputed",
                tol=TOLERANCE,
                class_weight=dict(enumerate(len(side) / (2 * np.bincount(side)))),
                max_iter=max(50_000, 100 * len(rows)),
                random_state=0,
            )
            with config_context(assume_finite=True, skip_parameter_validation=True):
                svm.fit(self.table[rows] if self.gram is None else self.gram[rows][:, rows], side)
            pull = np.zeros(len(self.table), self.table.dtype)
            pull[rows[svm.support_]] = svm.dual_coef_[0]
            weights, bias = (pull @ self.table).astype(float), svm.intercept_[0]
        return np.append(weights, bias - weights @ self.origin)
