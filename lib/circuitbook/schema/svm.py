"""The linear support vector machine from which every essence neuron is made."""

import warnings
from functools import cached_property

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from circuitbook.schema import interior_point, newton
from circuitbook.schema.network import Array, Indices, Mask

TOLERANCE = 1e-5
FEW_ROWS, LARGEST_GRAM = 512, 4096
# A table is wide up to this many rows for each column, and long beyond that many.
WIDE, LONG = 2, 16


class Separator:
    """Fits widest-margin planes between groups of one table's rows.

    Short tables and wide ones, such as the book's, go to libsvm as in the paper. On others it
    can take a hundred times as long as a solver that suits their shape.
    """

    def __init__(self, table: Array, cost: float) -> None:
        # Moving the origin leaves the planes as they are, and spares the solver's precision.
        self.origin = table.mean(axis=0)
        self.table, self.cost = table - self.origin, cost

    def plane(self, positive: Mask, negative: Mask) -> Array:
        """Return the weights, then the bias. Both sides count equally, whatever their sizes."""
        rows = np.flatnonzero(positive | negative)
        plane = self._solve(rows, positive[rows].astype(int))
        return np.append(plane[:-1], plane[-1] - plane[:-1] @ self.origin)

    def _solve(self, rows: Indices, side: Indices) -> Array:
        n_rows, n_columns = self.table.shape
        if len(rows) == 2:
            weights = (2.0 * side - 1) @ self.table[rows]
            return np.append(weights, -weights @ self.table[rows].mean(axis=0))
        balance = len(side) / (2 * np.bincount(side))
        if n_rows <= FEW_ROWS or len(rows) <= WIDE * n_columns:
            return self._by_libsvm(rows, side, balance, max(50_000, 100 * len(rows)))[0]
        if len(rows) <= FEW_ROWS:
            # Small groups that lie well apart take libsvm only a few steps.
            plane, finished = self._by_libsvm(rows, side, balance, 2 * len(rows))
            if finished:
                return plane
        signed = np.column_stack([self.table[rows], np.ones(len(rows))])
        signed *= 2.0 * side[:, None] - 1
        solver = newton if len(rows) > LONG * n_columns else interior_point
        return solver.solve(signed, self.cost * balance[side])

    def _by_libsvm(
        self, rows: Indices, side: Indices, balance: Array, steps: int
    ) -> tuple[Array, bool]:
        n_rows, n_columns = self.table.shape
        # Unless a table is long, dot products are most of the work, so the planes share them.
        if n_rows <= max(min(LARGEST_GRAM, LONG * n_columns), WIDE * n_columns):
            kernel, samples = "precomputed", self._gram[rows][:, rows]
        elif len(rows) <= LONG * n_columns:
            kernel, samples = "precomputed", (own := self.table[rows]) @ own.T
        else:
            kernel, samples = "linear", self.table[rows]
        svm = SVC(
            C=self.cost,
            kernel=kernel,
            tol=TOLERANCE,
            class_weight=dict(enumerate(balance)),
            max_iter=steps,
            random_state=0,
        )
        # The recipe stops each SVM at a fixed number of steps, which overlapping classes reach.
        quietly = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
        with quietly, config_context(assume_finite=True, skip_parameter_validation=True):
            svm.fit(samples, side)
        pull = np.zeros(n_rows, self.table.dtype)
        pull[rows[svm.support_]] = svm.dual_coef_[0]
        return np.append(pull @ self.table, svm.intercept_), svm.fit_status_ == 0

    @cached_property
    def _gram(self) -> Array:
        return self.table @ self.table.T
